"""Background runs. They outlive a request, take turns, and the same work is done once for all who want it."""

import logging
import threading
import time
from collections import deque
from collections.abc import Generator, Hashable
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple, Protocol

from promptlab.errors import PromptlabError
from promptlab.model.scheduler import SCHEDULER, SupersededError
from promptlab.reporting.formatting import counted
from promptlab.serving.limits import Limits
from promptlab.serving.visitors import Visitors
from promptlab.states.passes import Pass

TURN_SECONDS = 5.0
_RATE_STEPS = 120


class Work(Protocol):
    @property
    def name(self) -> Hashable: ...

    @property
    def done(self) -> int: ...

    def needs(self, limit: int) -> list[tuple[Pass, int]]:
        """Its passes over data sets, each with its own limit. Work with none does not count as a run."""

    def run(self, limit: int) -> Generator[None, None, None]: ...


def _texts_to_read(work: Work, limit: int) -> int:
    return sum(len(one.missing(rows)) for one, rows in work.needs(limit))


class Subscriber(NamedTuple):
    visitor: str
    purpose: str


@dataclass(eq=False)
class Job:
    work: Work
    last_turn: float  # when it ended; until the job has had one, its visitor's last
    limits: dict[Subscriber, int] = field(default_factory=dict)
    steps: Generator[None, None, None] | None = None
    stopped: threading.Event = field(default_factory=threading.Event)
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
    place: int  # 1 while it has the turn
    others: int  # how many other jobs it takes turns with


class Jobs:
    """A subscriber has one job at most. A job pauses while none of them watches, and ends with the last of them."""

    def __init__(self, limits: Limits, visitors: Visitors, turn_seconds: float = TURN_SECONDS) -> None:
        self._limits, self._visitors, self._turn_seconds = limits, visitors, turn_seconds
        self._jobs: list[Job] = []
        self._current: Job | None = None
        self._subscribed: dict[Subscriber, tuple[Job, Work]] = {}
        self._failures: dict[Subscriber, tuple[Hashable, str]] = {}  # the work's name, and the reason
        self._last_turns: dict[str, float] = {}  # by visitor, so that changing a job neither gains nor loses a place
        self._lock = threading.RLock()
        self._working = False
        visitors.when_gone.append(self._forget)

    def refusal(self, work: Work, limit: int) -> str | None:
        """Why this run is too large to start, if it is."""
        texts, most = _texts_to_read(work, limit), self._limits.run_texts
        if texts <= most:
            return None
        return f"This run would read {texts:,} texts, and this server allows {most:,} a run. Choose fewer rows."

    def start(self, subscriber: Subscriber, work: Work, limit: int) -> None:
        if refusal := self.refusal(work, limit):
            raise PromptlabError(refusal)
        with self._lock:
            if _texts_to_read(work, limit):
                self._make_room(subscriber, work)
            self.stop(subscriber)
            job = next((job for job in self._jobs if job.work.name == work.name), None)
            if job is None:
                job = Job(work, self._last_turns.get(subscriber.visitor, -inf))
                self._jobs.append(job)
            job.limits[subscriber] = limit
            self._subscribed[subscriber] = job, work
            self.watch(subscriber.visitor)

    def watch(self, visitor: str) -> None:
        """The visitor is here, so their paused jobs go on."""
        self._visitors.see(visitor)
        with self._lock:
            if not self._working and self._line():
                self._working = True
                threading.Thread(target=self._work, name="promptlab-jobs", daemon=True).start()

    def stop(self, subscriber: Subscriber, reason: str | None = None) -> None:
        with self._lock:
            self._failures.pop(subscriber, None)
            if subscriber in self._subscribed:
                job, work = self._subscribed.pop(subscriber)
                del job.limits[subscriber]
                if not job.limits:
                    self._jobs.remove(job)
                    job.stopped.set()
                if reason:
                    self._failures[subscriber] = work.name, reason

    def status(self, subscriber: Subscriber) -> Status | None:
        with self._lock:
            if subscriber not in self._subscribed:
                return None
            job, work = self._subscribed[subscriber]
            line = list(dict.fromkeys([*self._line(), job]))
            return Status(work, job.limits[subscriber], job.rate, line.index(job) + 1, len(line) - 1)

    def of(self, visitor: str) -> dict[Subscriber, Status]:
        """The visitor's jobs, oldest first."""
        with self._lock:
            return {one: status for one in self._subscribed if one.visitor == visitor and (status := self.status(one))}

    def watched_subscribers(self) -> list[Subscriber]:
        with self._lock:
            return [one for one in self._subscribed if self._visitors.is_watching(one.visitor)]

    def failure(self, subscriber: Subscriber, work: Work | None = None) -> str | None:
        """Why the subscriber's last job ended early, if it did. It is forgotten once they turn to other `work`."""
        with self._lock:
            name, reason = self._failures.get(subscriber, (None, None))
            if reason and work and work.name != name:
                del self._failures[subscriber]
                return None
            return reason

    def _make_room(self, subscriber: Subscriber, work: Work) -> None:
        """Refuse a run that the server has no room for, and stop the visitor's own that are over their share."""
        mine = self.of(subscriber.visitor)
        earlier = [one for one, status in mine.items() if one != subscriber and status.work.needs(status.limit)]
        ending = {subscriber, *earlier[: int(max(0, len(earlier) + 1 - self._limits.runs_each))]}
        staying = [job for job in self._line() if job.limits.keys() - ending]
        if len(staying) >= self._limits.runs and all(job.work.name != work.name for job in staying):
            raise PromptlabError(f"This server has {counted(len(staying), 'run')} going, its limit. Try again later.")
        for one in ending - {subscriber}:
            each = counted(int(self._limits.runs_each), "run")
            self.stop(one, f"Stopped for your newer run: this server allows {each} a visitor. What it read is kept.")

    def _forget(self, visitor: str) -> None:
        with self._lock:
            self._last_turns.pop(visitor, None)
            for subscriber in [*self._subscribed, *self._failures]:
                if subscriber.visitor == visitor:
                    self.stop(subscriber)

    def _line(self) -> list[Job]:
        """The jobs that someone watches, in the order of their turns."""
        watched = [job for job in self._jobs if any(self._visitors.is_watching(one.visitor) for one in job.limits)]
        return sorted(watched, key=lambda job: (job is not self._current, job.last_turn))

    def _work(self) -> None:
        while True:
            with self._lock:
                self._current = None
                line = self._line()
                for paused in set(self._jobs) - set(line):
                    paused.steps = None
                    paused.history.clear()
                if not line:
                    self._working = False
                    return
                job = self._current = line[0]
                visitor = next(iter(job.limits)).visitor
                self._last_turns[visitor] = time.monotonic()
            try:
                with SCHEDULER.serving(visitor, stopped=job.stopped):
                    self._take_turn(job)
            except SupersededError:  # it was stopped in the middle of a step
                job.steps = None
            except PromptlabError as error:
                self._fail(job, str(error))
            except Exception as error:  # one job's fault must not stop the queue
                if not threading.main_thread().is_alive():
                    return  # the process is ending, and has taken the encoder's threads away
                logging.getLogger(__name__).exception("A run failed")
                self._fail(job, f"The run failed ({type(error).__name__}). The server's log has the details.")
            job.last_turn = time.monotonic()

    def _take_turn(self, job: Job) -> None:
        ends = time.monotonic() + self._turn_seconds
        while (limit := self._still_wanted(job)) and time.monotonic() < ends:
            job.steps = job.steps or job.work.run(limit)
            try:
                next(job.steps)
            except StopIteration:
                job.steps = None  # someone may have asked for more rows since
            if job.work.done:
                job.history.append((time.monotonic(), job.work.done))
        if not limit:
            job.steps = None

    def _still_wanted(self, job: Job) -> int:
        with self._lock:
            for subscriber, limit in list(job.limits.items()):
                if job.work.done >= limit:
                    self.stop(subscriber)
            return max(
                (limit for one, limit in job.limits.items() if self._visitors.is_watching(one.visitor)), default=0
            )

    def _fail(self, job: Job, message: str) -> None:
        with self._lock:
            job.steps = None
            for subscriber in list(job.limits):
                self.stop(subscriber, message)
