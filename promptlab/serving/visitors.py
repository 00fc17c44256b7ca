"""When each visitor was last heard from, and clearing up after those who have left."""

import threading
import time
from collections.abc import Callable
from math import inf

from promptlab.serving.limits import Limits

_SWEEP_SECONDS = 15


class Visitors:
    def __init__(self, limits: Limits, clock: Callable[[], float] = time.monotonic) -> None:
        self.when_gone: list[Callable[[str], object]] = []
        self._limits, self._clock = limits, clock
        self._seen: dict[str, float] = {}
        self._lock = threading.Lock()
        if limits.idle_minutes < inf:
            threading.Thread(target=self._keep_sweeping, name="promptlab-visitors", daemon=True).start()

    def see(self, visitor: str) -> None:
        with self._lock:
            self._seen[visitor] = self._clock()

    def is_watching(self, visitor: str) -> bool:
        return self._clock() - self._seen.get(visitor, -inf) <= self._limits.unwatched_seconds

    def sweep(self) -> None:
        with self._lock:
            since = self._clock() - 60 * self._limits.idle_minutes
            gone = [visitor for visitor, seen in self._seen.items() if seen < since]
            for visitor in gone:
                del self._seen[visitor]
        for visitor in gone:
            for forget in self.when_gone:
                forget(visitor)

    def _keep_sweeping(self) -> None:
        while True:
            time.sleep(_SWEEP_SECONDS)
            self.sweep()
