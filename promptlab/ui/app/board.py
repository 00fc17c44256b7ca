"""The Scoreboard's state. It is worked out once a request, and then only drawn."""

from dataclasses import dataclass
from typing import NamedTuple

from promptlab.errors import PromptlabError
from promptlab.ui.app.workspace import Tried
from promptlab.workbench.compare import Comparison


class Change(NamedTuple):
    comparison: Comparison
    estimated: bool


class Busy(NamedTuple):
    purpose: str  # as the page words it
    done: int = 0
    total: int = 0
    others: int = 0  # how many other pages' figures it takes turns with


@dataclass(frozen=True)
class Board:
    """It holds no model and no states, because each open page keeps one."""

    history: tuple[Tried, ...] = ()  # on these rows
    current: Tried | None = None  # the editor's prompt, with its figure so far
    change: Change | None = None  # from the previous prompt
    distribution: dict[str, int] | None = None  # in place of a figure, where the rows have no labels
    is_estimate: bool = False
    rows: int = 0  # that an exact figure has
    room: int = 0  # the rows that an estimate has room for
    obstacle: PromptlabError | None = None  # why there can be no figure
    failure: PromptlabError | None = None  # of its job
    busy: Busy | None = None
    can_measure: bool = False  # the exact figure waits for a pause or a click
    again: float = 0  # after so many seconds there may be more to show
