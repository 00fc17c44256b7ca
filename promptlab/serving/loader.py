"""Loading models in the background, so that the page can say what is happening and stay usable."""

import threading
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

from promptlab.model import checkpoint
from promptlab.model.model_cache import ModelCache

_RETRY_SECONDS = 15


@dataclass
class _Attempt:
    notice: str
    outcome: Future[None] = field(default_factory=Future)
    began: float = field(default_factory=time.monotonic)
    ended: float = float("inf")


class Loader:
    def __init__(self, models: ModelCache) -> None:
        self._models = models
        self._attempts: dict[str, _Attempt] = {}
        self._lock = threading.Lock()

    def pending(self, name: str, patience: float = 0.3) -> str | None:
        """None once the model is in memory, else what is under way. Raises the reason if it cannot be loaded."""
        if name in self._models:
            return None
        with self._lock:
            now = time.monotonic()
            self._attempts = {key: old for key, old in self._attempts.items() if now < old.ended}
            if name not in self._attempts:
                notice = f"Loading {name}." if checkpoint.on_disk(name) else checkpoint.download_notice(name)
                self._attempts[name] = _Attempt(notice)
                threading.Thread(target=self._load, args=(name, self._attempts[name]), daemon=True).start()
            attempt = self._attempts[name]
        if wait([attempt.outcome], patience).done:
            return attempt.outcome.result()
        return f"{attempt.notice} {time.monotonic() - attempt.began:.0f} s so far."

    def _load(self, name: str, attempt: _Attempt) -> None:
        try:
            self._models.load(name)
        except Exception as error:  # handed to whoever asks, and remembered so that typing does not retry it
            attempt.ended = time.monotonic() + _RETRY_SECONDS
            attempt.outcome.set_exception(error)
        else:
            attempt.ended = 0
            attempt.outcome.set_result(None)
