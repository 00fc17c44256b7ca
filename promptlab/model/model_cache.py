"""The models in memory: one copy of each, up to a limit."""

import gc
import threading
from collections.abc import Hashable
from pathlib import Path
from weakref import WeakValueDictionary

from cachetools import LRUCache, TTLCache

from promptlab.errors import PromptlabError
from promptlab.host import memory, trained_models
from promptlab.messages import Message, Plural, joined
from promptlab.model import checkpoint
from promptlab.model.deferred import LAYOUTS, open_deferred
from promptlab.model.model import Model
from promptlab.model.pretrained import BUILDING

IN_USE_SECONDS = 20


class AllModelsInUseError(PromptlabError):
    """Every loaded model is in use, so none can be evicted. One may be free a moment later."""


class ModelCache:
    """An LRU cache of models. If `strict`, a model in use is never evicted, and a new model is refused instead.

    If the cache `defers`, it loads a model's network only when a text needs it, where the model allows that.
    """

    def __init__(
        self, size: float = 2, *, strict: bool = False, defers: bool = False, in_use_seconds: float = IN_USE_SECONDS
    ) -> None:
        self._size, self._strict, self._defers = size, strict, defers
        self._kept: LRUCache[Hashable, Model] = LRUCache(size)
        self._in_use: TTLCache[Hashable, Model] = TTLCache(size, in_use_seconds)
        self._alive: WeakValueDictionary[Hashable, Model] = WeakValueDictionary()  # a run may hold an evicted model
        self._lock = threading.Lock()

    def __contains__(self, name: str) -> bool:
        return checkpoint.identify(name) in self._alive

    @property
    def problems(self) -> list[Message]:
        with self._lock:
            return [model.problem for model in self._alive.values() if model.problem]

    def load(self, name: str) -> Model:
        """Return the model of this name, and load it if need be. A download blocks only callers who want that model."""
        identity = checkpoint.identify(name)
        if model := self._alive.get(identity):
            return self._keep(identity, model)
        folder = checkpoint.locate(name)
        with BUILDING:  # one at a time, so that two who ask for the same model get one copy
            if model := self._alive.get(identity):
                return self._keep(identity, model)
            if self._strict:
                with self._lock:
                    self._evict_for_new_model()
            self._make_room_in_memory(name, checkpoint.float32_bytes(folder))
            return self._keep(identity, self._open(checkpoint.short_name(name), folder))

    def forget(self, name: str) -> None:
        """Evict a model whose files are about to be deleted."""
        identity = checkpoint.identify(name)
        with self._lock:
            self._kept.pop(identity, None)
            self._in_use.pop(identity, None)

    def _open(self, name: str, folder: Path) -> Model:
        if self._defers and name in LAYOUTS:
            return open_deferred(name, folder)
        from promptlab.model.loading import build_model  # here, because it imports torch

        return build_model(name, folder)

    def _make_room_in_memory(self, name: str, needed: int) -> None:
        """Drop the idle models if the new one would not fit beside them. Refuse it if it still does not fit."""
        if needed > memory.free_memory():
            with self._lock:
                for identity in self._idle():
                    del self._kept[identity]
            gc.collect()
        memory.check_memory(
            needed, Message("Loading {model}", model=name), Message("Close other programs, or choose a smaller model.")
        )

    def _idle(self) -> list[Hashable]:
        self._in_use.expire()
        return [identity for identity in self._kept if identity not in self._in_use]

    def _keep(self, identity: Hashable, model: Model) -> Model:
        with self._lock:
            self._alive[identity] = self._kept[identity] = self._in_use[identity] = model
        return model

    def _evict_for_new_model(self) -> None:
        """Evict idle models until there is room for one more, or refuse if all are in use."""
        idle = self._idle()
        while len(self._alive) >= self._size:
            if not idle:
                # The name of a visitor's trained model is the key to it.
                names = [
                    Message("a trained model") if trained_models.is_name(model.name) else model.name
                    for model in self._alive.values()
                ]
                message = Plural(
                    "This server has room for {n} model, which is in use: {models}. Choose that model, or wait a "
                    "minute.",
                    "This server has room for {n} models, and all are in use: {models}. Choose one of them, or wait a "
                    "minute.",
                    int(self._size),
                    code="all-models-in-use",
                    models=joined(names, ", "),
                )
                raise AllModelsInUseError(message, "model")
            del self._kept[idle.pop(0)]


# For every Lab and command in a process. The app has a cache of its own, under the host's limits.
SHARED_MODELS = ModelCache(defers=True)


def load_model(name: str) -> Model:
    return SHARED_MODELS.load(name)
