"""Lesson 4: one prediction, step by step, in the current prompt's own numbers."""

from collections.abc import Iterator

import gradio as gr
from markupsafe import Markup

from promptlab.lessons.trace import Trace, trace
from promptlab.prompt import Prompt
from promptlab.reporting import charts
from promptlab.reporting.formatting import percent
from promptlab.ui.context import Context, Visit
from promptlab.ui.learn.lesson import Lesson, prose
from promptlab.ui.markup import html, join, label_tag, note, panel, table

_MOST_TOKENS = 60
_RULES = {
    "top-word": "Under the top-word rule, each label scores as its best word",
    "mean": "Under the mean rule, each label scores as the mean of its words, so the top word need not win",
    "sum": "Under the sum rule, each label's words add up, so the top word need not win",
}


class Steps(Lesson):
    def __init__(self, context: Context, text: str) -> None:
        self._engine = context.engine
        prose("steps")
        self.text = gr.Textbox(text, label="A short review", max_lines=3, elem_id="lesson-review")
        self.view = panel("steps")
        context.register(step_text=self.text)

    def result(self, visit: Visit, prompt: Prompt) -> Markup:
        calibration, remark = self._engine.calibration(prompt), Markup()
        if not calibration.ready:
            calibration = self._engine.calibration(prompt.replace(calibration="none"))
            remark = note("Not yet calibrated: the Playground can read the sample.", "caution")
        steps = _steps(trace(self._engine, calibration.prompt, visit[self.text] or ""), prompt)
        return remark + html('<ol class="steps">{}</ol>', join(html("<li>{}</li>", step) for step in steps))


def _steps(found: Trace, prompt: Prompt) -> Iterator[Markup]:
    score, palette = found.score, charts.colours(prompt.labels)
    yield html("<b>Tokens.</b> The filled template becomes {} tokens.{}", len(found.tokens), _tokens(found))
    yield html(
        "<b>The blank</b> is at position {}. The encoder gives every token {} numbers, and only the blank's are kept.",
        found.blank,
        found.width,
    )
    yield html(
        "<b>Logits.</b> From those, the last layer scores all {:,} tokens that could fill the blank. Subtracting "
        "Z = {:.2f}, the log of the sum of their exponentials, turns a logit into a log-probability.",
        found.vocabulary,
        found.normaliser,
    )
    yield html(
        "<b>Softmax</b> over the label words alone{}: take each one's exponential, and divide by their sum.{}",
        "" if found.priors is None else ", after subtracting each one's prior",
        _numbers(found, palette),
    )
    top = max(score.words, key=lambda word: word.probability)
    yield html("<b>The top word</b> is “{}”, at {}.", top.word, percent(top.probability))
    yield html(
        "<b>The label</b> is {}. {}. A softmax over the labels' scores gives it {}.",
        label_tag(score.label, palette[score.label]),
        _RULES[prompt.rule],
        percent(score.probability),
    )


def _tokens(found: Trace) -> Markup:
    """All of a short text; of a long one, the stretch around the blank."""
    first = max(0, min(found.blank - _MOST_TOKENS // 2, len(found.tokens) - _MOST_TOKENS))
    shown = list(enumerate(found.tokens))[first : first + _MOST_TOKENS]
    pattern = '<span class="{}"><small>{}</small>{}</span>'
    pieces = join(html(pattern, "blank" * (place == found.blank), place, piece) for place, piece in shown)
    return html(
        '<div class="tokens">{}{}{}</div>', "…" * bool(first), pieces, "…" * (shown[-1][0] < len(found.tokens) - 1)
    )


def _numbers(found: Trace, palette: dict[str, str]) -> Markup:
    rows = []
    for place, word in enumerate(found.score.words[: charts.MOST_BARS]):
        name = word.word + f" ({len(word.pieces)} masks, summed)" * (len(word.pieces) > 1)
        values = [found.logits[place], word.log_probability]
        if found.priors is not None:
            values += [found.priors[place], word.log_probability - found.priors[place]]
        signed = [f"{value:.2f}".replace("-", "−") for value in values]
        rows.append([label_tag(name, palette[word.label]), *signed, percent(word.probability)])
    middle = [] if found.priors is None else ["Prior", "Less the prior"]
    return table(["Word", "Logit", "Log-probability", *middle, "Softmax"], rows)
