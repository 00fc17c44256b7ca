"""The Scoreboard as markup: the accuracy, the rows that it was measured on, and the next step."""

from markupsafe import Markup

from promptlab.datasets.task import DEFAULT_TASK
from promptlab.messages import Message, Plural, joined
from promptlab.metrics import MIN_ROWS_TO_TELL
from promptlab.prompt import Prompt, held_out_accuracy
from promptlab.prompt.labels import labels_fit, list_labels
from promptlab.reporting.formatting import interval, percent, share_of, shortened
from promptlab.ui.app.board import Board
from promptlab.ui.app.remarks import estimate_tag
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Draft
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, html, join, note, term, when
from promptlab.ui.improve import ladder
from promptlab.ui.improve.next_step import next_step
from promptlab.ui.scoreboard import history
from promptlab.workbench.trials import Tally, Trial

_SPARKLINE_TRIALS = 12
_MAX_NAMED = 3  # labels
_SECTION = (
    '<section aria-label="{0}"><div class="heading"><h2>{0}</h2>{1}</div>{2}'
    '<div class="chips next">{3}{4}</div>{5}</section>'
)


def draw(visit: Visit, drawing: Drawing) -> None:
    board, step = visit.activity.board, next_step(visit)
    tally = board.current.unbiased if board.current else None
    rows = tally.n if tally else sum((board.distribution or {}).values())
    tuning_set = term(Message("tuning set"), "tuning-rows")
    scope = Plural("on {n:,} row of the {tuning_set}", "on {n:,} rows of the {tuning_set}", rows, tuning_set=tuning_set)
    if board.is_cross_validated and tally:
        method = term(Message("cross-validated"), "cross-validation")
        scope = Plural("{method} on {n:,} row", "{method} on {n:,} rows", rows, method=method)
    elif board.is_cross_validated:
        scope = Plural("on the first {n:,} row", "on the first {n:,} rows", rows)
    next_button = button(step.title, step.action, step.value, kind="main", hint=step.hint)
    drawing.follow_in = board.again
    drawing["scoreboard"] = html(
        _SECTION,
        Message("Scoreboard"),
        when(tally or (rows and not visit.is_labelling), caption(scope)),
        _main_score(visit, board),
        next_button + when(visit.task.id == DEFAULT_TASK, ladder.menu_button(visit.draft)),
        _status(visit, board),
        _remark(visit, board),
    )


def _score(amount: str, *lines: object, kind: str = "", beside: str = "") -> Markup:
    """Draw the Scoreboard's large number, with a caption for each of `lines`."""
    about = join(caption(line) for line in lines if line)
    return html(
        '<div class="score {}">{}<div>{}</div>{}</div>', kind, when(amount, html("<b>{}</b>", amount)), about, beside
    )


def _main_score(visit: Visit, board: Board) -> Markup:
    """Draw the Scoreboard's main result: the accuracy, the predicted labels, or why there is neither."""
    if visit.lacks_categories:
        return _score("", Message("No accuracy yet. Name the categories for your file.", code="score-needs-categories"))
    if visit.is_labelling and not board.current:
        count = sum(visit.labelling.counts.values())
        return _score(f"{count:,}", Plural("row labelled", "rows labelled", count))
    if visit.prompt and visit.lacks_prompt:
        return _score("", Message("No accuracy yet. Find a prompt for your categories.", code="score-needs-prompt"))
    if _lacks_labels(visit):
        labels = list_labels(visit.task.labels, _MAX_NAMED)
        return _score(
            "",
            Message(
                "No accuracy yet. Give the verbalizer the labels {labels}.", code="score-needs-labels", labels=labels
            ),
        )
    if board.obstacle:
        return _score("", board.obstacle)
    if visit.prompt is None:
        return _earlier_score(visit)
    if board.distribution:
        return _distribution(board, board.distribution)
    if board.current and board.current.unbiased:
        return _accuracy(board, board.current, board.current.unbiased)
    if held_out := _held_out_score(visit.prompt):
        return held_out
    if board.current:
        reason = Message(
            "The prompt was tuned on these rows, so they would overestimate its accuracy. See Evaluate.",
            code="score-would-be-biased",
        )
        return _score("", reason, _change(board, board.current))
    return _score("…", Message("No accuracy yet.", code="no-score-yet"), kind="earlier")


def _accuracy(board: Board, current: Trial, tally: Tally) -> Markup:
    """Draw the accuracy with its margin of error, and a small chart of the earlier accuracies."""
    if tally.n < MIN_ROWS_TO_TELL:
        about = Message("correct, too few rows to tell", code="score-of-few-rows")
    else:
        low, high = tally.interval
        hint = Message("95% interval: {interval}", interval=interval(tally.interval))
        margin = html('<span title="{}">{}</span>', hint, term(f"±{50 * (high - low):.0f}", "interval"))
        about = Message("{accuracy} ({margin})", accuracy=term(Message("accuracy"), "accuracy"), margin=margin)
    if current.estimated:
        about = joined([about, estimate_tag()])
    guessing = Message("Random guessing gets about {chance:.0%}.", chance=1 / len(current.prompt.labels))
    chart = history.chart([*board.earlier, current][-_SPARKLINE_TRIALS:], 64, 30)
    to_compare = button(chart, "tab", "compare", kind="bare", hint=Message("Compare the prompts that you tried"))
    return _score(_amount(tally), about, _change(board, current) or guessing, beside=when(chart, to_compare))


def _amount(tally: Tally) -> str:
    """Format a tally's share of correct predictions."""
    return share_of(int(tally.right.sum()), tally.n)


def _change(board: Board, current: Trial) -> Markup:
    """Draw the change in accuracy since the previous prompt, if there is one."""
    return history.change(board.earlier[-1], current, says_since=True) if board.earlier else Markup()


def _held_out_score(prompt: Prompt) -> Markup | None:
    """Show the accuracy that was measured on held-out rows while the prompt was fitted, if it is unedited since."""
    accuracy = held_out_accuracy(prompt)
    if accuracy is None or prompt.chosen is None:
        return None
    held_out = term(Message("held-out"), "held-out")
    if not (rows := prompt.chosen.n):
        return _score(percent(accuracy), Message("accuracy on {held_out} rows", held_out=held_out))
    amount = share_of(round(accuracy * rows), rows)
    if rows < MIN_ROWS_TO_TELL:
        return _score(amount, Message("{held_out} rows correct, too few to tell", held_out=held_out))
    return _score(
        amount, Plural("accuracy on {n:,} {held_out} row", "accuracy on {n:,} {held_out} rows", rows, held_out=held_out)
    )


def _lacks_labels(visit: Visit) -> bool:
    """Return whether the editor's prompt has labels that do not fit the task's labels."""
    return bool(visit.prompt and not labels_fit(visit.prompt.labels, visit.task.labels))


def _earlier_score(visit: Visit) -> Markup:
    """Draw the previous prompt's accuracy, dimmed, while the editor's prompt cannot be used."""
    last = visit.workspace.trial(visit.workspace.scored[-1]) if visit.workspace.scored else None
    if last is None or last.unbiased is None or last not in visit.trials:
        return _score("", Message("The accuracy appears when the prompt and its model are ready.", code="score-waits"))
    if differences := Draft.of(last.prompt, visit.draft.task).differences(visit.draft):
        about = Message("accuracy before you changed: {settings}", code="score-before-edit", settings=differences)
    else:
        about = Message("accuracy at your last visit", code="score-of-last-visit")
    return _score(_amount(last.unbiased), when(last.estimated, estimate_tag()), about, kind="earlier")


def _distribution(board: Board, distribution: dict[str, int]) -> Markup:
    """Draw how often the most common labels were predicted, for rows with no true labels."""
    counts, rows = sorted(distribution.items(), key=lambda item: -item[1])[:_MAX_NAMED], sum(distribution.values())
    few = rows < MIN_ROWS_TO_TELL
    amounts = [f"{shortened(label, 20)} {count if few else percent(count / rows)}" for label, count in counts]
    predictions = html("<b>{}</b> {}", join(amounts, " · "), when(board.is_estimate, estimate_tag()))
    return _score(
        "",
        predictions,
        Message("These are the predictions. An accuracy needs labelled rows.", code="score-without-labels"),
    )


def _status(visit: Visit, board: Board) -> Markup:
    """Draw what the Scoreboard is waiting for, or else the "Measure exactly" button if it applies."""
    if visit.checked.loading:
        return html('<p class="caption busy">{}</p>', Message("Waiting for the model."))
    if board.busy:
        purpose, done, total, others = board.busy
        if total:
            doing = Message("{activity}: {done}\xa0of\xa0{total}.", activity=purpose, done=done, total=total)
        else:
            doing = Message("{activity}…", activity=purpose)
        waiting = Plural("Waiting for {n} other run.", "Waiting for {n} other runs.", others)
        return html('<p class="caption busy">{}</p>', joined([doing, waiting]) if others else doing)
    return button(Message("Measure exactly"), "measure", kind="quiet exactly") if board.can_measure else Markup()


def _remark(visit: Visit, board: Board) -> Markup:
    """Draw the Scoreboard's failure with a "Try again" button, or a note that memory limits the estimate."""
    if board.failure:
        return note(board.failure, "error", button(Message("Try again"), "try-again"))
    if board.obstacle and board.obstacle.field == "data" and visit.task.is_public:
        return button(Message("Try again"), "try-again")
    if board.room < board.rows:
        return caption(
            Message(
                "Memory limits the estimate to {room} of the {rows} rows.",
                code="estimate-lacks-memory",
                room=board.room,
                rows=board.rows,
            )
        )
    return Markup()
