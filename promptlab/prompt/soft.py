"""A soft prompt (Lester et al. 2021): learned vectors that the model reads in place of the template's own tokens.

Shapes: t learned tokens, d numbers in a token's embedding.
"""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from promptlab.errors import PromptlabError
from promptlab.messages import Message, Plural

MAX_NUMBERS = 49_152  # in all the vectors, which then take 64 KB of a prompt file
_MAX_SCALE = 1e6


@dataclass(frozen=True)
class Soft:
    """The vectors as a prompt file holds them. Each number is one signed byte times its vector's scale.

    >>> Soft.of("", [7], np.array([[1.27, -0.5]])).vectors.round(2).tolist() == np.float32([[1.27, -0.5]]).tolist()
    True
    """

    made_for: str  # a fingerprint of the template and the model
    tokens: tuple[int, ...]  # the id of the token that each vector replaces
    scales: tuple[float, ...]
    numbers: str  # the (t, d) bytes in base64

    @classmethod
    def of(cls, made_for: str, tokens: Sequence[int], vectors: NDArray[np.float32]) -> "Soft":
        """Round (t, d) vectors for the prompt file."""
        scales = np.abs(vectors).max(axis=1) / 127
        numbers = (vectors / scales[:, None]).round().astype(np.int8)
        return cls(made_for, tuple(tokens), tuple(scales.tolist()), base64.b64encode(numbers.tobytes()).decode())

    @classmethod
    def read(cls, value: Any) -> "Soft | None":
        """Check a prompt file's object, and convert it."""
        if value is None:
            return None
        try:
            given = value if isinstance(value, Soft) else cls(**value)
            tokens, scales = tuple(map(int, given.tokens)), tuple(map(float, given.scales))
            soft = cls(str(given.made_for), tokens, scales, given.numbers)
            has_scales = len(scales) == len(tokens) and all(0 < scale < _MAX_SCALE for scale in scales)
            if has_scales and isinstance(soft.numbers, str) and 0 < soft.vectors.size <= MAX_NUMBERS:
                return soft
        except (TypeError, ValueError, OverflowError):
            pass
        raise damaged()

    @property
    def vectors(self) -> NDArray[np.float32]:
        """Return the (t, d) vectors."""
        numbers = np.frombuffer(base64.b64decode(self.numbers, validate=True), np.int8)
        return numbers.reshape(len(self.tokens), -1) * np.array(self.scales, np.float32)[:, None]

    @property
    def title(self) -> Message:
        """Name the vectors in a few words that tell two trainings apart."""
        id_ = hashlib.sha256(self.numbers.encode()).hexdigest()[:6]
        return Plural("{n} learned vector ({id})", "{n} learned vectors ({id})", len(self.tokens), id=id_)


def damaged() -> PromptlabError:
    """Return the error for vectors that cannot be read, or that are not of their model's size."""
    message = Message("The soft prompt's vectors are damaged. Copy the prompt again.", code="damaged-soft-prompt")
    return PromptlabError(message, "options")
