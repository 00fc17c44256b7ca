"""A learned head as a prompt file holds it: one linear layer, and the record of its cross-validation.

Shapes: n texts, c labels, d hidden units, e units of a sentence embedding. `engine/head_fitting.py` has the method.
"""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.prompt.chosen import HASH_DIGITS, short_hash

Array = NDArray[Any]


@dataclass(frozen=True)
class LearnedHead:
    """A learned verbalizer. Without `weights` the head is retired: it gives no answers until it is fitted again."""

    weights: str = ""  # (c + d + e + 1, c), packed: for the prompt's label scores, h, the embedding and a constant
    fitted_for: str = ""  # the fingerprint of the prompt
    model: str = ""  # the fingerprint of the model's files, or empty for a head that was converted from an old pickle
    embeddings: str = ""  # the name of the sentence embedding model, or empty if e is 0
    source: str = ""  # a hash of the user's texts, or empty for a task
    labelling: str = ""  # a hash of the labels that those texts had, or empty if the fit was interrupted
    rows: str = ""  # the short hashes of the labelled texts that the head learned from, concatenated
    held_out: str = ""  # (rows, 2), packed: each such text's cross-validated label, and that label's probability

    @classmethod
    def read(cls, value: Any) -> "LearnedHead | None":
        """Check a prompt file's object, and convert it."""
        if value is None:
            return None
        try:
            head = value if isinstance(value, LearnedHead) else cls(**value)
            is_text = all(isinstance(field, str) for field in vars(head).values())
            weights, held_out = _unpacked(head.weights), _unpacked(head.held_out)
            is_finite = np.isfinite(weights).all() and np.isfinite(held_out).all()
            if is_text and is_finite and len(held_out) == 2 * head.row_count:
                return head
        except (TypeError, ValueError):
            pass
        raise damaged_head()

    @property
    def row_count(self) -> int:
        return len(self.rows) // HASH_DIGITS

    def scores(self, label_scores: Array, h: Array, embeddings: Array) -> Array:
        """Compute the head's label scores. (n, c), (n, d) and (n, e) → (n, c)."""
        inputs, weights = np.hstack([label_scores, h, embeddings]), _unpacked(self.weights)
        names_labels = np.isin(_unpacked(self.held_out)[::2], range(label_scores.shape[1])).all()
        if len(weights) != (inputs.shape[1] + 1) * label_scores.shape[1] or not names_labels:
            raise damaged_head()
        weights = weights.reshape(-1, label_scores.shape[1])
        return inputs @ weights[:-1] + weights[-1]

    def cross_validated(self, text_hashes: Sequence[bytes]) -> tuple[Array, Array, Array]:
        """Return the places of the texts that the head learned from, with their held-out labels and probabilities."""
        own = {self.rows[row * HASH_DIGITS : (row + 1) * HASH_DIGITS]: row for row in range(self.row_count)}
        rows = np.array([own.get(short_hash(text), -1) for text in text_hashes], int)
        places = np.flatnonzero(rows >= 0)
        labels, probabilities = _unpacked(self.held_out).reshape(-1, 2)[rows[places]].T
        return places, labels.astype(int), probabilities


def packed(numbers: Array) -> str:
    """Write an array as base64 of its float32 numbers, row by row."""
    return base64.b64encode(numbers.astype("<f4").tobytes()).decode()


def _unpacked(written: str) -> Array:
    return np.frombuffer(base64.b64decode(written, validate=True), "<f4")


def damaged_head() -> PromptlabError:
    message = Message(
        """The prompt's learned head is damaged. Build the prompt again, or delete "head" from its file.""",
        code="damaged-head",
    )
    return PromptlabError(message, "options")
