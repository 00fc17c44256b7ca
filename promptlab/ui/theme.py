"""The page's look, with no font fetched from another host."""

import gradio as gr

from promptlab.reporting.charts import FONTS

_MONO = ["ui-monospace", "SFMono-Regular", "Menlo", "Consolas", "Liberation Mono", "monospace"]


def theme() -> gr.Theme:
    return gr.themes.Base(
        primary_hue="indigo",
        neutral_hue="slate",
        spacing_size="sm",
        text_size=gr.themes.Size("15px", "15px", "15px", "15px", "18px", "22px", "26px"),
        font=[gr.themes.Font(name) for name in FONTS],
        font_mono=[gr.themes.Font(name) for name in _MONO],
    ).set(
        body_text_color_subdued="#566479",
        body_text_color_subdued_dark="#a9b5c6",
        input_background_fill="*background_fill_primary",
        input_background_fill_dark="*neutral_800",
        input_border_color="*neutral_400",
        input_border_color_dark="*neutral_500",
    )
