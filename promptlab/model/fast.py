"""The fast path on a CPU, for BERT, DistilBERT and the RoBERTa family.

The same arithmetic as the plain path, less what the blank never sees: there is no padding, and the
last layer and the head run on the masks alone.
"""

import os
import platform
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import torch
from propcache import cached_property
from torch import Tensor, nn
from torch.nn import functional

from promptlab.model.plain import Pause
from promptlab.model.tokens import Tokens

# oneDNN picks its kernels by instruction set; torch's default library is slower on AMD processors.
ONEDNN = torch.backends.mkldnn.is_available() and platform.machine().lower() in ("x86_64", "amd64")
# It keeps a compiled kernel for each text length, 700 MB of them by default. Compiling one takes a millisecond.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")

# A layer's query, key, value, mix, up and down projections, then its two norms.
_BERT = (
    "attention.self.query attention.self.key attention.self.value attention.output.dense "
    "intermediate.dense output.dense attention.output.LayerNorm output.LayerNorm"
)
_DISTILBERT = (
    "attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
    "ffn.lin1 ffn.lin2 sa_layer_norm output_layer_norm"
)
_ROBERTA = ("encoder.layer", _BERT, "lm_head.dense", "lm_head.layer_norm")
# Where a family keeps its layers, their parts, and the dense layer and norm of its head.
_FAMILIES = {
    "bert": ("encoder.layer", _BERT, "cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm"),
    "distilbert": ("transformer.layer", _DISTILBERT, "vocab_transform", "vocab_layer_norm"),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
}


def _by_onednn(dtype: torch.dtype) -> bool:
    """oneDNN refuses bfloat16 on a processor without the instructions for it."""
    return ONEDNN and (dtype != torch.bfloat16 or torch.ops.mkldnn._is_mkldnn_bf16_supported())


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None, *, gelu: bool = False) -> Tensor:
    """x @ weight.T + bias, by oneDNN."""
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, *(("gelu", [], "none") if gelu else ("none", [], "")))


class Linear:
    def __init__(self, weight: Tensor, bias: Tensor | None = None, *, gelu: bool = False) -> None:
        self.dtype, self._gelu = weight.dtype, gelu
        self._bias = torch.zeros(len(weight)) if bias is None else bias.detach().clone()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight, 256) if _by_onednn(self.dtype) else weight

    def in_bfloat16(self) -> "Linear":
        return Linear(self._weight.to_dense().bfloat16(), self._bias, gelu=self._gelu)

    def __call__(self, x: Tensor) -> Tensor:
        x = x.to(self.dtype)
        if self._weight.is_mkldnn:
            return product(x, self._weight, self._bias, gelu=self._gelu)
        y = functional.linear(x, self._weight, self._bias.to(self.dtype))
        return functional.gelu(y) if self._gelu else y


Projection = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Layer:
    heads: int
    query: Projection
    key: Projection
    value: Projection
    mix: Projection
    up: Projection
    down: Projection
    attention_norm: nn.Module
    output_norm: nn.Module

    def __call__(self, rows: list[Tensor], keys: Sequence[Tensor], values: Sequence[Tensor]) -> list[Tensor]:
        """Advance some rows (m, d) of each text. They attend to that text's keys and values (tokens, d)."""
        return self.advance(rows, zip(keys, values, strict=True))

    def advance(self, rows: list[Tensor], attended: Iterable[tuple[Tensor, Tensor]]) -> list[Tensor]:
        """The same, with each text's keys and values as a pair, which is needed only when its turn comes."""
        x, sizes = torch.cat(rows), [len(own) for own in rows]
        texts = zip(self.query(x).split(sizes), attended, strict=True)
        context = torch.cat([self._attend(queries, keys, values) for queries, (keys, values) in texts])
        x = self.attention_norm(x + self.mix(context))
        return list(self.output_norm(x + self.down(self.up(x))).split(sizes))

    def project(self, rows: list[Tensor]) -> tuple[Sequence[Tensor], Sequence[Tensor]]:
        """Each text's keys, and each text's values."""
        x, sizes = torch.cat(rows), [len(own) for own in rows]
        return self.key(x).split(sizes), self.value(x).split(sizes)

    def _attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        q, k, v = (  # each (heads, rows, d / heads)
            rows.to(queries.dtype).unflatten(1, (self.heads, -1)).transpose(0, 1) for rows in (queries, keys, values)
        )
        if q.dtype == torch.bfloat16 and _by_onednn(q.dtype) and len(queries):  # torch's own gains nothing from it
            heads = zip((q * q.shape[-1] ** -0.5).contiguous(), k.contiguous(), v.mT.contiguous(), strict=True)
            return torch.cat([product(product(q, k).softmax(dim=-1), v) for q, k, v in heads], dim=1)
        return functional.scaled_dot_product_attention(q[None], k[None], v[None])[0].transpose(0, 1).flatten(1)


def layers_and_head(network: Any) -> tuple[list[list[Any]], nn.Module]:
    """Each layer's six projections and two norms, and the head short of its last linear layer."""
    layers, parts, dense, norm = _FAMILIES[network.config.model_type]
    found = [list(map(layer.get_submodule, parts.split())) for layer in network.base_model.get_submodule(layers)]
    return found, nn.Sequential(network.get_submodule(dense), nn.GELU(), network.get_submodule(norm))


class FastPath:
    """It copies what it needs, so that the network can be dropped and its weights are not in memory twice."""

    batch_tokens = 128

    def __init__(self, network: Any) -> None:
        layers, head = layers_and_head(network)
        ends = network.base_model.embeddings, head, network.get_output_embeddings().weight
        self._embeddings, self.head, self.output_weight = deepcopy(ends)  # together, so that tied weights stay tied
        self.blocks = []
        for *linears, norm_1, norm_2 in layers:
            q, k, v, mix, up, down = (Linear(one.weight.detach(), one.bias, gelu=one is linears[4]) for one in linears)
            heads = network.config.num_attention_heads
            self.blocks.append(Layer(heads, q, k, v, mix, up, down, deepcopy(norm_1), deepcopy(norm_2)))

    @staticmethod
    def knows(config: Any) -> bool:
        activation = getattr(config, "hidden_act", None) or getattr(config, "activation", None)
        return config.model_type in _FAMILIES and activation == "gelu" and not getattr(config, "is_decoder", False)

    @cached_property
    def _bfloat16(self) -> list[Layer]:
        return [
            Layer(*(part.in_bfloat16() if isinstance(part, Linear) else part for part in vars(layer).values()))  # type: ignore[arg-type]
            for layer in self.blocks
        ]

    def embed(self, ids: list[int]) -> Tensor:
        """The (tokens, d) vectors that enter the first layer."""
        return self._embeddings(input_ids=torch.tensor([ids]))[0]

    @torch.inference_mode()
    def hidden(self, batch: Sequence[Tokens], pause: Pause = None, *, mixed: bool = False) -> list[Tensor]:
        """For each text, the (k, d) vectors that enter the last linear layer at its masks."""
        return [self.head(rows) for rows in self.before_head(batch, pause, mixed=mixed)]

    @torch.inference_mode()
    def before_head(self, batch: Sequence[Tokens], pause: Pause = None, *, mixed: bool = False) -> list[Tensor]:
        """For each text, the encoder's (k, d) output at its masks. `pause` is called between layers.

        The texts lie end to end, unpadded. With `mixed`, the rows of the text itself are multiplied in bfloat16,
        while the template's rows, the blank among them, stay in float32. That is not exact, so only packs use it.
        """
        exact, reduced, blanks = [], [], []
        for tokens in batch:
            x = self.embed(tokens.ids)
            start, stop = (tokens.text.start, tokens.text.stop) if mixed else (0, 0)
            exact.append(torch.cat([x[:start], x[stop:]]))
            reduced.append(x[start:stop])
            blanks.append([row - (stop - start) if row >= stop else row for row in tokens.blank])
        mixed = any(len(rows) for rows in reduced)
        for depth, layer in enumerate(self.blocks):
            if pause:
                pause()
            keys, values = layer.project(exact)
            if mixed:
                more_keys, more_values = self._bfloat16[depth].project(reduced)
                keys, values = _joined(keys, more_keys), _joined(values, more_values)
            if layer is self.blocks[-1]:
                exact = [rows[blank] for rows, blank in zip(exact, blanks, strict=True)]
            elif mixed:
                reduced = self._bfloat16[depth](reduced, keys, values)
            exact = layer(exact, keys, values)
        return exact

    @torch.inference_mode()
    def layers(self, ids: list[int], pause: Pause = None) -> list[Tensor]:
        """A text's (tokens, d) vectors in the embedding table, then after each layer."""
        found, rows = [self._embeddings.word_embeddings(torch.tensor(ids))], [self.embed(ids)]
        for layer in self.blocks:
            if pause:
                pause()
            rows = layer(rows, *layer.project(rows))
            found += rows
        return found


def _joined(first: Sequence[Tensor], second: Sequence[Tensor]) -> list[Tensor]:
    return [torch.cat(pair) for pair in zip(first, second, strict=True)]
