"""An evaluation's headline figures, as the page shows them."""

from dataclasses import dataclass

from markupsafe import Markup

from promptlab.datasets import published
from promptlab.datasets.task import Published
from promptlab.engine.results import Evaluation
from promptlab.errors import quoted
from promptlab.metrics import Metrics
from promptlab.prompt import Prompt
from promptlab.reporting.formatting import interval, percent
from promptlab.ui.markup import html, join, note, table

_NAMES = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1"}


@dataclass(frozen=True)
class Figures:
    """Small enough to remember for each open page, which an Evaluation is not."""

    prompt: Prompt
    data_name: str
    data_identity: bytes
    distribution: dict[str, int]
    metrics: Metrics | None
    published: Published | None

    @classmethod
    def of(cls, result: Evaluation) -> "Figures":
        data, known = result.data, published.published_result(result.prompt, result.data)
        return cls(result.prompt, data.name, data.identity, result.distribution, result.metrics, known)

    def tiles(self) -> Markup:
        if self.metrics is None:
            rows = sum(self.distribution.values())
            shares = ([label, f"{count:,}", percent(count / rows)] for label, count in self.distribution.items())
            body = table(["Predicted", "Texts", "Share"], shares) + note("With no true labels there is no accuracy.")
        else:
            rows, body = self.metrics.n, self._measured(self.metrics)
        return html("<h2>{}, n = {}</h2>{}", self.data_name, f"{rows:,}", body)

    def _measured(self, metrics: Metrics) -> Markup:
        tiles, labels = [], list(self.distribution)
        for name, title in _NAMES.items():
            below = [f"published: {percent(self.published.figures[name])}"] if self.published else []
            if name == "accuracy":
                below += [
                    f"95% interval {interval(metrics.interval)}",
                    f"commonest label alone: {percent(metrics.majority)}",
                ]
            pattern = '<div class="tile" data-metric="{}"><span>{}</span><b>{}</b>{}</div>'
            small = join(html("<small>{}</small>", line) for line in below)
            tiles.append(html(pattern, name, title, percent(getattr(metrics, name)), small))
        scope = f"are those of {quoted(labels[1])}" if len(labels) == 2 else "are macro means over the labels"
        source = f" Published: in {self.published.source}." if self.published else ""
        rows = zip(labels, metrics.per_label.tolist(), metrics.confusion.sum(axis=1).tolist(), strict=True)
        per_label = ([label, *map(percent, scores), f"{count:,}"] for label, scores, count in rows)
        return html(
            '<div class="tiles" data-pinned="Accuracy {}">{}</div>'
            '<p class="caption">Precision, recall and F1 {}.{}</p>{}',
            percent(metrics.accuracy), join(tiles), scope, source,
            table(["Label", "Precision", "Recall", "F1", "Texts"], per_label) if len(labels) > 2 else "",
        )  # fmt: skip


def accuracy_with_interval(metrics: Metrics) -> str:
    return f"{percent(metrics.accuracy)} ({interval(metrics.interval)})"
