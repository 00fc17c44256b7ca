"""The histogram of the scores, and the accuracy on truncated and on whole texts."""

import numpy as np

from promptlab.datasets.splits import Splits
from promptlab.errors import quoted
from promptlab.messages import Message
from promptlab.reporting import charts
from promptlab.reporting.formatting import interval, percent
from promptlab.ui.app.part import Part, choosing
from promptlab.ui.app.visit import Visit
from promptlab.ui.framework.components import panel, plot
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import table, toggle
from promptlab.workbench.failures import by_cut, lead


def _layout() -> None:
    panel("scores")
    plot("histogram")
    panel("cut", "source")


def _draw(visit: Visit, drawing: Drawing) -> None:
    result, is_open = visit.evaluation, visit.choices.detail == "scores"
    drawing.plots["histogram"] = None
    drawing.clear("scores", "cut")
    if result is None or result.metrics is None:
        return
    rows = np.flatnonzero(Splits(result.data).scorable(result.prompt)[: result.rows])  # not those that taught a head
    if not len(rows):
        return
    heading = Message("How the scores are spread")
    drawing["scores"] = toggle(heading, "detail", "cells" if is_open else "scores", pressed=is_open)
    if not is_open:
        return
    scores, y_true = result.label_scores[rows], result.y_true[rows]
    if len(result.labels) == 2:
        values = scores[:, result.positive] - scores[:, 1 - result.positive]
        title = Message("Log-odds of {label}", label=quoted(result.labels[result.positive], 20))
        groups = [Message("truly {label}", label=label) for label in result.labels]
        chart = charts.score_histogram(values, y_true, groups, title)
    else:
        title = Message("Score of the true label minus the best other label")
        groups = [Message("wrong"), Message("correct")]
        chart = charts.score_histogram(lead(scores, y_true), scores.argmax(axis=1) == y_true, groups, title)
    drawing.plots["histogram"] = chart
    cells = (
        [name, f"{one.n:,}", percent(one.accuracy), interval(one.interval)] for name, one in by_cut(result).items()
    )
    drawing["cut"] = table([Message("Texts"), Message("How many"), Message("Accuracy"), Message("95% interval")], cells)


SCORES = Part("Scores", _layout, _draw, {"cell-line": choosing("detail")})
