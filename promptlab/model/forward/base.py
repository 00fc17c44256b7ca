"""What all forward passes have in common. Each gives a text's vectors `h`, with or without gradients.

Shapes: k rows at a text's blank, d hidden units.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor, nn

from promptlab.model.tokens import Tokens

Pause = Callable[[], object] | None  # called between layers, so that more urgent work can run
_pause: ContextVar[Pause] = ContextVar("pause", default=None)  # the network's hooks are shared by all its passes


class ForwardPath(ABC):
    """One way to run a transformers network up to its last linear layer."""

    batch_tokens: int  # on a CPU, texts are batched until they have this many tokens

    def __init__(self, network: Any) -> None:
        self.network = network
        stacks = [module for module in network.base_model.modules() if isinstance(module, nn.ModuleList)]
        for layer in (layer for stack in stacks for layer in stack):
            if _pause_hook not in layer._forward_pre_hooks.values():  # another path may have had this network
                layer.register_forward_pre_hook(_pause_hook)

    @abstractmethod
    def forward(self, batch: Sequence[Tokens], pause: Pause = None) -> list[Tensor]:
        """Return each text's (k, d) input to the last linear layer. Training takes its gradients through this."""

    @torch.inference_mode()
    def hidden(self, batch: Sequence[Tokens], pause: Pause = None) -> list[Tensor]:
        """Run `forward` without gradients, and bring the result to the CPU."""
        return [rows.cpu() for rows in self.forward(batch, pause)]

    def embed(self, ids: list[int], learned: Mapping[int, Any] | None = None) -> Tensor:
        """Return the tokens' (tokens, d) embeddings, with a soft prompt's vectors at their positions."""
        x = self.network.get_input_embeddings()(torch.tensor(ids, device=self.network.device))
        for place, vector in (learned or {}).items():
            x[place] = torch.as_tensor(vector)
        return x

    def tokens_read(self, tokens: Tokens) -> int:
        """Count the tokens that the network reads for one text."""
        return tokens.own

    def move_to(self, device: str) -> None:
        self.network.to(device)


@contextmanager
def pausing(pause: Pause) -> Iterator[None]:
    """Call `pause` before each layer of the networks that this thread runs meanwhile."""
    token = _pause.set(pause)
    try:
        yield
    finally:
        _pause.reset(token)


def _pause_hook(_layer: nn.Module, _inputs: object) -> None:
    if pause := _pause.get():
        pause()
