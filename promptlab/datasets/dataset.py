"""A data set, and the fixed order that makes every prefix of it a fair sample."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from promptlab.scoring import Ints

HASH_BYTES = 16


def text_hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:HASH_BYTES]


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
    truth: Ints  # (n,) indexes into labels
    hashes: Sequence[bytes]
    texts: Sequence[str] | None  # None where only a pack's hashes and labels are at hand
    rows: Ints  # (n,) each row's place in the source
    pack_split: str | None = None  # the part of a pack that may hold its states

    @classmethod
    def from_rows(
        cls, name: str, texts: Sequence[str], truth: Ints, labels: tuple[str, ...], pack_split: str | None = None
    ) -> "Dataset":
        order = fixed_order(texts)
        texts = [texts[row] for row in order]
        return cls(name, labels, truth[order], [text_hash(text) for text in texts], texts, np.array(order), pack_split)

    def __len__(self) -> int:
        return len(self.hashes)

    def first(self, count: int | None) -> "Dataset":
        if count is None or count >= len(self):
            return self
        texts = None if self.texts is None else self.texts[:count]
        return Dataset(
            self.name, self.labels, self.truth[:count], self.hashes[:count], texts, self.rows[:count], self.pack_split
        )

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
