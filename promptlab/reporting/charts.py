"""The Plotly charts. They use graph_objects with no template, which is forty times quicker than plotly.express."""

import colorsys
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np
from plotly import graph_objects as go

from promptlab.messages import Message, translated
from promptlab.metrics import Metrics
from promptlab.reporting.formatting import percent
from promptlab.scoring import Floats, Ints

MAX_BARS = 30
NO_LABEL = ""  # the label of a bar whose word is no label word
_MAX_ANNOTATED = 12
_MAX_NAME_BESIDE_BAR = 9  # bytes, so that a Chinese character counts as three letters; a phone fits no more
_ACCENT, _REFERENCE = "#6366f1", "#94a3b8"
_INK = "#64748b"  # readable on light and dark; the page's style sheet sharpens it
_GRID = "rgba(100,116,139,0.2)"
FONTS = ["-apple-system", "BlinkMacSystemFont", "Segoe UI", "Roboto", "Noto Sans", "Liberation Sans", "sans-serif"]

# Okabe and Ito's palette for colour-blind readers, with a blue that also shows on a dark page.
_PALETTE = ("#D55E00", "#1F83C6", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8C8C8C", "#B8A900")
_SYMBOLS = ("circle", "square", "diamond")


def colours(labels: Sequence[str]) -> dict[str, str]:
    return {label: _ACCENT if label == NO_LABEL else _colour(index) for index, label in enumerate(labels)}


def _colour(index: int) -> str:
    """Return a label's colour. Past the palette, hues are a golden angle apart, so that neighbours differ."""
    if index < len(_PALETTE):
        return _PALETTE[index]
    channels = colorsys.hls_to_rgb(index * 0.382 % 1, 0.4 if index % 2 else 0.62, 0.7)
    return "#" + "".join(f"{round(255 * channel):02X}" for channel in channels)


class Bar(NamedTuple):
    word: str
    label: str
    probability: float


def word_bars(
    every_word: Sequence[Bar], labels: Mapping[str, float], most: int, reference: Mapping[str, float] | None = None
) -> go.Figure:
    """Draw each word's probability, grouped by label, with the likeliest label first.

    A word's probability in `reference` is a thin grey bar under its own.
    """
    words, palette = leading_words(every_word, labels, most), colours(list(labels))
    leaders = {word.label: word for word in reversed(words)}
    named = [word for label, word in leaders.items() if label.replace("_", " ") not in (word.word, NO_LABEL)]
    has_titles = any(len(word.label.encode()) > _MAX_NAME_BESIDE_BAR for word in named)  # a row for each label's name
    ticks, row_of = [], {}
    for word in words:
        ticks += ["", word.word] if has_titles and word in named else [word.word]
        row_of[word] = len(ticks) - 1
    earlier = {row_of[word]: reference[word.word] for word in words if reference and word.word in reference}
    shift, width = (-0.19, 0.48) if earlier else (0, 0.72)
    bars = []
    for label in dict.fromkeys(word.label for word in words):
        values = {row_of[word] + shift: word.probability for word in words if word.label == label}
        bars.append(_percent_bars(values, label, palette[label], width, 15))
    if earlier:
        values = {row + 0.26: probability for row, probability in earlier.items()}
        bars.append(_percent_bars(values, Message("Reference"), _REFERENCE, 0.2, 12))
    if has_titles:
        names = [{"x": 0, "y": row_of[word] - 0.9} for word in named]
    else:
        names = [{"x": word.probability, "xshift": 58, "y": row_of[word] + shift} for word in named]
    longest = max([*earlier.values(), *(word.probability for word in words)])
    return _figure(
        bars,
        height=(33 * len(ticks) if earlier else min(30 * len(ticks), max(220, 22 * len(ticks)))) + 4,
        margin={"l": 8, "r": 0, "t": 2, "b": 2},
        font={"family": ", ".join(FONTS), "size": 15, "color": _INK},
        barmode="overlay",
        barcornerradius=3,
        showlegend=False,
        annotations=[
            place | {"text": _label_text(word.label), "xanchor": "left", "showarrow": False}
            for word, place in zip(named, names, strict=True)
        ],
        xaxis={"visible": False, "range": [0, (2.1 if named and not has_titles else 1.5) * longest]},
        yaxis=_categories(ticks, reverse=True),
    )


def _percent_bars(values: Mapping[float, float], name: str, colour: str, width: float, font_size: int) -> go.Bar:
    """Draw a horizontal bar for each row and probability, with the percentage at its end."""
    return go.Bar(
        x=list(values.values()), y=list(values), text=[escape(percent(value)) for value in values.values()],
        name=_label_text(name), marker_color=colour, width=width, textfont={"size": font_size}, constraintext="none",
        orientation="h", textposition="outside", cliponaxis=False, hoverinfo="skip",
    )  # fmt: skip


def leading_words(every_word: Sequence[Bar], labels: Mapping[str, float], most: int) -> list[Bar]:
    """Return the best word of each leading label, then the likeliest other words, in the chart's order."""
    ranked = sorted(labels, key=lambda label: -labels[label])
    tallest = sorted(every_word, key=lambda word: -word.probability)
    best = {word.label: word for word in reversed(tallest)}
    shown = list(dict.fromkeys([*(best[label] for label in ranked[: most - 2]), *tallest]))[:most]
    return sorted(shown, key=lambda word: (ranked.index(word.label), -word.probability))


def outcome(metrics: Metrics | None, distribution: dict[str, int]) -> go.Figure:
    """Draw the confusion matrix, or a bar of predictions for each label if there are no metrics."""
    labels, counts = list(distribution), list(distribution.values())
    if metrics:
        return _confusion_matrix(metrics.confusion, labels)
    bars = go.Bar(
        x=counts, y=list(range(len(labels))), text=[f"{count:,}" for count in counts],
        marker_color=list(colours(labels).values()),
        orientation="h", textposition="outside", cliponaxis=False, hoverinfo="skip",
    )  # fmt: skip
    xaxis = {"visible": False, "range": [0, max(counts) * 1.25]}
    return _figure([bars], height=60 + 34 * len(labels), xaxis=xaxis, yaxis=_categories(labels, reverse=True))


def score_histogram(scores: Floats, groups: Ints, names: Sequence[str], title: str) -> go.Figure:
    """Draw a histogram of each group's scores. The threshold, zero, lies on the edge of a bin."""
    step = max(float(np.ptp(np.append(scores, 0))), 1e-6) / 40
    edges = np.arange(np.floor(min(scores.min(), 0) / step) - 1, np.ceil(max(scores.max(), 0) / step) + 2) * step
    bars = [
        go.Bar(
            x=(edges[:-1] + step / 2).tolist(), y=np.histogram(scores[groups == index], edges)[0].tolist(),
            name=_label_text(name), marker_color=colour, opacity=0.65, hoverinfo="skip",
        )
        for index, (name, colour) in enumerate(colours(names).items())
    ]  # fmt: skip
    at_zero = {"type": "line", "x0": 0, "x1": 0, "y0": 0, "y1": 1, "yref": "paper"}
    threshold = {"text": translated(Message("threshold")), "x": 0, "y": 1, "yref": "paper"}
    return _figure(
        bars,
        height=290,
        barmode="overlay",
        bargap=0.04,
        xaxis=_titled(title),
        yaxis={},
        shapes=[at_zero | {"line": {"color": _INK, "dash": "dash"}}],
        annotations=[threshold | {"xanchor": "right", "showarrow": False}],
    )


def learning_curves(
    sizes: Sequence[int], curves: Mapping[str, Sequence[Sequence[float]]], level: tuple[str, float], title: str
) -> go.Figure:
    """Draw the mean and range of several runs at each number of labels. `level` is a prompt's flat line."""
    lines = []
    for (name, points), colour, symbol in zip(curves.items(), _PALETTE[2:], _SYMBOLS, strict=False):
        runs = np.array(points)
        means = runs.mean(axis=1)
        error_bars = {"array": (runs.max(axis=1) - means).tolist(), "arrayminus": (means - runs.min(axis=1)).tolist()}
        lines.append(
            go.Scatter(
                y=means.tolist(), name=translated(name), mode="lines+markers", line={"color": colour},
                error_y=error_bars | {"thickness": 1.5, "visible": runs.shape[1] > 1},
                marker={"symbol": symbol, "size": 8}, hovertemplate="%{y:.1%}<extra></extra>",
            )
        )  # fmt: skip
    style, ends = {"color": _ACCENT, "width": 3, "dash": "dash"}, [-0.5, len(sizes) - 0.5]
    lines.append(
        go.Scatter(x=ends, y=[level[1]] * 2, name=translated(level[0]), mode="lines", line=style, hoverinfo="skip")
    )
    return _accuracy_chart(lines, sizes, title)


def accuracy_dots(series: Mapping[str, Mapping[str, Sequence[float]]], ringed: tuple[str, int] | None) -> go.Figure:
    """Draw a dot for each accuracy in two series with the same rows. `ringed` is the row and index to highlight."""
    dots = []
    for (name, rows), colour, symbol, shift in zip(series.items(), _PALETTE[2:], _SYMBOLS, (-0.18, 0.18), strict=False):
        points = [(row, place) for row, values in rows.items() for place in range(len(values))]
        sizes = [19 if point == ringed else 11 for point in points]
        rings = {"color": _ACCENT, "width": [3 if point == ringed else 0 for point in points]}
        dots.append(
            go.Scatter(
                x=[rows[row][place] for row, place in points], y=[list(rows).index(row) + shift for row, _ in points],
                name=translated(name), mode="markers", hovertemplate="%{x:.1%}<extra></extra>",
                marker={"color": colour, "symbol": symbol, "size": sizes, "opacity": 0.85, "line": rings},
            )
        )  # fmt: skip
    between_rows = {"tickvals": [row + 0.5 for row in range(len(rows))], "showgrid": True, "gridcolor": _GRID}
    names = _categories(list(rows), reverse=True) | {"minor": between_rows}
    return _figure(dots, height=210, showlegend=True, xaxis={"tickformat": ".0%"}, yaxis=names)


def _accuracy_chart(lines: Sequence[go.Scatter], sizes: Sequence[int], title: str) -> go.Figure:
    labels = _categories([f"{size:,}" for size in sizes]) | _titled(title)
    grid = {"tickformat": ".0%", "showgrid": True, "gridcolor": _GRID, "ticklabelstandoff": 6}
    shares = grid | _titled(Message("Accuracy"))
    return _figure(lines, height=270, showlegend=True, xaxis=labels, yaxis=shares)


def _confusion_matrix(counts: Ints, labels: Sequence[str]) -> go.Figure:
    """Draw the counts, each shaded by its proportion of the row."""
    shares = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    texts = [
        [f"<b>{count:,}</b><br>{escape(percent(share))}" for count, share in zip(*row, strict=True)]
        for row in zip(counts.tolist(), shares.tolist(), strict=True)
    ]
    cells = go.Heatmap(
        z=shares.tolist(), zmin=0, zmax=1, text=texts, showscale=False, xgap=3, ygap=3,
        colorscale=[[0, "rgba(99,102,241,0.06)"], [1, "rgba(99,102,241,0.62)"]],
        texttemplate="%{text}" if len(labels) <= _MAX_ANNOTATED else "", hovertemplate="%{text}<extra></extra>",
        textfont={"size": 18 if len(labels) <= 3 else 11, "color": _INK},
    )  # fmt: skip
    return _figure(
        [cells],
        height=min(720, max(290, 90 + 42 * len(labels))),
        xaxis=_categories(labels) | _titled(Message("Predicted")) | {"side": "top"},
        yaxis=_categories(labels, reverse=True) | _titled(Message("True label")),
    )


def _label_text(text: str) -> str:
    """Translate, shorten and escape a label, because Plotly interprets tags."""
    text = translated(text)
    return escape(text if len(text) <= 24 else f"{text[:23]}…", quote=False)


def _titled(text: str) -> dict[str, Any]:
    return {"title": {"text": escape(translated(text), quote=False), "standoff": 10, "font": {"size": 15}}}


def _categories(names: Sequence[str], *, reverse: bool = False) -> dict[str, Any]:
    """Return an axis that places names by position, so that names like numbers or dates stay names."""
    ends = [-0.5, len(names) - 0.5]
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [_label_text(name) for name in names],
        "range": ends[::-1] if reverse else ends,
        "ticklabelstandoff": 6,
        "ticks": "",
    }


def _figure(traces: Sequence[Any], *, xaxis: dict[str, Any], yaxis: dict[str, Any], **layout: Any) -> go.Figure:
    axis = {"automargin": True, "fixedrange": True, "showgrid": False, "zeroline": False}
    return go.Figure(
        traces,
        {
            "template": "none",
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            "font": {"family": ", ".join(FONTS), "size": 16, "color": _INK},
            "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
            "legend": {
                "orientation": "h",
                "x": 0,
                "y": 1,
                "yanchor": "bottom",
                "itemclick": False,
                "itemdoubleclick": False,
            },
            "xaxis": axis | xaxis,
            "yaxis": axis | yaxis,
            **layout,
        },
    )
