"""An evaluation's headline figures, as the page shows them."""

from dataclasses import dataclass

from markupsafe import Markup

from promptlab import published
from promptlab.errors import quoted
from promptlab.metrics import Metrics
from promptlab.prompt import Prompt
from promptlab.results import Evaluation
from promptlab.ui.markup import html, join, table
from promptlab.wording import percent

_NAMES = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1"}


@dataclass(frozen=True)
class Figures:
    """Small enough to remember for each open page, which an Evaluation is not."""

    prompt: Prompt
    data_name: str
    labels: tuple[str, ...]
    metrics: Metrics
    published: dict[str, float] | None

    @classmethod
    def of(cls, result: Evaluation) -> "Figures":
        known = published.published_figures(result.prompt, result.data)
        return cls(result.prompt, result.data.name, result.labels, result.metrics, known)

    def tiles(self) -> Markup:
        tiles = []
        for name, title in _NAMES.items():
            below = [f"95% interval {interval(self.metrics)}"] if name == "accuracy" else []
            below += [f"published: {percent(self.published[name])}"] if self.published else []
            pattern = '<div class="tile" data-metric="{}"><span>{}</span><b>{}</b>{}</div>'
            small = join(html("<small>{}</small>", line) for line in below)
            tiles.append(html(pattern, name, title, percent(getattr(self.metrics, name)), small))
        return html(
            '<h2>{}, n = {}</h2><div class="tiles">{}</div><p class="caption">{}</p>{}',
            self.data_name, f"{self.metrics.n:,}", join(tiles), self._caption(), self._per_label(),
        )  # fmt: skip

    def _caption(self) -> str:
        scope = f"are those of {quoted(self.labels[1])}" if len(self.labels) == 2 else "are macro means over the labels"
        source = (
            f" Published figures are for all {published.ROWS:,} reviews, from {published.SOURCE}."
            if self.published
            else ""
        )
        return f"Precision, recall and F1 {scope}.{source}"

    def _per_label(self) -> Markup:
        if len(self.labels) == 2:
            return Markup()
        counts = self.metrics.confusion.sum(axis=1).tolist()
        rows = zip(self.labels, self.metrics.per_label.tolist(), counts, strict=True)
        return table(
            ["Label", "Precision", "Recall", "F1", "Texts"],
            ([label, *map(percent, scores), f"{count:,}"] for label, scores, count in rows),
        )


def interval(metrics: Metrics) -> str:
    return f"{metrics.interval[0] * 100:.1f} to {metrics.interval[1]:.1%}"
