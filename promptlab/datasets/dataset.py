"""A data set, and the fixed order that makes every prefix of it a fair sample."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from promptlab.datasets.task import Task
from promptlab.errors import PromptlabError
from promptlab.prompt.text import Text, text_bytes
from promptlab.scoring import Ints

HASH_BYTES = 16
NO_LABEL = -1
DEFAULT_TUNING_PERCENT = 20


def text_hash(text: Text) -> bytes:
    return hashlib.sha256(text_bytes(text)).digest()[:HASH_BYTES]


def fixed_order(texts: Sequence[str]) -> list[int]:
    """Row numbers, shuffled by the texts alone: labels and the file's own order play no part."""
    seen: Counter[str] = Counter()
    keys = []
    for text in texts:
        keys.append(hashlib.sha256(f"{seen[text]}\0{text}".encode()).digest())
        seen[text] += 1
    return sorted(range(len(texts)), key=keys.__getitem__)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows in the fixed order."""

    name: str
    labels: tuple[str, ...]
    truth: Ints  # (n,) indexes into labels, or NO_LABEL
    hashes: Sequence[bytes]
    texts: Sequence[str] | None  # None where only a pack's hashes and labels are at hand
    rows: Ints  # (n,) each row's place in the source
    task: Task
    split: str = "test"  # or "tuning"
    tuning: "Dataset | None" = None  # the rows that were set aside from these
    table: Any = None  # a user's own DataFrame, whole
    empty_rows: tuple[int, ...] = ()  # its rows without a text
    notes: tuple[str, ...] = ()  # what the user should know about how it was read

    @classmethod
    def from_rows(cls, name: str, texts: Sequence[str], truth: Ints, labels: tuple[str, ...]) -> "Dataset":
        order = np.array(fixed_order(texts), dtype=np.int64)
        texts = [texts[row] for row in order.tolist()]
        return cls(name, labels, truth[order], [text_hash(text) for text in texts], texts, order, Task(name))

    def __len__(self) -> int:
        return len(self.hashes)

    def take(self, rows: Ints, **changes: Any) -> "Dataset":
        hashes = [self.hashes[row] for row in rows.tolist()]
        texts = self.texts and [self.texts[row] for row in rows.tolist()]
        return replace(self, truth=self.truth[rows], hashes=hashes, texts=texts, rows=self.rows[rows], **changes)

    def set_aside(self, percent: float) -> "Dataset":
        """The rest, after the first `percent` of the rows, and every repeat of their texts, go to `tuning`."""
        first = set(self.hashes[: max(1, round(len(self) * percent / 100))])
        aside = np.array([text in first for text in self.hashes])
        if aside.all():
            raise PromptlabError(f"A tuning share of {percent:g}% leaves no rows of {self.name} to test on.", "data")
        tuning = self.take(np.flatnonzero(aside), name=f"{self.name}, tuning share", split="tuning", empty_rows=())
        return self.take(np.flatnonzero(~aside), name=f"{self.name}, test share", tuning=tuning)

    @property
    def is_tuning(self) -> bool:
        return self.split == "tuning"

    @cached_property
    def rows_by_hash(self) -> dict[bytes, list[int]]:
        rows: dict[bytes, list[int]] = {}
        for row, text in enumerate(self.hashes):
            rows.setdefault(text, []).append(row)
        return rows

    @cached_property
    def identity(self) -> bytes:
        """Equal for data sets with the same texts."""
        return hashlib.sha256(b"".join(self.hashes)).digest()
