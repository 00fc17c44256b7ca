"""The confusion matrix and the bars of the labels' shares. Every count is a button that opens its texts."""

import json

from markupsafe import Markup

from promptlab.errors import quoted
from promptlab.messages import Message, Plural, joined
from promptlab.metrics import MIN_ROWS_TO_TELL, SIGNIFICANCE_LEVEL, Metrics, mcnemar
from promptlab.reporting.drawings import MAX_IN_MATRIX, MAX_NAMED_COLUMNS, mistake_shades
from promptlab.reporting.formatting import interval, percent, shortened
from promptlab.ui.app.remarks import breakable
from promptlab.ui.framework.markup import button, caption, details, html, join, note, term, when
from promptlab.workbench.answer import Answer, ShareRow

_BARS_IN_VIEW = 10
_MAX_CONFUSIONS = 40
_MIN_BIAS = 0.15  # the surplus of a label's predictions, as a part of all rows
_TABLE = (
    '<div class="scroll"><table class="matrix {}"><thead><tr><th scope="col" class="corner">{}</th>'
    "{}</tr></thead><tbody>{}</tbody></table></div>"
)
_CELL = (
    '<td><button type="button" class="{0}" data-action="cell" data-value="{1}" style="--shade:{2:.2f}" '
    'title="{3}"><b>{4:,}</b> <span>{5}</span></button></td>'
)
_BAR = (
    '<button type="button" class="bar" data-action="cell" data-value="{}" style="--share:{:.0%}">'
    "<span>{}</span> <b>{}</b></button>"
)
_SHARE = (
    '<button type="button" class="share" data-action="cell" data-value="{}" title="{}" '
    'style="--share:{:.1%};--low:{:.1%};--high:{:.1%}"><span>{}</span> <b>{}</b> <small>{}</small><i></i></button>'
)


def mistakes(metrics: Metrics, labels: list[str], before: Metrics | None) -> Markup:
    """Draw the confusion matrix, or bars of the most common mistakes if there are too many labels.

    `before` is the previous prompt's result on the same rows.
    """
    if len(labels) <= MAX_IN_MATRIX:
        return _matrix(metrics, labels, before)
    commonest = [((labels[true], labels[guess]), n) for true, guess, n in metrics.confusions()[:_MAX_CONFUSIONS]]
    bars = [
        html(_BAR, json.dumps(cell), n / commonest[0][1], breakable(" → ".join(cell)), f"{n:,}")
        for cell, n in commonest
    ]
    title = Message("The most common mistakes, true label → predicted label")
    return _listed(title, bars) if bars else Markup()


def bias(metrics: Metrics, labels: list[str]) -> Markup:
    """Point out a label that is predicted far too often, with a link to the lesson on bias."""
    predicted, true = metrics.confusion.sum(axis=0), metrics.confusion.sum(axis=1)
    label = int((predicted - true).argmax())
    too_many, too_few = (int(total[label] - metrics.confusion[label, label]) for total in (predicted, true))
    is_large = metrics.n >= MIN_ROWS_TO_TELL and too_many - too_few >= _MIN_BIAS * metrics.n
    if not is_large or mcnemar(too_many, too_few) >= SIGNIFICANCE_LEVEL:
        return Markup()
    message = Message(
        "The prompt is biased: it predicts {label} for {predicted:.0%} of the texts, but the true share is {true:.0%}.",
        code="prompt-is-biased",
        label=quoted(labels[label]),
        predicted=predicted[label] / metrics.n,
        true=true[label] / metrics.n,
    )
    return note(message, "info", button(Message("Learn why, and how to fix it"), "bias-lesson", kind="bare link"))


def shares(answer: Answer) -> Markup:
    """Draw a bar for each label's share, with a line for its interval."""
    widest = max(one.interval[1] if one.interval else one.share for one in answer.shares)

    def bar(one: ShareRow) -> Markup:
        hint = Plural("Show the {n:,} row predicted as this", "Show the {n:,} rows predicted as this", one.predicted)
        ends = (part / widest for part in (one.share, *(one.interval or (0, 0))))
        amount, beside = percent(one.share), interval(one.interval) if one.interval else ""
        if not answer.is_corrected:
            amount, beside = f"{one.predicted:,}", amount
        return html(_SHARE, json.dumps(["", one.label]), hint, *ends, breakable(one.label), amount, beside)

    return _listed(answer.title, list(map(bar, answer.shares))) + caption(answer.about_shares)


def _listed(title: str, bars: list[Markup]) -> Markup:
    """Draw the first bars under a title, and fold the others away."""
    more = Plural("{n} more", "{n} more", len(bars) - _BARS_IN_VIEW)
    rest = when(bars[_BARS_IN_VIEW:], details(more, join(bars[_BARS_IN_VIEW:])))
    return html('<div class="counts"><h2>{}</h2>{}{}</div>', title, join(bars[:_BARS_IN_VIEW]), rest)


def _matrix(metrics: Metrics, labels: list[str], before: Metrics | None) -> Markup:
    """Draw the confusion matrix. The labels are numbered if their names would not fit above the columns."""
    is_named, shades, head, rows = len(labels) <= MAX_NAMED_COLUMNS, mistake_shades(metrics.confusion), [], []
    for place, (y_true, counts) in enumerate(zip(labels, metrics.confusion.tolist(), strict=True)):
        cells = []
        for column, (predicted, count) in enumerate(zip(labels, counts, strict=True)):
            kind = "none" if not count else "right" if predicted == y_true else "mistake"
            about = Message("truly {true}, predicted as {predicted}", true=y_true, predicted=predicted)
            below = percent(count / max(1, sum(counts)))
            if before:
                below = Message("before: {count:,}", count=int(before.confusion[place, column]))
            cell = json.dumps([y_true, predicted])
            cells.append(html(_CELL, kind, cell, shades[place, column], about, count, when(is_named, below)))
        name, number = breakable(shortened(y_true, 50)), when(not is_named, html("<i>{}</i>", place + 1))
        head.append(html('<th scope="col" title="{}">{}</th>', y_true, number or name))
        rows.append(html('<tr><th scope="row"><span>{}</span>{}</th>{}</tr>', name, number, join(cells)))
    corner = Message("true\xa0↓ predicted\xa0→")
    legend = [
        Message(
            "Click a count in this {matrix} to see its texts.",
            matrix=term(Message("confusion matrix"), "confusion-matrix"),
        )
    ]
    if is_named and not before:
        legend.append(Message("The percentages of each true label add up to 100."))
    return html(_TABLE, "named" if is_named else "dense", corner, join(head), join(rows)) + caption(joined(legend))
