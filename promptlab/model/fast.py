"""The fast path on a CPU, for BERT, DistilBERT and the RoBERTa family.

The same arithmetic as the plain path, less what the blank never sees: there is no padding, and the
last layer and the head run on the masks alone.
"""

import platform
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from promptlab.model.tokens import Tokens

# oneDNN picks its kernels by instruction set; torch's default library is slower on AMD processors.
_ONEDNN = torch.backends.mkldnn.is_available() and platform.machine().lower() in ("x86_64", "amd64")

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


class _Linear:
    def __init__(self, source: Any, dtype: torch.dtype, *, gelu: bool = False) -> None:
        self._dtype, self._gelu, self._bias = dtype, gelu, source.bias.detach()
        self._weight = source.weight.detach().to(dtype)
        if _ONEDNN:
            self._weight = torch.ops.mkldnn._reorder_linear_weight(self._weight, 256)

    def __call__(self, x: Tensor) -> Tensor:
        x = x.to(self._dtype)
        if _ONEDNN:
            after = ("gelu", [], "none") if self._gelu else ("none", [], "")
            return torch.ops.mkldnn._linear_pointwise(x, self._weight, self._bias, *after)
        y = functional.linear(x, self._weight, self._bias.to(self._dtype))
        return functional.gelu(y) if self._gelu else y


@dataclass(frozen=True)
class _Layer:
    heads: int
    query: _Linear
    key: _Linear
    value: _Linear
    mix: _Linear
    up: _Linear
    down: _Linear
    attention_norm: nn.Module
    output_norm: nn.Module

    def __call__(self, x: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Advance the rows x (m, d), which attend to the keys and values (tokens, d) of all rows."""
        queries = self.query(x)
        by_head = [  # each (1, heads, rows, d / heads)
            rows.to(queries.dtype).unflatten(1, (self.heads, -1)).transpose(0, 1)[None]
            for rows in (queries, keys, values)
        ]
        context = functional.scaled_dot_product_attention(by_head[0], by_head[1], by_head[2])
        x = self.attention_norm(x + self.mix(context[0].transpose(0, 1).flatten(1)))
        return self.output_norm(x + self.down(self.up(x)))


class FastPath:
    def __init__(self, network: Any) -> None:
        self._network = network
        self._layers, self._parts, dense, norm = _FAMILIES[network.config.model_type]
        self._head = nn.Sequential(network.get_submodule(dense), nn.GELU(), network.get_submodule(norm))
        self._exact = self._convert(torch.float32)

    @staticmethod
    def knows(config: Any) -> bool:
        activation = getattr(config, "hidden_act", None) or getattr(config, "activation", None)
        return config.model_type in _FAMILIES and activation == "gelu" and not getattr(config, "is_decoder", False)

    @cached_property
    def _rough(self) -> list[_Layer]:
        return self._convert(torch.bfloat16)

    def _convert(self, dtype: torch.dtype) -> list[_Layer]:
        layers = []
        for layer in self._network.base_model.get_submodule(self._layers):
            *linears, first_norm, second_norm = map(layer.get_submodule, self._parts.split())
            q, k, v, mix, up, down = (_Linear(part, dtype, gelu=part is linears[4]) for part in linears)
            layers.append(
                _Layer(self._network.config.num_attention_heads, q, k, v, mix, up, down, first_norm, second_norm)
            )
        return layers

    @torch.inference_mode()
    def hidden(self, tokens: Tokens, pause: Callable[[], object] = tuple, *, mixed: bool = False) -> Tensor:
        """The (k, d) vectors that enter the last layer at the masks. `pause` is called between layers.

        With `mixed`, the text's rows are multiplied in bfloat16, while the template's rows, the blank
        among them, stay in float32. That is not exact, so only packs use it.
        """
        x = self._network.base_model.embeddings(input_ids=torch.tensor([tokens.ids]))[0]
        groups, stacks, blank = [x], [self._exact], tokens.blank.start
        if mixed and tokens.text:
            start, stop = tokens.text.start, tokens.text.stop
            groups, stacks = [torch.cat([x[:start], x[stop:]]), x[start:stop]], [self._exact, self._rough]
            blank -= len(tokens.text) if blank >= stop else 0
        for layers in zip(*stacks, strict=True):
            pause()
            work = list(zip(layers, groups, strict=True))
            keys = torch.cat([layer.key(rows) for layer, rows in work])
            values = torch.cat([layer.value(rows) for layer, rows in work])
            if layers[0] is self._exact[-1]:
                work = [(layers[0], groups[0][blank : blank + len(tokens.blank)])]
            groups = [layer(rows, keys, values) for layer, rows in work]
        return self._head(groups[0])
