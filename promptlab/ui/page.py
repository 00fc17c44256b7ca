"""The page: the editor beside the tabs."""

import gradio as gr

from promptlab.ui.compare import COMPARE
from promptlab.ui.editor import EDITOR
from promptlab.ui.editor.ladder import LADDER
from promptlab.ui.editor.offer import OFFER
from promptlab.ui.evaluate import EVALUATE
from promptlab.ui.framework.components import fixed, panel, read_asset
from promptlab.ui.framework.part import tabbed, together
from promptlab.ui.improve import IMPROVE
from promptlab.ui.learn import LEARN, glossary
from promptlab.ui.playground import PLAYGROUND
from promptlab.ui.scoreboard import SCOREBOARD

TABS = tabbed(
    "Main tabs",
    "tab",
    {
        "playground": PLAYGROUND,
        "evaluate": EVALUATE,
        "improve": IMPROVE,
        "compare": COMPARE,
        "learn": LEARN,
    },
)


def _layout() -> None:
    fixed(read_asset(__file__, "header.html"), "header")
    panel("page-line")
    OFFER.layout()
    with gr.Row(elem_id="bench", equal_height=False):
        with gr.Column(scale=0, min_width=0, elem_id="editor"):
            EDITOR.layout()
            SCOREBOARD.layout()
        with gr.Column(scale=1, min_width=0, elem_id="main"):
            LADDER.layout()
            TABS.layout()
    glossary.cards()


# The tabs are drawn first, because the editor shows their remarks.
PAGE = together("promptlab", [TABS, LADDER, OFFER, EDITOR, SCOREBOARD], _layout)
