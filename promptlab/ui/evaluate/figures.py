"""An evaluation's figures and its confusion matrix."""

import json
from typing import NamedTuple

from markupsafe import Markup

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.published import published_result
from promptlab.datasets.task import Published
from promptlab.engine.measurement import Measurement
from promptlab.errors import quoted
from promptlab.metrics import Metrics
from promptlab.prompt import Prompt
from promptlab.reporting.formatting import interval, percent, shortened
from promptlab.ui.app.remarks import earlier_prompt
from promptlab.ui.app.visit import Visit
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import details, html, join, note, table
from promptlab.workbench.trials import data_id

_NAMES = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1"}


class Figures(NamedTuple):
    """An evaluation's summary. It is small enough to keep for each open page, which an Evaluation is not."""

    prompt: Prompt
    data_name: str
    data_id: str
    distribution: dict[str, int]
    metrics: Metrics | None
    published: Published | None
    held_out: float | None


def draw_figures(visit: Visit, drawing: Drawing, data: Dataset | None, running: Measurement | None) -> Markup:
    """With no result for the editor's prompt, an earlier one's on the same data stays. Returns a line naming it."""
    latest = visit.evaluation or (running.result() if running else None)
    if latest:
        published = published_result(latest.prompt, latest.data)
        about = latest.prompt, latest.data.name, data_id(latest.data)
        drawing.kept["figures"] = Figures(
            *about, latest.distribution, latest.metrics, published, latest.held_out_accuracy
        )
    figures = drawing.kept.get("figures")
    is_earlier = visit.evaluation is None
    is_same = figures and visit.prompt and figures.prompt.same_as(visit.prompt)
    if figures is None or (is_earlier and (not data or figures.data_id != data_id(data) or is_same)):
        drawing["tiles"] = note("The figures and the matrix appear here as a run goes.") if data else ""
        drawing.clear("matrix")
        return Markup()
    drawing["tiles"] = _tiles(figures)
    drawing["matrix"] = _matrix(figures.metrics, list(figures.distribution)) if figures.metrics else ""
    if is_earlier:
        whose = earlier_prompt(figures.prompt, visit.prompt)
        return note(f"These figures belong to the earlier prompt: {whose}.", "caution stale")
    if figures.metrics:
        drawing.headline = f"Accuracy {percent(figures.metrics.accuracy)}"
    return Markup()


def _tiles(figures: Figures) -> Markup:
    if figures.metrics is None:
        rows = sum(figures.distribution.values())
        shares = ([label, f"{count:,}", percent(count / rows)] for label, count in figures.distribution.items())
        body = table(["Predicted", "Texts", "Share"], shares) + note(_no_accuracy(figures))
    else:
        rows, body = figures.metrics.n, _measured(figures, figures.metrics)
    return html("<h2>{}, n = {}</h2>{}", figures.data_name, f"{rows:,}", body)


def _no_accuracy(figures: Figures) -> str:
    if figures.held_out is None:
        return "With no true labels to test on, there is no accuracy."
    return f"Cross-validated on the rows that chose it, the accuracy is {percent(figures.held_out)}."


def _measured(figures: Figures, metrics: Metrics) -> Markup:
    tiles, labels = [], list(figures.distribution)
    for name, title in _NAMES.items():
        below = [f"published: {percent(figures.published.figures[name])}"] if figures.published else []
        if name == "accuracy":
            below += [
                f"95% interval {interval(metrics.interval)}",
                f"commonest label alone: {percent(metrics.majority)}",
            ]
        pattern = '<div class="tile" data-metric="{}"><span>{}</span><b>{}</b><p>{}</p></div>'
        tiles.append(html(pattern, name, title, percent(getattr(metrics, name)), join(below, "<br>")))
    if len(labels) == 2:
        scope = note(f"Precision, recall and F1 are those of {quoted(labels[1])}.")
    else:
        rows = zip(labels, metrics.per_label.tolist(), metrics.confusion.sum(axis=1).tolist(), strict=True)
        per_label = ([label, *map(percent, scores), f"{count:,}"] for label, scores, count in rows)
        by_label = table(["Label", "Precision", "Recall", "F1", "Texts"], per_label)
        scope = details("Precision, recall and F1 are means over the labels", by_label)
    return html('<div class="tiles">{}</div>{}', join(tiles), scope)


def _matrix(metrics: Metrics, labels: list[str]) -> Markup:
    """Counts, shaded by their share of the row. Each is a button that opens its texts."""
    cell = (
        '<td><button type="button" data-action="cell" data-value="{}" style="--share:{:.2f}" '
        'title="Show the texts that are {} and were predicted as {}"><b>{:,}</b> <span>{}</span></button></td>'
    )
    rows = []
    for truth, counts in zip(labels, metrics.confusion.tolist(), strict=True):
        shares = [count / max(1, sum(counts)) for count in counts]
        cells = join(
            html(cell, json.dumps([truth, predicted]), share, truth, predicted, count, percent(share))
            for predicted, count, share in zip(labels, counts, shares, strict=True)
        )
        rows.append(html('<tr><th scope="row">{}</th>{}</tr>', shortened(truth, 24), cells))
    head = join(html('<th scope="col">{}</th>', shortened(label, 24)) for label in labels)
    return html(
        '<div class="scroll"><table class="matrix"><thead><tr><th scope="col" class="corner">true ↓ predicted →</th>{}'
        "</tr></thead><tbody>{}</tbody></table></div>",
        head,
        join(rows),
    )
