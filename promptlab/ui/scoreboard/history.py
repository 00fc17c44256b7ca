"""The history: every prompt that stood long enough to get a figure."""

from dataclasses import replace

from promptlab.engine.results import Evaluation
from promptlab.ui.app.board import Change
from promptlab.ui.app.workspace import Draft, Tried, Workspace
from promptlab.workbench.compare import Comparison
from promptlab.workbench.tally import Tally

MOST_ENTRIES = 50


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


def current_and_previous(workspace: Workspace, data_id: str) -> tuple[Tried, Tried | None]:
    """The editor's entry, which is a new one until it is recorded, and the entry that it is compared with."""
    entries = entries_on(workspace, data_id)
    number = max((entry.number for entry in workspace.history), default=0) + 1
    current = Tried(number, workspace.draft, data_id, workspace.burst)
    if entries and _is_same(entries[-1].draft, current.draft):
        current = entries.pop()
    elif entries and workspace.burst and entries[-1].burst == workspace.burst:
        current = replace(current, number=entries.pop().number)  # that one was half typed, and this takes its place
    return current, entries[-1] if entries else None


def with_figure(entry: Tried, result: Evaluation) -> Tried:
    return replace(entry, estimate=Tally.of(result)) if result.estimated else replace(entry, exact=Tally.of(result))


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
