"""The steps above the tabs, from the tutorial's prompt to a good one."""

from dataclasses import replace

from markupsafe import Markup

from promptlab.datasets.task import DEFAULT_TASK
from promptlab.lessons.ladder import STEPS, recorded_steps
from promptlab.model import checkpoint
from promptlab.prompt.presets import preset
from promptlab.reporting.formatting import percent
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Draft, Step, Workspace
from promptlab.ui.editor.offer import ask_about
from promptlab.ui.editor.presets import load_preset, put
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import html, join, when
from promptlab.ui.framework.part import Part

_TEXTS = {
    "baseline": ("Baseline", "The top word is nearly always a positive one."),
    "calibrated": ("Calibrate", "Subtract each word's score for an empty review, then average a label's words."),
    "roberta": ("Better model and prompt", "RoBERTa has read ten times more, and meets the blank after the review."),
    "roberta-large": ("Larger model", "The same prompt, on a RoBERTa three times the size."),
}


def _take_step(visit: Visit, name: str) -> Workspace:
    if name == "calibrated":
        return _calibrate(visit)
    if name == "roberta-large":
        return _enlarge(visit)
    return load_preset(visit, name)


def _calibrate(visit: Visit) -> Workspace:
    """It keeps the visitor's words. It keeps their model and template too, unless they come from a later step."""
    draft, target = visit.draft, Draft.of_preset("calibrated", DEFAULT_TASK)
    if draft.preset in STEPS[2:]:
        return put(visit, replace(target, words=draft.words))
    origin = target.preset if draft.preset in STEPS else draft.preset
    return visit.workspace.edit(rule=target.rule, calibration=target.calibration, preset=origin)


def _enlarge(visit: Visit) -> Workspace:
    """Its model is a large download, so that waits for the visitor's answer."""
    target = Draft.of_preset("roberta-large", DEFAULT_TASK)
    visit.limits.check_model(target.model)
    return put(visit, target) if checkpoint.on_disk(target.model) else ask_about(visit, Step(target))


def _reached(draft: Draft) -> int:
    """The place of the last step that the draft has taken."""
    model = draft.model.split("/")[-1]
    if model == "roberta-large":
        return 3
    if model.startswith("roberta"):
        return 2
    return 0 if draft.calibration == "none" else 1


def _draw(visit: Visit, drawing: Drawing) -> None:
    drawing["ladder"] = _steps(visit) if visit.task.id == DEFAULT_TASK else ""


def _steps(visit: Visit) -> Markup:
    pattern = (
        '<button type="button" class="step{}" data-action="step" data-value="{}" aria-pressed="{}" title="{}">'
        "<span><i>{}</i>{}</span><span><b>{}</b>{}</span></button>"
    )
    all_rows = recorded_steps()[STEPS[0]]["n"]
    next_place = _reached(visit.draft) + 1
    steps = []
    for place, (name, figures) in enumerate(recorded_steps().items()):
        title, why = _TEXTS[name]
        here = "true" if visit.prompt and visit.prompt.same_as(preset(name).prompt) else "false"
        rows, is_partial = f"{figures['n']:,}", figures["n"] < all_rows
        which = "the first" if is_partial else "all"
        hint = f"{why} The figure is the {name} preset's accuracy on {which} {rows} test reviews."
        is_next = place == next_place
        mark = "Next:" if is_next else place + 1
        figure = percent(figures["accuracy"]), when(is_partial, f" of {rows}")
        steps.append(html(pattern, when(is_next, " next"), name, here, hint, mark, title, *figure))
    return html('<nav class="ladder" aria-label="Steps to a better prompt">{}</nav>', join(steps))


LADDER = Part("Steps", lambda: panel("ladder"), _draw, {"editor-line": {"step": _take_step}})
