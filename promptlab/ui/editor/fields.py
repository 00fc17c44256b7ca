"""The top of the editor: the task, the preset, the model, the template, and Undo."""

from dataclasses import replace

import gradio as gr
from markupsafe import Markup

from promptlab.datasets.public import load_split
from promptlab.datasets.task import find_task, tasks
from promptlab.engine import warnings
from promptlab.engine.starting import runnable_start
from promptlab.errors import PromptlabError
from promptlab.prompt.file import preset_names
from promptlab.prompt.presets import preset
from promptlab.prompt.slots import SECOND, SECOND_SLOT, TEXT, foreign_slots, understood
from promptlab.prompt.template import MAX_TEMPLATE
from promptlab.prompt.text import Pair
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import OWN_DATA, UNDO_STEPS, Draft, Workspace
from promptlab.ui.editor.presets import load_preset, load_preset_with_task, presets_of, put
from promptlab.ui.framework.components import fixed, panel, read_asset, text_field
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, join, note, row, select, toggle
from promptlab.ui.framework.part import Part

_MOST_MENDS = 2
_NOTES = {"model": "model-note", "template": "template-note", "words": "words-note", "options": "options-note"}


def _layout() -> None:
    panel("choices", "model-note", "origin", "editor-line")
    with gr.Column(elem_id="template-box", min_width=0):
        text_field("template", "template", "Template")
        panel("history")
    panel("template-note")
    fixed(read_asset(__file__, "more.html"), "more", read_asset(__file__, "keys.js"))
    panel("templates", "pinned")


def _choose_task(visit: Visit, id_: str) -> Workspace:
    if id_ == OWN_DATA:
        return put(visit, replace(visit.draft, task=OWN_DATA)).choose(tab="evaluate", split="test")
    task = find_task(id_)
    if names := presets_of(task):
        return put(visit, Draft.of_preset(names[0], id_))
    prompt = runnable_start(visit.load_model, load_split(task, "tuning")).prompt
    if task.templates:
        prompt = prompt.replace(template=task.templates[0].template)
    return put(visit, Draft.of(prompt, id_))


def _draw(visit: Visit, drawing: Drawing) -> None:
    checked, workspace = visit.checked, visit.workspace
    drawing.fields["template"] = visit.draft.template
    drawing["choices"] = _menus(visit)
    drawing["origin"] = _origin(visit)
    drawing["templates"] = _starting_templates(visit)
    drawing["history"] = row(
        button("Undo", "undo", kind="repeats", hint=f"Ctrl+Z, up to {UNDO_STEPS} steps", on=bool(workspace.past)),
        button("Redo", "redo", kind="repeats", hint="Ctrl+Shift+Z", on=bool(workspace.future)),
    )
    drawing["pinned"] = str(checked.error) if checked.error else drawing.headline
    drawing.clear(*_NOTES.values())
    if checked.error:
        drawing[_NOTES.get(checked.error.field or "", "options-note")] = note(checked.error, "error")
    drawing["template-note"] = join([drawing.panels["template-note"], *_template_remarks(visit)])
    if visit.prompt and (problem := visit.engine.resolve(visit.prompt)[0].problem):
        drawing["model-note"] = note(problem, "caution")
    if checked.loading:
        drawing["model-note"], drawing.waiting = note(checked.loading, "busy"), True


def _template_remarks(visit: Visit) -> list[Markup]:
    """Warnings, and a button for each slot that is written as another tool writes it."""
    remarks = []
    if visit.prompt:
        model = visit.engine.resolve(visit.prompt)[0]
        remarks = [note(warning, "caution") for warning in warnings.about_template(model, visit.prompt, visit.text)]
    template, mends = visit.draft.template, []
    for slot in foreign_slots(template, _MOST_MENDS) if len(template) <= MAX_TEMPLATE else ():
        title = f"Make {slot.written} {slot.meant}" if slot.meant else f"Remove {slot.written}"
        mends += [
            button(title, "use-template", slot.mended),
            button(f"Read {slot.written} as it is", "use-template", slot.literal),
        ]
    if visit.prompt and visit.prompt.template.has_second and not (visit.task.has_pairs or isinstance(visit.text, Pair)):
        mends.append(button(f"Remove {SECOND}", "use-template", SECOND_SLOT.sub("", understood(template)).strip()))
    return [*remarks, row(*mends)] if mends else remarks


def _menus(visit: Visit) -> Markup:
    draft = visit.draft
    presets = [(name, name) for name in presets_of(visit.task)]
    if (draft.preset, draft.preset) not in presets:
        presets.insert(0, ("none", draft.preset))
    models = dict.fromkeys([*visit.limits.listed_models, draft.model])
    task_names = [*((task.name, task.id) for task in tasks().values()), ("Your file", OWN_DATA)]
    return join(
        [
            select("Task", "task", task_names, visit.task.id),
            select("Preset", "preset", presets, draft.preset),
            select("Model", "model", [(name, name) for name in models], draft.model),
        ]
    )


def _origin(visit: Visit) -> Markup:
    """The preset's description, or else the settings that are folded away."""
    draft = visit.draft
    settings = f"{draft.rule} rule, {'not calibrated' if draft.calibration == 'none' else 'calibrated'}."
    if draft.preset not in preset_names():
        return note(f"Your own prompt: {settings}")
    try:
        if draft.prompt().same_as(preset(draft.preset).prompt):
            return note(preset(draft.preset).description)
    except PromptlabError:
        pass  # a prompt that cannot be read has been edited too
    reset = button("Reset", "preset", draft.preset, hint=f"Back to the {draft.preset} preset")
    return note(f"Edited: {settings}", "info", reset)


def _starting_templates(visit: Visit) -> Markup:
    task, offers, current = visit.task, visit.task.templates, visit.draft.template
    chips = [
        toggle(one.name, "use-template", one.template, pressed=one.template == current, hint=one.template)
        for one in offers
    ]
    lesson = next((one.lesson for one in offers[1:] if one.template == current), None)
    slots = [f"{slot} is the {part}." for slot, part in zip((TEXT, SECOND), task.parts or [task.noun], strict=False)]
    return note(lesson or " ".join(["[MASK] is the blank.", *slots])) + row(*chips)


FIELDS = Part(
    "Template",
    _layout,
    _draw,
    {
        "editor-line": {
            "task": _choose_task,
            "preset": load_preset,
            "lesson-preset": load_preset_with_task,
            "model": lambda visit, name: visit.workspace.edit(model=name),
            "template": lambda visit, typed: visit.workspace.edit(template=typed, burst=visit.burst),
            "use-template": lambda visit, template: visit.workspace.edit(template=template),
            "undo": lambda visit, _: visit.workspace.undo(),
            "redo": lambda visit, _: visit.workspace.redo(),
        }
    },
)
