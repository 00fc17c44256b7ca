"""Sharing the cores: data sets get a thread for each core, and pause for a person who is waiting for one text."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import torch

from promptlab.host.machine import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")


def _use_threads(count: int) -> None:
    torch.get_num_threads()  # a thread's first call adopts the process-wide count, so get that over with
    torch.set_num_threads(count)


class Scheduler:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """For a forked process too, which inherits the counts but none of the threads."""
        self.cores = usable_cores()
        self.live_cores = min(self.cores, 8)  # one text cannot keep more busy
        self._bulk = ThreadPoolExecutor(self.cores, "promptlab-bulk", _use_threads, (1,))
        self._live = ThreadPoolExecutor(1, "promptlab-live", _use_threads, (self.live_cores,))
        self._waiting = 0
        self._changed = threading.Condition()

    def now(self, work: Callable[[], Result]) -> Result:
        """Do `work` on all cores, while the threads for data sets pause."""
        with self._changed:
            self._waiting += 1
        try:
            return self._live.submit(work).result()
        finally:
            with self._changed:
                self._waiting -= 1
                self._changed.notify_all()

    def give_way(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._waiting)

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in order. Work starts only a few items ahead, so stopping wastes little."""
        ahead: deque[Future[Result]] = deque()
        try:
            for item in items:
                ahead.append(self._bulk.submit(work, item))
                if len(ahead) >= 4 * self.cores:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()
        finally:
            for future in ahead:
                future.cancel()


SCHEDULER = Scheduler()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=SCHEDULER.reset)
