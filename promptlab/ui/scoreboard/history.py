"""The change from one trial to the next, and the chart of their accuracies."""

from collections.abc import Sequence

from markupsafe import Markup

from promptlab.messages import Message
from promptlab.metrics import MIN_ROWS_TO_TELL
from promptlab.reporting.formatting import percent
from promptlab.ui.framework.markup import html, join, term, when
from promptlab.workbench.compare import Comparison
from promptlab.workbench.trials import Trial

_MARGIN = 5  # pixels round a chart's dots
_MIN_SPAN = 0.1  # the least range of accuracy that a chart covers, so that noise looks small


def change(before: Trial, after: Trial, *, says_since: bool = False) -> Markup:
    """Draw the difference in accuracy, or nothing unless both trials were measured in the same way."""
    is_alike = (before.estimated, before.biased, before.data_id) == (after.estimated, after.biased, after.data_id)
    if not (before.tally and after.tally and is_alike):
        return Markup()
    if after.biased and _fitted_rows(before) != _fitted_rows(after):
        return Markup()
    comparison = Comparison.of(before.tally, after.tally)
    rows = len(comparison.gained) - len(comparison.lost)
    size = f"{100 * comparison.difference:+.1f}" if comparison.n >= MIN_ROWS_TO_TELL else f"{rows:+d}"
    kind = "noise" if comparison.is_noise else "up" if rows > 0 else "down"
    if after.estimated:
        hint = Message("The change in accuracy from the previous prompt, between two estimates")
    else:
        hint = Message("The change in accuracy from the previous prompt, between two exact results")
    amount = html('<span class="change {}" title="{}">{}</span>', kind, hint, size.replace("-", "−"))
    if comparison.is_noise:
        verdict = term(Message("not significant"), "noise")
        return html("{}", Message("{change}, {verdict}", change=amount, verdict=verdict))
    return html("{}", Message("{change} since the last prompt", change=amount)) if says_since else amount


def _fitted_rows(trial: Trial) -> str:
    """Return the concatenated hashes of the rows that a trial's prompt was fitted to, or an empty string."""
    return trial.prompt.chosen.rows if trial.prompt.chosen else ""


def chart(trials: Sequence[Trial], width: int, height: int) -> Markup:
    """Draw the accuracies from the oldest trial to the newest. An estimate is a ring, and an exact result a dot."""
    accuracies = {trial: trial.unbiased.accuracy for trial in trials if trial.unbiased}
    if len(accuracies) < 2:
        return Markup()
    low, high = min(accuracies.values()), max(accuracies.values())
    span, step = max(high - low, _MIN_SPAN), (width - 2 * _MARGIN) / (len(accuracies) - 1)
    points = [
        (round(_MARGIN + place * step), round(height / 2 - (value - (low + high) / 2) / span * (height - 2 * _MARGIN)))
        for place, value in enumerate(accuracies.values())
    ]
    dot = '<circle cx="{}" cy="{}" r="3" class="{}"><title>{}</title></circle>'
    dots = join(
        html(dot, x, y, when(not trial.estimated, "exact"), percent(value))
        for (x, y), (trial, value) in zip(points, accuracies.items(), strict=True)
    )
    title = Message("History of the accuracy, between {low} and {high}", low=percent(low), high=percent(high))
    return html(
        '<svg class="history" viewBox="0 0 {0} {1}" width="{0}" role="img" aria-label="{2}">'
        '<polyline points="{3}"/>{4}</svg>',
        width, height, title, " ".join(f"{x},{y}" for x, y in points), dots,
    )  # fmt: skip
