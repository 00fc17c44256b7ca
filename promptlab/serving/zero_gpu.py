"""ZeroGPU on Hugging Face Spaces: each request from a visitor advances their run on a borrowed GPU.

The GPU exists only inside a `spaces.GPU` function, which runs in a forked process and is charged to the request
that calls it. The run itself stays on the CPU throughout, and skips the rows that the GPU has done.
"""

import logging
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from cachetools import LRUCache

from promptlab.datasets.public import texts_of
from promptlab.messages import Message
from promptlab.model import checkpoint
from promptlab.model.batching import slices_by_tokens
from promptlab.model.encoder import Encoder
from promptlab.model.loading import read_network
from promptlab.model.pretrained import BUILDING
from promptlab.model.tokens import Tokens
from promptlab.prompt.text import Text
from promptlab.scoring import Floats
from promptlab.serving.jobs import Jobs, Priority
from promptlab.states.passes import EncodingRun

CALL_SECONDS = 30  # a call is refused unless the visitor's quota has this much left
_DURATION_FACTOR = 1.5  # `spaces` multiplies the duration that it is given by this, on today's cards
WORK_SECONDS = 15  # no batch starts after this
MAX_CALL_TEXTS = 10_000  # large, because ZeroGPU also limits a visitor's number of calls
MAX_CALL_TOKENS = 2_000_000  # about what a base model processes in WORK_SECONDS
_MAX_VECTORS = 80_000  # per call. A decoder gives one for each word prefix
_MIN_TEXTS = 100  # fewer are not worth a call
_RETRY_SECONDS = 600

Encode = Callable[[str, list[Tokens]], Floats]

_spares: LRUCache[str, Encoder] = LRUCache(2)  # by model name; unlike the app's own copies, they can move to a GPU


def load_spare(name: str, probe: Tokens) -> bool:
    """Load a second copy of the model, which a forked process inherits. Return whether the copy is new."""
    with BUILDING:
        is_new = _spares.get(name) is None
        if is_new:
            # The encoder's self-check runs the probe once per word prefix, so keep only a few prefixes.
            probe = replace(probe, word_prefixes=probe.word_prefixes[:3])
            _spares[name] = Encoder(read_network(name, checkpoint.locate(name))[0], probe, None)
        return is_new


def hidden_elsewhere(name: str, texts: list[Tokens], device: str, seconds: float) -> Floats:
    """Return the hidden states of as many texts as fit in `seconds`. This runs in the forked process."""
    ends, encoder, found = time.monotonic() + seconds, _spares[name], []
    if encoder.device != device:
        encoder.move_to(device)
    for _, hidden in encoder.hidden_in_batches(texts):
        found += hidden
        if time.monotonic() >= ends:
            break
    return np.stack(found)


def borrow_gpu(jobs: Jobs) -> "GpuHelper":
    """Declare the GPU function. Call this before launch, which fails on ZeroGPU without one."""
    import spaces  # only here, because it patches torch as it is imported

    def gpu_function() -> Encode:
        @spaces.GPU(duration=int(CALL_SECONDS / _DURATION_FACTOR))
        def encode(model: str, texts: list[Tokens]) -> Floats:
            return hidden_elsewhere(model, texts, "cuda", WORK_SECONDS)

        return encode

    return GpuHelper(jobs, gpu_function)


class GpuHelper:
    def __init__(self, jobs: Jobs, gpu_function: Callable[[], Encode]) -> None:
        self._jobs, self._gpu_function, self._encode = jobs, gpu_function, gpu_function()
        self._refused: dict[str, float] = {}
        self._claims: dict[Hashable, object] = {}  # by visitor and by pass, so that a shared run is charged once

    def advance(self, visitor: str) -> Message | None:
        """Make one GPU call for the visitor's run, if they have one. Return a message if the GPU was refused."""
        now, call = time.monotonic(), object()
        self._refused = {who: at for who, at in list(self._refused.items()) if now - at < _RETRY_SECONDS}
        try:
            if visitor not in self._refused and self._claim(visitor, call) and (rows := self._rows(visitor, call)):
                self._call(rows)
        except Exception as error:  # spaces raises gr.Error for a quota, and anything for a scheduler in trouble
            logging.getLogger(__name__).warning("No GPU for a run: %r", error)
            self._refused[visitor] = time.monotonic()
            return Message("No GPU is available at the moment, so your run continues on the CPU.", code="no-gpu")
        finally:
            for key in [key for key, holder in list(self._claims.items()) if holder is call]:
                del self._claims[key]
        return None

    def _claim(self, key: Hashable, call: object) -> bool:
        """Reserve the work with this key for a GPU call. Return False if another call has reserved it."""
        return self._claims.setdefault(key, call) is call

    def _call(self, claimed: dict[EncodingRun, list[int]]) -> None:
        """Compute hidden states on the GPU for as many reserved rows as fit in one call, and store them."""
        filled = next(slices_by_tokens(_filled_templates(claimed), MAX_CALL_TOKENS, lambda tokens: len(tokens.ids)))
        model = next(iter(claimed)).model
        if load_spare(model.name, filled[0]):  # `spaces` keeps a function's process, which lacks a model loaded since
            self._encode = self._gpu_function()
        h = self._encode(model.name, filled)
        states, start = model.encoder.states(filled[: len(h)], list(h)), 0
        for one, rows in claimed.items():
            if own := states[start : start + len(rows)]:
                one.keep(rows[: len(own)], own, device="cuda")
            start += len(rows)

    def _rows(self, visitor: str, call: object) -> dict[EncodingRun, list[int]]:
        """Reserve and return the rows for one GPU call, which the visitor's running jobs share."""
        works = filter(None, (job.work for job in self._jobs.running(Priority.RUN, visitor)))
        free = [(one, limit) for work in works for one, limit in work.needs() if self._claim(one.key, call)]
        return _fill_one_call(sorted(free, key=lambda need: need[0].done))


def _filled_templates(call: dict[EncodingRun, list[int]]) -> Iterator[Tokens]:
    """Tokenise the rows of a call, lazily."""
    for one, rows in call.items():
        texts: Sequence[Text] = texts_of(one.data)
        yield from (one.plan.fill(texts[row]) for row in rows)


def _fill_one_call(needs: list[tuple[EncodingRun, int]]) -> dict[EncodingRun, list[int]]:
    """Choose the first rows that are missing, for one model and one number of vectors per text."""
    calls: dict[tuple[str, int], dict[EncodingRun, list[int]]] = {}
    for one, limit in needs:
        vectors = one.plan.blank.masks + len(one.plan.blank.word_prefixes)
        call = calls.setdefault((one.model.name, vectors), {})
        for twin in [other for other in call if other.key == one.key]:  # the sample may be the run's own first rows
            limit = max(limit, call.pop(twin)[-1] + 1)
        if rows := one.missing(limit)[: min(MAX_CALL_TEXTS, _MAX_VECTORS // vectors) - _size(call)]:
            call[one] = rows
    return next((call for call in calls.values() if _size(call) >= _MIN_TEXTS), {})


def _size(call: dict[EncodingRun, list[int]]) -> int:
    return sum(map(len, call.values()))
