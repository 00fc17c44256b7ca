"""Lesson 5: a prompt's prediction for an empty text, and how calibration changes it."""

from contextlib import suppress

from markupsafe import Markup

from promptlab.datasets.task import DEFAULT_TASK
from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message, joined
from promptlab.prompt import Prompt
from promptlab.prompt.text import Pair, Text
from promptlab.reporting.charts import MAX_BARS, colours
from promptlab.reporting.formatting import excerpt, percent
from promptlab.states.estimate import MAX_ROWS
from promptlab.ui.app.part import Part, choosing
from promptlab.ui.app.remarks import NO_PROMPT, label_tag
from promptlab.ui.app.visit import Visit
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import caption, html, join, note, row, table, toggle
from promptlab.ui.learn.lesson import bars, drawn_in, prose

_EMPTY = Message("No text")
_CALIBRATED = Message("Calibrated")


def _layout() -> None:
    prose("bias")
    panel("bias")


def _result(visit: Visit, _drawing: Drawing) -> Markup:
    """Draw the prompt's predictions with and without calibration, side by side."""
    if visit.prompt is None:
        return note(NO_PROMPT)
    empty = Pair("", "") if isinstance(visit.text, Pair) else ""
    texts: dict[str, Text] = {_EMPTY: empty, **visit.examples}
    chosen = visit.choices.bias_text if visit.choices.bias_text in texts else _EMPTY
    chips = [toggle(name, "bias_text", str(name), pressed=name == chosen) for name in texts]
    prompts = {
        Message("Not calibrated"): visit.prompt.replace(calibration="none"),
        _CALIBRATED: visit.prompt.replace(calibration="content-free"),
    }
    sides = join(_side(visit, title, prompt, texts[chosen]) for title, prompt in prompts.items())
    shown = Message("The model gets only the template.") if chosen == _EMPTY else quoted(excerpt(texts[chosen]), 240)
    return html(
        '{}{}<div class="sides">{}</div>{}', row(*chips), caption(shown), sides, _accuracy_table(visit, prompts)
    )


def _side(visit: Visit, title: Message, prompt: Prompt, text: Text) -> Markup:
    """Draw one prompt's prediction for a text, with a bar for each label word."""
    score, palette = visit.engine.score(prompt, text), colours(prompt.labels)
    verdict = html("{} {}", label_tag(score.label, palette[score.label]), percent(score.probability))
    words = bars((word.word, word.probability, palette[word.label]) for word in score.words[:MAX_BARS])
    return html("<section><h2>{}</h2>{}</section>", Message("{title}: {answer}", title=title, answer=verdict), words)


def _accuracy_table(visit: Visit, prompts: dict[Message, Prompt]) -> Markup:
    """Draw each prompt's accuracy once the Scoreboard has run. Add the mean rule, which the step Calibrate sets."""
    calibrated, rows = prompts[_CALIBRATED], []
    if calibrated.rule != "mean" and len(calibrated.words.pairs) > len(calibrated.labels):
        prompts = prompts | {Message("Calibrated, with the mean rule"): calibrated.replace(rule="mean")}
    with suppress(PromptlabError):
        for title, prompt in prompts.items():
            measurement = visit.engine.measure(prompt, visit.tuning_rows(), MAX_ROWS)
            if not (measurement.is_complete and (result := measurement.result()) and result.metrics):
                return Markup()
            counts, label = result.metrics.confusion, result.labels[-1]
            rows.append([title, percent(counts[:, -1].sum() / counts.sum()), percent(result.metrics.accuracy)])
        scope = Message(
            "Of the Scoreboard's {rows:,} rows, {share} have the true label {label}.",
            rows=int(counts.sum()),
            share=percent(counts[-1].sum() / counts.sum()),
            label=label,
        )
        if len(rows) > 2 and visit.task.id == DEFAULT_TASK and measurement.model.supports.content_free:
            scope = joined(
                [scope, Message("The Scoreboard's step “Calibrate” makes both changes, as in the last row.")]
            )
        return table(["", Message("Predicted {label}", label=label), Message("Accuracy")], rows) + caption(scope)
    return Markup()


BIAS = Part(Message("5 Bias"), _layout, drawn_in("bias", _result), {"page-line": choosing("bias_text")})
