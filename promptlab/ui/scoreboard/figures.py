"""The history's figures as markup, for the Scoreboard and for Compare."""

from markupsafe import Markup

from promptlab.reporting.formatting import interval, percent
from promptlab.ui.app.board import Change
from promptlab.ui.app.workspace import Tried
from promptlab.ui.framework.markup import html, join, term, when
from promptlab.workbench.tally import Tally

FEWEST_FOR_PERCENT = 30  # rows; below that a percentage looks surer than it is
ESTIMATE = term("estimate", "estimate", "estimate")
_MARGIN = 5  # pixels round a chart's dots
_LEAST_SPAN = 0.1  # of accuracy from a chart's foot to its top, so that noise does not look like a cliff


def tally_of(entry: Tried) -> Tally:
    tally = entry.exact or entry.estimate
    assert tally
    return tally


def amount(entry: Tried) -> str:
    return share(tally_of(entry))


def share(tally: Tally) -> str:
    return percent(tally.accuracy) if tally.n >= FEWEST_FOR_PERCENT else f"{tally.right.sum()} of {tally.n}"


def headline(entry: Tried) -> Markup:
    return html("<b>{}</b> {}", amount(entry), when(not entry.exact, ESTIMATE))


def interval_of(tally: Tally, lead_in: str = "") -> str:
    return when(tally.n >= FEWEST_FOR_PERCENT, lead_in + interval(tally.interval))


def difference(change: Change, since: str = "") -> Markup:
    comparison = change.comparison
    rows = len(comparison.gained) - len(comparison.lost)
    size = f"{100 * comparison.difference:+.1f}" if comparison.n >= FEWEST_FOR_PERCENT else f"{rows:+d}"
    kind = "noise" if comparison.is_noise else "up" if rows > 0 else "down"
    hint = f"From the previous prompt, between two {'estimates' if change.estimated else 'exact figures'}"
    after = ", " + term("could be luck", "noise") if comparison.is_noise else since
    return html('<span class="change {}" title="{}">{}</span>{}', kind, hint, size.replace("-", "−"), after)


def chart(entries: list[Tried], width: int, height: int) -> Markup:
    """Accuracy from the oldest entry to the newest. An estimate is a ring, and an exact figure a dot."""
    values = [tally_of(entry).accuracy for entry in entries]
    low, high = min(values, default=0), max(values, default=0)
    span, step = max(high - low, _LEAST_SPAN), (width - 2 * _MARGIN) / max(1, len(values) - 1)
    points = [
        (round(_MARGIN + place * step), round(height / 2 - (value - (low + high) / 2) / span * (height - 2 * _MARGIN)))
        for place, value in enumerate(values)
    ]
    dot = '<circle cx="{}" cy="{}" r="3" class="{}"><title>Prompt {}: {}</title></circle>'
    dots = join(
        html(dot, x, y, when(entry.exact, "exact"), entry.number, percent(value))
        for (x, y), entry, value in zip(points, entries, values, strict=True)
    )
    return html(
        '<svg class="history" viewBox="0 0 {0} {1}" width="{0}" role="img" aria-label="History, between {2} and {3}">'
        '<polyline points="{4}"/>{5}</svg>',
        width, height, percent(low), percent(high), " ".join(f"{x},{y}" for x, y in points), dots,
    )  # fmt: skip
