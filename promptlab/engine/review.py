"""The rows that a person should check, and the accuracy of the rest."""

from typing import Any, NamedTuple

import numpy as np

from promptlab.datasets.dataset import Mask
from promptlab.metrics import MIN_ROWS_TO_TELL, wilson
from promptlab.scoring import Floats, Ints

_USUAL_PART, _LARGEST_PART = 0.2, 0.5


class Review(NamedTuple):
    """Predictions with a probability under `threshold` are in doubt. The counts are test rows that are not in doubt."""

    threshold: float
    right: int
    n: int

    def to_dict(self) -> dict[str, Any] | None:
        """Return the accuracy of the predictions that are not in doubt, or None if there are too few rows to tell."""
        if self.n < MIN_ROWS_TO_TELL:
            return None
        return {"n": self.n, "accuracy": self.right / self.n, "interval": wilson(self.right / self.n, self.n)}


def plan_review(probability: Floats, test_rows: Ints, right: Mask) -> Review:
    """Put the least confident rows in doubt: twice as many as there are mistakes, or a fifth if that is unknown.

    A threshold that was tuned for the best accuracy of the rest would overestimate that accuracy. So the labels give
    only the overall error rate. Ranks are used, because a prompt's probabilities are often too high or too low.
    """
    part = _USUAL_PART
    if len(right) >= MIN_ROWS_TO_TELL:
        error_rate = ((~right).sum() + 1) / (len(right) + 2)  # Laplace's estimate, which is never zero
        part = min(2 * error_rate, _LARGEST_PART)
    threshold = float(np.sort(probability)[int(part * len(probability))])
    rest = right[probability[test_rows] >= threshold]
    return Review(threshold, int(rest.sum()), len(rest))
