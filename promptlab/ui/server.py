"""Serving the page, with nothing fetched from other hosts."""

import threading

import gradio as gr

from promptlab.charts import FONTS
from promptlab.datasets.files import MAX_BYTES
from promptlab.ui.markup import STATIC
from promptlab.ui.page import warm_up

_MONO = ["ui-monospace", "SFMono-Regular", "Menlo", "Consolas", "Liberation Mono", "monospace"]


def launch(demo: gr.Blocks, *, host: str | None = None, port: int | None = None) -> None:
    """Listen on loopback, unless `host` or GRADIO_SERVER_NAME says otherwise."""
    theme = gr.themes.Base(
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
    threading.Thread(target=warm_up, daemon=True).start()
    demo.launch(
        server_name=host,
        server_port=port,
        theme=theme,
        css_paths=STATIC / "style.css",
        favicon_path=STATIC / "icon.svg",
        footer_links=["api"],
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        max_file_size=MAX_BYTES,
    )
