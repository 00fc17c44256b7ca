"""The history and the trials as one list. A trial is an entry that is kept."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from promptlab.datasets.dataset import Dataset
from promptlab.errors import PromptlabError
from promptlab.prompt import Prompt, held_out_accuracy
from promptlab.scoring import Ints
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import OWN_DATA, Tried
from promptlab.ui.scoreboard.history import entries_on
from promptlab.workbench.compare import places_in
from promptlab.workbench.tally import Tally
from promptlab.workbench.trials import Trial, data_id


@dataclass(frozen=True)
class Entry:
    id: str
    name: str
    place: tuple[int, int]  # in time
    prompt: Prompt
    task: str
    data: str
    data_id: str
    is_tuning: bool
    tally: Tally
    trial: Trial | None = None
    tried: Tried | None = None  # if the history has it
    before: Tried | None = None

    @property
    def is_estimate(self) -> bool:
        return bool(self.tried and not self.tried.exact)

    @property
    def is_in_sample(self) -> bool:
        """Whether its prompt was fitted to the rows that it was measured on. No test can vouch for a lead there."""
        return self.is_tuning and held_out_accuracy(self.prompt) is not None


def all_entries(visit: Visit) -> list[Entry]:
    """Every trial, and the history on the tuning rows in view. The oldest is first."""
    entries = list(_history(visit))
    for trial in visit.workspace.kept_trials:
        about = trial.prompt, trial.task or OWN_DATA, trial.data, trial.data_id, trial.tuning, trial.tally
        kept = Entry(trial.id, f"Trial {trial.number}", (trial.after, trial.number), *about, trial)
        if same := next((one for one in reversed(entries) if _is_kept_as(one, kept)), None):
            entries.remove(same)
            kept = replace(kept, place=same.place, tried=same.tried, before=same.before)
        entries.append(kept)
    return sorted(entries, key=lambda entry: entry.place)


def _history(visit: Visit) -> Iterator[Entry]:
    with suppress(PromptlabError):  # the Scoreboard says what is in the way
        data = visit.tuning_rows()
        history = entries_on(visit.workspace, data_id(data))
        for before, one in zip([None, *history], history, strict=False):
            if tally := one.exact or one.estimate:
                about = one.draft.prompt(), visit.draft.task, data.name, one.data_id, True, tally
                yield Entry(str(one.number), f"Prompt {one.number}", (one.number, 0), *about, None, one, before)


def _is_kept_as(entry: Entry, kept: Entry) -> bool:
    is_same_result = (entry.data_id, entry.tally) == (kept.data_id, kept.tally)
    return is_same_result and not entry.trial and not entry.is_estimate and entry.prompt.same_as(kept.prompt)


def picked(visit: Visit, entries: list[Entry]) -> list[Entry]:
    """Until the visitor ticks any: the last two trials on the same data, or else the last two entries."""
    by_id = {entry.id: entry for entry in entries}
    if visit.choices.picked is not None:
        return [by_id[id_] for id_ in visit.choices.picked if id_ in by_id]
    in_view = [entry for entry in entries if entry.task == visit.draft.task]
    for field in ([entry for entry in in_view if entry.trial], in_view):
        if len(alike := [entry for entry in field if entry.data_id == field[-1].data_id]) > 1:
            return alike[-2:]
    return []


def rows_of(visit: Visit, entry: Entry) -> tuple[Dataset, Ints] | None:
    """The data in view that it was measured on, and its rows' places there."""
    with suppress(PromptlabError):
        whole = visit.tuning_rows() if entry.is_tuning else visit.data("test")
        if (places := places_in(whole, entry.data_id, entry.prompt)) is not None:
            return whole, places[entry.tally.places]
    return None
