"""The queue for all background work. Jobs run in time slices called turns, and identical work is done once."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from enum import Enum, auto
from math import inf
from typing import Any, NamedTuple

from promptlab.engine.work import Steps, Work
from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.model.scheduler import SCHEDULER, SupersededError

TURN_SECONDS = 1.0
FIRST_ROWS = 20
IDLE_SECONDS = 5.0  # after the last action of any visitor, until idle jobs run
SERVER = ""  # the visitor id of the server's own jobs
_RATE_STEPS, _RATE_SECONDS = 120, 5.0


class Priority(Enum):
    AT_ONCE = auto()  # work that mostly waits, such as a download; it gets its own thread
    CHORE = auto()  # instant work, such as deleting a file
    SCOREBOARD = auto()  # its FIRST_ROWS go first, and then it takes turns with the runs
    RUN = auto()
    LATER = auto()
    IDLE = auto()  # runs only while no visitor is active


_RANKS = {Priority.CHORE: 0, Priority.SCOREBOARD: 1, Priority.RUN: 1, Priority.LATER: 2, Priority.IDLE: 3}


class Owner(NamedTuple):
    """A visitor and a purpose, which together identify one job."""

    visitor: str
    purpose: str


@dataclass(eq=False)
class Job:
    """A piece of background work. An ended job keeps its outcome but releases its work, which may hold a model."""

    owner: Owner
    priority: Priority
    work: Work | None
    shared_work: Work | None  # the work that actually runs, which all running jobs with this key share
    key: Hashable
    due: float
    patience: float  # the job pauses after this many seconds without a request from its visitor
    seen: float
    error: PromptlabError | None = None
    ended: threading.Event = field(default_factory=threading.Event)
    ended_at: float = inf
    # After each step: the seconds of the job's own turns so far, and the rows that are done.
    history: deque[tuple[float, int]] = field(default_factory=lambda: deque(maxlen=_RATE_STEPS))
    _outcome: Any = None

    @property
    def is_running(self) -> bool:
        return self.work is not None

    @property
    def outcome(self) -> Any:
        work = self.shared_work
        return work.outcome if work else self._outcome

    @property
    def progress(self) -> tuple[int, int]:
        work = self.shared_work
        return work.progress if work else (1, 1)

    @property
    def rate(self) -> float | None:
        """The speed in rows per second during the job's own turns, or None until enough of them are timed.

        Time spent waiting is left out, because a wait that has passed says nothing about the rows that remain.
        """
        history = list(self.history)
        if not history:
            return None
        (began, first), (ended, last) = history[0], history[-1]
        return (last - first) / (ended - began) if last > first and ended - began >= _RATE_SECONDS else None

    def record_step(self, seconds: float) -> None:
        """Add a step to the history. Steps before the first new row, such as a calibration's, do not count."""
        done, worked = self.progress[0], self.history[-1][0] if self.history else 0
        if self.history and self.history[0][1] == done:
            self.history.clear()
        self.history.append((worked + seconds, done))


class _Started(NamedTuple):
    steps: Steps
    stopped: threading.Event  # setting it interrupts the current step at the model's next layer


class Jobs:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._jobs: dict[Owner, Job] = {}
        self._started: dict[Hashable, _Started] = {}  # by key
        self._last_turns: dict[str | Priority, float] = {}  # by visitor, so that a new job keeps its place in the queue
        self._idle_from = -inf
        self._is_working = False
        self._changed = threading.Condition()

    def start(self, owner: Owner, work: Work, priority: Priority, *, delay: float = 0, patience: float = inf) -> Job:
        """Queue the work, and end the owner's earlier job."""
        now = self._clock()
        key = work.key
        with self._changed:
            shared_work = next((job.shared_work for job in self._running_with_key(key)), work)
            job = Job(owner, priority, work, shared_work, key, now + delay, patience, now)
            earlier, self._jobs[owner] = self._jobs.get(owner), job
            if earlier:
                self._end(earlier)
            if priority is Priority.AT_ONCE:
                threading.Thread(target=self._take_turn, args=(job, inf), daemon=True).start()
            elif not self._is_working:
                self._is_working = True
                threading.Thread(target=self._work, name="promptlab-jobs", daemon=True).start()
            self._changed.notify()
        return job

    def once(self, owner: Owner, work: Work, *, unless: Callable[[Job], bool] = lambda _job: False) -> Job:
        """Return the owner's job. Start the work now if there is no job, or if it has ended and `unless(job)` holds."""
        with self._changed:
            job = self._jobs.get(owner)
            if job is None or (not job.is_running and unless(job)):
                job = self.start(owner, work, Priority.AT_ONCE)
            return job

    def find(self, owner: Owner) -> Job | None:
        return self._jobs.get(owner)

    def running(self, priority: Priority, visitor: str | None = None) -> list[Job]:
        """Return the running jobs of this priority, oldest first, for one visitor or for all."""
        with self._changed:
            jobs = [job for job in self._jobs.values() if job.is_running and job.priority is priority]
        return sorted((job for job in jobs if visitor in (None, job.owner.visitor)), key=lambda job: job.due)

    def queued_keys(self, priority: Priority) -> list[Hashable]:
        """Return the keys of the work that is due at this priority, in the order in which it will run."""
        with self._changed:
            return list(dict.fromkeys(job.key for job in self._queue() if job.priority is priority))

    def others_in_line(self, job: Job) -> int:
        """Count the other pieces of work that take turns with this job, without those that must wait for it."""
        with self._changed:
            rivals = [one for one in self._queue() if one.priority is job.priority and _rank(one) <= _rank(job)]
        return len({one.key for one in rivals} - {job.key})

    def stop(self, owner: Owner, reason: Message | None = None) -> None:
        with self._changed:
            if job := self._jobs.get(owner):
                self._end(job, PromptlabError(reason) if reason else None)

    def forget(self, visitor: str, purpose: str | None = None) -> None:
        """Stop and remove the visitor's job for this purpose, or all their jobs if `purpose` is None."""
        with self._changed:
            for owner in [one for one in self._jobs if one.visitor == visitor and purpose in (None, one.purpose)]:
                self._end(self._jobs.pop(owner))
            if purpose is None:
                self._last_turns.pop(visitor, None)

    def watch(self, visitor: str, *, acts: bool = False) -> None:
        """Record that the visitor is present, which resumes their paused jobs. If `acts`, interrupt idle work."""
        with self._changed:
            now = self._clock()
            for job in self._jobs.values():
                if job.owner.visitor == visitor:
                    job.seen = now
            if acts:
                self._idle_from = now + IDLE_SECONDS
                for job in self.running(Priority.IDLE):
                    self._interrupt(job.key)
            self._changed.notify()

    def _end(self, job: Job, error: PromptlabError | None = None) -> None:
        """Mark a job as ended, keep its outcome, and interrupt its work unless another job shares that."""
        if job.work:
            job._outcome, job.error, job.ended_at = job.outcome, error, self._clock()
            job.work = job.shared_work = None
            job.ended.set()
            if not self._running_with_key(job.key):
                self._interrupt(job.key)

    def _interrupt(self, key: Hashable) -> None:
        if started := self._started.pop(key, None):
            started.stopped.set()

    def _running_with_key(self, key: Hashable) -> list[Job]:
        return [job for job in self._jobs.values() if job.is_running and job.key == key]

    def _queue(self) -> list[Job]:
        """Return the jobs that are due, in the order in which they should run."""
        now = self._clock()

        def is_due(job: Job) -> bool:
            due = max(job.due, self._idle_from) if job.priority is Priority.IDLE else job.due
            return job.is_running and job.priority in _RANKS and due <= now <= job.seen + job.patience

        def place(job: Job) -> tuple[float, ...]:
            if job.priority is Priority.IDLE:  # nobody waits for idle jobs, so they run one after another
                return _rank(job), job.due
            return _rank(job), self._last_turns.get(job.priority, -inf), self._last_turns.get(job.owner.visitor, -inf)

        return sorted(filter(is_due, self._jobs.values()), key=place)

    def _work(self) -> None:
        """Give each due job a turn, until no jobs are left."""
        while job := self._next():
            self._take_turn(job, self._clock() + TURN_SECONDS)

    def _next(self) -> Job | None:
        """Wait until a job is due, and return it. Return None when no jobs are left."""
        with self._changed:
            while True:
                self._forget_closed_pages()
                if queue := self._queue():
                    break
                dues = [job.due for job in self._jobs.values() if job.is_running and job.priority in _RANKS]
                if not dues:
                    self._is_working = False
                    return None
                now = self._clock()
                self._changed.wait(min([due - now for due in dues if due > now] + [1.0]))
            for job in self._running_with_key(queue[0].key):
                self._last_turns[job.priority] = self._last_turns[job.owner.visitor] = self._clock()
            return queue[0]

    def _forget_closed_pages(self) -> None:
        """Drop the jobs of pages that have gone silent. Runs only pause, so that their visitor can come back."""
        for job in list(self._jobs.values()):
            if job.priority is not Priority.RUN and self._clock() > job.seen + job.patience:
                self.forget(job.owner.visitor)

    def _take_turn(self, job: Job, ends: float) -> None:
        """Run a job's work until it finishes, fails, is stopped, or loses its turn."""
        with self._changed:
            if job.shared_work is None:
                return
            started = self._started.setdefault(job.key, _Started(job.shared_work.steps(), threading.Event()))
        error = None
        try:
            with SCHEDULER.serving(job.owner.visitor, stopped=started.stopped):
                began = self._clock()
                for _ in started.steps:
                    if started.stopped.is_set() or not self._turn_continues(job, began, ends):
                        return
                    began = self._clock()
        except SupersededError:  # the job was interrupted in the middle of a step
            return
        except PromptlabError as refusal:
            error = PromptlabError(refusal.message, refusal.field)  # without the traceback, which holds the work
        except Exception as fault:  # one job's fault must not stop the queue
            if not threading.main_thread().is_alive():
                raise SystemExit from None  # the process is ending, and has taken the encoder's threads away
            logging.getLogger(__name__).exception("A job failed")
            error = PromptlabError(
                Message(
                    "The run failed ({fault}). The server's log has the details.",
                    code="job-failed",
                    fault=type(fault).__name__,
                )
            )
        with self._changed:
            if self._started.get(job.key) is started:
                for one in self._running_with_key(job.key):
                    self._end(one, error)

    def _turn_continues(self, job: Job, began: float, ends: float) -> bool:
        """Record the step since `began`. Return whether the job keeps its turn, as a finished job does, to end now."""
        with self._changed:
            now, (done, total), queue = self._clock(), job.progress, self._queue()
            for one in self._running_with_key(job.key):
                one.record_step(now - began)
            if job.priority is Priority.AT_ONCE or (job.is_running and done == total):
                return True
            return job in queue and now < ends and _rank(job) == _rank(queue[0])


def _rank(job: Job) -> int:
    """Return a job's place by priority, lowest first. The Scoreboard's first rows rank 0."""
    return 0 if job.priority is Priority.SCOREBOARD and job.progress[0] < FIRST_ROWS else _RANKS[job.priority]
