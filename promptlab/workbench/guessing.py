"""Guessing the rows' labels from the names alone, so that the Builder can go on as if it had labels."""

from collections.abc import Sequence

import numpy as np

from promptlab.engine.measurement import Measurement
from promptlab.scoring import Ints


def guess_labels(measurements: Sequence[Measurement]) -> Ints:
    """What several prompts say together. They are complete, and on the same rows."""
    results = filter(None, (measurement.result() for measurement in measurements))
    votes = [result.label_scores / max(float(result.label_scores.std()), 1e-6) for result in results]
    return np.sum(votes, axis=0).argmax(axis=1)
