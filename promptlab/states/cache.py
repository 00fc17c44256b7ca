"""Exact mask states in SQLite, by state key and text hash. A failing cache never fails a run."""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from math import inf
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from promptlab.scoring import MaskStates

VERSION = 1
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS recipes (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, about TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS states (
    recipe INTEGER NOT NULL, text_hash BLOB NOT NULL,
    h BLOB NOT NULL, z BLOB NOT NULL, tokens INTEGER NOT NULL, kept INTEGER NOT NULL,
    PRIMARY KEY (recipe, text_hash)
);
PRAGMA user_version = {VERSION};
"""
_RECIPE = "(SELECT id FROM recipes WHERE key = ?)"
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_CHUNK = 500

Result = TypeVar("Result")


class StateCache:
    def __init__(self, path: Path, max_bytes: float = inf) -> None:
        self.path = path
        self.max_bytes = max_bytes
        self.problem: str | None = None  # for the user, while states are not being kept
        self._lock = threading.Lock()

    def put(self, key: str, about: dict[str, Any], hashes: Sequence[bytes], states: MaskStates) -> None:
        h, z = states.h.astype("<f4"), states.z.astype("<f4")
        rows = [
            (key, text, h[row].tobytes(), z[row].tobytes(), int(states.tokens[row]), int(states.kept[row]))
            for row, text in enumerate(hashes)
        ]

        def write(database: sqlite3.Connection) -> None:
            with database:
                database.execute("INSERT OR IGNORE INTO recipes (key, about) VALUES (?, ?)", (key, json.dumps(about)))
                database.executemany(f"INSERT OR REPLACE INTO states VALUES ({_RECIPE}, ?, ?, ?, ?, ?)", rows)
            self._trim(database)
            self.problem = None

        self._attempt(write)

    def get(self, key: str, hashes: Iterable[bytes]) -> Iterator[tuple[list[bytes], MaskStates]]:
        """The states that are there, some hundreds at a time, each lot with its text hashes."""
        query = f"SELECT text_hash FROM states WHERE recipe = {_RECIPE}"
        stored = self._attempt(lambda database: {row[0] for row in database.execute(query, (key,))}) or set()
        wanted = [text for text in dict.fromkeys(hashes) if text in stored] if stored else []
        for start in range(0, len(wanted), _CHUNK):
            if rows := self._select(key, wanted[start : start + _CHUNK]):
                found, h, z, tokens, kept = zip(*rows, strict=True)
                normalisers = np.frombuffer(b"".join(z), "<f4").reshape(len(found), -1)
                vectors = np.frombuffer(b"".join(h), "<f4").reshape(*normalisers.shape, -1)
                yield list(found), MaskStates(vectors, normalisers, np.array(tokens), np.array(kept))

    def _trim(self, database: sqlite3.Connection) -> None:
        """Over the cap, drop the oldest states and a tenth more. New ones reuse their pages."""
        size, pages, free = (
            database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_size", "page_count", "freelist_count")
        )
        if (used := (pages - free) * size) > self.max_bytes:
            (rows,) = database.execute("SELECT count(*) FROM states").fetchone()
            surplus = rows - int(rows * 0.9 * self.max_bytes / used)
            with database:
                oldest = "SELECT rowid FROM states ORDER BY rowid LIMIT ?"
                database.execute(f"DELETE FROM states WHERE rowid IN ({oldest})", (surplus,))
                database.execute("DELETE FROM recipes WHERE id NOT IN (SELECT recipe FROM states)")
        if pages * size > 1.1 * self.max_bytes:  # it grew before it had this cap
            database.execute("VACUUM")

    def _select(self, key: str, hashes: list[bytes]) -> list[Any] | None:
        marks = ", ".join("?" * len(hashes))
        query = f"SELECT text_hash, h, z, tokens, kept FROM states WHERE recipe = {_RECIPE} AND text_hash IN ({marks})"
        return self._attempt(lambda database: database.execute(query, (key, *hashes)).fetchall())

    def _attempt(self, work: Callable[[sqlite3.Connection], Result]) -> Result | None:
        with self._lock:
            try:
                try:
                    return self._connected(work)
                except sqlite3.DatabaseError as error:
                    if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGED:
                        raise
                    with suppress(FileNotFoundError):  # another process was quicker
                        self.path.replace(self.path.with_suffix(".damaged"))
                    return self._connected(work)
            except (OSError, sqlite3.Error) as error:
                cause = error.strerror if isinstance(error, OSError) else error
                self.problem = f"Nothing is being kept for next time: the cache cannot be used ({cause})."
                return None

    def _connected(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=30)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version == 0:
                database.executescript(_SCHEMA)
            elif version != VERSION:
                raise sqlite3.NotSupportedError("a newer promptlab wrote it")
            return work(database)
