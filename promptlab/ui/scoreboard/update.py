"""At each request: find the prompt's figure, record it, and keep the most urgent work in the queue."""

from dataclasses import replace
from typing import NamedTuple

from promptlab.datasets.dataset import Dataset
from promptlab.engine.measurement import Measurement
from promptlab.errors import PromptlabError
from promptlab.serving.jobs import SERVER, Owner, Priority
from promptlab.states.estimate import MOST_ROWS
from promptlab.ui.app.board import Board, Busy
from promptlab.ui.app.visit import NotHereYetError, Visit
from promptlab.ui.app.workspace import Tried, Workspace
from promptlab.ui.playground.pins import pin_measurements
from promptlab.ui.scoreboard import history
from promptlab.workbench.trials import data_id

AFTER_THE_BARS = 0.5  # seconds from an edit, so that the browser has the processor to draw them
BEFORE_THE_EXACT_PASS = 10.0
_UNWATCHED_SECONDS = 12
# Each request takes the browser and the server some of the time that the work needs, so they are few.
_POLL_SECONDS, _GROWING_POLL, _SLOWEST_POLL = 0.7, 1.2, 5.0


class Wanted(NamedTuple):
    work: Measurement
    purpose: str
    priority: Priority = Priority.FIGURE


def update(visit: Visit) -> Workspace:
    board, workspace = Board(), visit.workspace
    wanted = [Wanted(one, "Checking the pinned examples") for one in pin_measurements(visit)]
    try:
        if visit.prompt and not visit.is_labelling:  # each label would make another entry of the history
            board, workspace, for_figure = _measured(visit)
            wanted += for_figure
    except NotHereYetError as error:
        board = Board(busy=Busy(str(error)), again=_POLL_SECONDS)
    except PromptlabError as error:
        board = Board(obstacle=error)
    visit.activity.board = _with_job(visit, board, next((one for one in wanted if not one.work.is_complete), None))
    return workspace


def _measured(visit: Visit) -> tuple[Board, Workspace, list[Wanted]]:
    """The work is in the order of its urgency."""
    assert visit.prompt
    engine = visit.engine
    exact = engine.measure(visit.prompt, visit.tuning_rows(), MOST_ROWS)
    if exact.data.texts is None and not exact.is_complete:
        exact = engine.measure(visit.prompt, visit.tuning_rows(with_texts=True), MOST_ROWS)
    quickest = exact if exact.is_complete else engine.estimate(exact) or exact
    current, previous = history.current_and_previous(visit.workspace, data_id(exact.data))
    is_complete, read = quickest.is_complete, quickest.progress[0]
    result = quickest.first(read).result() if read else None
    workspace, wanted = visit.workspace, [_to_finish(quickest)]
    if visit.activity.exact_for == visit.draft:
        wanted.insert(0, _to_finish(exact))
    if result and len(result.right):
        current = history.with_figure(current, result)
        if is_complete:
            workspace = history.with_entry(workspace, current)
            if previous and (lacking := _estimate_for_change(visit, exact.data, previous, current)):
                entry, estimate = lacking
                wanted.append(Wanted(estimate, "Working out the change"))
                if estimate.is_complete and (other := estimate.result()):
                    workspace = history.with_entry(workspace, history.with_figure(entry, other))
                    current, previous = history.current_and_previous(workspace, current.data_id)
    if not visit.limits.public:
        wanted.append(Wanted(exact, "Measuring exactly", Priority.LATER))
    board = Board(
        history=tuple(history.entries_on(workspace, current.data_id)),
        current=current if result and len(result.right) else None,
        change=history.change(previous, current) if previous else None,
        distribution=result.distribution if result and not len(result.right) else None,
        is_estimate=quickest.is_estimate,
        rows=exact.rows,
        room=quickest.rows,
        can_measure=quickest is not exact,
    )
    return board, workspace, wanted


def _to_finish(measurement: Measurement) -> Wanted:
    if not measurement.is_estimate:
        return Wanted(measurement, "Measuring exactly")
    return Wanted(measurement, "Estimating" if measurement.is_prepared else "Preparing the texts, once")


def _estimate_for_change(
    visit: Visit, data: Dataset, previous: Tried, current: Tried
) -> tuple[Tried, Measurement] | None:
    """If one of the two prompts has only an estimate, the other's, so long as that needs no further preparation."""
    lacking = previous if current.estimate else current
    if history.change(previous, current) or lacking.draft.model != current.draft.model:
        return None
    estimate = visit.engine.estimate(visit.engine.measure(lacking.draft.prompt(), data, MOST_ROWS))
    return (lacking, estimate) if estimate and estimate.is_prepared else None


def _with_job(visit: Visit, board: Board, wanted: Wanted | None) -> Board:
    """Each open page has one job. An action starts it afresh, and one that failed waits for that."""
    jobs, activity = visit.services.jobs, visit.activity
    owner = Owner(activity.page, "scoreboard")
    if wanted is None:
        jobs.stop(owner)
        return board
    work, purpose, priority = wanted
    pause = (AFTER_THE_BARS if priority is Priority.FIGURE else BEFORE_THE_EXACT_PASS) - activity.quiet_seconds
    job = jobs.find(owner)
    is_current = job and (job.key, job.priority) == (work.key, priority) and not visit.acts
    if not (job and is_current and (job.is_running or job.error)):
        job = jobs.start(owner, work, priority, delay=max(0, pause), patience=_UNWATCHED_SECONDS)
    if job.error:
        return replace(board, failure=job.error)
    if priority is Priority.LATER and pause > 0:
        return replace(board, again=pause)
    done, total = work.progress
    others = len(set(jobs.line(priority)) - {job.key})
    seconds = _GROWING_POLL * (1 + others) if done else max(0, pause) + _POLL_SECONDS * (1 + others / 4)
    return replace(board, busy=Busy(purpose, done, total, others), again=min(_SLOWEST_POLL, seconds))


def measure_exactly(visit: Visit, _value: str) -> Workspace:
    visit.activity.exact_for = visit.draft
    return visit.workspace


def try_again(visit: Visit, _value: str) -> Workspace:
    """Any action restarts work that failed. A download that failed has to be forgotten first."""
    visit.services.jobs.forget(SERVER, visit.tuning_job)
    return visit.workspace
