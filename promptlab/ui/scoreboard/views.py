"""The Scoreboard as markup."""

from dataclasses import replace

from markupsafe import Markup

from promptlab.datasets.dataset import DEFAULT_TUNING_PERCENT
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.reporting.formatting import counted, percent, shortened
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, html, join, note, when
from promptlab.ui.framework.visit import NoTuningShareError, Visit
from promptlab.ui.scoreboard import figures
from promptlab.ui.scoreboard.board import Board, NotHereYetError, is_loading
from promptlab.ui.scoreboard.history import change, current_and_previous, entries_on
from promptlab.ui.scoreboard.work import Wanted, wanted
from promptlab.workbench.tally import Tally

# Each request takes the browser and the server some of the time that the work needs, so they are few.
_POLL_SECONDS, _FIRST_ROWS_POLL, _GROWING_POLL, _SLOWEST_POLL = 0.5, 1.0, 1.2, 5.0
_SPARKLINE_ENTRIES = 12
_MOST_SHARES = 4


def draw(visit: Visit, drawing: Drawing) -> None:
    board, status = None, Markup()
    if is_loading(visit) or visit.activity.has_work:  # work that ends during this request is recorded at the next
        drawing.follow_in = _POLL_SECONDS
    try:
        board = Board.of(visit)
        body = _figure(board) if board else _earlier_figure(visit)
    except NotHereYetError as error:
        body, drawing.waiting, drawing.follow_in = note(error, "busy"), True, _POLL_SECONDS
    except PromptlabError as error:
        body = _obstacle(visit, error)
    if next_work := wanted(visit, board):
        status = _progress(visit, drawing, next_work)
    if board and not status:
        status = _offer(board)
    drawing["scoreboard"] = html('<section aria-label="Scoreboard"><h2>Scoreboard</h2>{}{}</section>', body, status)


def _obstacle(visit: Visit, error: PromptlabError) -> Markup:
    if isinstance(error, NoTuningShareError):
        hint = "These rows leave the test figures, so earlier trials no longer compare with new ones."
        offer = button(f"Set {DEFAULT_TUNING_PERCENT}% aside", "share", DEFAULT_TUNING_PERCENT, hint=hint)
        return note("To score every edit, take some rows from the test.", "info", offer)
    if visit.task.is_public and error.field == "data":
        return note(error, "caution", button("Try again", "try-again"))
    return note(f"No score yet. {error}")


def _earlier_figure(visit: Visit) -> Markup:
    """While the prompt cannot be used, the last one's figure stays, dimmed."""
    last = visit.workspace.history[-1:]
    if not last or last[0].draft.task != visit.draft.task:
        return note("The score follows once the prompt and its model are ready.")
    about = f"It belongs to the earlier prompt, “{shortened(last[0].draft.template, 30)}”."
    return html('<p class="score earlier">{}</p><p class="caption">{}</p>', figures.headline(last[0]), about)


def _figure(board: Board) -> Markup:
    result = board.result
    if result is None:
        return html('<p class="score"><b>…</b></p><p class="caption">No figure yet on the tuning rows.</p>')
    if not len(result.right):
        return _distribution(result)
    current, previous = current_and_previous(board)
    tally = Tally.of(result)
    current = replace(current, exact=None, estimate=tally) if result.estimated else replace(current, exact=tally)
    difference = change(previous, current) if previous else None
    entries = entries_on(board.visit.workspace, board.data_id)[-_SPARKLINE_ENTRIES:]
    history = button(figures.chart(entries, 84, 22), "tab", "compare", kind="bare", hint="History")
    line = figures.headline(current) + (figures.difference(difference) if difference else Markup())
    scope = f"On {counted(tally.n, 'tuning row')}{figures.interval_of(tally, '; 95% interval ')}"
    if result.estimated and board.estimate and board.estimate.rows < board.exact.rows:
        scope += f". This model's estimates have room for {board.estimate.rows} of the {board.exact.rows} rows"
    return html('<p class="score">{}{}</p><p class="caption">{}.</p>', line, when(len(entries) > 1, history), scope)


def _distribution(result: Evaluation) -> Markup:
    counts = sorted(result.distribution.items(), key=lambda item: -item[1])[:_MOST_SHARES]
    few = result.rows < figures.FEWEST_FOR_PERCENT
    shares = [f"{shortened(label, 20)} {count if few else percent(count / result.rows)}" for label, count in counts]
    return html(
        '<p class="score"><span>{}</span>{}</p><p class="caption">The answers for {}, which have no true labels.</p>',
        join(shares, " · "),
        when(result.estimated, figures.ESTIMATE),
        counted(result.rows, "tuning row"),
    )


def _progress(visit: Visit, drawing: Drawing, next_work: Wanted) -> Markup:
    """Empty while the work waits for a long pause."""
    unasked, page = visit.services.unasked, visit.activity.page
    if failure := unasked.failure(page, next_work.work):
        drawing.follow_in = 0
        return note(failure, "error", button("Try again", "try-again"))
    status, pause = unasked.status(page), next_work.quiet_seconds - visit.activity.quiet_seconds
    if pause > _POLL_SECONDS:
        drawing.follow_in = pause
        return Markup()
    others, done = status.others if status else 0, min(next_work.rows, next_work.work.done)
    seconds = _POLL_SECONDS if status is None else _GROWING_POLL if done else _FIRST_ROWS_POLL
    drawing.follow_in = min(_SLOWEST_POLL, seconds * (1 + others))
    waiting = when(others, f" Waiting in turn with {counted(others, 'other')}.")
    return note(f"{next_work.purpose}: {done} of {next_work.rows}.{waiting}", "busy")


def _offer(board: Board) -> Markup:
    if board.exact.is_complete:
        return Markup()
    return note("This is not yet exact.", "info", button("Measure exactly", "measure"))
