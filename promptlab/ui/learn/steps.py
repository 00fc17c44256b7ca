"""Lesson 4: one prediction, step by step, in the current prompt's own numbers."""

from collections.abc import Iterator

from markupsafe import Markup

from promptlab.lessons.trace import Trace, trace
from promptlab.prompt import Prompt
from promptlab.prompt.text import Pair, Text
from promptlab.reporting import charts
from promptlab.reporting.formatting import percent
from promptlab.ui.app.remarks import label_tag
from promptlab.ui.app.visit import Visit
from promptlab.ui.framework.components import panel, text_field
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import html, join, note, table, when
from promptlab.ui.framework.part import Part, choosing
from promptlab.ui.learn.lesson import drawn_in, lesson_text, prose

_MOST_TOKENS = 60
_RULES = {
    "top-word": "Under the top-word rule, each label scores as its best word",
    "mean": "Under the mean rule, each label scores as the mean of its words, so the top word need not win",
    "sum": "Under the sum rule, each label's words add up, so the top word need not win",
}


def _layout() -> None:
    prose("steps")
    text_field("step_text", "lesson-review", "A short text")
    panel("steps")


def _result(visit: Visit, _drawing: Drawing, prompt: Prompt) -> Markup:
    remark = Markup()
    calibration = visit.engine.calibration(prompt, visit.sample_data)
    if calibration.ready:
        prompt = calibration.calibrated()
    else:
        prompt = prompt.replace(calibration="none")
        remark = note("Not yet calibrated: the Playground can read the sample.", "caution")
    text: Text = lesson_text(visit, "step_text")
    if isinstance(visit.text, Pair):
        text = Pair(lesson_text(visit, "step_text"), visit.text.second)
    steps = _steps(trace(visit.engine, prompt, text), prompt)
    return remark + html('<ol class="steps">{}</ol>', join(html("<li>{}</li>", step) for step in steps))


def _steps(found: Trace, prompt: Prompt) -> Iterator[Markup]:
    score, palette = found.score, charts.colours(prompt.labels)
    top = max(score.words, key=lambda word: word.probability)
    has_long_words = any(len(word.pieces) > 1 for word in score.words)
    passes = f" A word gets one mask for each of its tokens; this is the pass that scored “{top.word}”."
    yield html(
        "<b>Tokens.</b> The filled template becomes {} tokens.{}{}",
        len(found.tokens),
        when(has_long_words and found.has_masks, passes),
        _tokens(found),
    )
    yield html(
        "<b>The blank</b> is at position {}. The encoder gives every token {} numbers, and only the blank's are kept."
        if found.has_masks
        else "<b>The blank</b> follows position {}. The model gives that token {} numbers, which predict the next.",
        " and ".join(map(str, found.blank)),
        found.width,
    )
    yield html(
        "<b>Logits.</b> From those, the last layer scores all {:,} tokens that could fill the blank. Subtracting "
        "Z, the log of the sum of their exponentials, turns a logit into a log-probability.{}",
        found.vocabulary,
        when(has_long_words, " Each token of a word has its own Z, and their log-probabilities are added."),
    )
    yield html(
        "<b>Softmax</b> over the label words alone{}: take each one's exponential, and divide by their sum.{}",
        "" if found.priors is None else ", after subtracting each one's prior",
        _numbers(found, palette),
    )
    yield html("<b>The top word</b> is “{}”, at {}.", top.word, percent(top.probability))
    yield html(
        "<b>The label</b> is {}. {}. A softmax over the labels' scores gives it {}.",
        label_tag(score.label, palette[score.label]),
        _RULES.get(prompt.rule, f"The {prompt.rule} rule pools each label's words"),
        percent(score.probability),
    )


def _tokens(found: Trace) -> Markup:
    """All of a short text; of a long one, the stretch around the blank."""
    first = max(0, min(found.blank.start - _MOST_TOKENS // 2, len(found.tokens) - _MOST_TOKENS))
    shown = list(enumerate(found.tokens))[first : first + _MOST_TOKENS]
    pattern = '<span class="{}"><i>{}</i>{}</span>'
    pieces = join(html(pattern, when(place in found.blank, "blank"), place, piece) for place, piece in shown)
    return html(
        '<div class="tokens">{}{}{}</div>',
        when(first, "…"),
        pieces,
        when(first + _MOST_TOKENS < len(found.tokens), "…"),
    )


def _numbers(found: Trace, palette: dict[str, str]) -> Markup:
    rows = []
    for place, word in enumerate(found.score.words[: charts.MOST_BARS]):
        values = [found.logits[place], found.normalisers[place], [word.log_probability]]
        if found.priors is not None:
            values += [[found.priors[place]], [word.log_probability - found.priors[place]]]
        sums = [" + ".join(f"{value:.2f}" for value in terms).replace("-", "−") for terms in values]
        rows.append([label_tag(word.word, palette[word.label]), *sums, percent(word.probability)])
    middle = [] if found.priors is None else ["Prior", "Less the prior"]
    return table(["Word", "Logit", "Z", "Log-probability", *middle, "Softmax"], rows)


STEPS = Part("4 One prediction", _layout, drawn_in("steps", _result, "step_text"), {"page-line": choosing("step_text")})
