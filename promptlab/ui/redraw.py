"""The one event that draws the page: after every change, and again while something is under way."""

from collections.abc import Callable

import gradio as gr

from promptlab.ui.context import QUIET, Context, Values, Visit
from promptlab.ui.markup import script

_BUSY_SECONDS = 1
_WATCH_SECONDS = 10  # shows the server that a run still has its visitor, whichever tab is in view


def keep_drawn(context: Context, draw: Callable[[Visit], None]) -> gr.HTML:
    """Returns the component whose `click` asks for a drawing."""
    pacer = gr.HTML(0, html_template="", js_on_load=script("redraw.js"), elem_id="pacer", elem_classes="unseen")

    def redraw(values: Values) -> Values:
        visit = context.visit(values)
        draw(visit)
        again = _BUSY_SECONDS if visit.waiting else _WATCH_SECONDS * bool(context.jobs.of(visit.visitor))
        return {**visit.updates, pacer: again}

    changes = [field.change for field in (context.nudge, *context.fields.values())]
    gr.on(changes, None, js=_tell("changed"), trigger_mode="multiple", **QUIET)
    drawing = pacer.click(redraw, context.inputs, {pacer, *context.drawn}, trigger_mode="multiple", **QUIET)
    drawing.success(None, js=_tell("drawn"), **QUIET)
    drawing.failure(None, js=_tell("not-drawn"), **QUIET)
    return pacer


def _tell(news: str) -> str:
    return f"() => {{ window.dispatchEvent(new Event('promptlab-{news}')); }}"
