"""What the lessons share."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

import gradio as gr
from markupsafe import Markup

from promptlab.engine.results import Score
from promptlab.prompt import Prompt
from promptlab.reporting.charts import MOST_BARS, colours
from promptlab.reporting.formatting import percent
from promptlab.ui.context import Visit
from promptlab.ui.markup import html, join, script

Result = TypeVar("Result")


class Lesson:
    """`view` shows what `result` returns, or why there is none."""

    view: gr.HTML

    def result(self, visit: Visit, prompt: Prompt) -> Markup:
        raise NotImplementedError


def prose(name: str) -> None:
    gr.HTML(script(f"lessons/{name}.html"), js_on_load=None, apply_default_css=False, elem_classes="lesson")


def recall(visit: Visit, key: Hashable, compute: Callable[[], Result]) -> Result:
    """This page's last result, if it was for the same key: redrawing should not run the encoder again."""
    known: tuple[Hashable, Any] | None = visit.memory.get("lesson")
    if known is None or known[0] != key:
        known = visit.memory["lesson"] = key, compute()
    return known[1]


def bars(rows: Iterable[tuple[str, float, str]]) -> Markup:
    """Rows of a name, a probability and a colour, on a scale from 0 to 1."""
    pattern = '<li><span>{}</span><span><i style="width:{:.1%};background:{}"></i></span><span>{}</span></li>'
    items = join(html(pattern, name, share, colour, percent(share)) for name, share, colour in rows)
    return html('<ol class="bars">{}</ol>', items)


def word_bars(score: Score) -> Markup:
    palette = colours(list(score.probabilities))
    return bars((word.word, word.probability, palette[word.label]) for word in score.words[:MOST_BARS])
