"""What the server holds for all visitors, and for each of them what a browser cannot."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from cachetools import LRUCache

from promptlab.datasets.dataset import Dataset
from promptlab.engine.engine import Engine
from promptlab.model.model_cache import ModelCache
from promptlab.prompt import Prompt
from promptlab.serving.jobs import Jobs
from promptlab.serving.limits import Limits
from promptlab.serving.loader import Loader
from promptlab.serving.uploads import Uploads
from promptlab.serving.visitors import Visitors
from promptlab.workbench.explain import Explanation
from promptlab.workbench.trials import Trial

_VISITORS = 2_000


@dataclass(frozen=True)
class StartedSweep:
    """It names its model and does not hold it, so that a sweep that nobody collects keeps no model in memory."""

    id: str
    prompt: Prompt
    templates: tuple[str, ...]
    data: Dataset
    limit: int
    results: tuple[Trial, ...] | None = None  # once it has ended


@dataclass
class Runs:
    """A visitor's unfinished business on the server."""

    explanation: Explanation | None = None
    sweep: StartedSweep | None = None
    unread_file: tuple[str, bytes] | None = None  # an upload that waits for its encoding to be chosen


class Services:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        models = ModelCache(limits.models_in_memory, strict=limits.public)
        self.engine = Engine(None, models, cache_bytes=limits.cache_mb * 1_000_000, saves_own_data=not limits.public)
        self.loader = Loader(models)
        self.visitors = Visitors(limits)
        self.jobs = Jobs(limits, self.visitors)
        self.uploads = Uploads(self.engine.store, shared=limits.public)
        self.shared_work: dict[str, Future[Any]] = {}
        self._runs: LRUCache[str, Runs] = LRUCache(_VISITORS)
        self._lock = threading.Lock()
        self.visitors.when_gone.append(self._forget)

    def runs(self, visitor: str) -> Runs:
        with self._lock:
            return self._runs.setdefault(visitor, Runs())

    def once(self, name: str, work: Callable[[], Any]) -> Future[Any]:
        """Work whose result is the same for every visitor. It starts in the background when first asked for."""
        with self._lock:
            if name not in self.shared_work:
                self.shared_work[name] = ThreadPoolExecutor(1).submit(work)
            return self.shared_work[name]

    def _forget(self, visitor: str) -> None:
        with self._lock:
            self._runs.pop(visitor, None)
        self.uploads.forget(visitor)
