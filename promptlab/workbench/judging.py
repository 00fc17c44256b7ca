"""Judging prompts by their cross-entropy on rows that did not choose their words.

Accuracy counts a narrow answer like a sure one, so a few hundred rows cannot tell good prompts apart by it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar

from promptlab.engine.measurement import Measurement
from promptlab.prompt import Prompt
from promptlab.scoring import Floats, Ints, logsumexp
from promptlab.workbench.suggest import FEWEST_ROWS, Suggester, folds_of

_SIZES = (4, 10)  # of a built table, in words a label


@dataclass(frozen=True, eq=False)
class Judged:
    measurement: Measurement  # whose states it was scored from
    prompt: Prompt
    rows: Ints  # (n,) those that have a label
    losses: Floats  # (n,)
    right: Any  # (n,) bool

    @property
    def loss(self) -> float:
        return float(self.losses.mean())


def judge(measurement: Measurement, *, varies_calibration: bool) -> Iterator[Judged]:
    """Its prompt, and what can be made from the same states: other calibrations, and more words."""
    results = [one.result() for one in (_calibrations(measurement) if varies_calibration else [measurement])]
    for result in filter(None, results):
        rows, truth = result.labelled, result.truth[result.labelled]
        yield Judged(measurement, result.prompt, rows, *_marks(result.label_scores[rows], truth))
    if measurement.data.task.has_pairs:  # no word of the texts says how two of them relate
        return
    if measurement.prompt.calibration == "sample" and 1 in measurement.passes and len(rows) >= FEWEST_ROWS:
        suggester = Suggester(measurement, keeps=True)
        for size in _SIZES:
            yield Judged(measurement, suggester.build(size), rows, *_marks(suggester.held_out_scores(size), truth))


def right_when_held_out(field: Sequence[Judged]) -> Any:
    """For each row, whether the prompt that the other folds prefer is right. All were judged on the same rows.

    The best of many cross-validated figures is flattered by its luck, so the choice is cross-validated too.
    """
    rows, data = field[0].rows, field[0].measurement.data
    folds = folds_of(data.truth[rows], [data.hashes[row] for row in rows.tolist()])
    right = np.zeros(len(rows), bool)
    for fold in np.unique(folds):
        best = int(np.argmin([one.losses[folds != fold].sum() for one in field]))
        right[folds == fold] = field[best].right[folds == fold]
    return right


def cross_entropies(scores: Floats, truth: Ints) -> Floats:
    """Each row's, with the scores (n, c) at the scale that suits them best. Their scale decides no answer.

    >>> scores, truth = np.array([[1.0, 0], [0, 1], [1, 0], [1, 0]]), np.array([0, 1, 0, 1])
    >>> np.exp(-cross_entropies(scores, truth)).round(2), np.exp(-cross_entropies(9 * scores, truth)).round(2)
    (array([0.75, 0.75, 0.75, 0.25]), array([0.75, 0.75, 0.75, 0.25]))
    """
    behind = scores - scores[np.arange(len(truth)), truth, None]
    behind = behind / max(float(np.abs(behind).mean()), 1e-6)
    scale = minimize_scalar(lambda scale: logsumexp(scale * behind).mean(), bounds=(0, 20), method="bounded").x
    return logsumexp(scale * behind)


def _marks(scores: Floats, truth: Ints) -> tuple[Floats, Any]:
    return cross_entropies(scores, truth), scores.argmax(axis=1) == truth


def _calibrations(measurement: Measurement) -> Iterator[Measurement]:
    yield measurement
    for name in ("content-free", "none") if measurement.model.supports.content_free else ("none",):
        if name != measurement.prompt.calibration:
            prompt = measurement.prompt.replace(calibration=name)
            yield replace(
                measurement, prompt=prompt, calibration=replace(measurement.calibration, prompt=prompt, sample={})
            )
