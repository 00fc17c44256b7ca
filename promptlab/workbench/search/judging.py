"""Scoring candidates by their cross-entropy on rows that did not choose their words.

Accuracy counts a narrow answer like a sure one, so a few hundred rows cannot tell good prompts apart by accuracy.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from promptlab.datasets.dataset import NO_LABEL
from promptlab.engine.head import fit_on_own_guesses, head_of, without_embeddings
from promptlab.engine.measurement import Measurement
from promptlab.prompt import Prompt, with_head
from promptlab.scoring import Floats, Ints, logsumexp
from promptlab.workbench.suggest import MIN_ROWS, Suggester, folds_of

_WORDS_PER_LABEL = (4, 10)


@dataclass(frozen=True, eq=False)
class CandidateScore:
    """How a candidate does with one choice of words and calibration."""

    measurement: Measurement  # whose states it was scored from
    prompt: Prompt
    rows: Ints  # (n,) the rows that have a label
    losses: Floats  # (n,)
    correct: NDArray[np.bool_]  # (n,)

    @property
    def loss(self) -> float:
        return float(self.losses.mean())


def score_variants(measurement: Measurement, *, vary_calibration: bool, add_words: bool) -> Iterator[CandidateScore]:
    """Score the measured prompt, and the variants of it that need no further pass over the texts."""
    results = [one.result() for one in (_calibrations(measurement) if vary_calibration else [measurement])]
    for result in (one.with_all_labels() for one in results if one):
        rows, y_true = result.labelled, result.y_true[result.labelled]
        yield CandidateScore(measurement, result.prompt, rows, *_losses_and_correct(result.label_scores[rows], y_true))
    if not add_words or measurement.data.task.has_pairs:  # no word of the texts says how two of them relate
        return
    if measurement.prompt.calibration == "sample" and 1 in measurement.passes and len(rows) >= MIN_ROWS:
        suggester = Suggester(measurement, keeps=True)
        for size in _WORDS_PER_LABEL:
            held_out = _losses_and_correct(suggester.held_out_scores(size), y_true)
            yield CandidateScore(measurement, suggester.build(size), rows, *held_out)


def score_with_head(measurement: Measurement) -> CandidateScore:
    """Score the measured prompt with a head that learns from its rows. The head reads no sentence embeddings."""
    data, result = measurement.data, measurement.result()
    assert result
    y_true = result.with_all_labels().y_true
    rows = np.flatnonzero(y_true != NO_LABEL)
    own_rows = {data.hashes[row]: row for row in rows.tolist()}  # one for each text
    learned = np.array(list(own_rows.values()))
    fitted = fit_on_own_guesses(without_embeddings(*measurement.head_inputs(learned)), y_true[learned])
    by_text = dict(zip(own_rows, fitted.held_out, strict=True))
    held_out = np.stack([by_text[data.hashes[row]] for row in rows.tolist()])
    prompt = with_head(result.prompt, head_of(fitted, measurement))
    return CandidateScore(measurement, prompt, rows, *_losses_and_correct(held_out, y_true[rows]))


def best_of(scores: Iterable[CandidateScore]) -> CandidateScore:
    """Return the candidate score with the lowest loss."""
    return min(scores, key=lambda score: score.loss)


def correct_when_held_out(scores: Sequence[CandidateScore]) -> NDArray[np.bool_]:
    """Return for each row whether the prompt that the other folds prefer is correct. The scores share their rows.

    The best of many cross-validated accuracies is partly lucky, so the choice among them is cross-validated too.
    """
    rows, data = scores[0].rows, scores[0].measurement.data
    folds = folds_of(data.y_true[rows], [data.hashes[row] for row in rows.tolist()])
    correct = np.zeros(len(rows), bool)
    for fold in np.unique(folds):
        best = int(np.argmin([score.losses[folds != fold].sum() for score in scores]))
        correct[folds == fold] = scores[best].correct[folds == fold]
    return correct


def cross_entropies(scores: Floats, y_true: Ints) -> Floats:
    """Return each row's cross-entropy, with the scores (n, c) at their best scale. The scale decides no answer.

    >>> scores, y_true = np.array([[1.0, 0], [0, 1], [1, 0], [1, 0]]), np.array([0, 1, 0, 1])
    >>> np.exp(-cross_entropies(scores, y_true)).round(2), np.exp(-cross_entropies(9 * scores, y_true)).round(2)
    (array([0.75, 0.75, 0.75, 0.25]), array([0.75, 0.75, 0.75, 0.25]))
    """
    behind = scores - scores[np.arange(len(y_true)), y_true, None]
    behind = behind / max(float(np.abs(behind).mean()), 1e-6)
    scale = minimize_scalar(lambda scale: logsumexp(scale * behind).mean(), bounds=(0, 20), method="bounded").x
    return logsumexp(scale * behind)


def _losses_and_correct(scores: Floats, y_true: Ints) -> tuple[Floats, NDArray[np.bool_]]:
    return cross_entropies(scores, y_true), scores.argmax(axis=1) == y_true


def _calibrations(measurement: Measurement) -> Iterator[Measurement]:
    """Yield the measurement, then a copy for each other calibration method that needs no sample of texts."""
    yield measurement
    for name in ("content-free", "none") if measurement.model.supports.content_free else ("none",):
        if name != measurement.prompt.calibration:
            prompt = measurement.prompt.replace(calibration=name)
            yield replace(
                measurement, prompt=prompt, calibration=replace(measurement.calibration, prompt=prompt, sample={})
            )
