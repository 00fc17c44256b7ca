"""IMDB's steps, from the tutorial's prompt to a good one."""

from dataclasses import replace
from typing import NamedTuple

from markupsafe import Markup

from promptlab.datasets.task import DEFAULT_TASK
from promptlab.lessons.shipped import STEPS, recorded_steps
from promptlab.messages import Message
from promptlab.model import checkpoint
from promptlab.prompt.presets import preset
from promptlab.reporting.formatting import percent
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Draft, Step, Workspace
from promptlab.ui.editor.offer import ask_about, with_changes_named
from promptlab.ui.editor.presets import load_preset, put
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import caption, html, join, opener, toggle, when


class StepText(NamedTuple):
    title: Message
    button: Message  # on the Scoreboard, while this step is the next one
    explanation: Message


TEXTS = {
    "baseline": StepText(
        Message("The tutorial's prompt"),
        Message("Next: the tutorial's prompt"),
        Message("The model nearly always prefers a positive label word."),
    ),
    "calibrated": StepText(
        Message("Calibrate"),
        Message("Next: calibrate"),
        Message("Calibration subtracts each word's score for an empty review. Each label's words are then averaged."),
    ),
    "roberta": StepText(
        Message("A better model"),
        Message("Next: a better model"),
        Message("RoBERTa was pre-trained on ten times more text, and the blank now comes after the review."),
    ),
    "roberta-large": StepText(
        Message("A larger model"),
        Message("Next: a larger model"),
        Message("The same prompt runs on a RoBERTa three times the size."),
    ),
    "built-words": StepText(
        Message("Better label words"),
        Message("Next: better label words"),
        Message("Ten words per label were chosen on the 1,000 labelled reviews of the tuning set."),
    ),
}
_BY_SAMPLE = Message(
    "An empty review does not show this model's bias, so calibration subtracts each word's average score on a sample "
    "of reviews. Each label's words are then averaged.",
    code="step-calibrated-on-sample",
)


def take_step(visit: Visit, name: str) -> Workspace:
    """Apply the named step of the guided prompt improvements, and tell the visitor what changed."""
    workspace = _calibrate(visit) if name == "calibrated" else _load(visit, name)
    is_by_sample = name == "calibrated" and workspace.draft.calibration == "sample"
    return with_changes_named(visit, workspace, _BY_SAMPLE if is_by_sample else TEXTS[name].explanation)


def _calibrate(visit: Visit) -> Workspace:
    """Turn on calibration. Keep the label words, and the model and template unless a later step set them."""
    draft, target = visit.draft, Draft.of_preset("calibrated", DEFAULT_TASK)
    if draft.preset in STEPS[2:]:
        return put(visit, replace(target, words=draft.words))
    origin = target.preset if draft.preset in STEPS else draft.preset
    calibration = "sample" if visit.supports and not visit.supports.content_free else target.calibration
    return visit.workspace.edit(rule=target.rule, calibration=calibration, preset=origin)


def _load(visit: Visit, name: str) -> Workspace:
    """Load a step's preset. Ask first if the preset needs the large model and that is not downloaded yet."""
    target = Draft.of_preset(name, DEFAULT_TASK)
    if name not in STEPS[3:]:
        return load_preset(visit, name)
    visit.limits.check_model(target.model)
    return put(visit, target) if checkpoint.on_disk(target.model) else ask_about(visit, Step(target))


def _reached(draft: Draft) -> int:
    """Return the index of the last guided improvement that the draft has, judged mainly by its model."""
    model = draft.model.split("/")[-1]
    if model == "roberta-large":
        return 4 if draft.chosen else 3
    if model.startswith("roberta"):
        return 2
    return 0 if draft.calibration == "none" else 1


def following(draft: Draft) -> str | None:
    """Return the name of the next guided improvement for the draft, or None after the last."""
    return next(iter(STEPS[_reached(draft) + 1 :]), None)


def menu_button(draft: Draft) -> Markup:
    """Draw the "step N of M" button that opens the menu of guided improvements."""
    return opener(Message("step {step} of {steps}", step=_reached(draft) + 1, steps=len(STEPS)), "step-menu")


def draw(visit: Visit, drawing: Drawing) -> None:
    """Draw the pop-up menu of guided improvements, each with its test accuracy."""
    all_rows, steps = recorded_steps()[STEPS[0]]["n"], []
    for place, (name, result) in enumerate(recorded_steps().items(), start=1):
        accuracy = percent(result["accuracy"])
        if result["n"] < all_rows:
            accuracy = Message("{accuracy} on {rows:,} rows", accuracy=accuracy, rows=result["n"])
        heading = html("<span><b>{} {}</b> {}</span>", place, TEXTS[name].title, accuracy)
        is_current = bool(visit.prompt and visit.prompt.same_as(preset(name).prompt))
        steps.append(toggle(heading + caption(TEXTS[name].explanation), "step", name, pressed=is_current))
    scope = caption(Message("Each percentage is an accuracy on the test set, which has {rows:,} rows.", rows=all_rows))
    menu = html('<div popover id="step-menu">{}{}</div>', scope, join(steps))
    drawing["ladder"] = when(visit.task.id == DEFAULT_TASK, menu)
