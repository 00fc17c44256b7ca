"""Visitors' own tables. Each is its visitor's alone, and lives only in memory."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.tables import NO_COLUMN, dataset_from, guess_columns, labels_in
from promptlab.labels import sort_labels

_VISITORS = 40
_CELLS = 5_000_000


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    table: pd.DataFrame
    text_column: str | None
    label_column: str | None
    label_map: dict[str, str] = field(default_factory=dict)
    tuning_percent: int = 0

    @classmethod
    def guessed(cls, name: str, table: pd.DataFrame) -> "Upload":
        texts, labels = guess_columns(table)
        label = NO_COLUMN if not labels else labels[0] if len(labels) == 1 else None
        return cls(name, table, texts[0] if len(texts) == 1 else None, label)

    @cached_property
    def own_labels(self) -> tuple[str, ...]:
        """As the file spells them, before any mapping."""
        unlabelled = self.label_column in (None, NO_COLUMN)
        return () if unlabelled else sort_labels(set(labels_in(self.table, self.label_column)) - {""})

    @cached_property
    def data(self) -> Dataset:
        whole = dataset_from(self.table, self.name, self.text_column, self.label_column, self.label_map)
        return whole.set_aside(self.tuning_percent) if self.tuning_percent else whole


class Uploads:
    def __init__(self) -> None:
        self._by_visitor: OrderedDict[str, Upload] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, visitor: str) -> Upload | None:
        return self._by_visitor.get(visitor)

    def put(self, visitor: str, upload: Upload) -> None:
        with self._lock:
            kept = self._by_visitor
            kept[visitor] = upload
            kept.move_to_end(visitor)
            while len(kept) > _VISITORS or (len(kept) > 1 and sum(one.table.size for one in kept.values()) > _CELLS):
                kept.popitem(last=False)

    def change(self, visitor: str, **changes: Any) -> None:
        if upload := self.get(visitor):
            self.put(visitor, replace(upload, **changes))
