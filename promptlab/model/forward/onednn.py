"""Linear layers that multiply with oneDNN, which on AMD processors is faster than torch's default library.

`packed_copy` prepares a network for inference, and `use_onednn` prepares one for training.
"""

import os
import platform
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.pytorch_utils import Conv1D

ONEDNN = torch.backends.mkldnn.is_available() and platform.machine().lower() in ("x86_64", "amd64")
# oneDNN keeps a compiled kernel for each text length, 700 MB of them by default. Compiling one takes a millisecond.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


def can_multiply(dtype: torch.dtype) -> bool:
    """Return whether oneDNN takes this type. It refuses bfloat16 on a processor without the instructions for it."""
    return ONEDNN and (dtype != torch.bfloat16 or torch.ops.mkldnn._is_mkldnn_bf16_supported())


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None, *, gelu: bool = False) -> Tensor:
    """Compute x @ weight.T + bias, without gradients."""
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, *(("gelu", [], "none") if gelu else ("none", [], "")))


class PackedLinear(nn.Module):
    """A frozen linear layer whose weights are already in the memory layout that oneDNN wants."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        self._dtype, weight = weight.dtype, weight.detach().contiguous()
        self._bias = torch.zeros(len(weight)) if bias is None else bias.detach().clone()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight, 256) if can_multiply(self._dtype) else weight

    def in_bfloat16(self) -> "PackedLinear":
        return PackedLinear(self.weight.to_dense().bfloat16(), self._bias)

    def forward(self, x: Tensor, *, gelu: bool = False) -> Tensor:
        x = x.to(self._dtype)
        if self.weight.is_mkldnn:
            return product(x, self.weight, self._bias, gelu=gelu)
        y = functional.linear(x, self.weight, self._bias.to(self._dtype))
        return functional.gelu(y) if gelu else y


def packed_copy(network: Any) -> Any:
    """Return a frozen copy of the network with packed linear layers, apart from those of its head.

    The original can then be dropped, so that the weights are not in memory twice.
    """
    replacements: dict[int, nn.Module] = {}
    for module in network.base_model.modules():
        if type(module) is nn.Linear and module is not network.get_output_embeddings():
            replacements[id(module)] = PackedLinear(module.weight, module.bias)
        elif type(module) is Conv1D:  # GPT-2's name for a linear layer with transposed weights
            replacements[id(module)] = PackedLinear(module.weight.T, module.bias)
    return deepcopy(network, memo=replacements).requires_grad_(False)  # deepcopy takes what is in its memo as copied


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
    """Compute x @ weight.T + bias with gradients. On a CPU, oneDNN does the backward pass too."""
    if not (ONEDNN and x.is_cpu):
        return functional.linear(x, weight, bias)
    return _Product.apply(x.flatten(end_dim=-2), weight, bias).unflatten(0, x.shape[:-1])


class _TrainableLinear(nn.Linear):
    def forward(self, x: Tensor, *, gelu: bool = False) -> Tensor:
        y = onednn_linear(x, self.weight, self.bias)
        return functional.gelu(y) if gelu else y


def use_onednn(network: Any) -> None:
    """Switch the network's linear layers to oneDNN in place. They can still be trained."""
    for module in network.modules():
        if type(module) is nn.Linear:
            module.__class__ = _TrainableLinear  # its weights keep their names, so the network saves as an ordinary one
