"""The record of the rows whose labels shaped a prompt. `Splits.scorable` keeps them out of the prompt's accuracy."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from promptlab.errors import PromptlabError
from promptlab.messages import Message

HASH_DIGITS = 12  # hex digits kept of a text's hash, which is enough to tell a million rows apart
_HASHES = re.compile(f"([0-9a-f]{{{HASH_DIGITS}}})*")


@dataclass(frozen=True)
class Chosen:
    """The rows that a prompt was tuned on. `rows` and `compared` hold the texts' short hashes, concatenated."""

    rows: str = ""  # the rows that a search or training fitted the prompt to
    accuracy: float | None = None  # cross-validated, or on the held-out rows of a training
    measured_for: str = ""  # the fingerprint of the prompt that has this accuracy
    n: int = 0  # how many rows the accuracy was measured on; 0 if unknown
    compared: str = ""  # the rows of the tuning set on which a person compared this prompt with others
    covers_task: bool = False  # fitted to the task's whole tuning set, whose rows are too many to list

    @classmethod
    def read(cls, value: Any) -> "Chosen | None":
        """Check a prompt file's object, and convert it. A record that lists no rows covers its task."""
        if value is None:
            return None
        try:
            record = value if isinstance(value, Chosen) else cls(**value)
            has_hashes = _HASHES.fullmatch(record.rows) and _HASHES.fullmatch(record.compared)
            if has_hashes and 0 <= (record.accuracy or 0) <= 1 and record.n >= 0:
                covers_task = bool(record.covers_task) or not (record.rows or record.compared)
                return replace(record, measured_for=str(record.measured_for), n=int(record.n), covers_task=covers_task)
        except (TypeError, OverflowError):
            pass
        raise PromptlabError(
            Message("The record of the rows that this prompt was tuned on is damaged.", code="damaged-tuning-record"),
            "options",
        )

    @property
    def row_count(self) -> int:
        return len(self.rows) // HASH_DIGITS

    def with_rows(self, text_hashes: Iterable[bytes]) -> "Chosen":
        """Return a copy that also records these texts as rows that the prompt was fitted to."""
        return replace(self, rows=_merged(self.rows, text_hashes))

    def with_compared(self, text_hashes: Iterable[bytes]) -> "Chosen":
        """Return a copy that also records these texts as rows on which the prompt was compared with others."""
        return replace(self, compared=_merged(self.compared, text_hashes))

    def among(self, text_hashes: Iterable[bytes], *, or_compared: bool = False) -> NDArray[np.bool_]:
        """Mark each text that the prompt was fitted to. With `or_compared`, also mark those it was compared on."""
        known = _split(self.rows + self.compared if or_compared else self.rows)
        return np.array([short_hash(text) in known for text in text_hashes], bool)


def _split(hashes: str) -> set[str]:
    return {hashes[start : start + HASH_DIGITS] for start in range(0, len(hashes), HASH_DIGITS)}


def _merged(hashes: str, more: Iterable[bytes]) -> str:
    return "".join(sorted(_split(hashes) | set(map(short_hash, more))))


def short_hash(text_hash: bytes) -> str:
    return text_hash.hex()[:HASH_DIGITS]
