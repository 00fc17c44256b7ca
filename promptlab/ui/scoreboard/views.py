"""The Scoreboard as markup: the figure, what it was measured on, and the next move."""

from collections.abc import Sequence

from markupsafe import Markup

from promptlab.datasets.dataset import DEFAULT_TUNING_PERCENT
from promptlab.datasets.task import DEFAULT_TASK
from promptlab.prompt import held_out_accuracy
from promptlab.prompt.labels import labels_fit, list_labels
from promptlab.reporting.formatting import counted, interval, percent, shortened
from promptlab.ui.app.board import Board
from promptlab.ui.app.visit import NoTuningShareError, Visit
from promptlab.ui.app.workspace import Tried
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, html, join, note, term, when
from promptlab.ui.path.making import training_of
from promptlab.ui.path.moves import next_move
from promptlab.ui.scoreboard import figures, ladder
from promptlab.workbench.tally import Tally

_SPARKLINE_ENTRIES = 12
_MOST_NAMED = 3  # labels
_SECTION = (
    '<section aria-label="Scoreboard"><div class="heading"><h2>Scoreboard</h2>{}</div>{}'
    '<div class="chips next">{}{}</div>{}</section>'
)


def draw(visit: Visit, drawing: Drawing) -> None:
    board = visit.activity.board
    rows = figures.tally_of(board.current).n if board.current else sum((board.distribution or {}).values())
    scope = caption(html("{} {}", counted(rows, visit.task.noun), term("used for choosing", "tuning-rows")))
    drawing.follow_in, unflattered = board.again, _unflattered(visit, board)
    drawing["scoreboard"] = html(
        _SECTION,
        when(rows and not unflattered, scope),
        unflattered or _figure(visit, board),
        _next_move(visit),
        _status(visit, board),
        _remark(visit, board),
    )


def _score(figure: str, *lines: object, kind: str = "", beside: str = "") -> Markup:
    about = join(caption(line) for line in lines if line)
    return html(
        '<div class="score {}">{}<div>{}</div>{}</div>', kind, when(figure, html("<b>{}</b>", figure)), about, beside
    )


def _figure(visit: Visit, board: Board) -> Markup:
    if _lacks_labels(visit):
        return _score("", f"No score yet. The verbalizer needs the labels {list_labels(_labels(visit), _MOST_NAMED)}.")
    if visit.is_labelling:
        picked, held_back = len(visit.labelling.picked), len(visit.labelling.held_back)
        return _score(f"{picked + held_back:,}", "rows labelled", f"{held_back:,} of them held back for the accuracy")
    if isinstance(board.obstacle, NoTuningShareError):
        offer = button(f"Set {DEFAULT_TUNING_PERCENT}% aside", "share", DEFAULT_TUNING_PERCENT, kind="bare link")
        return _score("", html("{} for choosing, and every edit is scored. Those rows leave the test figures.", offer))
    if board.obstacle:
        return _score("", f"No score yet. {board.obstacle}")
    if visit.prompt is None:
        return _earlier_figure(visit)
    if board.distribution:
        return _distribution(board, board.distribution)
    if board.current is None:
        return _score("…", "No figure yet.", kind="earlier")
    labels, entries = len(visit.prompt.labels), list(board.history[-_SPARKLINE_ENTRIES:])
    guessing = f"Guessing gets about {'half' if labels == 2 else f'1 in {labels}'}."
    history = button(figures.chart(entries, 64, 30), "tab", "compare", kind="bare", hint="What you have tried")
    return _score(
        figures.amount(board.current),
        _margin(board.current),
        figures.difference(board.change, " since the last prompt") if board.change else guessing,
        beside=when(len(entries) > 1, history),
    )


def _unflattered(visit: Visit, board: Board) -> Markup | None:
    """Where the rows used for choosing can give no accuracy: the prompt has learned them, or they were picked."""
    if visit.prompt is None or visit.is_labelling or _lacks_labels(visit):
        return None
    if (accuracy := held_out_accuracy(visit.prompt)) is not None:
        return _score(percent(accuracy), "right in cross-validation,", "on rows that did not choose it")
    data, is_trained = visit.own_data, training_of(visit)
    if data is None or not (is_trained or data.picked):
        return None
    on_picked = _on_picked(board.current) if board.current and not is_trained else ""
    result = visit.evaluation if visit.choices.split == "test" else None
    if result and result.metrics is None and not data.picked:
        return _score("", "No labelled row is left to test on.", "For that, set rows aside before you find a prompt.")
    if result is None or result.metrics is None:
        return _score("", "An accuracy needs predictions for labelled rows that were held back.", on_picked)
    tally = Tally.of(result)
    margin = f"95% interval {interval(tally.interval)}"
    return _score(figures.share(tally), f"right, on {counted(tally.n, 'held-back row')}", on_picked or margin)


def _on_picked(entry: Tried) -> str:
    tally = figures.tally_of(entry)
    return f"{tally.right.sum()} of the {tally.n} used for choosing"


def _margin(entry: Tried) -> Markup:
    tally = figures.tally_of(entry)
    low, high = tally.interval
    margin = when(tally.n >= figures.FEWEST_FOR_PERCENT, f", give or take {50 * (high - low):.0f}")
    hint = figures.interval_of(tally, "95% interval: ")
    return html('<span title="{}">{}{}</span>', hint, "right" if entry.exact else figures.ESTIMATE, margin)


def _labels(visit: Visit) -> Sequence[str]:
    return (visit.own_data or visit.task).labels


def _lacks_labels(visit: Visit) -> bool:
    return bool(visit.prompt and not labels_fit(visit.prompt.labels, _labels(visit)))


def _earlier_figure(visit: Visit) -> Markup:
    """While the prompt cannot be used, the last one's figure stays, dimmed."""
    last = visit.workspace.history[-1:]
    if not last or last[0].draft.task != visit.draft.task:
        return _score("", "The score follows once the prompt and its model are ready.")
    differences = last[0].draft.differences(visit.draft)
    about = f"From before you changed {differences}." if differences else "From an earlier visit."
    return _score(figures.amount(last[0]), when(not last[0].exact, figures.ESTIMATE), about, kind="earlier")


def _distribution(board: Board, distribution: dict[str, int]) -> Markup:
    counts, rows = sorted(distribution.items(), key=lambda item: -item[1])[:_MOST_NAMED], sum(distribution.values())
    few = rows < figures.FEWEST_FOR_PERCENT
    shares = [f"{shortened(label, 20)} {count if few else percent(count / rows)}" for label, count in counts]
    answers = html("<b>{}</b> {}", join(shares, " · "), when(board.is_estimate, figures.ESTIMATE))
    return _score("", answers, "These are the answers. The rows have no true labels.")


def _next_move(visit: Visit) -> Markup:
    if visit.task.id == DEFAULT_TASK:
        return ladder.next_step(visit)
    if not visit.task.is_public:
        return next_move(visit) if visit.own_data else button("Next: bring your texts", "tab", "evaluate", kind="main")
    if visit.choices.tab == "improve":
        return button("Next: evaluate it", "tab", "evaluate", kind="main")
    return button("Next: improve it", "tab", "improve", kind="main")


def _status(visit: Visit, board: Board) -> Markup:
    if visit.checked.loading:
        return html('<p class="caption busy">Waiting for the model.</p>')
    if board.busy:
        purpose, done, total, others = board.busy
        waiting = when(others, f" Waiting in turn with {counted(others, 'other')}.")
        return html('<p class="caption busy">{}{}.{}</p>', purpose, when(total, f": {done}\xa0of\xa0{total}"), waiting)
    return button("Measure exactly", "measure", kind="quiet exactly") if board.can_measure else Markup()


def _remark(visit: Visit, board: Board) -> Markup:
    if board.failure:
        return note(board.failure, "error", button("Try again", "try-again"))
    if board.obstacle and board.obstacle.field == "data" and visit.task.is_public:
        return button("Try again", "try-again")
    if board.room < board.rows:
        return caption(f"There is room to estimate {board.room} of the {board.rows} rows.")
    return Markup()
