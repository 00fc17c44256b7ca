"""Lesson 5: what a prompt says of no text at all, and what calibration does about it."""

from contextlib import suppress

from markupsafe import Markup

from promptlab.errors import PromptlabError, quoted
from promptlab.prompt import Prompt
from promptlab.prompt.text import Pair, Text
from promptlab.reporting.charts import colours
from promptlab.reporting.formatting import excerpt, percent
from promptlab.ui.app.remarks import label_tag
from promptlab.ui.app.visit import Visit
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import html, join, note, row, toggle
from promptlab.ui.framework.part import Part, choosing
from promptlab.ui.learn.lesson import drawn_in, prose, word_bars, written_for

_EMPTY = "No text"
_FEWEST_ROWS = 100


def _layout() -> None:
    prose("bias")
    panel("bias")


def _result(visit: Visit, _drawing: Drawing, prompt: Prompt) -> Markup:
    empty = Pair("", "") if isinstance(visit.text, Pair) else ""
    texts: dict[str, Text] = {_EMPTY: empty, **visit.examples}
    chosen = visit.choices.bias_text if visit.choices.bias_text in texts else _EMPTY
    chips = [toggle(name, "bias_text", name, pressed=name == chosen) for name in texts]
    sides = [
        _side(visit, title, prompt.replace(calibration=calibration), texts[chosen])
        for title, calibration in (("As the model gives them", "none"), ("Calibrated", "content-free"))
    ]
    read = "The model reads only the template." if chosen == _EMPTY else quoted(excerpt(texts[chosen]), 240)
    return written_for(visit, "baseline") + html(
        '{}{}<div class="sides">{}</div>', row(*chips), note(read), join(sides)
    )


def _side(visit: Visit, title: str, prompt: Prompt, text: Text) -> Markup:
    score = visit.engine.score(prompt, text)
    verdict = html("{} {}", label_tag(score.label, colours(prompt.labels)[score.label]), percent(score.probability))
    return html("<section><h2>{}: {}</h2>{}{}</section>", title, verdict, word_bars(score), _on_data(visit, prompt))


def _on_data(visit: Visit, prompt: Prompt) -> Markup:
    """How often the last label is given, where the task's test rows have states."""
    with suppress(PromptlabError):
        result = visit.measure(prompt, "test").result()
        if result and result.metrics and result.n >= _FEWEST_ROWS:
            task, label, counts = result.data.task, result.labels[-1], result.metrics.confusion
            true, said = counts[-1].sum() / result.n, counts[:, -1].sum() / result.n
            return note(
                f"Of {result.n:,} {task.name} test {task.noun}s, {percent(true)} are {label}. "
                f"This calls {percent(said)} {label}, and gets {percent(result.metrics.accuracy)} right."
            )
    return Markup()


BIAS = Part("5 Bias", _layout, drawn_in("bias", _result), {"page-line": choosing("bias_text")})
