"""The Scoreboard as markup."""

from markupsafe import Markup

from promptlab.datasets.dataset import DEFAULT_TUNING_PERCENT
from promptlab.errors import PromptlabError
from promptlab.reporting.formatting import counted, percent, shortened
from promptlab.ui.app.board import Board
from promptlab.ui.app.visit import NoTuningShareError, Visit
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, html, join, note, when
from promptlab.ui.scoreboard import figures

_SPARKLINE_ENTRIES = 12
_MOST_SHARES = 4


def draw(visit: Visit, drawing: Drawing) -> None:
    board = visit.activity.board
    if board.obstacle:
        body = _obstacle(visit, board.obstacle)
    else:
        body = _figure(board) if visit.prompt else _earlier_figure(visit)
    drawing.follow_in = board.again
    drawing["scoreboard"] = html(
        '<section aria-label="Scoreboard"><h2>Scoreboard</h2>{}{}</section>', body, _status(board)
    )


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
    if board.distribution:
        return _distribution(board, board.distribution)
    if board.current is None:
        return html('<p class="score"><b>…</b></p><p class="caption">No figure yet on the tuning rows.</p>')
    tally, entries = figures.tally_of(board.current), list(board.history[-_SPARKLINE_ENTRIES:])
    history = button(figures.chart(entries, 84, 22), "tab", "compare", kind="bare", hint="History")
    line = figures.headline(board.current) + (figures.difference(board.change) if board.change else Markup())
    scope = f"On {counted(tally.n, 'tuning row')}{figures.interval_of(tally, '; 95% interval ')}"
    if board.room < board.rows:
        scope += f". There is room to estimate {board.room} of the {board.rows} rows"
    return html('<p class="score">{}{}</p><p class="caption">{}.</p>', line, when(len(entries) > 1, history), scope)


def _distribution(board: Board, distribution: dict[str, int]) -> Markup:
    counts, rows = sorted(distribution.items(), key=lambda item: -item[1])[:_MOST_SHARES], sum(distribution.values())
    few = rows < figures.FEWEST_FOR_PERCENT
    shares = [f"{shortened(label, 20)} {count if few else percent(count / rows)}" for label, count in counts]
    return html(
        '<p class="score"><span>{}</span>{}</p><p class="caption">The answers for {}, which have no true labels.</p>',
        join(shares, " · "),
        when(board.is_estimate, figures.ESTIMATE),
        counted(rows, "tuning row"),
    )


def _status(board: Board) -> Markup:
    if board.failure:
        return note(board.failure, "error", button("Try again", "try-again"))
    if board.busy:
        purpose, done, total, others = board.busy
        waiting = when(others, f" Waiting in turn with {counted(others, 'other')}.")
        return note(f"{purpose}{when(total, f': {done} of {total}')}.{waiting}", "busy")
    return (
        note("This is not yet exact.", "info", button("Measure exactly", "measure")) if board.can_measure else Markup()
    )
