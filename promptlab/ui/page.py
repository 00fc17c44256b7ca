"""The page: a header, and under it the Scoreboard and the editor beside the tab in view."""

import gradio as gr

from promptlab.messages import Message
from promptlab.ui.app.part import panes, together
from promptlab.ui.compare import COMPARE
from promptlab.ui.editor import EDITOR
from promptlab.ui.editor.offer import OFFER
from promptlab.ui.editor.tasks import TASK
from promptlab.ui.evaluate import EVALUATE
from promptlab.ui.framework.components import fixed, panel, read_asset, tab_bar
from promptlab.ui.improve import IMPROVE
from promptlab.ui.language import CHINESE_TASK, language_switch
from promptlab.ui.learn import LEARN, glossary
from promptlab.ui.playground import PLAYGROUND
from promptlab.ui.scoreboard import SCOREBOARD

_TABS = {"playground": PLAYGROUND, "evaluate": EVALUATE, "improve": IMPROVE, "compare": COMPARE, "learn": LEARN}
PANES = panes("tab", _TABS)


def _layout() -> None:
    with gr.Row(elem_id="top"):
        fixed(read_asset(__file__, "header.html"), "header")
        TASK.layout()
        tab_bar("tab", Message("Main tabs"), {id_: part.title for id_, part in _TABS.items()})
        language_switch()
    with gr.Column(elem_id="alerts", min_width=0):
        fixed(read_asset(__file__, "alerts.html"))
        panel("page-line")
    with gr.Row(elem_id="bench", equal_height=False):
        with gr.Column(scale=0, min_width=0, elem_id="editor"):
            SCOREBOARD.layout()
            OFFER.layout()
            EDITOR.layout()
        with gr.Column(scale=1, min_width=0, elem_id="main"):
            CHINESE_TASK.layout()
            PANES.layout()
    glossary.cards()


PAGE = together("promptlab", [TASK, CHINESE_TASK, PANES, OFFER, EDITOR, SCOREBOARD], _layout)
