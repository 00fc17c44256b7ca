"""The history: every prompt that stood long enough to get a figure."""

from contextlib import suppress
from dataclasses import dataclass, replace

from promptlab.errors import PromptlabError
from promptlab.ui.framework.visit import Visit
from promptlab.ui.framework.workspace import Draft, Tried, Workspace
from promptlab.ui.scoreboard.board import Board
from promptlab.workbench.compare import Comparison
from promptlab.workbench.measurement import Measurement
from promptlab.workbench.tally import Tally

MOST_ENTRIES = 50


@dataclass(frozen=True)
class Change:
    comparison: Comparison
    estimated: bool


def change(before: Tried, after: Tried) -> Change | None:
    """Between two exact figures or two estimates, never one of each."""
    if before.exact and after.exact:
        return Change(Comparison.of(before.exact, after.exact), estimated=False)
    if before.estimate and after.estimate:
        return Change(Comparison.of(before.estimate, after.estimate), estimated=True)
    return None


def entries_on(workspace: Workspace, data_id: str) -> list[Tried]:
    return [entry for entry in workspace.history if entry.data_id == data_id]


def best(entries: list[Tried]) -> tuple[Tried, Tried | None] | None:
    """The first prompt with the highest exact figure, and the best of the other prompts."""
    ranked = sorted(entries, key=lambda entry: -entry.exact.accuracy if entry.exact else 1)
    exact = [entry for entry in ranked if entry.exact]
    if not exact:
        return None
    return exact[0], next((entry for entry in exact if not _is_same(entry.draft, exact[0].draft)), None)


def current_and_previous(board: Board) -> tuple[Tried, Tried | None]:
    """The editor's entry, which is a new one until it is recorded, and the entry that it is compared with."""
    workspace = board.visit.workspace
    entries = entries_on(workspace, board.data_id)
    number = max((entry.number for entry in workspace.history), default=0) + 1
    current = Tried(number, workspace.draft, board.data_id, workspace.burst)
    if entries and _is_same(entries[-1].draft, current.draft):
        current = entries.pop()
    elif entries and workspace.burst and entries[-1].burst == workspace.burst:
        current = replace(current, number=entries.pop().number)  # that one was half typed, and this takes its place
    return current, entries[-1] if entries else None


def estimate_for_change(board: Board) -> tuple[Tried, Measurement] | None:
    """If one of the two prompts has only an estimate, the other's, so long as that needs no further preparation."""
    current, previous = current_and_previous(board)
    if previous is None or not (current.exact or current.estimate) or change(previous, current):
        return None
    lacking = previous if current.estimate else current
    if lacking.draft.model != current.draft.model or board.data.texts is None:
        return None
    estimate = Measurement.exact(board.visit.engine, lacking.draft.prompt(), board.data).estimate(board.visit.engine)
    return (lacking, estimate) if estimate and estimate.is_prepared else None


def record(visit: Visit) -> Workspace:
    """Keep each figure as soon as it is complete."""
    workspace = visit.workspace
    with suppress(PromptlabError):  # the Scoreboard says what is in the way
        board = Board.of(visit)
        if board:
            workspace = _with_figure(workspace, current_and_previous(board)[0], board.first_to_finish)
            with_own_figure = replace(board, visit=replace(visit, workspace=workspace))
            if lacking := estimate_for_change(with_own_figure):
                workspace = _with_figure(workspace, *lacking)
    return workspace


def _with_figure(workspace: Workspace, entry: Tried, measurement: Measurement) -> Workspace:
    result = measurement.result() if measurement.is_complete else None
    if result is None or not len(result.right):
        return workspace
    entry = next((old for old in workspace.history if (old.number, old.draft) == (entry.number, entry.draft)), entry)
    tally = Tally.of(result)
    return with_entry(workspace, replace(entry, estimate=tally) if result.estimated else replace(entry, exact=tally))


def with_entry(workspace: Workspace, entry: Tried) -> Workspace:
    """Past the limit the oldest entry goes, unless it is the best on its data."""
    entries = list(({old.number: old for old in workspace.history} | {entry.number: entry}).values())
    if len(entries) > MOST_ENTRIES:
        leaders = [best(entries_on(workspace, data_id)) for data_id in {old.data_id for old in entries}]
        spared = [found[0] for found in leaders if found]
        entries.remove(next((old for old in entries[:-2] if old not in spared), entries[0]))
    return replace(workspace, history=tuple(entries))


def _is_same(first: Draft, second: Draft) -> bool:
    return first.prompt().same_as(second.prompt())
