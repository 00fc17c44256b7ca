"""The fast path for masked language models on a CPU: BERT, DistilBERT and the RoBERTa family.

It does the plain path's arithmetic, less what the blank does not depend on. The texts lie end to end without padding,
and the last layer and the head run on the masks alone. The network's linear layers must come from `onednn.py`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from propcache import cached_property
from torch import Tensor, nn
from torch.nn import functional

from promptlab.model.forward.base import ForwardPath, Pause
from promptlab.model.forward.onednn import PackedLinear, can_multiply, product
from promptlab.model.tokens import Tokens

# The paths of a layer's modules, in the order of `Layer`'s fields.
_BERT = (
    "attention.self.query attention.self.key attention.self.value attention.output.dense "
    "intermediate.dense output.dense attention.output.LayerNorm output.LayerNorm output.dropout"
)
_DISTILBERT = (
    "attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
    "ffn.lin1 ffn.lin2 sa_layer_norm output_layer_norm ffn.dropout"
)
_ROBERTA = ("encoder.layer", _BERT, "lm_head.dense", "lm_head.layer_norm")
# Where a family keeps its layers, their modules, and the dense layer and norm of its head.
_FAMILIES = {
    "bert": ("encoder.layer", _BERT, "cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm"),
    "distilbert": ("transformer.layer", _DISTILBERT, "vocab_transform", "vocab_layer_norm"),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
}


@dataclass(frozen=True)
class Layer:
    """One transformer layer, in two steps so that only some tokens need to pass through the second."""

    heads: int
    query: nn.Module
    key: nn.Module
    value: nn.Module
    mix: nn.Module
    up: nn.Module
    down: nn.Module
    attention_norm: nn.Module
    output_norm: nn.Module
    dropout: nn.Module  # active only while the network is in training mode

    def project(self, rows: list[Tensor]) -> list[tuple[Tensor, Tensor]]:
        """Return the keys and the values of each text's (tokens, d) rows."""
        x, sizes = torch.cat(rows), [len(own) for own in rows]
        return list(zip(self.key(x).split(sizes), self.value(x).split(sizes), strict=True))

    def advance(self, rows: list[Tensor], attended: Iterable[tuple[Tensor, Tensor]]) -> list[Tensor]:
        """Return the layer's output for some (m, d) rows of each text, which attend to that text's keys and values."""
        x, sizes = torch.cat(rows), [len(own) for own in rows]
        texts = zip(self.query(x).split(sizes), attended, strict=True)
        context = torch.cat([self._attend(queries, keys, values) for queries, (keys, values) in texts])
        x = self.attention_norm(x + self.dropout(self.mix(context)))
        return list(self.output_norm(x + self.dropout(self.down(self.up(x, gelu=True)))).split(sizes))

    def in_bfloat16(self) -> "Layer":
        packed = {name: part for name, part in vars(self).items() if isinstance(part, PackedLinear)}
        converted: dict[str, Any] = {name: part.in_bfloat16() for name, part in packed.items()}
        return replace(self, **converted)

    def _attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        q, k, v = (  # each (heads, rows, d / heads)
            rows.to(queries.dtype).unflatten(1, (self.heads, -1)).transpose(0, 1) for rows in (queries, keys, values)
        )
        if q.dtype == torch.bfloat16 and can_multiply(q.dtype) and len(queries):  # torch's own gains nothing from it
            heads = zip((q * q.shape[-1] ** -0.5).contiguous(), k.contiguous(), v.mT.contiguous(), strict=True)
            return torch.cat([product(product(q, k).softmax(dim=-1), v) for q, k, v in heads], dim=1)
        return functional.scaled_dot_product_attention(q[None], k[None], v[None])[0].transpose(0, 1).flatten(1)


class MaskedPath(ForwardPath):
    batch_tokens = 256

    def __init__(self, network: Any) -> None:
        super().__init__(network)
        layers, parts, dense, norm = _FAMILIES[network.config.model_type]
        self.blocks = [
            Layer(network.config.num_attention_heads, *map(layer.get_submodule, parts.split()))
            for layer in network.base_model.get_submodule(layers)
        ]
        # The head, short of its last linear layer.
        self.head = nn.Sequential(network.get_submodule(dense), nn.GELU(), network.get_submodule(norm))

    @staticmethod
    def supports(config: Any) -> bool:
        activation = getattr(config, "hidden_act", None) or getattr(config, "activation", None)
        return config.model_type in _FAMILIES and activation == "gelu" and not getattr(config, "is_decoder", False)

    @cached_property
    def _bfloat16_blocks(self) -> list[Layer]:
        return [layer.in_bfloat16() for layer in self.blocks]

    def first_input(self, ids: list[int], learned: Mapping[int, Any] | None = None) -> Tensor:
        """Return the (tokens, d) vectors that enter the first layer, which also hold the tokens' positions."""
        return self.network.base_model.embeddings(input_ids=None, inputs_embeds=self.embed(ids, learned)[None])[0]

    def forward(self, batch: Sequence[Tokens], pause: Pause = None, *, mixed: bool = False) -> list[Tensor]:
        rows = self.before_head(batch, pause, mixed=mixed)
        return list(self.head(torch.cat(rows)).split([len(own) for own in rows]))

    def before_head(self, batch: Sequence[Tokens], pause: Pause = None, *, mixed: bool = False) -> list[Tensor]:
        """Return the last layer's (k, d) output at each text's masks.

        With `mixed`, the rows of the text itself are multiplied in bfloat16, while the template's rows, the blank
        among them, stay in float32. That is not exact, so only packs use it.
        """
        exact, reduced, blanks = [], [], []
        for tokens in batch:
            x = self.first_input(tokens.ids, tokens.learned)
            start, stop = (tokens.text.start, tokens.text.stop) if mixed else (0, 0)
            exact.append(torch.cat([x[:start], x[stop:]]))
            reduced.append(x[start:stop])
            blanks.append([row - (stop - start) if row >= stop else row for row in tokens.blank])
        mixed = any(len(rows) for rows in reduced)
        for depth, layer in enumerate(self.blocks):
            if pause:
                pause()
            attended = layer.project(exact)
            if mixed:
                attended = _concatenated(attended, self._bfloat16_blocks[depth].project(reduced))
            if layer is self.blocks[-1]:
                exact = [rows[blank] for rows, blank in zip(exact, blanks, strict=True)]
            elif mixed:
                reduced = self._bfloat16_blocks[depth].advance(reduced, attended)
            exact = layer.advance(exact, attended)
        return exact


def _concatenated(
    first: list[tuple[Tensor, Tensor]], second: list[tuple[Tensor, Tensor]]
) -> list[tuple[Tensor, Tensor]]:
    """Join two sets of keys and values, text by text."""
    return [
        (torch.cat([keys, more_keys]), torch.cat([values, more_values]))
        for (keys, values), (more_keys, more_values) in zip(first, second, strict=True)
    ]
