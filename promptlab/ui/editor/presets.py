"""Putting a whole prompt into the editor."""

from promptlab.datasets.task import Task, task_of_preset, tasks
from promptlab.prompt import Prompt
from promptlab.prompt.file import preset_names
from promptlab.prompt.presets import preset
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import OWN_DATA, Draft, Sample, Step, Workspace


def load_preset(visit: Visit, name: str) -> Workspace:
    """A preset brings its task, unless the visitor is working on their own data."""
    if not name:  # the menu's entry for a prompt from elsewhere
        return visit.workspace
    if visit.task.is_public:
        return load_preset_with_task(visit, name)
    return put(visit, Draft.of_preset(name, OWN_DATA))


def load_preset_with_task(visit: Visit, name: str) -> Workspace:
    return put(visit, Draft.of_preset(name, task_of_preset(name).id))


def presets_of(task: Task | None) -> list[str]:
    """A user's own data may use any."""
    return [name for name in task.presets if name in preset_names()] if task and task.is_public else preset_names()


def draft_of(prompt: Prompt, task: str) -> Draft:
    """For a prompt from elsewhere. It names a preset only if it is that preset."""
    offered = presets_of(tasks().get(task))
    return Draft.of(prompt, task, next((name for name in offered if prompt.same_as(preset(name).prompt)), ""))


def put(visit: Visit, draft: Draft) -> Workspace:
    """Another task brings its own example text."""
    other_task = draft.task != visit.draft.task and draft.task != OWN_DATA
    return visit.workspace.take(Step(draft, Sample() if other_task else None))
