"""Charts as SVG files that stand alone, for the report."""

import re
from collections.abc import Iterable, Sequence

from markupsafe import Markup

from promptlab.reporting.formatting import percent, shortened
from promptlab.scoring import Ints

_SIDE, _TOP, _CELL, _LINE = 150, 50, (110, 48), 26  # pixels
_AXIS = 380
_NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


def matrix(counts: Ints, labels: Sequence[str]) -> Markup:
    """Counts, shaded by their share of the row."""
    (width, height), parts = _CELL, []
    for place, label in enumerate(labels):
        parts.append(_text(_SIDE + (place + 0.5) * width, _TOP - 8, shortened(label, 13)))
        parts.append(_text(_SIDE - 8, _TOP + (place + 0.5) * height + 5, shortened(label, 17), "end"))
    cell = Markup('<rect x="{}" y="{}" width="{}" height="{}" fill="#6366f1" fill-opacity="{:.2f}"/>')
    for row, own in enumerate(counts.tolist()):
        for column, count in enumerate(own):
            x, y, share = _SIDE + column * width, _TOP + row * height, count / max(1, sum(own))
            parts.append(cell.format(x, y, width - 3, height - 3, 0.06 + 0.56 * share))
            parts += [_text(x + width / 2, y + 19, f"{count:,}"), _text(x + width / 2, y + 37, percent(share))]
    parts += [_text(_SIDE + len(labels) * width / 2, 16, "Predicted"), _text(_SIDE - 8, _TOP - 8, "True ↓", "end")]
    return _svg(_SIDE + len(labels) * width, _TOP + len(labels) * height, "The confusion matrix", parts)


def intervals(rows: Sequence[tuple[str, float, tuple[float, float]]]) -> Markup:
    """For each name, an accuracy and its interval."""
    least, most = min(low for _, _, (low, _) in rows), max(high for _, _, (_, high) in rows)
    mark = Markup(
        '<path d="M{0:.1f} {3}H{1:.1f}" stroke="#6366f1" stroke-width="2"/>'
        '<circle cx="{2:.1f}" cy="{3}" r="4" fill="#4338ca"/>'
    )
    parts = []
    for place, (name, accuracy, (low, high)) in enumerate(rows):
        y, xs = (place + 0.5) * _LINE, [_SIDE + _AXIS * (x - least) / (most - least) for x in (low, high, accuracy)]
        parts += [_text(_SIDE - 12, y + 5, name, "end"), mark.format(*xs, y)]
        parts.append(_text(_SIDE + _AXIS + 12, y + 5, percent(accuracy), "start"))
    foot = len(rows) * _LINE + 16
    parts += [_text(_SIDE, foot, percent(least)), _text(_SIDE + _AXIS, foot, percent(most))]
    return _svg(_SIDE + _AXIS + 80, foot + 6, "Accuracies with their 95% intervals", parts)


def _text(x: float, y: float, text: str, anchor: str = "middle") -> Markup:
    return Markup('<text x="{}" y="{}" text-anchor="{}">{}</text>').format(x, y, anchor, _NOT_IN_XML.sub(" ", text))


def _svg(width: float, height: float, title: str, parts: Iterable[Markup]) -> Markup:
    return Markup(
        '<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img" '
        'font-family="sans-serif" font-size="14" fill="#111827"><title>{2}</title>{3}</svg>'
    ).format(width, height, title, Markup().join(parts))
