"""From token ids to mask states, by the quickest exact way that the model and the device allow."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from promptlab.errors import PromptlabError
from promptlab.model.fast import FastPath
from promptlab.model.plain import TOLERANCE, PlainPath
from promptlab.model.streams import STREAMS
from promptlab.model.tokens import Tokens
from promptlab.scoring import MaskStates

_GPU_SLICE = 512


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


class Encoder:
    def __init__(self, network: Any, probe: Tokens, device: str) -> None:
        self.device = device
        self.plain = PlainPath(network, probe)
        self.head = self.plain.head
        self._weight, self._bias = torch.from_numpy(self.head.weight), torch.from_numpy(self.head.bias)
        self.fast = self._checked_fast_path(network, probe) if device == "cpu" else None
        self._batch_size = 64
        network.to(device)

    def _checked_fast_path(self, network: Any, probe: Tokens) -> FastPath | None:
        if not FastPath.knows(network.config):
            return None
        fast = FastPath(network)
        error = (fast.hidden(probe) - self.plain.hidden([probe])[0]) @ self._weight.T
        return fast if error.abs().max() < TOLERANCE else None

    def now(self, tokens: Tokens) -> MaskStates:
        """One text, for a person who is waiting."""

        def work() -> MaskStates:
            h = self.fast.hidden(tokens) if self.fast else self.plain.hidden([tokens])[0]
            return self._states([tokens], [h])

        return STREAMS.now(work)

    def stream(self, texts: Iterable[Tokens], *, mixed: bool = False) -> Iterator[MaskStates]:
        """Many texts: their states in order, a few at a time."""
        if mixed and not self.fast:
            raise PromptlabError("Mixed precision needs a BERT, DistilBERT or RoBERTa model on the CPU.", "model")
        if self.device != "cpu":
            return self.batched(texts)

        def work(tokens: Tokens) -> MaskStates:
            STREAMS.give_way()
            h = self.fast.hidden(tokens, STREAMS.give_way, mixed=mixed) if self.fast else self.plain.hidden([tokens])[0]
            return self._states([tokens], [h])

        return STREAMS.map(work, texts)

    def batched(self, texts: Iterable[Tokens]) -> Iterator[MaskStates]:
        """For a GPU. Texts are sorted by length only within a slice, so a prefix stays a fair sample."""
        texts = iter(texts)
        while part := list(islice(texts, _GPU_SLICE)):
            order = sorted(range(len(part)), key=lambda row: -len(part[row].ids))
            found: dict[int, Tensor] = {}
            while rows := order[len(found) : len(found) + self._batch_size]:
                STREAMS.give_way()
                try:
                    found.update(zip(rows, self.plain.hidden([part[row] for row in rows]), strict=True))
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
