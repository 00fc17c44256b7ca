"""The cache's SQLite file: its tables, their checksums, its versions, and saving what is sound in a damaged one."""

import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

VERSION = 2  # version 1 had no checksums
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS recipes (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, about TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS states (
    recipe INTEGER NOT NULL, text_hash BLOB NOT NULL,
    h BLOB NOT NULL, z BLOB NOT NULL, tokens INTEGER NOT NULL, kept INTEGER NOT NULL, checksum INTEGER,
    PRIMARY KEY (recipe, text_hash)
);
PRAGMA user_version = {VERSION};
COMMIT;
"""
_KEY = "(SELECT key FROM recipes WHERE id = recipe)"
RECIPE = "(SELECT id FROM recipes WHERE key = ?)"

Row = tuple[str, bytes, bytes, bytes, int, int]  # a state's key, text hash, h, z, tokens and kept


class CutShortError(sqlite3.DatabaseError):
    """The file ends within a page. SQLite would read the rest of that page as zeros."""

    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


def is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def pragma(database: sqlite3.Connection, name: str) -> int:
    return int(database.execute(f"PRAGMA {name}").fetchone()[0])


@contextmanager
def connected(path: Path) -> Iterator[sqlite3.Connection]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=30)) as database:
        with database:
            database.execute("BEGIN")  # so that no other process is writing while the file is measured
            version = pragma(database, "user_version")
            if version > VERSION:
                raise sqlite3.NotSupportedError("a newer promptlab wrote it")
            if path.stat().st_size % pragma(database, "page_size"):
                raise CutShortError("it is cut short")
        if version == 0:
            database.executescript(_SCHEMA)
        yield database


@contextmanager
def writing(database: sqlite3.Connection) -> Iterator[None]:
    """One transaction. A file of version 1 is read as it is, and gets its checksums here."""
    with database:
        database.execute("BEGIN IMMEDIATE")
        if pragma(database, "user_version") == 1:
            database.create_function("checksum", 6, lambda *row: _checksum(row) if _is_plausible(row) else -1)
            database.execute("ALTER TABLE states ADD COLUMN checksum INTEGER")
            database.execute(f"UPDATE states SET checksum = checksum({_KEY}, text_hash, h, z, tokens, kept)")
            database.execute(f"PRAGMA user_version = {VERSION}")
        yield


def insert(database: sqlite3.Connection, row: Row) -> None:
    database.execute(f"INSERT OR REPLACE INTO states VALUES ({RECIPE}, ?, ?, ?, ?, ?, ?)", (*row, _checksum(row)))


def select(database: sqlite3.Connection, where: str = "true", values: Sequence[object] = ()) -> Iterator[Row | None]:
    """The states that match, with None in place of each damaged one."""
    checked = pragma(database, "user_version") > 1
    columns = f"{_KEY}, text_hash, h, z, tokens, kept, {'checksum' if checked else 'NULL'}"
    for found in database.execute(f"SELECT {columns} FROM states WHERE {where}", values):
        row, checksum = found[:-1], found[-1]
        sound = checksum == _checksum(row) if checked else _is_plausible(row)
        yield row if sound else None


def rebuild(path: Path) -> None:
    """Set a damaged file aside, and begin another with the sound states that can still be reached in it."""
    aside = path.with_suffix(".damaged")
    try:
        path.replace(aside)
    except FileNotFoundError:  # another process was quicker
        return
    with connected(path) as new, writing(new), suppress(sqlite3.DatabaseError):
        with _opened_despite_damage(aside) as old:
            pragma(old, "user_version")  # fails if it is no database, before anything is cut off it
            size, page = aside.stat().st_size, pragma(old, "page_size")
        os.truncate(aside, size - size % page)
        with _opened_despite_damage(aside) as old:
            new.executemany("INSERT INTO recipes VALUES (?, ?, ?)", old.execute("SELECT * FROM recipes"))
            for row in filter(None, select(old)):
                insert(new, row)


def _opened_despite_damage(path: Path) -> closing[sqlite3.Connection]:
    database = sqlite3.connect(path)
    database.execute("PRAGMA writable_schema = ON")  # lets SQLite read a file that is shorter than its header says
    return closing(database)


def _checksum(row: Sequence[Any]) -> int:
    total = 0
    for value in row:
        total = zlib.crc32(value if isinstance(value, bytes) else repr(value).encode(), total)
    return total


def _is_plausible(row: Sequence[Any]) -> bool:
    """For a state without a checksum. Real ones are moderate numbers, and hold no stretch of zeros."""
    key, _, h, z, tokens, kept = row
    if not all(map(isinstance, (key, h, z, tokens, kept), (str, bytes, bytes, int, int))) or len(h + z) % 4:
        return False
    return bytes(16) not in h and bool((np.abs(np.frombuffer(h + z, "<f4")) < 1e4).all())
