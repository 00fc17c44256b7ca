"""Exact mask states on disk, by state key and text hash. A failing cache never fails a run."""

import json
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from math import ceil, inf
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from promptlab.scoring import MaskStates
from promptlab.states.database import (
    RECIPE,
    VERSION,
    Row,
    connected,
    insert,
    is_damage,
    pragma,
    rebuild,
    select,
    writing,
)

_CHUNK = 500
_DISK_FACTOR = 1.4  # a state of 3 KB takes a page of 4, and an entry in the index
_DAMAGE = "The cache was damaged, as by a broken copy. Its sound states were kept, and the other texts are read again."
_ELSEWHERE = "or set PROMPTLAB_CACHE to another folder"

Result = TypeVar("Result")


class StateCache:
    def __init__(self, path: Path, max_bytes: float = inf) -> None:
        self.path = path
        self.max_bytes = max_bytes
        self._damage: str | None = None
        self._failure: str | None = None  # while states are not being kept
        self._shortage: str | None = None  # of space, for the run that was last checked
        self._written = False
        self._lock = threading.Lock()

    @property
    def problems(self) -> list[str]:
        """For the user."""
        return list(filter(None, [self._damage, self._failure or self._shortage]))

    def check(self, state_bytes: int) -> None:
        """Before a run, find out whether its states can be kept. If not, `problems` says so."""
        if self._failure or not self._written:
            self._write(lambda database: database.execute(f"PRAGMA user_version = {VERSION}"))
        needed, self._shortage = min(state_bytes * _DISK_FACTOR, self.max_bytes), None
        with suppress(OSError):  # then the writing has failed too
            if needed > (free := shutil.disk_usage(self.path.parent).free):
                self._shortage = (
                    f"This run cannot all be kept for next time: it needs {ceil(needed / 1e6):,} MB, and the cache's "
                    f"disk has {free // 1_000_000:,} MB free. Free some space, {_ELSEWHERE}."
                )

    def put(self, key: str, about: dict[str, Any], hashes: Sequence[bytes], states: MaskStates) -> None:
        h, tokens, kept = states.h.astype("<f4"), states.tokens, states.kept
        z = np.hstack([states.z, states.endings]).astype("<f4")

        def write(database: sqlite3.Connection) -> None:
            database.execute("INSERT OR IGNORE INTO recipes (key, about) VALUES (?, ?)", (key, json.dumps(about)))
            for row, text in enumerate(hashes):
                insert(database, (key, text, h[row].tobytes(), z[row].tobytes(), int(tokens[row]), int(kept[row])))

        self._write(write)

    def get(self, key: str, hashes: Iterable[bytes], endings: int = 0) -> Iterator[tuple[list[bytes], MaskStates]]:
        """The sound states that are there, some hundreds at a time, each lot with its text hashes."""
        query = f"SELECT text_hash FROM states WHERE recipe = {RECIPE}"
        stored = self._attempt(lambda database: {row[0] for row in database.execute(query, (key,))}) or set()
        wanted = [text for text in dict.fromkeys(hashes) if text in stored] if stored else []
        for start in range(0, len(wanted), _CHUNK):
            if rows := self._select(key, wanted[start : start + _CHUNK]):
                _, found, h, z, tokens, kept = zip(*rows, strict=True)
                numbers = np.frombuffer(b"".join(z), "<f4").reshape(len(found), -1)
                normalisers, rest = np.hsplit(numbers, [numbers.shape[1] - endings])
                vectors = np.frombuffer(b"".join(h), "<f4").reshape(*normalisers.shape, -1)
                yield list(found), MaskStates(vectors, normalisers, np.array(tokens), np.array(kept), rest)

    def _select(self, key: str, hashes: list[bytes]) -> list[Row]:
        where = f"recipe = {RECIPE} AND text_hash IN ({', '.join('?' * len(hashes))})"
        rows = self._attempt(lambda database: list(select(database, where, (key, *hashes)))) or []
        if None in rows:
            self._damage = _DAMAGE
        return list(filter(None, rows))

    def _write(self, change: Callable[[sqlite3.Connection], object]) -> None:
        def work(database: sqlite3.Connection) -> None:
            with writing(database):
                change(database)
            self._trim(database)
            self._failure, self._written = None, True

        self._attempt(work)

    def _trim(self, database: sqlite3.Connection) -> None:
        """Over the cap, drop the oldest states and a tenth more. New ones reuse their pages."""
        size, pages, free = (pragma(database, name) for name in ("page_size", "page_count", "freelist_count"))
        if (used := (pages - free) * size) > self.max_bytes:
            (rows,) = database.execute("SELECT count(*) FROM states").fetchone()
            surplus = rows - int(rows * 0.9 * self.max_bytes / used)
            with database:
                oldest = "SELECT rowid FROM states ORDER BY rowid LIMIT ?"
                database.execute(f"DELETE FROM states WHERE rowid IN ({oldest})", (surplus,))
                database.execute("DELETE FROM recipes WHERE id NOT IN (SELECT recipe FROM states)")
        if pages * size > 1.1 * self.max_bytes:  # it grew before it had this cap
            database.execute("VACUUM")

    def _attempt(self, work: Callable[[sqlite3.Connection], Result]) -> Result | None:
        with self._lock:
            try:
                try:
                    with connected(self.path) as database:
                        return work(database)
                except sqlite3.DatabaseError as error:
                    if not is_damage(error):
                        raise
                rebuild(self.path)
                self._damage = _DAMAGE
                with connected(self.path) as database:
                    return work(database)
            except (OSError, sqlite3.Error) as error:
                self._failure = _explain(error)
                return None


def _explain(error: OSError | sqlite3.Error) -> str:
    cause = str(error.strerror if isinstance(error, OSError) else error)
    if isinstance(error, sqlite3.NotSupportedError):
        cure = "Upgrade promptlab"
    elif "full" in cause or "space" in cause:
        cure = "Free some space"
    else:
        cure = "Make sure that it is writable and that its disk has room"
    return f"Nothing is being kept for next time: the cache cannot be used ({cause}). {cure}, {_ELSEWHERE}."
