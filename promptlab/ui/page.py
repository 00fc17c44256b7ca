"""The page's layout, and the one event that draws it."""

import threading
from contextlib import suppress
from dataclasses import replace
from typing import Any

import gradio as gr

from promptlab.datasets import imdb
from promptlab.errors import PromptlabError
from promptlab.lab import Lab
from promptlab.prompt import DEFAULT_MODEL
from promptlab.prompt_file import preset
from promptlab.ui.browser import keep_in_browser
from promptlab.ui.context import QUIET, Context, Values, refusal
from promptlab.ui.editor import Editor
from promptlab.ui.evaluate import Evaluate
from promptlab.ui.markup import panel
from promptlab.ui.playground import Playground

_HEADER = (
    "<header><h1>prompt<span>lab</span></h1><p>A language model fills in a blank about a review, and the word that "
    "it prefers is the answer, with no training: change a word and watch.</p></header>"
)


def build(lab: Lab | None = None) -> gr.Blocks:
    lab = lab or Lab()
    with gr.Blocks(title="promptlab", analytics_enabled=False, fill_width=True) as demo:
        context = Context(lab)
        panel("header", _HEADER)
        with gr.Row(elem_id="bench", equal_height=False):
            with gr.Column(scale=0, min_width=340, elem_id="editor"):
                editor = Editor(context)
            with gr.Column(scale=1, min_width=320), gr.Tabs() as tab_bar:
                with gr.Tab("Playground", id="Playground", render_children=True):
                    playground = Playground(context, editor)
                with gr.Tab("Evaluate", id="Evaluate", render_children=True):
                    evaluate = Evaluate(context, editor)
        _draw_at_every_change(context, editor, tab_bar, {"Playground": playground, "Evaluate": evaluate})
        context.wire()
        keep_in_browser(demo, context)
        _add_score_route(lab)
    threading.Thread(target=_warm_up, args=(lab, editor), daemon=True).start()
    return demo


def _draw_at_every_change(context: Context, editor: Editor, tab_bar: gr.Tabs, tabs: dict[str, Any]) -> None:
    """Edits, tab changes and a run's ticks share one event, so answers arrive in order and the last edit wins."""
    tab = gr.Radio(list(tabs), value="Playground", visible=False)
    timer = gr.Timer(1, active=False)
    context.register(tab=tab)
    for name, child in zip(tabs, tab_bar.children, strict=True):
        child.select(None, None, tab, js=f"() => '{name}'", **QUIET)  # type: ignore[attr-defined]
    tab.change(lambda name: gr.Tabs(selected=name), tab, tab_bar, trigger_mode="always_last", **QUIET)

    def draw(values: Values) -> Values:
        visit = context.visit(values)
        editor.check(visit)
        tabs[visit[tab]].draw(visit)
        editor.draw_marks(visit)
        return {**visit.updates, timer: gr.Timer(active=visit.waiting)}

    triggers = [timer.tick, context.nudge.change, *(field.change for field in context.fields.values())]
    gr.on(triggers, draw, context.inputs, {timer, *context.drawn}, trigger_mode="always_last", **QUIET)


def _add_score_route(lab: Lab) -> None:
    def score(text: str, template: str, words: list[list[Any]]) -> dict[str, Any]:
        """Label `text` with `template` and `words`, a list of [word, label]. All else is as in the baseline."""
        try:
            return lab.score(replace(preset("baseline").prompt, template=template, words=words), text).to_dict()  # type: ignore[arg-type]
        except PromptlabError as error:
            raise refusal(error) from None

    gr.api(score, api_name="score", concurrency_limit=4)


def _warm_up(lab: Lab, editor: Editor) -> None:
    """Have the opening page and the first look at Evaluate ready. A failure is reported when it is met again."""
    with suppress(PromptlabError):
        editor.loader.pending(DEFAULT_MODEL, patience=600)
        if imdb.on_disk("test") or lab.stand_in("test"):
            lab.plan(preset("baseline").prompt, lab.imdb("test"))
