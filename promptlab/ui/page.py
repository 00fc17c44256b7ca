"""The page's layout."""

from typing import Any

import gradio as gr

from promptlab.ui.compare import Compare
from promptlab.ui.context import Context, Visit
from promptlab.ui.downloads import Downloads
from promptlab.ui.editor import Editor
from promptlab.ui.evaluate import Evaluate
from promptlab.ui.ladder import Ladder
from promptlab.ui.learn.tab import Learn
from promptlab.ui.markup import panel
from promptlab.ui.navigation import Navigation
from promptlab.ui.playground import Playground
from promptlab.ui.redraw import keep_drawn
from promptlab.ui.sharing import Sharing
from promptlab.ui.tools.errors import CellTexts, Spread
from promptlab.ui.tools.sweep import Sweeper
from promptlab.ui.tools.words import Words

_HEADER = (
    "<header><h1>prompt<span>lab</span></h1><p>A language model fills in a blank about a review, and the word that "
    "it prefers is the answer, with no training: change a word and watch.</p></header>"
)


class Page:
    def __init__(self, context: Context) -> None:
        downloads = Downloads()
        panel("header", _HEADER)
        with gr.Row(elem_id="bench", equal_height=False):
            with gr.Column(scale=0, min_width=340, elem_id="editor"):
                self.editor = editor = Editor(context)
                self.sharing = Sharing(context, editor, downloads)
            with gr.Column(scale=1, min_width=320):
                self.ladder = Ladder(context, editor)
                self.main = main = Navigation(context, "tab", ["Playground", "Evaluate", "Compare", "Learn"])
        with main.tabs["Evaluate"]:
            self.evaluate = evaluate = Evaluate(context, editor, downloads)
            self.tools = Navigation(context, "tool", ["Where it fails", "Scores", "Words", "Sweep templates"])
        with main.tabs["Playground"]:
            self.playground = Playground(context, editor, evaluate.choice, main.choice)
        tabs = iter(self.tools.tabs.values())
        with next(tabs):
            cells = CellTexts(context, evaluate, self.playground)
        with next(tabs):
            spread = Spread(context)
        with next(tabs):
            words = Words(context, editor, evaluate)
        with next(tabs):
            sweeper = Sweeper(context, editor, evaluate)
        self._tools: dict[str, Any] = dict(zip(self.tools.tabs, (cells, spread, words, sweeper), strict=True))
        with main.tabs["Compare"] as tab:
            Compare(context, tab, editor, evaluate, self.playground, downloads, sweeper.collect)
        with main.tabs["Learn"]:
            self.learn = Learn(context, editor)
        self.sharing.connect(self.playground.text)
        self.pacer = keep_drawn(context, self._draw)

    def _draw(self, visit: Visit) -> None:
        self.editor.check(visit)
        tabs = {"Playground": self.playground.draw, "Evaluate": self._draw_evaluate, "Learn": self.learn.draw}
        if draw := tabs.get(visit[self.main.choice]):
            draw(visit)
        self.editor.draw_marks(visit)
        self.ladder.draw(visit)
        self.sharing.draw(visit)

    def _draw_evaluate(self, visit: Visit) -> None:
        tool, upload = self._tools[visit[self.tools.choice]], self.evaluate.choice.upload(visit)
        tool.draw(visit, self.evaluate.draw(visit))
        if self.evaluate.choice.upload(visit) is not upload:  # the tool has just set tuning rows aside
            self.evaluate.draw(visit)
        self.evaluate.choice.draw(visit)
