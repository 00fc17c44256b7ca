"""Keeping a result as a trial, and deleting one."""

from collections.abc import Sequence
from dataclasses import replace

from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.reporting.formatting import percent
from promptlab.states.estimate import MOST_ROWS
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.markup import note
from promptlab.ui.scoreboard.history import entries_on, with_entry, with_figure
from promptlab.workbench.trials import Trial, data_id, with_trials


def with_results(workspace: Workspace, results: Sequence[Evaluation]) -> Workspace:
    newest = max((entry.number for entry in workspace.history), default=0)
    trials = with_trials(workspace.trials, [replace(Trial.of(result), after=newest) for result in results])
    return replace(workspace, trials=trials).choose(picked=None)


def save_trial(visit: Visit, result: Evaluation) -> Workspace:
    workspace, id_ = with_results(visit.workspace, [result]), Trial.of(result).id
    saved = next(trial for trial in workspace.trials if trial.id == id_)
    visit.outbox.message = note(f"Saved as trial {saved.number} ({percent(saved.accuracy)}), in Compare.")
    return workspace


def keep(visit: Visit, number: str) -> Workspace:
    visit.services.jobs.forget(visit.visitor, "trial")
    return visit.workspace.choose(awaited_trial=int(number))


def save_awaited(visit: Visit) -> Workspace:
    """An entry becomes a trial once its exact pass has ended. The history gains the exact figure too."""
    number = visit.choices.awaited_trial
    if number is None or visit.running("trial"):
        return visit.workspace
    workspace = visit.workspace.choose(awaited_trial=None)
    try:
        data = visit.tuning_rows()
        entry = next((one for one in entries_on(workspace, data_id(data)) if one.number == number), None)
        if entry is None:
            raise PromptlabError("That prompt is not in the history of this data.")
        visit.limits.check_model(entry.draft.model)
        exact = visit.engine.measure(entry.draft.prompt(), data, MOST_ROWS)
        if exact.is_complete and (result := exact.result()):
            return with_entry(save_trial(replace(visit, workspace=workspace), result), with_figure(entry, result))
        if job := visit.job("trial"):
            raise job.error or PromptlabError("It was stopped.")
        return visit.start("trial", exact)
    except PromptlabError as error:
        visit.outbox.message = note(f"No trial was saved. {error}", "caution")
        return workspace
