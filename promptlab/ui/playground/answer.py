"""The Playground's answer for its text."""

from collections.abc import Iterator

import gradio as gr
from markupsafe import Markup

from promptlab.engine import warnings
from promptlab.engine.results import Score
from promptlab.errors import PromptlabError, quoted
from promptlab.lessons.fill_in import has_blank
from promptlab.messages import Message, Plural, joined
from promptlab.prompt import Prompt
from promptlab.prompt.text import parts_of
from promptlab.reporting.charts import word_bars
from promptlab.reporting.formatting import duration
from promptlab.ui.app.part import Part, choosing, stopping
from promptlab.ui.app.remarks import progress
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import panel, plot
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, details, join, note, notes, row, toggle, when
from promptlab.ui.playground import views
from promptlab.ui.playground.layers import layer_view
from promptlab.ui.playground.reference import (
    REFERENCE_ACTIONS,
    changed_words,
    compared_reference,
    legend,
    reference_answer,
    reference_bars,
)
from promptlab.ui.playground.result import Result, current_result, is_fill_in, ready_prompt, sample_for
from promptlab.workbench.explain import Explanation, sentences

_ANSWER_PANELS = ("reading", "weighing", "reference", "layers", "guesses", "verdict")
_MAX_BARS, _ALL_BARS = 10, 200


def _layout() -> None:
    panel("remarks")
    with gr.Column(elem_id="answer", min_width=0):
        panel("reading", "weighing", "reference")
        plot("bars")
        panel("layers", "verdict", "guesses")
    panel("exercise-line")  # drawn by ui/learn/exercises.py


def _start_calibration(visit: Visit, _value: str) -> Workspace:
    calibration = visit.engine.calibration(visit.read_prompt(), visit.sample_data)
    return visit.start("sample", calibration)


def _explain(visit: Visit, _value: str) -> Workspace:
    """Start the job that measures how each sentence of the Playground's text affects the prediction."""
    prompt = ready_prompt(visit, visit.read_prompt())
    return visit.start("explain", Explanation(visit.engine, prompt, visit.text, sample_for(visit, prompt)))


def _drop_old_explanation(visit: Visit) -> Workspace:
    job = visit.running("explain")
    if job and (job.outcome.text, str(job.outcome.prompt.template)) != (visit.text, visit.draft.template):
        visit.services.jobs.forget(visit.visitor, "explain")
    return visit.workspace


def _draw(visit: Visit, drawing: Drawing) -> None:
    refusal = Markup()
    try:
        if result := current_result(visit):
            return _draw_result(visit, drawing, result)
    except PromptlabError as error:
        refusal = note(error, "error")
    refusal += _fill_in_switch(visit)
    if "answer" not in drawing.kept or drawing.kept["answer"][0].task != visit.draft.task:
        drawing.kept.pop("answer", None)
        drawing.clear(*_ANSWER_PANELS)
        drawing["remarks"], drawing.plots["bars"] = refusal, None
        return
    draft, text = drawing.kept["answer"]
    changes = joined(filter(None, [draft.differences(visit.draft), when(text != visit.text, Message("Text"))]), ", ")
    stale = Message("This answer is out of date. Changed since: {changes}.", code="answer-out-of-date", changes=changes)
    drawing["remarks"] = refusal + note(stale, "info stale")


def _draw_result(visit: Visit, drawing: Drawing, result: Result) -> None:
    reference, most = compared_reference(visit, result), _ALL_BARS if visit.choices.all_bars else _MAX_BARS
    drawing["weighing"], drawing["reference"] = _bars_heading(visit, result), legend(visit, result)
    if visit.choices.by_layer:
        drawing["layers"], drawing.plots["bars"] = layer_view(visit, drawing, result, most), None
    else:
        drawing.clear("layers")
        drawing.plots["bars"] = word_bars(result.bars, result.labels, most, reference_bars(reference, result))
    guesses = views.guesses(result.blank, result.prompt.labels) if result.score else Markup()
    if reference:
        folded_guesses = when(guesses, details(Message("Top guesses"), guesses, kind="caption"))
        drawing["guesses"] = changed_words(reference, result) + folded_guesses
    else:
        drawing["guesses"] = guesses
    if score := result.score:
        drawing["remarks"] = join(_remarks(visit, drawing, result, score))
        drawing["reading"] = _input_section(visit, drawing, result.prompt, score, views.reading(result.blank, score))
        state = when(visit.draft.calibration != "none", Message("calibrated"))
        state = state if result.prompt == visit.prompt else Message("not yet calibrated")
        drawing["verdict"] = views.verdict(score, result.prompt.rule, state, reference_answer(reference))
    else:
        drawing.clear("remarks", "verdict")
        drawing["reading"] = _fill_in_section(visit, result)
    drawing.kept["answer"] = visit.draft, visit.text


def _fill_in_switch(visit: Visit) -> Markup:
    """Draw the button that fills the text's own blank, or classifies the text again. A plain text gets none."""
    if is_fill_in(visit):
        return button(Message("Classify it instead"), "fill_in", False)
    return button(Message("Fill this blank"), "fill_in", True) if has_blank(visit.text) else Markup()


def _fill_in_section(visit: Visit, result: Result) -> Markup:
    heading = views.heading(Message("The text goes straight to the model"), _fill_in_switch(visit))
    unread = Message("This model reads only the text before the blank.", code="reads-only-before-blank")
    return (
        heading + views.reading(result.blank, None) + when(not result.model.supports.text_after_blank, caption(unread))
    )


def _remarks(visit: Visit, drawing: Drawing, result: Result, score: Score) -> Iterator[Markup]:
    """Yield the notes above a classified text's answer."""
    if visit.prompt and result.prompt != visit.prompt:
        yield _calibration_remark(visit, drawing, visit.prompt)
    prompt = result.prompt
    in_editor = {*warnings.about_words(prompt), *warnings.about_template(result.model, prompt, visit.text)}
    yield notes((warning for warning in score.warnings if warning not in in_editor), "caution")
    longest = max(score.words, key=lambda word: word.probability)
    by_words = max(score.by_words, key=score.by_words.__getitem__)
    if by_words != score.label:
        yield note(
            Message(
                "The learned head answers {label}, where the label words alone would answer {other}.",
                code="head-overrules-words",
                label=quoted(score.label),
                other=quoted(by_words),
            )
        )
    elif score.by_words[longest.label] < score.by_words[by_words]:
        explanation = Message(
            "The longest bar, {word}, does not win: the words for {label} score higher together.",
            code="top-word-loses",
            word=quoted(longest.word),
            label=quoted(score.label),
        )
        yield note(explanation)


def _bars_heading(visit: Visit, result: Result) -> Markup:
    shows_all, count = visit.choices.all_bars, min(len(result.bars), _ALL_BARS)
    text = Message("Show the top words") if shows_all else Plural("Show {n} word", "Show {n} words", count)
    switch = when(count > _MAX_BARS, button(text, "all_bars", not shows_all, kind="quiet"))
    hint = Message("Keep this result, and see what your next change does to it")
    by_layer = visit.choices.by_layer
    tools = row(
        button(Message("Keep as reference"), "keep-reference", kind="quiet", hint=hint),
        toggle(Message("Layer by layer"), "by_layer", not by_layer, pressed=by_layer),
    )
    if result.score is None:
        scale = Message("probability among all words, ignoring capitals")
    elif result.prompt.calibration == "none":
        scale = Message("probability among your label words")
    else:
        scale = Message("probability among your label words, after calibration")
    return views.heading(Message("The model scores each word"), tools) + row(caption(scale), switch)


def _input_section(visit: Visit, drawing: Drawing, prompt: Prompt, score: Score, filled: Markup) -> Markup:
    title, job = Message("The text goes into your template"), visit.job("explain")
    if has_blank(visit.text):
        offer = Message("Your text has its own blank, which the model reads as letters here.", code="fill-in-offer")
        return views.heading(title, _fill_in_switch(visit)) + filled + note(offer)
    if job and not job.error and (job.outcome.prompt, job.outcome.text) == (prompt, visit.text):
        bar = progress(visit, drawing, job) if job.is_running else Markup()
        return views.heading(title) + filled + bar + views.shaded_sentences(score, job.outcome)
    has_several = sum(len(sentences(part)) for part in parts_of(visit.text)) > 1
    explain = button(Message("Which sentences decide?"), "explain", kind="quiet")
    return views.heading(title, when(has_several, explain)) + filled


def _calibration_remark(visit: Visit, drawing: Drawing, prompt: Prompt) -> Markup:
    """Say why the prompt is not yet calibrated: the error, the progress, or the cost with a button that starts it."""
    try:
        calibration = visit.engine.calibration(prompt, visit.sample_data)
    except PromptlabError as error:
        return note(Message("Not yet calibrated. {reason}", code="calibration-failed", reason=error.message), "caution")
    if job := visit.running("sample", calibration):
        busy = Message("Not yet calibrated: processing the sample.", code="calibrating")
        line = note(busy, "busy", button(Message("Stop"), "stop-sample"))
        return line + progress(visit, drawing, job)
    cost = Plural(
        "Not yet calibrated. Processing {n:,} text takes {time}.",
        "Not yet calibrated. Processing {n:,} texts takes {time}.",
        calibration.size,
        code="calibration-cost",
        time=duration(calibration.seconds_left()),
    )
    start = button(Message("Calibrate on the sample"), "read-sample")
    return note(visit.failure("sample", calibration) or cost, "caution", start)


ANSWER = Part(
    "Answer",
    _layout,
    _draw,
    {
        "playground-line": {
            "read-sample": _start_calibration,
            "stop-sample": stopping("sample"),
            "explain": _explain,
            **choosing("all_bars", "fill_in", "by_layer", "layer"),
            **REFERENCE_ACTIONS,
        }
    },
    [_drop_old_explanation],
)
