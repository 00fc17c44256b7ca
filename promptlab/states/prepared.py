"""Texts' keys and values, kept in memory and on disk, each under a cap. They can always be computed again.

A text can be read back from them, so only those of the shipped tasks reach the disk.
"""

import os
import shutil
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from cachetools import LRUCache

from promptlab.errors import PromptlabError
from promptlab.host.writing import replacing
from promptlab.model.estimate import KeysAndValues

FOLDER = "preparations-2"  # a later format takes another folder
_FOLDER_WITH_USERS_TEXTS = "preparations-1"
MOST_BYTES = 1_200_000_000  # of one preparation
MEMORY_BYTES = 2 * MOST_BYTES
DISK_BYTES = 3 * MOST_BYTES


class Name(NamedTuple):
    key: str  # the state key of the reference template
    text_hash: bytes
    is_public: bool  # the text is a task's, and not one visitor's
    is_shipped: bool  # and that task is not one of the user's own


class PreparedTexts:
    """What was used least recently makes way."""

    def __init__(self, cache: Path, disk_bytes: float = DISK_BYTES) -> None:
        shutil.rmtree(cache / _FOLDER_WITH_USERS_TEXTS, ignore_errors=True)
        self._folder, self._disk_bytes = cache / FOLDER, disk_bytes
        self._memory: LRUCache[Name, KeysAndValues] = LRUCache(MEMORY_BYTES, lambda text: text.size)
        self._lock = threading.Lock()
        self.problems: list[str] = []

    def __contains__(self, name: Name) -> bool:
        with suppress(OSError):
            return name in self._memory or self._path(name).is_file()
        return False

    def get(self, name: Name) -> KeysAndValues | None:
        with self._lock:
            found = self._memory.get(name)
        found = found or self._read(self._path(name))
        if found:
            self._remember(name, found)
        return found

    def put(self, name: Name, text: KeysAndValues) -> None:
        self._remember(name, text)
        if name.is_shipped:
            try:
                self._write(self._path(name), text)
                self.problems = []
            except (OSError, PromptlabError):
                self.problems = [
                    "The cache folder is full or read-only, so texts must be prepared for estimates again after a "
                    "restart. Make room, or set PROMPTLAB_CACHE to another folder."
                ]

    def forget_own_data(self, keep: Collection[bytes]) -> None:
        """Let go of users' texts, except for those with these hashes."""
        with self._lock:
            for name in list(self._memory):
                if not name.is_public and name.text_hash not in keep:
                    del self._memory[name]

    def _remember(self, name: Name, text: KeysAndValues) -> None:
        with self._lock:
            self._memory[name] = text

    def _path(self, name: Name) -> Path:
        return self._folder / f"{name.key[:32]}-{name.text_hash.hex()}.npz"

    def _read(self, path: Path) -> KeysAndValues | None:
        """The file's own checksums reveal damage, and a damaged text is prepared again."""
        try:
            with path.open("rb") as file, np.load(file) as arrays:
                text = KeysAndValues(arrays["ids"], arrays["steps"], arrays["scales"])
        except (OSError, BadZipFile, EOFError, KeyError, ValueError):
            return None
        with suppress(OSError):
            os.utime(path)
        return text

    def _write(self, path: Path, text: KeysAndValues) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez(file, ids=text.ids, steps=text.steps, scales=text.scales)
        self._keep_under_cap()

    def _keep_under_cap(self) -> None:
        with suppress(FileNotFoundError):  # another process is clearing up too
            files = {file: file.stat() for file in self._folder.iterdir()}
            total = sum(about.st_size for about in files.values())
            for file in sorted(files, key=lambda file: files[file].st_mtime_ns):
                if total <= self._disk_bytes:
                    break
                total -= files[file].st_size
                file.unlink()
