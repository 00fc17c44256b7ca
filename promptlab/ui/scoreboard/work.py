"""What the server computes for a page without being asked, and when."""

from contextlib import suppress
from typing import NamedTuple

from promptlab.errors import PromptlabError
from promptlab.serving.jobs import Work
from promptlab.ui.framework.visit import Visit
from promptlab.ui.framework.workspace import Workspace
from promptlab.ui.playground.pins import pin_plans
from promptlab.ui.scoreboard.board import Board, NotHereYetError, loading_name, tuning_rows
from promptlab.ui.scoreboard.history import estimate_for_change
from promptlab.workbench.measurement import Measurement

# The request that brings an edit starts nothing. The page asks again once it has drawn the bars, and that request does.
AFTER_THE_BARS = 0.25
BEFORE_THE_EXACT_PASS = 10.0


class Wanted(NamedTuple):
    work: Work
    rows: int
    purpose: str  # as the page words it
    is_urgent: bool = True

    @property
    def quiet_seconds(self) -> float:
        """It waits until the visitor has done nothing for so long."""
        return AFTER_THE_BARS if self.is_urgent else BEFORE_THE_EXACT_PASS


def wanted(visit: Visit, board: Board | None) -> Wanted | None:
    """The most urgent piece of work."""
    for plan in pin_plans(visit):
        if plan.done < len(plan.data):
            return Wanted(plan, len(plan.data), "Checking the pinned examples")
    return (board and _for_figure(board)) or _preparation(visit)


def _for_figure(board: Board) -> Wanted | None:
    exact, first = board.exact, board.first_to_finish
    if not exact.is_complete and (first is exact or board.visit.activity.exact_for == board.visit.draft):
        return Wanted(exact.plan, exact.rows, "Measuring exactly")
    if not first.is_complete:
        return Wanted(first.plan, first.rows, "Estimating" if first.is_prepared else "Preparing the texts, once")
    if (lacking := estimate_for_change(board)) and not lacking[1].is_complete:
        return Wanted(lacking[1].plan, lacking[1].rows, "Working out the change")
    if not exact.is_complete and not board.visit.limits.public:
        return Wanted(exact.plan, exact.rows, "Measuring exactly", is_urgent=False)
    return None


def _preparation(visit: Visit) -> Wanted | None:
    """It goes on while the template is half typed, and ends with a change of task or model."""
    draft = visit.activity.prepare_for
    if draft is None or (draft.task, draft.model) != (visit.draft.task, visit.draft.model):
        return None
    with suppress(PromptlabError):  # nobody has asked for a figure yet, so there is nothing to explain
        exact = Measurement.exact(visit.engine, draft.prompt(), tuning_rows(visit, with_texts=True))
        preparation = visit.engine.estimates.preparation(exact.plan)
        if preparation and preparation.done < preparation.rows:
            return Wanted(preparation, preparation.rows, "Preparing for new templates")
    return None


def keep_going(visit: Visit) -> Workspace:
    board, awaits_rows, quiet_seconds = None, False, visit.activity.quiet_seconds
    try:
        board = Board.of(visit)
    except PromptlabError as error:  # the Scoreboard says what is in the way
        awaits_rows = isinstance(error, NotHereYetError)
    next_work, unasked, page = wanted(visit, board), visit.services.unasked, visit.activity.page
    visit.activity.has_work = awaits_rows or next_work is not None
    # While others keep the queue going, holding this work back would free no core, and would cost it its place.
    if next_work and (
        quiet_seconds >= next_work.quiet_seconds or (next_work.is_urgent and unasked.is_busy_for_others(page))
    ):
        unasked.want(page, next_work.work, next_work.rows)
    else:
        unasked.stop(page)
    return visit.workspace


def prepare(visit: Visit, _value: str) -> Workspace:
    if visit.prompt:
        visit.activity.prepare_for = visit.draft
    return visit.workspace


def measure_exactly(visit: Visit, _value: str) -> Workspace:
    visit.activity.exact_for = visit.draft
    return visit.workspace


def try_again(visit: Visit, _value: str) -> Workspace:
    """Any action restarts work that failed. A download that failed has to be forgotten first."""
    visit.services.forget_failure(loading_name(visit))
    return visit.workspace
