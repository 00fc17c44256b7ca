"""The fast path on a CPU for decoders: the Llama family and GPT-2.

A token sees only those before it. So the opening that all texts share is read once, and its keys and values are kept.
The texts of a batch lie end to end, unpadded, each followed by the stems of all its words. A mask lets a token attend
to the opening, to its own text, and to its own stem. The last layer runs only where a next token is wanted.
"""

import threading
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import torch
from cachetools import LRUCache
from torch import Tensor, nn
from torch.nn import functional

from promptlab.model.fast import Linear
from promptlab.model.plain import Pause
from promptlab.model.tokens import Ids, Tokens

_CACHE_BYTES = 256_000_000

KVCache = Tensor  # (layers, 2, key heads, tokens, d / heads): some tokens' keys, then their values


@dataclass(frozen=True)
class _Layer:
    attention_norm: nn.Module
    project: Linear  # to the queries, keys and values, side by side
    mix: Linear
    output_norm: nn.Module
    up: Callable[[Tensor], Tensor]
    down: Linear


def _llama_layer(layer: Any) -> _Layer:
    attention, mlp = layer.self_attn, layer.mlp
    project = Linear(torch.cat([attention.q_proj.weight, attention.k_proj.weight, attention.v_proj.weight]))
    mix, gate, up, down = (Linear(one.weight) for one in (attention.o_proj, mlp.gate_proj, mlp.up_proj, mlp.down_proj))
    norm_1, norm_2 = deepcopy((layer.input_layernorm, layer.post_attention_layernorm))
    return _Layer(norm_1, project, mix, norm_2, lambda x: functional.silu(gate(x), inplace=True).mul_(up(x)), down)


def _gpt2_layer(layer: Any) -> _Layer:
    parts = layer.attn.c_attn, layer.attn.c_proj, layer.mlp.c_fc, layer.mlp.c_proj
    project, mix, up, down = (Linear(one.weight.T.contiguous(), one.bias) for one in parts)
    norm_1, norm_2 = deepcopy((layer.ln_1, layer.ln_2))
    return _Layer(norm_1, project, mix, norm_2, lambda x: functional.gelu(up(x), approximate="tanh"), down)


class CausalPath:
    """It copies what it needs, so that the network can be dropped and its weights are not in memory twice."""

    batch_tokens = 192

    def __init__(self, network: Any) -> None:
        base, config = network.base_model, network.config
        if config.model_type == "gpt2":  # it learns a vector for each position, where Llama rotates queries and keys
            self._layers, ends = [_gpt2_layer(layer) for layer in base.h], (base.wte, base.wpe, None, base.ln_f)
        else:
            self._layers = [_llama_layer(layer) for layer in base.layers]
            ends = base.embed_tokens, None, base.rotary_emb, base.norm
        copies = deepcopy((*ends, network.get_output_embeddings().weight))  # together, so that tied weights stay tied
        self._embed, self._embed_positions, self._rotary, self._norm, self.output_weight = copies
        self._heads = config.num_attention_heads
        self._key_heads = getattr(config, "num_key_value_heads", self._heads)
        head_width = getattr(config, "head_dim", config.hidden_size // self._heads)
        self._nothing = torch.empty(len(self._layers), 2, self._key_heads, 0, head_width)
        self._openings: LRUCache[Ids, KVCache] = LRUCache(_CACHE_BYTES, getsizeof=lambda cache: cache.nbytes)
        self._lock = threading.Lock()

    @staticmethod
    def knows(config: Any) -> bool:
        """Llama's `longrope` changes every position's angle with the length of the whole, so nothing can be shared."""
        if config.model_type == "llama":
            return config.rope_parameters["rope_type"] != "longrope"
        return config.model_type == "gpt2"

    @torch.inference_mode()
    def hidden(self, batch: Sequence[Tokens], pause: Pause = None) -> list[Tensor]:
        """For each text, the (k, d) vectors that predict the token in the blank, and the token after each stem."""
        shared = min(in_common(batch[0].ids, tokens.ids[: tokens.opening]) for tokens in batch)
        ids: list[int] = []
        wanted: list[int] = []
        masks = []
        for tokens in batch:
            ids += tokens.ids[shared:] + [stem[-1] for stem in tokens.stems]
            masks.append(attention_mask(len(tokens.ids) - shared, tokens.stems))
            wanted += range(len(ids) - len(tokens.stems) - 1, len(ids))
        cache = self._cache_of(tuple(batch[0].ids[:shared]), pause)
        x, _ = self._read(ids, torch.block_diag(*masks), cache, wanted, pause)
        return list(self._norm(x).split([len(tokens.stems) + 1 for tokens in batch]))

    def _cache_of(self, opening: Ids, pause: Pause) -> KVCache:
        """It reads only what no earlier opening began with, such as a demonstration that was added."""
        with self._lock:
            nearest = max(self._openings, key=lambda other: in_common(other, opening), default=())
            known = in_common(nearest, opening)
            cache = self._openings.get(nearest, self._nothing)[..., :known, :]
        if rest := opening[known:]:
            _, more = self._read(rest, attention_mask(len(rest), ()), cache, [], pause)
            cache = torch.cat([cache, torch.stack(more)], dim=-2)
            if cache.nbytes <= _CACHE_BYTES:
                with self._lock:
                    self._openings[opening] = cache
        return cache

    def _read(
        self, ids: Sequence[int], sees: Tensor, cache: KVCache, wanted: list[int], pause: Pause
    ) -> tuple[Tensor, list[Tensor]]:
        """Read t tokens after those in `cache`; `sees` (t, t) says which of them each attends to.

        Gives the last layer's (wanted, d) output. If none is wanted, it gives each layer's keys and values instead.
        """
        before = cache.shape[-2]
        positions = before + sees.sum(dim=1) - 1  # a token stands right after all that it sees
        mask = functional.pad(torch.where(sees, 0.0, -torch.inf), (before, 0))
        x = self._embed(torch.tensor(ids))
        if self._rotary:
            cos, sin = self._rotary(x, positions[None])
        else:
            x += self._embed_positions(positions)
        found = []
        for layer, earlier in zip(self._layers, cache, strict=True):
            if pause:
                pause()
            heads = layer.project(layer.attention_norm(x)).unflatten(1, (-1, cache.shape[-1])).transpose(0, 1)
            if self._rotary:
                _rotate(heads[: self._heads + self._key_heads], cos, sin)
            queries, own = heads[: self._heads], heads[self._heads :].unflatten(0, (2, -1))
            if not wanted:
                found.append(own.clone())
            if layer is self._layers[-1]:
                x, queries, mask = x[wanted], queries[:, wanted], mask[wanted]
                if not wanted:
                    break
            keys, values = torch.cat([earlier, own], dim=-2)[:, None]
            context = functional.scaled_dot_product_attention(queries[None], keys, values, mask, enable_gqa=True)
            x += layer.mix(context[0].transpose(0, 1).flatten(1))
            x += layer.down(layer.up(layer.output_norm(x)))
        return x, found


def in_common(first: Sequence[int], second: Sequence[int]) -> int:
    """How many tokens both begin with."""
    shorter = min(len(first), len(second))
    return next((place for place in range(shorter) if first[place] != second[place]), shorter)


def attention_mask(length: int, stems: Sequence[Ids]) -> Tensor:
    """For a text of `length` tokens and the last token of each stem, which of them each one sees.

    >>> attention_mask(2, [(7,), (7, 8), (9,)]).int().tolist()
    [[1, 0, 0, 0, 0], [1, 1, 0, 0, 0], [1, 1, 1, 0, 0], [1, 1, 1, 1, 0], [1, 1, 0, 0, 1]]
    """
    sees = torch.ones(length + len(stems), length + len(stems), dtype=torch.bool).tril()
    if stems:
        sees[length:, length:] = torch.tensor([[stem[: len(other)] == other for other in stems] for stem in stems])
    return sees


def _rotate(heads: Tensor, cos: Tensor, sin: Tensor) -> None:
    """Rotary position embedding (Su et al. 2021), in place: each pair of numbers turns by its position's angle."""
    first, second = heads.chunk(2, dim=-1)
    turned = torch.cat([-second, first], dim=-1)
    heads.mul_(cos).addcmul_(turned, sin)
