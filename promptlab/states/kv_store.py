"""Texts' KV caches, kept in memory and on disk, each under a cap. They can always be computed again.

A text can be read back from its KV cache, so only those of the shipped tasks reach the disk.
"""

import os
import shutil
import threading
import time
import zlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from safetensors.numpy import load, save

from promptlab.errors import PromptlabError
from promptlab.host.writing import replacing
from promptlab.model.kv_cache import KVCache

FOLDER = "preparations-2"  # a later format takes another folder
_FOLDER_WITH_USERS_TEXTS = "preparations-1"
MOST_BYTES = 1_200_000_000  # for one estimate
MEMORY_BYTES = 2 * MOST_BYTES
DISK_BYTES = 3 * MOST_BYTES
_IN_USE_SECONDS = 300


class Name(NamedTuple):
    key: str  # the state key of the reference template
    text_hash: bytes
    is_public: bool  # the text is a task's, and not one visitor's
    is_shipped: bool  # and that task is not one of the user's own


class KVStore:
    """What the disk can give back makes way first, and then what was used least recently."""

    def __init__(self, cache: Path, disk_bytes: float = DISK_BYTES) -> None:
        shutil.rmtree(cache / _FOLDER_WITH_USERS_TEXTS, ignore_errors=True)
        self._folder, self._disk_bytes = cache / FOLDER, disk_bytes
        self._memory: dict[Name, tuple[KVCache, float]] = {}  # each with the time of its last use
        self._lock = threading.Lock()
        self.problems: list[str] = []

    def __contains__(self, name: Name) -> bool:
        return name in self._memory or self._is_on_disk(name)

    def room(self, wanted: Collection[Name]) -> int:
        """The bytes that these may take without pushing out others that are in use and would be computed again."""
        since, own = time.monotonic() - _IN_USE_SECONDS, set(wanted)
        with self._lock:
            others = {name: one.size for name, (one, used) in self._memory.items() if used > since and name not in own}
        if sum(others.values()) <= MEMORY_BYTES - MOST_BYTES:
            return MOST_BYTES
        return min(MOST_BYTES, MEMORY_BYTES - sum(size for name, size in others.items() if not self._is_on_disk(name)))

    def get(self, name: Name) -> KVCache | None:
        kept = self._memory.get(name)
        found = kept[0] if kept else self._read(self._path(name))
        if found:
            self._remember(name, found)
        return found

    def put(self, name: Name, cache: KVCache) -> None:
        try:
            if name.is_shipped:
                self._write(self._path(name), cache)
                self.problems = []
        except (OSError, PromptlabError):
            self.problems = [
                "The cache folder is full or read-only, so texts must be prepared for estimates again after a "
                "restart. Make room, or set PROMPTLAB_CACHE to another folder."
            ]
        self._remember(name, cache)

    def forget_own_data(self, keep: Collection[bytes]) -> None:
        """Let go of users' texts, except for those with these hashes."""
        with self._lock:
            self._memory = {name: one for name, one in self._memory.items() if name.is_public or name.text_hash in keep}

    def _remember(self, name: Name, cache: KVCache) -> None:
        with self._lock:
            now, is_new = time.monotonic(), name not in self._memory
            self._memory[name] = cache, now
            if not is_new or (surplus := sum(one.size for one, _ in self._memory.values()) - MEMORY_BYTES) <= 0:
                return

            def worth(name: Name) -> tuple[bool, float]:
                used = self._memory[name][1]
                return used > now - _IN_USE_SECONDS and not self._is_on_disk(name), used

            cheapest_last = sorted(self._memory, key=worth, reverse=True)
            while surplus > 0:
                surplus -= self._memory.pop(cheapest_last.pop())[0].size

    def _path(self, name: Name) -> Path:
        return self._folder / f"{name.key[:32]}-{name.text_hash.hex()}"

    def _is_on_disk(self, name: Name) -> bool:
        return name.is_shipped and os.access(self._path(name), os.R_OK)

    def _read(self, path: Path) -> KVCache | None:
        """None for a damaged file too, so that its text is prepared again."""
        try:
            content = path.read_bytes()
        except OSError:
            return None
        arrays, checksum = content[:-4], content[-4:]
        if not arrays or checksum != _checksum(arrays):
            return None
        with suppress(OSError):
            os.utime(path)
        return KVCache(**load(arrays))

    def _write(self, path: Path, cache: KVCache) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        arrays = save(vars(cache))
        with replacing(path) as partial:
            partial.write_bytes(arrays + _checksum(arrays))
        with suppress(FileNotFoundError):  # another process is clearing up too
            files = {file: file.stat() for file in self._folder.iterdir()}
            total = sum(about.st_size for about in files.values())
            for file in sorted(files, key=lambda file: files[file].st_mtime_ns):
                if total <= self._disk_bytes:
                    break
                total -= files[file].st_size
                file.unlink()


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
