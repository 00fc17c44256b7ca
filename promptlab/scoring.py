"""From the model's hidden states to label probabilities: all the maths that follows the model, in NumPy.

Shapes: n texts, k masks, d hidden units, V tokens in the vocabulary, w label words, c labels.

    h (n, k, d)                   the hidden state at the blank, from the model
    log p(word) (n, w)            word_log_probabilities
    s = log p − prior (n, w)      prior, length_prior
    label scores (n, c)           label_scores
    label probabilities (n, c)    softmax

By hand: the model gives good 0.3, great 0.1 and bad 0.2 in the blank. Under the rule `top-word`, each label
scores as its best word, so positive gets 0.3 / (0.3 + 0.2):

>>> s = np.log([[0.3, 0.1, 0.2]])
>>> softmax(label_scores(s, np.array([1, 1, 0]), "top-word", calibrated=False)).round(2)
array([[0.4, 0.6]])
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]

CONTENT_FREE = ("", "N/A")


class StateShape(NamedTuple):
    """Array sizes of one text's hidden state."""

    masks: int
    width: int
    endings: int = 0

    @property
    def bytes(self) -> int:
        return 4 * (self.masks * self.width + self.endings)


@dataclass(frozen=True)
class MaskStates:
    """The model's output at the blank, for n texts. Only `endings` depends on the label words."""

    h: Floats  # (n, k, d) the hidden state at each mask: the input of the model's last linear layer
    z: Floats  # (n, k) log Σ exp(W·h + b) over the whole vocabulary: the softmax's log-normaliser
    tokens: Ints  # (n,) the text's length in tokens; for a pair, that of the more truncated text
    kept: Ints  # (n,) how many of those tokens remain after truncation
    endings: Floats  # (n, e) for a decoder's e words of several tokens: log p of the tokens after the first

    @classmethod
    def of(cls, h: Floats, z: Floats, tokens: Ints, kept: Ints) -> "MaskStates":
        """Build the states with empty `endings`."""
        return cls(h, z, tokens, kept, np.empty((len(h), 0), np.float32))

    def __len__(self) -> int:
        return len(self.h)

    def __getitem__(self, rows: slice | Ints) -> "MaskStates":
        return MaskStates(self.h[rows], self.z[rows], self.tokens[rows], self.kept[rows], self.endings[rows])

    @staticmethod
    def join(parts: Sequence["MaskStates"]) -> "MaskStates":
        return MaskStates(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass(frozen=True)
class Head:
    """The model's last linear layer, with the weights W and the bias b."""

    weight: Floats  # (V, d)
    bias: Floats  # (V,)

    def logits(self, h: Floats) -> Floats:
        """Compute W·h + b for every token of the vocabulary. (…, d) → (…, V)."""
        return h @ self.weight.T + self.bias


def token_probabilities(states: MaskStates, head: Head) -> Floats:
    """Compute every token's probability in a blank of one token: exp(W·h + b − z). h (n, k, d) → (n, V)."""
    return np.exp(head.logits(states.h[:, 0]) - states.z[:, :1])


def word_log_probabilities(states: MaskStates, head: Head, ids: Ints, rows: Sequence[int] = ()) -> Floats:
    """Compute each label word's log-probability in the blank. h (n, k, d) and ids (w, k) → (n, w).

        log p(word) = Σᵢ (W[tᵢ]·hᵢ + b[tᵢ] − zᵢ)    over the word's tokens t₁ … tₖ

    Each term is the model's own log-softmax at one mask. Scoring labels by a word in the blank is the method of
    PET (Schick and Schütze 2021). `rows` says which row of h predicts each token; the default is the first k rows.
    """
    total = np.zeros((len(states), len(ids)), dtype=np.float32)
    for row, tokens in zip(rows or range(ids.shape[1]), ids.T, strict=True):
        total += states.h[:, row] @ head.weight[tokens].T + head.bias[tokens] - states.z[:, row, None]
    return total


def prior(log_probabilities: Floats) -> Floats:
    """Estimate how much the template favours each word, whatever the text. (n, w) → (w,).

        prior(word) = mean of log p(word) over n texts, which are content-free or a sample of the data

    Subtracting the prior is contextual calibration (Zhao et al. 2021, "Calibrate Before Use"), in log space.
    """
    return log_probabilities.mean(axis=0)


def length_prior(prior: Floats, lengths: Ints) -> Floats:
    """Estimate what each word loses by its number of tokens alone. prior (w,) and lengths (w,) → (w,).

        length_prior(word) = mean prior of the words of its length − mean prior of the shortest words

    Each further token multiplies in another probability, so without calibration a longer word would nearly always
    lose. The correction is promptlab's own, and scripts/word_lengths.py compares it with others.

    >>> length_prior(np.array([-2.0, -4.0, -9.0]), np.array([1, 1, 2]))
    array([ 0.,  0., -6.])
    """
    mean_prior = {length: prior[lengths == length].mean() for length in set(lengths.tolist())}
    return np.array([mean_prior[length] - mean_prior[min(mean_prior)] for length in lengths.tolist()])


def share_offsets(scores: Floats, shares: Floats) -> Floats:
    """Find what to add to each label's score, so that the texts get the labels in these shares. (n, c), (c,) → (c,).

    A prior from a sample makes all labels about equally common. Where labels show that they are not, these offsets
    move the boundaries between the labels back. The method is iterative proportional fitting.

    >>> scores = np.array([[3.0, 0], [1, 0], [-1, 0], [-3, 0]])
    >>> (scores + share_offsets(scores, np.array([0.75, 0.25]))).argmax(axis=1)
    array([0, 0, 0, 1])
    """
    scores = centred(scores)
    temperature = max(float(scores.std()), 1e-6) / 10  # low, so that a text counts almost only for its best label
    offsets = np.zeros(len(shares))
    for _ in range(200):
        predicted = softmax((scores + offsets) / temperature).mean(axis=0)
        offsets += temperature * np.log(shares / np.maximum(predicted, 1e-6))
    return offsets - offsets.mean()


# A rule combines the scores s of one label's m words. With one word for each label, all three rules agree.


def top_word(s: Floats, _calibrated: bool) -> Floats:
    """Score a label by its best word: max s. (n, m) → (n,)."""
    return s.max(axis=1)


def mean(s: Floats, _calibrated: bool) -> Floats:
    """Score a label by the mean of its words' scores: (1/m) Σ s. (n, m) → (n,)."""
    return s.mean(axis=1)


def total(s: Floats, calibrated: bool) -> Floats:
    """Score a label by the sum of its words' probabilities: log Σ exp(s). (n, m) → (n,).

    Calibration gives every word the same starting score, so a label with more words would win. Subtracting log m
    removes that advantage.
    """
    return logsumexp(s) - np.log(s.shape[1]) if calibrated else logsumexp(s)


RULES = {"top-word": top_word, "mean": mean, "sum": total}


def label_scores(s: Floats, word_labels: Ints, rule: str, *, calibrated: bool) -> Floats:
    """Combine word scores into label scores by `rule`. s (n, w) and each word's label (w,) → (n, c)."""
    labels = range(word_labels.max() + 1)
    return np.stack([RULES[rule](s[:, word_labels == label], calibrated) for label in labels], axis=1)


def centred(scores: Floats) -> Floats:
    """Subtract each text's mean over the labels, which changes no prediction. (n, c) → (n, c)."""
    return scores - scores.mean(axis=1, keepdims=True)


def logsumexp(x: Floats) -> Floats:
    """Compute log Σ exp(x) over the last axis, without overflow. (…, m) → (…)."""
    top = x.max(axis=-1)
    return top + np.log(np.exp(x - top[..., None]).sum(axis=-1))


def softmax(x: Floats) -> Floats:
    """Compute exp(x) / Σ exp(x) over the last axis. The shape stays the same.

    Word scores (n, w) give the bars in the page. Label scores (n, c) give the label probabilities, as in PET.
    """
    x = x.astype(np.float64)
    return np.exp(x - logsumexp(x)[..., None])
