"""Fitting a head: a learned verbalizer, as in WARP (Hambardzumyan, Khachatrian and May 2021).

The head is one linear layer, fitted by ridge regression in two stages:

1. It learns guessed labels. This stage sees no true label.
2. It learns what the first stage gets wrong on the labelled rows. So a few labels change little, and many outweigh
   the guesses. Several settings are tried, and averaged by their leave-one-out error.

Ridge regression has closed forms for leaving rows out, so cross-validation repeats no fit.
Shapes: n texts, m labelled texts, c labels, d hidden units, e units of a sentence embedding, f features.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar, nnls

from promptlab.datasets.dataset import NO_LABEL
from promptlab.scoring import Floats, Ints, centred, logsumexp, softmax


class Mix(NamedTuple):
    """How much each block of features counts."""

    scores: float  # the prompt's label scores
    similarities: float  # of the embedding to each label's name
    h: float
    embeddings: float
    constant: float = 0.3


_GUESS_MIX, _GUESS_PENALTY = Mix(0.15, 0.15, 0.6, 0.4), 1.0
_MIXES = (Mix(0.15, 0.15, 1.0, 0.0), Mix(0.15, 0.15, 0.5, 0.5), Mix(0.0, 0.15, 0.1, 0.9))
_PENALTIES = (0.1, 0.5, 2.5)
_LOG_PRIORS = {1: 0.0, 0: -3.0}  # of building on the first stage, and of ignoring it, as when names mean nothing
_RARE_LABEL_BONUS, _BONUS_ROWS = 0.3, 10
_USUAL_SCALE = 6.0  # turns the regression's outputs, which lie between about 0 and 1, into log-odds


class Inputs(NamedTuple):
    """What a head reads."""

    scores: Floats  # (n, c)
    h: Floats  # (n, d)
    embeddings: Floats  # (n, e)
    names: Floats  # (c, e) the embeddings of the labels' names

    @property
    def similarities(self) -> Floats:
        return self.embeddings @ self.names.T


class Fitted(NamedTuple):
    weights: Floats  # (c + d + e + 1, c), for `LearnedHead`
    held_out: Floats  # (m, c) each labelled text's scores from a head that was fitted and tuned without that text


class _Solution(NamedTuple):
    """The second stage under one choice of settings."""

    weights: Floats  # (f, c)
    held_out: Floats  # (m, c)
    error: float  # the sum of the squared leave-one-out errors
    error_without: Floats  # (m,) the same sum if one text had no label at all
    log_prior: float


class _Features:
    """The four blocks of inputs, each centred and scaled to a total variance of 1, and a constant."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        variance = inputs.h.var(axis=0)
        self._h_spread = np.sqrt(variance + 0.05 * variance.mean() + 1e-12)  # on few texts, some are tiny by chance
        blocks = self._blocks(inputs)
        self._centres = [block.mean(axis=0) for block in blocks]
        self._spreads = [max(float(np.sqrt(block.var(axis=0).sum())), 1e-3) for block in blocks]

    def _blocks(self, inputs: Inputs) -> list[Floats]:
        blocks = centred(inputs.scores), centred(inputs.similarities), inputs.h / self._h_spread, inputs.embeddings
        return [block.astype(np.float64) for block in blocks]

    def __call__(self, inputs: Inputs) -> Floats:
        """Return the features, (n, f)."""
        scaled = [
            (block - centre) / spread
            for block, centre, spread in zip(self._blocks(inputs), self._centres, self._spreads, strict=True)
        ]
        return np.hstack([*scaled, np.ones((len(inputs.h), 1))])

    def importance(self, mix: Mix) -> Floats:
        """Return the weight of each feature, (f,)."""
        return np.repeat(mix, [*map(len, self._centres), 1])

    def for_inputs(self, weights: Floats) -> Floats:
        """Convert weights for the features (f, c) to weights for the inputs and a constant, (c + d + e + 1, c).

        The features are linear in the inputs, so the outputs for zeros and for each unit vector give the weights.
        """
        widths = [block.shape[1] for block in self._inputs[:3]]
        units_and_zeros = np.eye(sum(widths) + 1, sum(widths))
        scores, h, embeddings = np.split(units_and_zeros, np.cumsum(widths)[:-1], axis=1)
        outputs = self(Inputs(scores, h, embeddings, self._inputs.names)) @ weights
        outputs[:-1] -= outputs[-1]
        return outputs


def fit_head(inputs: Inputs, guesses: Floats, y_true: Ints) -> Fitted:
    """Fit a head to guessed probabilities for the first texts, and to the true labels (n,) that are not NO_LABEL.

    The texts must differ from each other, or else a text's copy would give its label away in cross-validation.
    """
    features = _Features(inputs)
    z, labelled = features(inputs), np.flatnonzero(y_true != NO_LABEL)
    weights, scores = _learn_guesses(z, features.importance(_GUESS_MIX), guesses)
    held_out, scale = scores[labelled], _USUAL_SCALE
    if len(labelled):
        mixes = _MIXES if inputs.embeddings.shape[1] else _MIXES[:1]
        importances = [features.importance(mix) for mix in mixes]
        weights, held_out = _learn_labels(z[labelled], importances, y_true[labelled], weights, held_out)
        scale = _best_scale(held_out, y_true[labelled])
    return Fitted(scale * features.for_inputs(weights), scale * held_out)


def _learn_guesses(z: Floats, importance: Floats, guesses: Floats) -> tuple[Floats, Floats]:
    """Return the first stage's weights (f, c), and its scores (n, c) for each text as if that text were new."""
    (rows, labels), targets = guesses.shape, centred(guesses)
    sample = z[:rows]
    # A label's own score and similarity speak for that label. Two numbers say how much, so a few rows can learn them.
    own_columns = np.column_stack([sample[:, :labels].ravel(), sample[:, labels : 2 * labels].ravel()])
    of_score, of_similarity = nnls(own_columns, (targets - targets.mean(axis=0)).ravel())[0]
    weights = np.zeros((z.shape[1], labels))
    weights[: 2 * labels] = np.vstack([of_score * np.eye(labels), of_similarity * np.eye(labels)])

    inverse = np.linalg.inv((sample * importance) @ sample.T + _GUESS_PENALTY * np.eye(rows))
    dual = inverse @ (targets - sample @ weights)
    weights += (sample * importance).T @ dual
    return weights, np.vstack([targets - dual / np.diag(inverse)[:, None], z[rows:] @ weights])


def _learn_labels(
    z: Floats, importances: list[Floats], y_true: Ints, first_weights: Floats, first_scores: Floats
) -> tuple[Floats, Floats]:
    """Return the second stage's weights (f, c) and held-out scores (m, c), as an average over its settings."""
    rows, one_hot = len(z), np.eye(first_scores.shape[1])[y_true]
    solutions = [
        solution
        for importance in importances
        for solution in _solutions(z, importance, centred(one_hot), first_weights, first_scores)
    ]
    weights, held_out, errors, errors_without, log_priors = map(np.array, zip(*solutions, strict=True))

    def trust(errors: Floats) -> Floats:
        """Weigh the settings by their prior and by the Gaussian likelihood of their errors. (…, settings)."""
        return softmax(log_priors - rows / 2 * np.log(np.maximum(errors, 1e-9)))

    weights = np.einsum("s,sfc->fc", trust(errors), weights)
    held_out = np.einsum("ms,smc->mc", trust(errors_without.T), held_out)
    # The penalty draws every text towards the common labels, so a rare label would hardly ever be predicted.
    counts, bonus = one_hot.sum(axis=0), _RARE_LABEL_BONUS / (rows + _BONUS_ROWS)
    weights[-1] -= bonus * counts
    return weights, held_out - bonus * (counts - one_hot)


def _solutions(
    z: Floats, importance: Floats, targets: Floats, first_weights: Floats, first_scores: Floats
) -> Iterator[_Solution]:
    """Solve the ridge regression for each penalty λ, with and without the first stage.

    With G = (K + λI)⁻¹ and the dual weights a = G·targets, the error of text j without its own label is aⱼ / Gⱼⱼ.
    Without the label of text i too, aⱼ loses Gᵢⱼ·aᵢ / Gᵢᵢ, and Gⱼⱼ loses Gᵢⱼ² / Gᵢᵢ.
    """
    kernel = (z * importance) @ z.T
    for penalty in _PENALTIES:
        g = np.linalg.inv(kernel + penalty * np.eye(len(z)))
        diagonal, squares = np.diag(g), g**2
        diagonal_without = diagonal - squares / diagonal[:, None]  # (i, j)
        np.fill_diagonal(diagonal_without, np.inf)  # so that text i's own error counts as 0
        for first, log_prior in _LOG_PRIORS.items():
            dual = g @ (targets - first * first_scores)
            errors = dual / diagonal[:, None]
            sizes = (errors**2).sum(axis=1)
            dual_without = (dual**2).sum(axis=1) - 2 * g * (errors @ dual.T) + squares * sizes[:, None]  # squared
            weights = first * first_weights + (z * importance).T @ dual
            error_without = (dual_without / diagonal_without**2).sum(axis=1)
            yield _Solution(weights, targets - errors, sizes.sum(), error_without, log_prior)


def _best_scale(scores: Floats, y_true: Ints) -> float:
    """Return the factor that turns held-out scores into the best probabilities. Few labels leave it near the usual."""
    behind = scores - scores[np.arange(len(y_true)), y_true, None]

    def loss(log_factor: float) -> float:
        return float(logsumexp(_USUAL_SCALE * np.exp(log_factor) * behind).sum() + 2 * log_factor**2)

    return _USUAL_SCALE * float(np.exp(minimize_scalar(loss, bounds=(-3, 2), method="bounded").x))
