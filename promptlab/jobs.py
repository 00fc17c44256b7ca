"""Background runs. They outlive a request, take turns, and the same work is done once for all who want it."""

import logging
import threading
import time
from collections import deque
from collections.abc import Generator, Hashable
from dataclasses import dataclass, field
from typing import Protocol

from promptlab.errors import PromptlabError

TURN_SECONDS = 5.0
_RATE_STEPS = 120


class Work(Protocol):
    @property
    def name(self) -> Hashable: ...

    @property
    def done(self) -> int: ...

    def run(self, limit: int) -> Generator[None, None, None]: ...


@dataclass(eq=False)
class Job:
    work: Work
    limits: dict[Hashable, int] = field(default_factory=dict)  # by subscriber
    steps: Generator[None, None, None] | None = None
    history: deque[tuple[float, int]] = field(default_factory=lambda: deque(maxlen=_RATE_STEPS))

    @property
    def rate(self) -> float | None:
        """Rows a second of late, waiting for other jobs included."""
        history = list(self.history)
        if len(history) < 3:
            return None
        (began, first), (ended, last) = history[0], history[-1]
        return (last - first) / (ended - began) if last > first and ended > began else None


@dataclass(frozen=True)
class Status:
    work: Work  # as this subscriber asked for it
    limit: int
    rate: float | None
    others: int  # how many other jobs it takes turns with


class Jobs:
    """A subscriber has one job at most. A job ends when its last subscriber is served or stops."""

    def __init__(self) -> None:
        self._queue: deque[Job] = deque()
        self._subscribed: dict[Hashable, tuple[Job, Work]] = {}
        self._failures: dict[Hashable, str] = {}
        self._lock = threading.RLock()
        self._working = False

    def start(self, subscriber: Hashable, work: Work, limit: int) -> None:
        with self._lock:
            self.stop(subscriber)
            job = next((job for job in self._queue if job.work.name == work.name), None)
            if job is None:
                job = Job(work)
                self._queue.append(job)
            job.limits[subscriber] = limit
            self._subscribed[subscriber] = job, work
            if not self._working:
                self._working = True
                threading.Thread(target=self._work, name="promptlab-jobs", daemon=True).start()

    def stop(self, subscriber: Hashable) -> None:
        with self._lock:
            self._failures.pop(subscriber, None)
            if subscriber in self._subscribed:
                del self._subscribed.pop(subscriber)[0].limits[subscriber]

    def status(self, subscriber: Hashable) -> Status | None:
        with self._lock:
            if subscriber not in self._subscribed:
                return None
            job, work = self._subscribed[subscriber]
            return Status(work, job.limits[subscriber], job.rate, sum(bool(other.limits) for other in self._queue) - 1)

    def failure(self, subscriber: Hashable) -> str | None:
        """Why the subscriber's last job ended early, if it did."""
        return self._failures.get(subscriber)

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._queue:
                    self._working = False
                    return
                job = self._queue[0]
            try:
                self._take_turn(job)
            except PromptlabError as error:
                self._fail(job, str(error))
            except Exception as error:  # one job's fault must not stop the queue
                if not threading.main_thread().is_alive():
                    return  # the process is ending, and has taken the encoder's threads away
                logging.getLogger(__name__).exception("A run failed")
                self._fail(job, f"The run failed ({type(error).__name__}). The server's log has the details.")
            with self._lock:
                self._queue.popleft()
                if job.limits:
                    self._queue.append(job)
                elif job.steps:
                    job.steps.close()

    def _take_turn(self, job: Job) -> None:
        ends = time.monotonic() + TURN_SECONDS
        while time.monotonic() < ends and (limit := self._still_wanted(job)):
            job.steps = job.steps or job.work.run(limit)
            try:
                next(job.steps)
            except StopIteration:
                job.steps = None  # someone may have asked for more rows since
            if job.work.done:
                job.history.append((time.monotonic(), job.work.done))

    def _still_wanted(self, job: Job) -> int:
        with self._lock:
            for subscriber, limit in list(job.limits.items()):
                if job.work.done >= limit:
                    self.stop(subscriber)
            return max(job.limits.values(), default=0)

    def _fail(self, job: Job, message: str) -> None:
        with self._lock:
            job.steps = None
            for subscriber in list(job.limits):
                self.stop(subscriber)
                self._failures[subscriber] = message
