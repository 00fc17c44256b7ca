"""Deciding what a visitor should do next, which the Scoreboard shows as its button."""

from typing import NamedTuple

from promptlab.datasets.task import DEFAULT_TASK
from promptlab.messages import Message
from promptlab.prompt.labels import labels_fit
from promptlab.ui.app.visit import Visit
from promptlab.ui.improve import ladder, runs
from promptlab.ui.improve.label import still_wanted
from promptlab.ui.improve.train import has_new_labels, training_of
from promptlab.workbench.trials import data_id


class NextStep(NamedTuple):
    title: str
    action: str
    value: str = ""
    hint: str = ""


def next_step(visit: Visit) -> NextStep:
    """Return the action that the Scoreboard's main button suggests next."""
    if runs.running(visit):
        return NextStep(Message("Show the progress"), "show-run")
    return _on_task(visit) if visit.task.is_public else _on_file(visit)


def _on_task(visit: Visit) -> NextStep:
    """Return the next action to suggest on a public task."""
    if visit.task.id == DEFAULT_TASK and (name := ladder.following(visit.draft)):
        return NextStep(ladder.TEXTS[name].button, "step", name, ladder.TEXTS[name].explanation)
    if visit.task.id == DEFAULT_TASK or visit.choices.tab == "improve":
        return NextStep(Message("Next: evaluate"), "tab", "evaluate")
    return NextStep(Message("Next: improve"), "tab", "improve")


def _on_file(visit: Visit) -> NextStep:
    """Return the next action to suggest on the visitor's own file."""
    download = NextStep(Message("Next: download predictions"), "download-predictions")
    if visit.own_data is None:
        return NextStep(Message("Next: upload your texts"), "tab", "evaluate")
    if visit.lacks_categories:
        return NextStep(Message("Next: name the categories"), "name")
    if training := training_of(visit):
        return NextStep(Message("Next: train again"), "train") if has_new_labels(visit, training) else download
    if not _has_prompt(visit):
        return NextStep(Message("Next: find a prompt"), "find")
    if still_wanted(visit):
        return NextStep(Message("Next: label some rows"), "label-rows")
    found = runs.latest_trials(visit, "search")
    searched_on = found and visit.data("tuning" if found[0].tuning else "test")
    has_more_labels = searched_on and not visit.draft.head and found[0].data_id != data_id(searched_on)
    return NextStep(Message("Next: search again"), "find") if has_more_labels else download


def _has_prompt(visit: Visit) -> bool:
    """Return whether the editor's prompt was made for these categories, here or elsewhere."""
    was_found = any(
        trial.origin == "search" and trial.prompt.labels == visit.labels for trial in visit.workspace.trials
    )
    is_from_elsewhere = bool(visit.draft.head or (visit.draft.chosen and visit.draft.chosen.rows))
    return (was_found or is_from_elsewhere) and labels_fit(visit.labels, visit.categories, both_ways=True)
