"""Updating the Scoreboard at each request: score the prompt, record the trial, and queue the most urgent work."""

from dataclasses import replace
from typing import NamedTuple

from promptlab.datasets.dataset import Dataset
from promptlab.engine.measurement import Measurement
from promptlab.engine.results import Evaluation
from promptlab.engine.work import Work
from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.metrics import MIN_ROWS_TO_TELL
from promptlab.prompt import Prompt
from promptlab.serving.jobs import Priority
from promptlab.states.estimate import MAX_ROWS
from promptlab.ui.app.board import Board, Busy
from promptlab.ui.app.visit import NotHereYetError, Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.improve import head
from promptlab.ui.playground.pins import pin_measurements
from promptlab.workbench.trials import Trial, data_id

SCORING_DELAY = 0.5  # seconds after an edit, so that the browser can draw the Playground's bars first
EXACT_RUN_DELAY = 10.0
_UNWATCHED_SECONDS = 12
# The page polls rarely, because each request takes processor time from the scoring.
_POLL_SECONDS, _PROGRESS_POLL_SECONDS, _MAX_POLL_SECONDS = 0.7, 1.2, 5.0

_CHECKING_PINS = Message("Checking the pinned texts", code="checking-pins")
_MEASURING = Message("Measuring exactly", code="measuring-exactly")
_FITTING_HEAD = Message("Fitting the head", code="fitting-head")
_ESTIMATING = Message("Estimating", code="estimating")
_PREPARING = Message("Preparing quick estimates", code="preparing-estimates")


class Pending(NamedTuple):
    work: Work
    purpose: str
    priority: Priority = Priority.SCOREBOARD


def update(visit: Visit) -> Workspace:
    """Recompute the Scoreboard for the editor's prompt, and queue the predictions that are still missing."""
    board, workspace = Board(), visit.workspace
    pending = [Pending(one, _CHECKING_PINS) for one in pin_measurements(visit)]
    try:
        fit, learned_rows = head.due_fit(visit), head.learned_rows(visit)
        if learned_rows:
            board, workspace = _score_head(visit, learned_rows)
        if fit:
            pending.append(Pending(fit, _FITTING_HEAD))
        elif visit.prompt and not (learned_rows or visit.is_labelling or visit.lacks_prompt):
            board, workspace, scoring = _score_prompt(visit)
            pending += scoring
    except NotHereYetError as error:
        board = Board(busy=Busy(error.message), again=_POLL_SECONDS)
    except PromptlabError as error:
        board = Board(obstacle=error)
    unfinished = (one for one in pending if not (isinstance(one.work, Measurement) and one.work.is_complete))
    visit.activity.board = _with_job(visit, board, next(unfinished, None))
    return workspace


def _score_head(visit: Visit, rows: Dataset) -> tuple[Board, Workspace]:
    """Show the cross-validated accuracy of a head that learns from these rows, or else its predictions."""
    assert visit.prompt
    current = head.cross_validated_trial(visit, rows)
    if current is None:
        result = visit.engine.measure(visit.prompt, rows, MAX_ROWS).result()
        return Board(distribution=result.distribution if result else None, is_cross_validated=True), visit.workspace
    workspace, current = _with_scored(_without_half_typed(visit.workspace, visit.prompt), current)
    earlier = _scored_before(workspace, visit.prompt, current.data_id)
    return Board(earlier, current, is_cross_validated=True), workspace


def _score_prompt(visit: Visit) -> tuple[Board, Workspace, list[Pending]]:
    """Score the editor's prompt. Return the Scoreboard's state, the workspace and pending work, most urgent first."""
    assert visit.prompt
    engine = visit.engine
    exact = engine.measure(visit.prompt, visit.tuning_rows(), MAX_ROWS)
    if exact.data.texts is None and not exact.is_complete:
        exact = engine.measure(visit.prompt, visit.tuning_rows(with_texts=True), MAX_ROWS)
    quickest = exact if exact.is_complete else engine.estimate(exact) or exact
    is_complete, done = quickest.is_complete, quickest.progress[0]  # in this order, because the job goes on meanwhile
    result = quickest.first(done).result() if done else None
    current = _trial_of(visit, result) if result else None
    workspace = _without_half_typed(visit.workspace, visit.prompt)
    if current and is_complete:
        workspace, current = _with_scored(workspace, current)
    pending = [_to_finish(quickest)]
    if visit.activity.exact_for == visit.draft:
        pending.insert(0, _to_finish(exact))
    if not visit.limits.public:
        pending.append(Pending(exact, _MEASURING, Priority.LATER))
    board = Board(
        earlier=_scored_before(workspace, visit.prompt, data_id(exact.data)),
        current=current,
        distribution=result.distribution if result and not current else None,
        is_estimate=quickest.is_estimate,
        rows=exact.rows,
        room=quickest.rows,
        can_measure=quickest is not exact,
        busy=None if is_complete else Busy(_to_finish(quickest).purpose),  # even if the job has ended since
        again=0 if is_complete else _POLL_SECONDS,
    )
    return board, workspace, pending


def _to_finish(measurement: Measurement) -> Pending:
    """Wrap an unfinished measurement as pending work, with the status text that describes it."""
    if not measurement.is_estimate:
        return Pending(measurement, _MEASURING)
    return Pending(measurement, _ESTIMATING if measurement.is_prepared else _PREPARING)


def _trial_of(visit: Visit, result: Evaluation) -> Trial | None:
    """Make a trial, or None if no row has a label. It is marked as biased if nearly all rows tuned the prompt."""
    if result.prompt.chosen and result.chose_prompt and len(result.labelled) < MIN_ROWS_TO_TELL:
        return replace(visit.trial_of(result.with_all_labels(), biased=True), precision=None, recall=None, f1=None)
    return visit.trial_of(result) if len(result.labelled) else None


def _without_half_typed(workspace: Workspace, prompt: Prompt) -> Workspace:
    """Drop the latest trial if the same run of keystrokes has changed its prompt since."""
    latest = workspace.trial(workspace.scored[-1]) if workspace.scored else None
    is_same_typing = workspace.burst and workspace.burst == workspace.scored_burst
    if latest is None or latest.kept or not is_same_typing or latest.prompt.same_as(prompt):
        return workspace
    return replace(workspace.without_trial(latest.number), scored_burst="")


def _with_scored(workspace: Workspace, trial: Trial) -> tuple[Workspace, Trial]:
    """Add the trial, and make it the one that the next prompt is compared with."""
    after, listed = workspace.with_trial(trial)
    if workspace.scored[-1:] == (listed.number,):
        return after, listed
    earlier = (number for number in after.scored if number != listed.number and after.trial(number))
    is_new = workspace.trial(listed.number) is None
    return replace(after, scored=(*earlier, listed.number), scored_burst=workspace.burst if is_new else ""), listed


def _scored_before(workspace: Workspace, prompt: Prompt, on_data: str) -> tuple[Trial, ...]:
    """Return the Scoreboard's earlier trials of other prompts on the data with the id `on_data`."""
    trials = filter(None, map(workspace.trial, workspace.scored))
    return tuple(trial for trial in trials if trial.data_id == on_data and not trial.prompt.same_as(prompt))


def _with_job(visit: Visit, board: Board, pending: Pending | None) -> Board:
    """Run the pending work as this page's job, and add its progress to the board. Any action restarts the job."""
    jobs, activity = visit.services.jobs, visit.activity
    owner = head.scoreboard_owner(visit)
    if pending is None:
        jobs.stop(owner)
        return board
    work, purpose, priority = pending
    pause = (SCORING_DELAY if priority is Priority.SCOREBOARD else EXACT_RUN_DELAY) - activity.quiet_seconds
    job = jobs.find(owner)
    is_current = job and (job.key, job.priority) == (work.key, priority) and not visit.acts
    if not (job and is_current and (job.is_running or job.error)):
        job = jobs.start(owner, work, priority, delay=max(0, pause), patience=_UNWATCHED_SECONDS)
    if job.error:
        return replace(board, failure=job.error)
    if priority is Priority.LATER and pause > 0:
        return replace(board, again=board.again or pause)
    done, total = job.progress
    others = jobs.others_in_line(job)
    seconds = _PROGRESS_POLL_SECONDS * (1 + others) if done else max(0, pause) + _POLL_SECONDS * (1 + others / 4)
    return replace(board, busy=Busy(purpose, done, total, others), again=min(_MAX_POLL_SECONDS, seconds))


def measure_exactly(visit: Visit, _value: str) -> Workspace:
    """Ask the Scoreboard to replace its estimate for the editor's prompt with an exact measurement."""
    visit.activity.exact_for = visit.draft
    return visit.workspace


def try_again(visit: Visit, _value: str) -> Workspace:
    """Forget a failed download so that it starts again. Other failed work restarts at any action."""
    visit.services.forget_tuning_set(visit.task)
    return visit.workspace
