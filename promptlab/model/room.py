"""Which models are in memory. A process holds one copy of each, and only so many."""

import threading
import time
from collections import OrderedDict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from promptlab.errors import PromptlabError
from promptlab.wording import counted

if TYPE_CHECKING:
    from promptlab.model.loading import Model

IN_USE_SECONDS = 20


class Room:
    """The least recently used model makes way. If `strict`, one in use never does, and the newcomer is refused."""

    def __init__(self) -> None:
        self.size: float = 2
        self.strict = False
        self._kept: OrderedDict[Hashable, tuple[Model, float]] = OrderedDict()
        self._alive: WeakValueDictionary[Hashable, Model] = WeakValueDictionary()  # a run may hold one that made way
        self._arriving = 0
        self._lock = threading.RLock()

    def __contains__(self, identity: Hashable) -> bool:
        return identity in self._alive

    def get(self, identity: Hashable) -> "Model | None":
        model = self._alive.get(identity)
        return model and self.keep(identity, model)

    def keep(self, identity: Hashable, model: "Model") -> "Model":
        with self._lock:
            self._alive[identity], self._kept[identity] = model, (model, time.monotonic())
            self._kept.move_to_end(identity)
            while len(self._kept) > self.size:
                self._kept.popitem(last=False)
        return model

    @contextmanager
    def place(self) -> Iterator[None]:
        """Hold a place while a model loads."""
        with self._lock:
            if self.strict:
                self._clear_one()
            self._arriving += 1
        try:
            yield
        finally:
            with self._lock:
                self._arriving -= 1

    def _clear_one(self) -> None:
        idle = [identity for identity, (_, used) in self._kept.items() if time.monotonic() - used >= IN_USE_SECONDS]
        while len(self._alive) + self._arriving >= self.size:
            if not idle:
                names = ", ".join(model.name for model in self._alive.values()) or "one that is loading"
                raise PromptlabError(
                    f"This server has room for {counted(int(self.size), 'model')}, all in use: {names}. "
                    "Choose one of them, or try again in a minute.",
                    "model",
                )
            del self._kept[idle.pop(0)]


ROOM = Room()
