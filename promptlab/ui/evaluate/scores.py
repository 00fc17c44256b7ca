"""How the scores are spread, and whether cut texts do worse."""

from promptlab.errors import quoted
from promptlab.reporting import charts
from promptlab.ui.app.remarks import accuracy_with_interval
from promptlab.ui.app.visit import Visit
from promptlab.ui.evaluate.cells import NEEDS_RESULT
from promptlab.ui.framework.components import panel, plot
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import table
from promptlab.ui.framework.part import Part
from promptlab.workbench.failures import by_cut, lead


def _layout() -> None:
    plot("histogram")
    panel("cut")


def _draw(visit: Visit, drawing: Drawing) -> None:
    result = visit.evaluation
    if result is None or result.metrics is None:
        drawing.plots["histogram"], drawing["cut"] = None, NEEDS_RESULT
        return
    scores, truth = result.label_scores[result.labelled], result.truth[result.labelled]
    values, title = lead(scores, truth), "The true label's lead: right of 0 is correct"
    if len(result.labels) == 2:
        values, title = scores[:, 1] - scores[:, 0], f"Log-odds of {quoted(result.labels[1], 20)}"
    drawing.plots["histogram"] = charts.score_histogram(values, truth, result.labels, title)
    rows = ([name, f"{metrics.n:,}", accuracy_with_interval(metrics)] for name, metrics in by_cut(result).items())
    drawing["cut"] = table(["Texts", "n", "Accuracy (95% interval)"], rows)


SCORES = Part("Scores", _layout, _draw)
