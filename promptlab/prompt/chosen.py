"""The record of the rows whose labels chose a prompt. A test figure leaves them out."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from promptlab.errors import PromptlabError

_DIGITS = 12  # of a text's hash, which tells a million rows apart
_HASHES = re.compile(f"([0-9a-f]{{{_DIGITS}}})*")


@dataclass(frozen=True)
class Chosen:
    rows: str = ""  # the short hashes of their texts, end to end
    accuracy: float | None = None  # cross-validated, as the choosing measured it
    measured_for: str = ""  # the fingerprint of the prompt that has this accuracy

    @classmethod
    def read(cls, value: Any) -> "Chosen | None":
        """From a prompt file's object."""
        if value is None:
            return None
        try:
            record = value if isinstance(value, Chosen) else cls(**value)
            if _HASHES.fullmatch(record.rows) and 0 <= (record.accuracy or 0) <= 1:
                return cls(record.rows, record.accuracy, str(record.measured_for))
        except TypeError:
            pass
        raise PromptlabError("The record of the rows that chose this prompt is damaged.", "options")

    def with_rows(self, text_hashes: Iterable[bytes]) -> "Chosen":
        rows = "".join(sorted(self._short_hashes() | set(map(_short, text_hashes))))
        return Chosen(rows, self.accuracy, self.measured_for)

    def among(self, text_hashes: Iterable[bytes]) -> list[bool]:
        """For each of these texts, whether it is one of the rows."""
        known = self._short_hashes()
        return [_short(text) in known for text in text_hashes]

    def _short_hashes(self) -> set[str]:
        return {self.rows[start : start + _DIGITS] for start in range(0, len(self.rows), _DIGITS)}


def _short(text_hash: bytes) -> str:
    return text_hash.hex()[:_DIGITS]
