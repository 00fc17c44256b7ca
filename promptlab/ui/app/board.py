"""The Scoreboard's state, which is computed once for each request and then drawn."""

from dataclasses import dataclass
from typing import NamedTuple

from promptlab.errors import PromptlabError
from promptlab.workbench.trials import Trial


class Busy(NamedTuple):
    purpose: str  # the message that the page shows
    done: int = 0
    total: int = 0
    others: int = 0  # how many other pages' scores are being computed too


@dataclass(frozen=True)
class Board:
    """What the Scoreboard shows. Each open page keeps one, so a Board holds no model and no hidden states."""

    earlier: tuple[Trial, ...] = ()  # the other prompts that were scored on these rows, the latest last
    current: Trial | None = None  # the editor's prompt, with its result so far
    distribution: dict[str, int] | None = None  # in place of an accuracy, where the rows have no labels
    is_estimate: bool = False
    is_cross_validated: bool = False  # the result is a head's, on the rows that it learns from
    rows: int = 0  # the number of rows in an exact result
    room: int = 0  # the most rows that an estimate can use
    obstacle: PromptlabError | None = None  # why there can be no result
    failure: PromptlabError | None = None  # why the scoring job failed
    busy: Busy | None = None
    can_measure: bool = False  # the exact result waits for a pause or a click
    again: float = 0  # seconds until there may be more to show
