"""A data set, shuffled into a fixed order so that its first n rows are always a random sample."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from promptlab.datasets.task import Task
from promptlab.messages import Message
from promptlab.prompt.labels import match_labels
from promptlab.prompt.text import Pair, Text, text_bytes
from promptlab.scoring import Ints

HASH_BYTES = 16
NO_LABEL = -1

Mask = NDArray[np.bool_]  # one value for each row


class Role(IntEnum):
    """The use that the user gave to a row. `Splits` assigns the rows whose role is ANY."""

    ANY = 0
    TUNING = 1
    TEST = 2
    UNUSED = 3
    PICKED = 4  # labelled out of order, so not a random sample. Such a row may tune a prompt, but never test one


def text_hash(text: Text) -> bytes:
    return hashlib.sha256(text_bytes(text)).digest()[:HASH_BYTES]


def fixed_order(texts: Sequence[Text]) -> list[int]:
    """Return row numbers in a shuffled order that depends only on the texts, not on labels or the file's order."""
    seen: dict[Text, int] = {}
    keys = []
    for text in texts:
        repeat = seen[text] = seen.get(text, -1) + 1
        keys.append(hashlib.sha256(b"%d\0%b" % (repeat, text_bytes(text))).digest())
    return np.frombuffer(b"".join(keys), "S32").argsort().tolist()


@dataclass(frozen=True, eq=False)
class Dataset:
    """Texts and their labels, shuffled by `fixed_order`."""

    name: str  # for display: a file's name, or a Message such as "IMDB test set"
    labels: tuple[str, ...]
    y_true: Ints  # (n,) indexes into labels, or NO_LABEL
    hashes: Sequence[bytes]
    texts: Sequence[Any] | None  # all str or all Pair; None where only a pack's hashes and labels are loaded
    rows: Ints  # (n,) each row's index in the source
    task: Task
    split: str = "test"  # or "tuning"
    roles: Any = None  # (n,) each row's Role; ANY by default
    whole: "Dataset | None" = None  # the user's file, if these rows are its tuning set or its test set
    table: Any = None  # the user's table, with all its rows and columns
    empty_rows: tuple[int, ...] = ()  # the table's rows without a text
    table_is_file: bool = False  # if so, the table's index skips a number for each blank row of the file
    notes: tuple[Message, ...] = ()  # what the user should know about how the table was read
    spellings: tuple[str, ...] = ()  # the labels as the user wrote them, the commonest first

    def __post_init__(self) -> None:
        if self.roles is None:
            vars(self).update(roles=np.full(len(self), Role.ANY))

    @classmethod
    def from_rows(cls, name: str, texts: Sequence[Text], y_true: Ints, labels: tuple[str, ...]) -> "Dataset":
        order = np.array(fixed_order(texts), dtype=np.int64)
        hashes = [text_hash(text) for text in texts]
        task = (
            Task(name, noun="pair", parts=("text", "second text"))
            if texts and isinstance(texts[0], Pair)
            else Task(name)
        )
        return cls(name, labels, y_true, hashes, texts, np.arange(len(texts)), task).take(order)

    def __len__(self) -> int:
        return len(self.hashes)

    def take(self, rows: Ints, **changes: Any) -> "Dataset":
        """Return a data set of the rows at these indexes. `changes` sets other fields of the new data set."""
        hashes = [self.hashes[row] for row in rows.tolist()]
        texts = self.texts and [self.texts[row] for row in rows.tolist()]
        by_row = {"y_true": self.y_true[rows], "rows": self.rows[rows], "roles": self.roles[rows]}
        return replace(self, hashes=hashes, texts=texts, **by_row, **changes)

    def places_of(self, part: "Dataset | None") -> Ints:
        """Return the index in this data set of each row of `part`, which must be a subset of it."""
        order = np.argsort(self.rows)
        return order[np.searchsorted(self.rows, part.rows if part else [], sorter=order)]

    def relabelled(self, **changes: Any) -> "Dataset":
        """Return a copy with other labels or roles. The copy shares the caches that depend only on the texts."""
        copy = replace(self, **changes)
        vars(copy).update(rows_by_hash=self.rows_by_hash, identity=self.identity, memo=self.memo)
        return copy

    def y_true_as(self, labels: Sequence[str]) -> Ints:
        """Return the true labels as indexes into `labels`, which must include all of this data set's labels."""
        return np.array([*match_labels(labels, self.labels, self.name), NO_LABEL])[self.y_true]

    @property
    def file(self) -> "Dataset":
        """All rows of the user's file that these rows come from. A public split is its own file."""
        return self.whole or self

    @property
    def source_name(self) -> str:
        """The name of the file or task that the rows come from. Unlike `name`, it needs no translation."""
        return self.task.name

    @property
    def is_tuning(self) -> bool:
        return self.split == "tuning"

    @cached_property
    def unlabelled_texts(self) -> dict[bytes, None]:
        """The hashes of the texts that have no label in any of their rows, as an ordered set."""
        labelled = {self.hashes[row] for row in np.flatnonzero(self.y_true != NO_LABEL).tolist()}
        return dict.fromkeys(text for text in self.hashes if text not in labelled)

    @cached_property
    def rows_by_hash(self) -> dict[bytes, list[int]]:
        rows: dict[bytes, list[int]] = {}
        for row, text in enumerate(self.hashes):
            rows.setdefault(text, []).append(row)
        return rows

    @cached_property
    def earlier_copies(self) -> Ints:
        """The index of each row's nearest earlier duplicate, or -1 for a text's first row."""
        earlier = np.full(len(self), -1)
        for rows in self.rows_by_hash.values():
            if len(rows) > 1:
                earlier[rows[1:]] = rows[:-1]
        return earlier

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """A cache for values computed from the texts, such as their lengths. It is freed with the data set."""
        return {}

    @cached_property
    def identity(self) -> bytes:
        """A hash that is equal for data sets with the same texts."""
        return hashlib.sha256(b"".join(self.hashes)).digest()
