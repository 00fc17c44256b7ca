"""The figures. Built from graph_objects with no template, which is forty times quicker than plotly.express."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
from plotly import graph_objects as go

from promptlab.results import Score
from promptlab.scoring import Ints
from promptlab.ui.markup import FONTS, colours
from promptlab.wording import percent

MOST_BARS = 30
_MOST_ANNOTATED = 12
_INK = "#64748b"  # readable on light and dark; the page's style sheet sharpens it


def word_bars(score: Score) -> go.Figure:
    """Each label word's probability, tallest first."""
    words = sorted(score.words, key=lambda word: -word.probability)[:MOST_BARS]
    palette = colours(list(score.probabilities))
    bars = []
    for label, colour in palette.items():
        if rows := [row for row, word in enumerate(words) if word.label == label]:
            values = [words[row].probability for row in rows]
            texts = [escape(percent(value)) for value in values]
            bars.append(
                go.Bar(
                    x=values, y=rows, text=texts, name=_plain(label), marker_color=colour,
                    orientation="h", textposition="outside", cliponaxis=False, hoverinfo="skip",
                )
            )  # fmt: skip
    return _figure(
        bars,
        height=max(270, 50 + 25 * len(words)),
        barmode="overlay",
        bargap=0.28,
        barcornerradius=3,
        xaxis={"visible": False, "range": [0, words[0].probability * 1.25]},
        yaxis=_categories([word.word for word in words], reverse=True),
    )


def confusion_matrix(counts: Ints, labels: Sequence[str]) -> go.Figure:
    """Counts, shaded by their share of the row."""
    shares = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    texts = [
        [f"<b>{count:,}</b><br>{escape(percent(share))}" for count, share in zip(*row, strict=True)]
        for row in zip(counts.tolist(), shares.tolist(), strict=True)
    ]
    cells = go.Heatmap(
        z=shares.tolist(), zmin=0, zmax=1, text=texts, showscale=False, xgap=3, ygap=3,
        colorscale=[[0, "rgba(99,102,241,0.06)"], [1, "rgba(99,102,241,0.62)"]],
        texttemplate="%{text}" if len(labels) <= _MOST_ANNOTATED else "", hovertemplate="%{text}<extra></extra>",
        textfont={"size": 18 if len(labels) <= 3 else 11, "color": _INK},
    )  # fmt: skip
    return _figure(
        [cells],
        height=min(720, max(290, 90 + 42 * len(labels))),
        xaxis=_categories(labels) | {"title": {"text": "Predicted", "standoff": 8}, "side": "top"},
        yaxis=_categories(labels, reverse=True) | {"title": {"text": "True label", "standoff": 8}},
    )


def _plain(text: str) -> str:
    """Plotly reads tags in its labels."""
    return escape(text if len(text) <= 24 else f"{text[:23]}…", quote=False)


def _categories(names: Sequence[str], *, reverse: bool = False) -> dict[str, Any]:
    """An axis by position, so that names that look like numbers or dates stay names."""
    ends = [-0.5, len(names) - 0.5]
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [_plain(name) for name in names],
        "range": ends[::-1] if reverse else ends,
        "ticklabelstandoff": 6,
    }


def _figure(traces: Sequence[Any], *, xaxis: dict[str, Any], yaxis: dict[str, Any], **layout: Any) -> go.Figure:
    axis = {"automargin": True, "fixedrange": True, "showgrid": False, "zeroline": False}
    return go.Figure(
        traces,
        {
            "template": "none",
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            "font": {"family": ", ".join(FONTS), "size": 14, "color": _INK},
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
