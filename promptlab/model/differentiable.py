"""The fast paths again, with gradients: no padding, and oneDNN's products in the backward pass too."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from promptlab.model.causal import attention_mask, in_common
from promptlab.model.fast import ONEDNN, Layer, layers_and_head, product
from promptlab.model.tokens import Tokens


class _Product(torch.autograd.Function):
    """y = x·Wᵀ + b, for x (tokens, inputs) and W (outputs, inputs)."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(x, weight)
        return product(x, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = context.saved_tensors
        for_x, for_weight, for_bias = context.needs_input_grad
        return (
            product(gradient, weight.T) if for_x else None,
            product(gradient.T, x.T) if for_weight else None,
            gradient.sum(dim=0) if for_bias else None,
        )


def onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if not ONEDNN:
        return nn.functional.linear(x, weight, bias)
    return _Product.apply(x.flatten(end_dim=-2), weight, bias).unflatten(0, x.shape[:-1])


class _Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return onednn_linear(x, self.weight, self.bias)


def use_onednn(network: Any) -> None:
    for module in network.modules():
        if type(module) is nn.Linear:
            module.__class__ = _Linear  # its weights keep their names, so the network saves as an ordinary one


class Unpadded(nn.Module):
    """For the models of `FastPath`. The texts lie end to end, and the last layer and the head see the masks alone."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        use_onednn(network)
        config = network.config
        self._embeddings = network.base_model.embeddings
        self._dropout = nn.Dropout(config.dropout if config.model_type == "distilbert" else config.hidden_dropout_prob)
        layers, self._head = layers_and_head(network)
        self._layers = []
        for query, key, value, mix, up, down, norm_1, norm_2 in layers:
            mix, down = nn.Sequential(mix, self._dropout), nn.Sequential(down, self._dropout)
            up = nn.Sequential(up, nn.GELU())
            self._layers.append(Layer(config.num_attention_heads, query, key, value, mix, up, down, norm_1, norm_2))

    def forward(self, batch: Sequence[Tokens]) -> list[Tensor]:
        """For each text, the (k, d) vectors that enter the last linear layer at its masks."""
        rows = [self._embeddings(input_ids=torch.tensor([tokens.ids]))[0] for tokens in batch]
        for layer in self._layers:
            keys, values = layer.project(rows)
            if layer is self._layers[-1]:
                rows = [own[list(tokens.blank)] for own, tokens in zip(rows, batch, strict=True)]
            rows = layer(rows, keys, values)
        return list(self._head(torch.cat(rows)).split([len(own) for own in rows]))


class Branching(nn.Module):
    """For the decoders of `CausalPath`. One sequence holds the shared opening, the texts, and each one's stems."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        use_onednn(network)
        self._base = network.base_model

    def forward(self, batch: Sequence[Tokens]) -> list[Tensor]:
        """For each text, the (k, d) vectors that predict the token in the blank, and the token after each stem."""
        shared = min(in_common(batch[0].ids, tokens.ids[: tokens.opening]) for tokens in batch)
        ids, masks = batch[0].ids[:shared], [attention_mask(shared, ())]
        wanted: list[int] = []
        for tokens in batch:
            ids += tokens.ids[shared:] + [stem[-1] for stem in tokens.stems]
            masks.append(attention_mask(len(tokens.ids) - shared, tokens.stems))
            wanted += range(len(ids) - len(tokens.stems) - 1, len(ids))
        sees = torch.block_diag(*masks)
        sees[shared:, :shared] = True
        read = self._base(
            input_ids=torch.tensor([ids]),
            attention_mask=torch.where(sees, 0.0, -torch.inf)[None, None],
            position_ids=sees.sum(dim=1)[None] - 1,  # a token stands right after all that it sees
        )
        return list(read.last_hidden_state[0, wanted].split([len(tokens.stems) + 1 for tokens in batch]))
