"""Several templates' results taken together: how far they spread, and what their average gets."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from promptlab.engine.results import Evaluation
from promptlab.reporting.formatting import percent
from promptlab.workbench.curve import Spread


def on_common_rows(results: Sequence[Evaluation]) -> list[Evaluation]:
    rows = slice(min(result.rows for result in results))
    by_row = ("top_words", "label_scores", "truth", "truncated")
    return [replace(result, **{name: getattr(result, name)[rows] for name in by_row}) for result in results]


def ensemble(results: Sequence[Evaluation]) -> Evaluation:
    """Of results on the same rows: the mean of their label scores."""
    return replace(
        results[0],
        label_scores=np.mean([result.label_scores for result in results], axis=0),
        estimated=any(result.estimated for result in results),
        from_pack=min(result.from_pack for result in results),
        encoded=0,
        encode_seconds=0.0,
    )


def describe_spread(results: Sequence[Evaluation]) -> str:
    accuracies = [float(result.right.mean()) for result in results]
    mean, sd = Spread.of(accuracies)
    span = f"{percent(min(accuracies))} to {percent(max(accuracies))}"
    return f"Over the {len(results)} templates: mean {percent(mean)}, SD {100 * sd:.1f} points, range {span}."
