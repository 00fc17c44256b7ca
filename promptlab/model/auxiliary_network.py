"""Loading and running an embedding model or an entailment model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from promptlab.host import memory
from promptlab.messages import Message
from promptlab.model.checkpoint import float32_bytes
from promptlab.model.forward.onednn import packed_copy
from promptlab.model.pretrained import BUILDING, reading_checkpoint
from promptlab.model.scheduler import SCHEDULER
from promptlab.scoring import Floats

_BATCH_TOKENS = 512
_MAX_CHARACTERS_PER_TOKEN = 8  # few texts average more

Ids = list[int]


@dataclass(eq=False)
class Auxiliary:
    network: Any
    tokenizer: Any
    variants: dict[int, Any] = field(default_factory=dict)  # copies of the network that share its weights

    def tokenize(self, texts: Sequence[str], seconds: Sequence[str] | None = None, *, limit: int) -> list[Ids]:
        """Return the token ids of each text, or of each pair, truncated to `limit`."""
        prefixes = [text[: _MAX_CHARACTERS_PER_TOKEN * limit] for text in texts]
        return self.tokenizer(prefixes, seconds, truncation=True, max_length=limit, split_special_tokens=True).input_ids

    @staticmethod
    def run(forward: Callable[[Tensor, Tensor], Tensor], inputs: Sequence[Ids]) -> Floats:
        """Return `forward(ids, attention_mask)` for each input, in order. Inputs of similar length share a batch."""

        @torch.inference_mode()
        def work(rows: list[int]) -> Floats:
            ids = [torch.tensor(inputs[row]) for row in rows]
            mask = pad_sequence([torch.ones_like(one) for one in ids], batch_first=True)
            return forward(pad_sequence(ids, batch_first=True), mask).numpy()

        def in_background(rows: list[int]) -> Floats:
            SCHEDULER.give_way()
            return work(rows)

        if len(inputs) == 1:  # a person is probably waiting for it
            return SCHEDULER.now(lambda: work([0]))
        order = sorted(range(len(inputs)), key=lambda row: -len(inputs[row]))
        return np.concatenate(list(SCHEDULER.map(in_background, _batches(order, inputs))))[np.argsort(order)]


_in_use: WeakValueDictionary[Path, Auxiliary] = WeakValueDictionary()  # so that all visitors share one copy


def load(name: str, folder: Path, loader: Any) -> Auxiliary:
    """Load the model with one of transformers' auto classes. The model stays in memory while a caller holds it."""
    with BUILDING:
        if (model := _in_use.get(folder)) is None:
            loading = Message("Loading {model}", model=name)
            memory.check_memory(float32_bytes(folder), loading, Message("Close other programs."))
            with reading_checkpoint(name, folder) as options:
                network = loader.from_pretrained(folder, dtype=torch.float32, **options)
                tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **options)
            model = _in_use[folder] = Auxiliary(packed_copy(network.eval()), tokenizer)
        return model


def _batches(longest_first: list[int], inputs: Sequence[Ids]) -> Iterator[list[int]]:
    start = 0
    while start < len(longest_first):
        size = max(1, _BATCH_TOKENS // len(inputs[longest_first[start]]))
        yield longest_first[start : start + size]
        start += size
