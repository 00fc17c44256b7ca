"""The saved trials, and any two of them side by side."""

from contextlib import suppress
from dataclasses import replace

from promptlab.datasets.dataset import Dataset
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.reporting.export import write_table
from promptlab.reporting.formatting import percent
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import OWN_DATA, Workspace
from promptlab.ui.compare import views
from promptlab.ui.editor.presets import draft_of, put
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import html, note
from promptlab.ui.framework.part import Part, choosing
from promptlab.ui.playground.text import open_row
from promptlab.workbench.trials import Trial, data_id, trials_table, with_trials

KEPT_DELETED = 20


def _kept(visit: Visit) -> list[Trial]:
    return [trial for trial in visit.workspace.trials if not trial.deleted]


def save_trial(visit: Visit, result: Evaluation) -> Workspace:
    new = Trial.of(result)
    restored = [replace(trial, deleted=0) if trial.id == new.id else trial for trial in visit.workspace.trials]
    trials = with_trials(restored, [new])
    number = next(trial.number for trial in trials if trial.id == new.id)
    visit.outbox.message = note(f"Saved as trial {number} ({percent(new.accuracy)}), in Compare.")
    return replace(visit.workspace, trials=trials).choose(picked=None)


def _picked(visit: Visit) -> list[Trial]:
    by_id, picked = {trial.id: trial for trial in _kept(visit)}, visit.choices.picked
    return _kept(visit)[-2:] if picked is None else [by_id[id_] for id_ in picked if id_ in by_id]


def _pick(visit: Visit, id_: str) -> Workspace:
    picked = [trial.id for trial in _picked(visit)]
    if id_ in picked:
        return visit.workspace.choose(picked=tuple(other for other in picked if other != id_))
    return visit.workspace.choose(picked=(*picked[-1:], id_))


def _sort(visit: Visit, column: str) -> Workspace:
    choices = visit.choices
    return visit.workspace.choose(sort_by=column, descending=(choices.sort_by, choices.descending) != (column, True))


def _open_in_editor(visit: Visit, id_: str) -> Workspace:
    for trial in visit.workspace.trials:
        if trial.id == id_:
            visit.outbox.message = note(f"Trial {trial.number} is in the editor. Undo brings your prompt back.")
            return put(visit, draft_of(trial.prompt, trial.task or OWN_DATA))
    return visit.workspace


def _delete(visit: Visit, id_: str) -> Workspace:
    """The trial is only marked. It goes for good after KEPT_DELETED more deletions."""
    trials = visit.workspace.trials
    place = max((trial.deleted for trial in trials), default=0) + 1
    marked = [replace(trial, deleted=place) if trial.id == id_ and not trial.deleted else trial for trial in trials]
    staying = tuple(trial for trial in marked if not 0 < trial.deleted <= place - KEPT_DELETED)
    return replace(visit.workspace, trials=staying)


def _bring_back(visit: Visit, id_: str) -> Workspace:
    trials = [replace(trial, deleted=0) if trial.id == id_ else trial for trial in visit.workspace.trials]
    return replace(visit.workspace, trials=with_trials(trials, []))


def _download(visit: Visit, _value: str) -> Workspace:
    frame = trials_table(_kept(visit))
    visit.outbox.download = "trials.csv", lambda path: write_table(frame, path)
    return visit.workspace


def _data(visit: Visit, trial: Trial) -> Dataset | None:
    """The trial's data, if it is the chosen task's and its texts are at hand."""
    with suppress(PromptlabError):
        data = visit.data("tuning" if trial.tuning else "test")
        if data.texts is not None and data_id(data, trial.prompt) == trial.data_id:
            return data
    return None


def _open_text(visit: Visit, place: str) -> Workspace:
    data = next((_data(visit, trial) for trial in _picked(visit)), None)
    return open_row(visit, data, int(place)) if data else visit.workspace


def _draw(visit: Visit, drawing: Drawing) -> None:
    choices, picked = visit.choices, sorted(_picked(visit), key=lambda trial: trial.number)
    drawing["trials"] = html("<h2>Trials</h2>") + views.all_trials(
        _kept(visit), picked, choices.sort_by, choices.descending
    )
    drawing["deleted"] = views.deleted([trial for trial in visit.workspace.trials if trial.deleted])
    drawing.clear("pair")
    if len(picked) == 2:
        drawing["pair"] = views.pair(picked[0], picked[1], _data(visit, picked[0]), choices.flips)


TRIALS = Part(
    "Trials",
    lambda: panel("trials", "compare-line", "deleted", "pair"),
    _draw,
    {
        "compare-line": {
            **choosing("flips"),
            "sort": _sort,
            "pick": _pick,
            "open-trial": _open_in_editor,
            "delete": _delete,
            "bring-back": _bring_back,
            "download-trials": _download,
            "open-flipped": _open_text,
        }
    },
)
