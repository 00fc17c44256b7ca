"""Visitors' own tables. Each is its visitor's alone, and lives only in memory."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.tables import NO_COLUMN, dataset_from, guess_columns, labels_in
from promptlab.errors import PromptlabError
from promptlab.prompt.labels import sort_labels
from promptlab.states.store import StateStore

FILE_SECONDS = 10
_VISITORS = 60
_CELLS = 5_000_000


def uploaded_file(name: str | None) -> Path:
    """The file, which is deleted in a moment. Not at once: two visitors who upload the same file get the same path."""
    if not name:
        raise PromptlabError("No file arrived. Upload it again.")
    path = Path(name)

    def delete() -> None:
        with suppress(OSError):
            if time.time() - path.stat().st_mtime >= FILE_SECONDS - 1:  # else its later uploader sees to it
                path.unlink()
                path.parent.rmdir()

    timer = threading.Timer(FILE_SECONDS, delete)
    timer.daemon = True
    timer.start()
    return path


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
    """Nobody's table makes way for another's: when there is no room, the newcomer is refused."""

    def __init__(self, store: StateStore) -> None:
        self._store = store
        self._by_visitor: dict[str, Upload] = {}
        self._lock = threading.Lock()

    def get(self, visitor: str) -> Upload | None:
        return self._by_visitor.get(visitor)

    def put(self, visitor: str, upload: Upload) -> None:
        with self._lock:
            others = [one.table.size for owner, one in self._by_visitor.items() if owner != visitor]
            if len(others) >= _VISITORS or (others and sum(others) + upload.table.size > _CELLS):
                raise PromptlabError(
                    f"This server has no room for {upload.name} beside other visitors' files. "
                    "Try a smaller file, or try again later.",
                    "data",
                )
            self._by_visitor[visitor] = upload

    def forget(self, visitor: str) -> None:
        with self._lock:
            self._by_visitor.pop(visitor, None)
            in_use: list[Dataset] = [vars(one)["data"] for one in self._by_visitor.values() if "data" in vars(one)]
        self._store.forget_own_data({part.identity for data in in_use for part in (data, data.tuning or data)})

    def change(self, visitor: str, **changes: Any) -> None:
        if upload := self.get(visitor):
            self.put(visitor, replace(upload, **changes))
