"""Texts' KV caches. A text can be recovered from its KV cache, so the caches are kept only in memory."""

import shutil
import threading
from collections.abc import Collection
from math import inf
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache, TTLCache

from promptlab.model.kv_cache import KVCache

MAX_ESTIMATE_BYTES = 1_200_000_000
MAX_BYTES = 2 * MAX_ESTIMATE_BYTES
_IN_USE_SECONDS = 60


class KVKey(NamedTuple):
    key: str  # the state key of the reference template
    text_hash: bytes
    is_public: bool  # the text is a task's, and not one visitor's


class KVStore:
    """Keeps the most recently used KV caches, up to MAX_BYTES."""

    def __init__(self) -> None:
        self._kept: LRUCache[KVKey, KVCache] = LRUCache(MAX_BYTES, getsizeof=lambda cache: cache.size)
        self._sizes_in_use: TTLCache[KVKey, int] = TTLCache(inf, _IN_USE_SECONDS)
        self._lock = threading.Lock()

    def __contains__(self, key: KVKey) -> bool:
        return key in self._kept

    def room(self, wanted: Collection[KVKey]) -> int:
        """Return the bytes that the wanted KV caches may take without pushing out others that are in use."""
        with self._lock:
            in_use = sum(self._sizes_in_use.get(key, 0) for key in set(self._kept) - set(wanted))
        return min(MAX_ESTIMATE_BYTES, MAX_BYTES - in_use)

    def get(self, key: KVKey) -> KVCache | None:
        """Return a text's cached attention keys and values and mark them as in use, or return None."""
        with self._lock:
            if found := self._kept.get(key):
                self._sizes_in_use[key] = found.size
            return found

    def put(self, key: KVKey, cache: KVCache) -> None:
        """Keep a text's attention keys and values in memory, and mark them as in use."""
        with self._lock:
            self._kept[key], self._sizes_in_use[key] = cache, cache.size

    def forget_own_data(self, keep: Collection[bytes]) -> None:
        """Drop the KV caches of users' texts, except for the texts with the hashes in `keep`."""
        with self._lock:
            for key in [key for key in self._kept if not key.is_public and key.text_hash not in keep]:
                del self._kept[key]


def delete_saved_preparations(cache_folder: Path) -> None:
    """Delete the folders, of up to 3.6 GB, in which earlier releases saved KV caches."""
    for folder in cache_folder.glob("preparations-[12]"):
        shutil.rmtree(folder, ignore_errors=True)
