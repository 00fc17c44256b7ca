"""The three steps above the tabs, from the tutorial's prompt to a good one."""

from dataclasses import replace

from markupsafe import Markup

from promptlab.datasets.task import DEFAULT_TASK
from promptlab.lessons.ladder import STEPS, recorded_steps
from promptlab.prompt.presets import preset
from promptlab.reporting.formatting import percent
from promptlab.ui.editor.presets import load_preset, put
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import html, join, when
from promptlab.ui.framework.part import Part
from promptlab.ui.framework.visit import Visit
from promptlab.ui.framework.workspace import Draft, Workspace

_TEXTS = {
    "baseline": ("Baseline", "The top word is nearly always a positive one."),
    "calibrated": ("Calibrate", "Subtract each word's score for an empty review, then average a label's words."),
    "roberta": ("Better model and prompt", "RoBERTa has read ten times more, and meets the blank after the review."),
}


def _take_step(visit: Visit, name: str) -> Workspace:
    """Calibrate keeps the visitor's words. It keeps their model and template too, unless they come from step 3."""
    if name != "calibrated":
        return load_preset(visit, name)
    draft, target = visit.draft, Draft.of(preset(name).prompt, DEFAULT_TASK, name)
    if draft.preset == STEPS[-1]:
        return put(visit, replace(target, words=draft.words))
    origin = name if draft.preset in STEPS else draft.preset
    return visit.workspace.edit(rule=target.rule, calibration=target.calibration, preset=origin)


def _draw(visit: Visit, drawing: Drawing) -> None:
    drawing["ladder"] = _steps(visit) if visit.task.id == DEFAULT_TASK else ""


def _steps(visit: Visit) -> Markup:
    reached = int(visit.draft.calibration != "none")
    if visit.draft.model.split("/")[-1].startswith("roberta"):
        reached = 2
    pattern = (
        '<button type="button" class="step{}" data-action="step" data-value="{}" aria-pressed="{}" title="{}">'
        "<span><i>{}</i>{}</span><b>{}</b></button>"
    )
    steps = []
    for place, (name, figures) in enumerate(recorded_steps().items()):
        title, why = _TEXTS[name]
        here = "true" if visit.prompt and visit.prompt.same_as(preset(name).prompt) else "false"
        hint = f"{why} The figure is the {name} preset's accuracy on all {figures['n']:,} test reviews."
        is_next = place == reached + 1
        mark = "Next:" if is_next else place + 1
        steps.append(html(pattern, when(is_next, " next"), name, here, hint, mark, title, percent(figures["accuracy"])))
    return html('<nav class="ladder" aria-label="Three steps to a better prompt">{}</nav>', join(steps))


LADDER = Part("Three steps", lambda: panel("ladder"), _draw, {"editor-line": {"step": _take_step}})
