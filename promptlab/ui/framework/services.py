"""What the server holds for all visitors, and for each of them what a browser cannot."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache

from promptlab.datasets.dataset import Dataset
from promptlab.engine.engine import Engine
from promptlab.model.model_cache import ModelCache
from promptlab.prompt import Prompt
from promptlab.serving.jobs import Jobs
from promptlab.serving.limits import Limits
from promptlab.serving.loader import Loader
from promptlab.serving.unasked import UnaskedWork
from promptlab.serving.uploads import Uploads
from promptlab.serving.visitors import Visitors
from promptlab.workbench.curve import Point
from promptlab.workbench.explain import Explanation
from promptlab.workbench.standings import Standings

_VISITORS = 2_000


@dataclass(frozen=True)
class StartedRace:
    """It does not hold the race itself, so that one that nobody collects keeps no model in memory."""

    id: str
    prompt: Prompt
    data_name: str
    standings: Standings


@dataclass(frozen=True)
class StartedCurve:
    prompt: Prompt
    data_name: str
    data_id: str
    points: list[Point]  # the job adds to them


@dataclass(frozen=True)
class AwaitedTrial:
    """A prompt from the history, which becomes a trial once its exact pass has ended."""

    prompt: Prompt
    data: Dataset


@dataclass
class Runs:
    """A visitor's unfinished business on the server."""

    explanation: Explanation | None = None
    races: dict[str, StartedRace] = field(default_factory=dict)  # by the tool that started it
    curve: StartedCurve | None = None
    trial: AwaitedTrial | None = None
    unread_file: tuple[str, bytes] | None = None  # an upload that waits for its encoding to be chosen


class Services:
    """The owner and the strangers have one each, so that neither's runs, uploads or models count against the other."""

    def __init__(self, limits: Limits) -> None:
        models = ModelCache(limits.models_in_memory, strict=limits.public)
        self.engine = Engine(
            None,
            models,
            cache_bytes=limits.cache_mb * 1_000_000,
            prepared_bytes=limits.preparations_mb * 1_000_000,
            saves_own_data=not limits.public,
        )
        self.loader = Loader(models)
        self.visitors = Visitors(limits)
        self.jobs = Jobs(limits, self.visitors)
        self.unasked = UnaskedWork()
        self.uploads = Uploads(self.engine, shared=limits.public)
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

    def forget_failure(self, name: str) -> None:
        """So that `once` tries that work again."""
        with self._lock:
            work = self.shared_work.get(name)
            if work and work.done() and work.exception():
                del self.shared_work[name]

    def _forget(self, visitor: str) -> None:
        with self._lock:
            self._runs.pop(visitor, None)
        self.uploads.forget(visitor)
