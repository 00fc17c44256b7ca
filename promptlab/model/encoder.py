"""From token ids to mask states, by the quickest exact way that the model and the device allow."""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from promptlab.errors import PromptlabError
from promptlab.host.machine import on_zero_gpu
from promptlab.model.fast import FastPath
from promptlab.model.plain import TOLERANCE, PlainPath
from promptlab.model.scheduler import SCHEDULER
from promptlab.model.tokens import Tokens
from promptlab.scoring import Floats, Head, MaskStates

_GPU_SLICE = 512
_MIXED_SLICE = 5


def best_device() -> str:
    if on_zero_gpu():
        return "cpu"
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def _slices(texts: Iterable[Tokens], size: int) -> Iterator[list[Tokens]]:
    texts = iter(texts)
    while part := list(islice(texts, size)):
        yield part


def _agree(fast: FastPath, plain: PlainPath, probe: Tokens) -> bool:
    ours, reference = (plain.head.logits(path.hidden([probe])[0].numpy()) for path in (fast, plain))
    return bool(np.abs(ours - reference).max() < TOLERANCE)


class Encoder:
    def __init__(self, network: Any, probe: Tokens, device: str) -> None:
        self.device = device
        plain = PlainPath(network, probe)
        fast = FastPath(network) if device == "cpu" and FastPath.knows(network.config) else None
        if fast and _agree(fast, plain, probe):
            self.path: FastPath | PlainPath = fast
            self.head = Head(fast.output_weight.detach().numpy(), plain.head.bias.copy())
        else:
            self.path, self.head = plain, plain.head
            network.to(device)
        self._weight, self._bias = torch.from_numpy(self.head.weight), torch.from_numpy(self.head.bias)
        self._batch_size = 64

    def now(self, tokens: Tokens) -> MaskStates:
        """One text, for a person who is waiting."""
        return SCHEDULER.now(lambda: self._states([tokens], self.path.hidden([tokens])))

    def layers(self, tokens: Tokens) -> list[Floats]:
        """The mean vector of the blank's positions: in the embedding table, then after each layer."""
        layers = SCHEDULER.now(lambda: self.path.layers(tokens.ids))
        return [rows[list(tokens.blank)].mean(dim=0).cpu().numpy() for rows in layers]

    def seconds_per_token(self, tokens: Tokens) -> float:
        """A run's pace on this machine. Timed with right of way, so that other work does not spoil it."""
        batch = [tokens] * (1 if self.device == "cpu" else 8)

        def once() -> float:
            started = time.perf_counter()
            self.path.hidden(batch)
            return time.perf_counter() - started

        seconds = SCHEDULER.now(lambda: min(once(), once())) / (len(batch) * len(tokens.ids))
        return seconds * SCHEDULER.live_cores / SCHEDULER.cores if self.device == "cpu" else seconds

    def stream(self, texts: Iterable[Tokens], *, mixed: bool = False) -> Iterator[MaskStates]:
        """Many texts: their states in order, a few at a time."""
        if mixed and not isinstance(self.path, FastPath):
            raise PromptlabError("Mixed precision needs a BERT, DistilBERT or RoBERTa model on the CPU.", "model")
        if self.device != "cpu":
            return self.batched(texts)

        def work(batch: list[Tokens]) -> MaskStates:
            SCHEDULER.give_way()
            if isinstance(self.path, FastPath):
                return self._states(batch, self.path.hidden(batch, SCHEDULER.give_way, mixed=mixed))
            return self._states(batch, self.path.hidden(batch))

        # Exact products are as fast for one text as for several, and one at a time keeps Stop prompt.
        return SCHEDULER.map(work, _slices(texts, _MIXED_SLICE if mixed else 1))

    def batched(self, texts: Iterable[Tokens]) -> Iterator[MaskStates]:
        """For a GPU. Texts are sorted by length only within a slice, so a prefix stays a fair sample."""
        for part in _slices(texts, _GPU_SLICE):
            order = sorted(range(len(part)), key=lambda row: -len(part[row].ids))
            found: dict[int, Tensor] = {}
            while rows := order[len(found) : len(found) + self._batch_size]:
                SCHEDULER.give_way()
                try:
                    found.update(zip(rows, self.path.hidden([part[row] for row in rows]), strict=True))
                except RuntimeError as error:
                    if "out of memory" not in str(error):  # MPS has no error class of its own
                        raise
                    if len(rows) == 1:
                        raise PromptlabError(
                            "The GPU has too little free memory for even one text.", "model"
                        ) from error
                    self._batch_size = len(rows) // 2
            yield self._states(part, [found[row] for row in range(len(part))])

    @torch.inference_mode()
    def _states(self, texts: Sequence[Tokens], hidden: list[Tensor]) -> MaskStates:
        h = torch.stack(hidden)
        z = torch.nn.functional.linear(h, self._weight, self._bias).logsumexp(dim=-1)
        lengths = np.array([(tokens.text_tokens, len(tokens.text)) for tokens in texts], dtype=np.int32)
        return MaskStates(h.numpy(), z.numpy(), lengths[:, 0], lengths[:, 1])
