"""Reading a network's layers, by listening to its usual forward pass. So every path and every kind of model works.

Shapes: L layers, k rows at the blank, d hidden units.
"""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from contextvars import Context, ContextVar
from typing import Any

import torch
from torch import Tensor, nn

from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.model.forward.base import ForwardPath, pausing
from promptlab.model.forward.masked import MaskedPath
from promptlab.model.tokens import Tokens

_listener: ContextVar[object] = ContextVar("listener", default=None)  # a network's hooks hear all of its passes
_UNREADABLE = Message("promptlab cannot read this model layer by layer.", code="layers-unreadable")


@torch.inference_mode()
def vectors_by_layer(path: ForwardPath, tokens: Tokens, pause: Callable[[], object]) -> list[Tensor]:
    """Return a masked model's (k, d) vectors at the blank's positions: in the embedding table, and after each layer."""
    ids, blank = torch.tensor([tokens.ids], device=path.network.device), list(tokens.blank)
    found = [path.network.get_input_embeddings()(ids)[0, blank]]
    if not isinstance(path, MaskedPath):
        with pausing(pause):
            after = path.network.base_model(input_ids=ids, output_hidden_states=True).hidden_states[1:]
        return found + [rows[0, blank] for rows in after]

    def keep(outputs: list[Tensor]) -> Tensor:
        found.extend(outputs)
        return outputs[-1]

    _run(path, tokens, pause, keep)
    return found


def hidden_by_layer(path: ForwardPath, tokens: Tokens, pause: Callable[[], object]) -> Tensor:
    """Return the (L, k, d) vectors `h` that the text would get if the network ended after each layer.

    This is the logit lens. All that follows the last layer, such as a final norm and the head, treats each vector on
    its own. So one pass is enough, in which the last layer hands on every layer's vectors, along a new axis.
    """
    with suppress(RuntimeError, ValueError, IndexError):  # an unusual architecture refuses the new axis
        h = _run(path, tokens, pause, lambda outputs: torch.stack(outputs, dim=-2))
        if h.ndim == 3:
            return h.transpose(0, 1)
    raise PromptlabError(_UNREADABLE, "model")


def _layers(path: ForwardPath) -> tuple[list[nn.Module], int]:
    """Return the modules that give the layers' outputs, and the number of layers. ALBERT repeats one module."""
    if isinstance(path, MaskedPath):
        return [layer.output_norm for layer in path.blocks], len(path.blocks)
    network = path.network
    if network.config.is_encoder_decoder:  # the answer forms in the decoder
        return list(network.decoder.block), len(network.decoder.block)
    stacks = [module for module in network.base_model.modules() if isinstance(module, nn.ModuleList)]
    return list(stacks[0]), network.config.get_text_config().num_hidden_layers


def _run(
    path: ForwardPath, tokens: Tokens, pause: Callable[[], object], hand_on: Callable[[list[Tensor]], Tensor]
) -> Tensor:
    """Run the path on one text, and return its `h`. `hand_on` turns all layers' outputs into that of the last."""
    modules, count = _layers(path)
    outputs: list[Tensor] = []
    shape = torch.Size()

    def after_layer(_module: nn.Module, _inputs: object, output: Any) -> Any:
        nonlocal shape
        if _listener.get() is not outputs:
            return None
        rows = output if isinstance(output, Tensor) else output[0]
        if len(outputs) < count - 1:  # the fast path runs its last layer on the blank alone, so keep only those rows
            outputs.append(rows[list(tokens.blank)] if isinstance(path, MaskedPath) else rows)
            return None
        rows = hand_on([*outputs, rows])
        shape = rows.shape[:-1]
        outputs.clear()  # the plain path may read several batches for one text
        return rows if isinstance(output, Tensor) else (rows, *output[1:])

    def after_all_layers(_module: nn.Module, _inputs: object, output: Any) -> None:
        if _listener.get() is outputs and "last_hidden_state" in output:  # GPT-2 folds a new axis into the batch
            output.last_hidden_state = output.last_hidden_state.reshape(*shape, -1)

    with ExitStack() as undo:
        for module in modules:
            undo.enter_context(module.register_forward_hook(after_layer))
        undo.enter_context(path.network.base_model.register_forward_hook(after_all_layers))
        undo.callback(_listener.reset, _listener.set(outputs))
        return path.hidden([tokens], lambda: Context().run(pause))[0]  # passes that run in a pause are not ours
