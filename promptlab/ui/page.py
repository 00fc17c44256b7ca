"""The page's layout, and the one event that draws it."""

from contextlib import suppress
from typing import Any

import gradio as gr

from promptlab.datasets import imdb
from promptlab.errors import PromptlabError
from promptlab.lab import Lab
from promptlab.prompt import Prompt
from promptlab.ui.browser import keep_in_browser
from promptlab.ui.compare import Compare
from promptlab.ui.context import QUIET, Context, Values, Visit
from promptlab.ui.downloads import Downloads
from promptlab.ui.editor import Editor
from promptlab.ui.evaluate import Evaluate
from promptlab.ui.markup import panel
from promptlab.ui.navigation import Navigation
from promptlab.ui.playground import Playground
from promptlab.ui.sharing import Sharing
from promptlab.ui.tools.errors import CellTexts, Spread
from promptlab.ui.tools.sweep import Sweeper
from promptlab.ui.tools.words import Words

_HEADER = (
    "<header><h1>prompt<span>lab</span></h1><p>A language model fills in a blank about a review, and the word that "
    "it prefers is the answer, with no training: change a word and watch.</p></header>"
)
_HOUR = 3_600
_LAB = Lab()


class Page:
    def __init__(self, context: Context) -> None:
        self._context, downloads = context, Downloads()
        panel("header", _HEADER)
        with gr.Row(elem_id="bench", equal_height=False):
            with gr.Column(scale=0, min_width=340, elem_id="editor"):
                self.editor = editor = Editor(context)
                self.sharing = Sharing(context, editor, downloads)
            with gr.Column(scale=1, min_width=320):
                self.main = main = Navigation(context, "tab", ["Playground", "Evaluate", "Compare"])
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
        self.sharing.connect(self.playground.text)

        # Edits, tab changes and a run's ticks share one event, so answers arrive in order and the last edit wins.
        self._timer = gr.Timer(1, active=False)
        triggers = [self._timer.tick, context.nudge.change, *(field.change for field in context.fields.values())]
        gr.on(triggers, self._draw, context.inputs, {self._timer, *context.drawn}, trigger_mode="always_last", **QUIET)

    def _draw(self, values: Values) -> Values:
        visit = self._context.visit(values)
        self.editor.check(visit)
        if visit[self.main.choice] == "Playground":
            self.playground.draw(visit)
        elif visit[self.main.choice] == "Evaluate":
            self._draw_evaluate(visit)
        self.editor.draw_marks(visit)
        self.sharing.draw(visit)
        return {**visit.updates, self._timer: gr.Timer(active=visit.waiting)}

    def _draw_evaluate(self, visit: Visit) -> None:
        tool, upload = self._tools[visit[self.tools.choice]], self.evaluate.choice.upload(visit)
        tool.draw(visit, self.evaluate.draw(visit))
        if self.evaluate.choice.upload(visit) is not upload:  # the tool has just set tuning rows aside
            self.evaluate.draw(visit)
        self.evaluate.choice.draw(visit)


def build() -> gr.Blocks:
    with gr.Blocks(title="promptlab", analytics_enabled=False, fill_width=True, delete_cache=(_HOUR, _HOUR)) as demo:
        context = Context(_LAB)
        Page(context)
        context.wire()
        keep_in_browser(demo, context)
        _add_score_route(_LAB)
    return demo


def _add_score_route(lab: Lab) -> None:
    def score(text: str, template: str, words: list[list[Any]]) -> dict[str, Any]:
        """Label `text` with `template` and `words`, a list of [word, label]. All else is as in the baseline."""
        try:
            return lab.score(Prompt.preset("baseline").replace(template=template, words=words), text).to_dict()
        except PromptlabError as error:
            raise gr.Error(str(error), print_exception=False) from None

    gr.api(score, api_name="score", concurrency_limit=4)


def warm_up() -> None:
    """Have the opening page and the first look at Evaluate ready. A failure is reported when it is met again."""
    baseline = Prompt.preset("baseline")
    with suppress(PromptlabError):
        _LAB.resolve(baseline)
        if imdb.on_disk("test") or _LAB.stand_in("test"):
            _LAB.plan(baseline, _LAB.imdb("test"))
