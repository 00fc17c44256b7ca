"""Sharing the cores between data sets, and live passes: single texts that a person is waiting for.

A data set gets a thread for each core, and pauses for any live pass. Live passes run one at a time on all cores, and
the visitor who has used least lately goes first, even between the layers of someone else's pass.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from typing import Any, TypeVar

from cachetools import LRUCache

from promptlab.host.machine import usable_cores

HALF_LIFE_SECONDS = 2.0  # a visitor's usage decays at this rate, so a waiting pass moves up the queue
_MAX_VISITORS = 1_000

Item = TypeVar("Item")
Result = TypeVar("Result")


class SupersededError(Exception):
    """The page that asked for this pass has sent newer input, or its job was stopped."""


@dataclass(eq=False)
class _Request:
    visitor: Hashable = None
    superseded: bool = False
    stopped: threading.Event = field(default_factory=threading.Event)  # of its job, which outlives the request


@dataclass(eq=False)
class _LivePass:
    request: _Request
    work: Callable[[], Any]
    cost: float
    charge: float = 0.0  # the visitor's usage when the pass started, which decays only while the pass is paused
    outcome: Future[Any] = field(default_factory=Future)


_request: ContextVar[_Request | None] = ContextVar("request", default=None)


def _decayed(amount: float, seconds: float) -> float:
    return amount * 0.5 ** (seconds / HALF_LIFE_SECONDS)


def _use_threads(count: int) -> None:
    import torch  # here, because scoring from a pack runs no network

    torch.get_num_threads()  # a thread's first call adopts the process-wide count, so get that over with
    torch.set_num_threads(count)


class Scheduler:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self.reset()

    def reset(self) -> None:
        """Start with new threads and empty queues. A forked process needs this, because it inherits no thread."""
        self.cores = usable_cores()
        self.live_cores = min(self.cores, 8)  # one text cannot keep more busy
        self._bulk = ThreadPoolExecutor(self.cores, "promptlab-bulk", _use_threads, (1,))
        self._brief = ThreadPoolExecutor(self.cores, "promptlab-brief", _use_threads, (1,))
        self._live = ThreadPoolExecutor(1, "promptlab-live", _use_threads, (self.live_cores,))
        self._wide = ThreadPoolExecutor(1, "promptlab-wide", _use_threads, (self.live_cores,))
        self._waiting: list[_LivePass] = []
        self._started: list[_LivePass] = []  # the last is running; each of the others has paused for the next
        self._requests: dict[Hashable, _Request] = {}  # by page
        self._usage: LRUCache[Hashable, tuple[float, float]] = LRUCache(_MAX_VISITORS)  # how much, and when
        self._changed = threading.Condition()

    @contextmanager
    def serving(
        self, visitor: Hashable, page: Hashable = None, stopped: threading.Event | None = None
    ) -> Iterator[None]:
        """Charge the live passes that this thread asks for meanwhile to `visitor`, and tie them to `page`."""
        request = _Request(visitor, stopped=stopped or threading.Event())
        with self._changed:
            if page is not None:
                self._requests[page] = request
        token = _request.set(request)
        try:
            yield
        finally:
            _request.reset(token)
            with self._changed:
                if self._requests.get(page) is request:
                    del self._requests[page]

    def supersede(self, page: Hashable) -> None:
        """Make the remaining passes of the page's current request raise SupersededError."""
        with self._changed:
            if request := self._requests.get(page):
                request.superseded = True
                for one in [one for one in self._waiting if one.request is request]:
                    self._waiting.remove(one)
                    one.outcome.set_exception(SupersededError())
                self._changed.notify_all()

    def place(self, page: Hashable) -> int | None:
        """Return the place of the page's pass in the queue, from 1, or None if no pass of the page waits."""
        with self._changed:
            now = self._clock()
            line = sorted(self._started[:-1] + self._waiting, key=lambda one: self._used(one.request, now))
            request = self._requests.get(page)
            return next((place for place, one in enumerate(line, start=1) if one.request is request), None)

    def now(self, work: Callable[[], Result], cost: float = 1.0) -> Result:
        """Do `work` as a live pass. Its `cost` is charged first, so a long pass stands behind a short one."""
        one = _LivePass(_request.get() or _Request(), work, cost)
        with self._changed:
            if one.request.superseded:
                raise SupersededError
            now = self._clock()
            self._usage[one.request.visitor] = self._used(one.request, now) + cost, now
            self._live.submit(self._run_lightest)
            self._waiting.append(one)
        return one.outcome.result()

    def let_lighter_pass(self) -> None:
        """Run the waiting passes of visitors who have used less. A live pass calls this between its layers."""
        request = self._started[-1].request
        while not request.superseded:
            if not self._run_lightest():
                return
        raise SupersededError

    def give_way(self) -> None:
        """Wait for all live passes, and raise if the job was stopped. Work on a data set calls this between layers."""
        with self._changed:
            self._changed.wait_for(lambda: not self._waiting and not self._started)
        if (request := _request.get()) and request.stopped.is_set():
            raise SupersededError

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield `work` of each item, in order. Work starts only a few items ahead, so stopping wastes little."""
        ahead: deque[Future[Result]] = deque()
        try:
            for item in items:
                ahead.append(self._bulk.submit(copy_context().run, work, item))
                if len(ahead) >= 4 * self.cores:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()
        finally:
            for future in ahead:
                future.cancel()

    def side_by_side(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Run a few brief items at once, on threads of their own, so that they never queue behind a run's texts."""
        futures = [self._brief.submit(copy_context().run, work, item) for item in items]
        return [future.result() for future in futures]

    def on_all_cores(self, work: Callable[[], Result]) -> Result:
        """Run work that cannot be split by texts, such as a step of training. The work must call `give_way` often."""
        return self._wide.submit(copy_context().run, work).result()

    def _used(self, request: _Request, now: float) -> float:
        """Return how much computation the request's visitor has used, counting older use for less."""
        amount, then = self._usage.get(request.visitor, (0.0, now))
        return _decayed(amount, now - then)

    def _overtakes(self, one: _LivePass, running: _LivePass, now: float) -> bool:
        """Return True if the waiting pass should preempt the running one.

        A visitor's usage fades during a slow pass, so a much shorter pass is also compared with the usage at its start.
        """
        used = self._used(one.request, now)
        return used < self._used(running.request, now) or (2 * one.cost < running.cost and used < running.charge)

    def _run_lightest(self) -> bool:
        """Run the waiting pass whose visitor has used least, unless the pass under way should go on instead."""
        with self._changed:
            now = self._clock()
            one = min(self._waiting, key=lambda one: self._used(one.request, now), default=None)
            if one is None or (self._started and not self._overtakes(one, self._started[-1], now)):
                return False
            one.charge = self._used(one.request, now)
            self._waiting.remove(one)
            self._started.append(one)
        try:
            one.outcome.set_result(one.work())
        except BaseException as error:  # it belongs to the thread that waits, not to a pass that paused for this one
            one.outcome.set_exception(error)
        with self._changed:
            self._started.pop()
            for paused in self._started[-1:]:
                paused.charge = _decayed(paused.charge, self._clock() - now)
            self._changed.notify_all()
        return True


SCHEDULER = Scheduler()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=SCHEDULER.reset)
