"""ZeroGPU on Hugging Face Spaces: a watching visitor's requests bring their run forward on a borrowed GPU.

The GPU exists only inside a `spaces.GPU` function, which runs in a forked process and is charged to the request
that calls it. The run itself stays on the CPU throughout, and skips the rows that the GPU has done.
"""

import logging
import threading
import time
from collections.abc import Callable, Hashable

from promptlab.datasets.public import texts_of
from promptlab.model.loading import encode_elsewhere
from promptlab.model.tokens import Tokens
from promptlab.scoring import MaskStates
from promptlab.serving.jobs import Jobs
from promptlab.states.passes import Pass

CALL_SECONDS = 20  # a call is refused unless the visitor's quota has this much left
WORK_SECONDS = 12  # no batch starts after this
SLICE = 2_048
_FEWEST = 32  # fewer texts are not worth a call
_RETRY_SECONDS = 600

Encode = Callable[[str, list[Tokens]], MaskStates]


def _on_gpu(model: str, texts: list[Tokens]) -> MaskStates:
    return encode_elsewhere(model, texts, "cuda", WORK_SECONDS)


def borrow_gpu(jobs: Jobs) -> "GpuHelper":
    """Call it before launch, which fails on ZeroGPU unless a GPU function exists."""
    import spaces  # only here, because it patches torch as it is imported

    return GpuHelper(jobs, spaces.GPU(duration=CALL_SECONDS)(_on_gpu))


class GpuHelper:
    def __init__(self, jobs: Jobs, encode: Encode) -> None:
        self._jobs, self._encode = jobs, encode
        self._refused: dict[str, float] = {}
        self._under_way: dict[Hashable, str] = {}  # by pass, so that a shared run is charged once
        self._lock = threading.Lock()

    def advance(self, visitor: str) -> str | None:
        """One slice of the visitor's run, if they have one. Returns what to tell them, if the GPU was refused."""
        if chosen := self._claim(visitor):
            one, rows = chosen
            try:
                texts = texts_of(one.data)
                filled = [one.model.tokenizer.fill(one.prompt, texts[row], one.masks) for row in rows]
                states = self._encode(one.model.name, filled)
                one.keep(rows[: len(states)], states, device="cuda")
            except Exception as error:  # spaces raises gr.Error for a quota, and anything for a scheduler in trouble
                logging.getLogger(__name__).warning("No GPU for a run: %r", error)
                with self._lock:
                    self._refused[visitor] = time.monotonic()
                return "No GPU is to be had for now, so your run goes on with the CPU."
            finally:
                with self._lock:
                    del self._under_way[one.name]
        return None

    def _claim(self, visitor: str) -> tuple[Pass, list[int]] | None:
        needs = [need for status in self._jobs.of(visitor).values() for need in status.work.needs(status.limit)]
        with self._lock:
            self._refused = {who: at for who, at in self._refused.items() if time.monotonic() - at < _RETRY_SECONDS}
            if visitor in self._refused or visitor in self._under_way.values():
                return None
            for one, limit in sorted(needs, key=lambda need: need[0].done):
                if one.name not in self._under_way and len(rows := one.missing(limit)[:SLICE]) >= _FEWEST:
                    self._under_way[one.name] = visitor
                    return one, rows
        return None
