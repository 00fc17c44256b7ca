"""The fast path for decoders, on every device. It runs transformers' own layers under one attention mask.

A token attends only to earlier tokens. So the prefix that all texts share is read once, and its keys and values are
cached. The texts of a batch lie end to end in one sequence, without padding. Each is followed by the word prefixes:
every label word's first token, its first two, and so on. The mask lets a token attend to the shared prefix, to its
own text and to its own word.
"""

import threading
from collections.abc import Sequence
from typing import Any

import torch
from cachetools import LRUCache
from torch import Tensor
from torch.nn import functional
from transformers import DynamicCache

from promptlab.model.batching import slices_by_tokens
from promptlab.model.forward.base import ForwardPath, Pause, pausing
from promptlab.model.tokens import Ids, Tokens

# In these, the mask and the position ids alone decide what a token attends to.
FAMILIES = ("gpt2", "gpt_neox", "opt", "llama", "mistral", "qwen2", "qwen3", "olmo2", "phi", "phi3", "gemma", "smollm3")
MAX_SEQUENCE_TOKENS = 2_048  # a larger batch is split, because attention costs the square of a sequence's length
_MAX_CACHE_BYTES = 256_000_000

KeysAndValues = Tensor  # (layers, 2, 1, key heads, tokens, d / heads)


class DecoderPath(ForwardPath):
    batch_tokens = 192

    def __init__(self, network: Any) -> None:
        super().__init__(network)
        self._prefixes: LRUCache[Ids, KeysAndValues] = LRUCache(_MAX_CACHE_BYTES, getsizeof=lambda kept: kept.nbytes)
        self._lock = threading.Lock()

    @staticmethod
    def supports(config: Any) -> bool:
        """Return whether the model can share a sequence among texts.

        Our mask would override a sliding window, and `longrope` makes every position depend on the total length.
        """
        rope_type = (getattr(config, "rope_parameters", None) or {}).get("rope_type")
        return config.model_type in FAMILIES and rope_type != "longrope" and not getattr(config, "sliding_window", None)

    def forward(self, batch: Sequence[Tokens], pause: Pause = None) -> list[Tensor]:
        """Return each text's (k, d) vectors, which predict the token in the blank and after each word prefix."""
        parts = slices_by_tokens(batch, MAX_SEQUENCE_TOKENS, self.tokens_read)
        with pausing(pause):
            return [rows for part in parts for rows in self._read_as_one_sequence(part)]

    def _read_as_one_sequence(self, batch: Sequence[Tokens]) -> list[Tensor]:
        shared = min(common_length(batch[0].ids, tokens.ids[: tokens.prefix_length]) for tokens in batch)
        prefix = tuple(batch[0].ids[:shared])
        cache = self._cached_part_of(prefix)
        cached = cache.get_seq_length()

        ids, masks = list(prefix[cached:]), [attention_mask(shared - cached, ())]
        wanted: list[int] = []  # the positions whose next token is scored
        learned: dict[int, Any] = {}
        for tokens in batch:
            learned |= {len(ids) + place - shared: vector for place, vector in tokens.learned.items()}
            ids += tokens.ids[shared:] + [word_prefix[-1] for word_prefix in tokens.word_prefixes]
            masks.append(attention_mask(len(tokens.ids) - shared, tokens.word_prefixes))
            wanted += range(len(ids) - len(tokens.word_prefixes) - 1, len(ids))
        device = self.network.device
        attends = functional.pad(torch.block_diag(*masks).to(device), (cached, 0), value=True)  # (ids, cached + ids)
        attends[shared - cached :, :shared] = True

        output = self.network.base_model(
            inputs_embeds=self.embed(ids, learned)[None],
            attention_mask=additive(attends),
            position_ids=attends.sum(dim=1)[None] - 1,  # a token stands right after all that it attends to
            cache=cache,
            use_cache=True,
        )
        if cached < shared and torch.is_inference_mode_enabled():  # in training, the next step outdates the keys
            self._keep(prefix, cache)
        return list(output.last_hidden_state[0, wanted].split([len(tokens.word_prefixes) + 1 for tokens in batch]))

    def _cached_part_of(self, prefix: Ids) -> DynamicCache:
        """Return a new cache with as much of the prefix as was read before, such as all but a new demonstration."""
        with self._lock:
            nearest = max(self._prefixes, key=lambda other: common_length(other, prefix), default=())
            length = common_length(nearest, prefix)
            layers = self._prefixes[nearest][..., :length, :] if length else ()
        return DynamicCache([(keys, values) for keys, values in layers])

    def _keep(self, prefix: Ids, cache: DynamicCache) -> None:
        """Store the prefix's share of a cache that also holds the texts after it."""
        own = slice(len(prefix))
        kept = torch.stack([torch.stack([keys[..., own, :], values[..., own, :]]) for keys, values, *_ in cache])
        if kept.nbytes <= _MAX_CACHE_BYTES:
            with self._lock:
                self._prefixes[prefix] = kept


def common_length(first: Sequence[int], second: Sequence[int]) -> int:
    """Count the tokens that both sequences begin with."""
    shorter = min(len(first), len(second))
    return next((place for place in range(shorter) if first[place] != second[place]), shorter)


def attention_mask(length: int, word_prefixes: Sequence[Ids]) -> Tensor:
    """Return which tokens attend to which, among a text's `length` tokens and the last token of each word prefix.

    >>> attention_mask(2, [(7,), (7, 8), (9,)]).int().tolist()
    [[1, 0, 0, 0, 0], [1, 1, 0, 0, 0], [1, 1, 1, 0, 0], [1, 1, 1, 1, 0], [1, 1, 0, 0, 1]]
    """
    attends = torch.ones(length + len(word_prefixes), length + len(word_prefixes), dtype=torch.bool).tril()
    if word_prefixes:
        continues = [[own[: len(other)] == other for other in word_prefixes] for own in word_prefixes]
        attends[length:, length:] = torch.tensor(continues)
    return attends


def additive(attends: Tensor) -> Tensor:
    """Turn a mask of booleans into the (1, 1, rows, columns) numbers that attention adds to its scores."""
    return torch.where(attends, 0.0, -torch.inf)[None, None]
