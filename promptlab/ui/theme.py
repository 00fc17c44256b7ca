"""The page's look, with no font fetched from another host."""

import gradio as gr

from promptlab.reporting.charts import FONTS

_MONO = ["ui-monospace", "SFMono-Regular", "Menlo", "Consolas", "Liberation Mono", "monospace"]


def theme() -> gr.Theme:
    return gr.themes.Base(
        primary_hue="indigo",
        neutral_hue="slate",
        spacing_size="sm",
        font=[gr.themes.Font(name) for name in FONTS],
        font_mono=[gr.themes.Font(name) for name in _MONO],
    ).set(
        body_text_color_subdued="*neutral_500",
        block_title_text_color="*body_text_color",
        block_title_text_weight="600",
        button_primary_background_fill="*primary_600",
        input_background_fill="*background_fill_primary",
        input_background_fill_dark="*neutral_800",
        input_border_width="1px",
        input_border_color="*neutral_300",
        input_border_color_dark="*neutral_600",
        input_border_color_focus="*primary_500",
        input_border_color_focus_dark="*primary_400",
    )
