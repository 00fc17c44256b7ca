"""The plain path: the model's own forward pass, stopped where its last linear layer begins.

It serves any architecture and any device, and is the reference for the fast paths.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from promptlab.model.forward.base import ForwardPath, Pause, pausing
from promptlab.model.tokens import Ids, Tokens
from promptlab.scoring import Head

TOLERANCE = 1e-3
_MAX_SEQUENCES = 8  # in one forward pass, unless the batch has more texts than that


class NoLinearHeadError(Exception):
    """The model's logits are not a linear function of one hidden vector."""


class _Reached(Exception):  # noqa: N818 - control flow, not an error
    """Carries the hidden states out of a forward pass. Unlike a shared variable, it is safe in threads."""


class PlainPath(ForwardPath):
    batch_tokens = 1

    def __init__(self, network: Any, probe: Tokens) -> None:
        super().__init__(network)
        self._pad_id = getattr(network.config, "pad_token_id", None) or 0
        calls: list[tuple[torch.nn.Module, Any, Any]] = []
        leaves = [module for module in network.modules() if not list(module.children())]
        hooks = [leaf.register_forward_hook(lambda *call: calls.append(call)) for leaf in leaves]
        with torch.inference_mode():
            logits = network(**self._inputs([probe], [sequences_of(probe)[0][0]])).logits[0]
        for hook in hooks:
            hook.remove()

        last, inputs, output = calls[-1]
        if last is network.get_output_embeddings():
            h, weight, bias = inputs[0][0], last.weight.detach(), last.bias
            if not torch.equal(output[0], logits):  # some decoders scale their logits
                weight = weight * (logits.norm() / output[0].norm()).item()
            last.register_forward_pre_hook(lambda _module, inputs: _stop(inputs[0]))
        else:  # the head multiplies by the embedding table itself, as DeBERTa's does
            h, weight, bias = output[0], network.get_input_embeddings().weight.detach(), None
            last.register_forward_hook(lambda _module, _inputs, output: _stop(output))
        if weight.shape != (logits.shape[-1], h.shape[-1]):
            raise NoLinearHeadError
        bias = (logits - h @ weight.T).mean(dim=0) if bias is None else bias.detach()
        if not (h @ weight.T + bias - logits).abs().max() < TOLERANCE:
            raise NoLinearHeadError
        self.head = Head(weight.numpy(), bias.numpy())

    def tokens_read(self, tokens: Tokens) -> int:
        """Count the tokens that the network reads for one text. A decoder reads the text again for each word."""
        return len(tokens.ids) * len(sequences_of(tokens))

    def forward(self, batch: Sequence[Tokens], pause: Pause = None) -> list[Tensor]:
        wanted = [(text, *sequence) for text, tokens in enumerate(batch) for sequence in sequences_of(tokens)]
        found: list[dict[int, Tensor]] = [{} for _ in batch]
        size = max(len(batch), _MAX_SEQUENCES)
        for start in range(0, len(wanted), size):
            part = wanted[start : start + size]
            inputs = self._inputs([batch[text] for text, _, _ in part], [ids for _, ids, _ in part])
            for (text, _, positions), h in zip(part, self._read(inputs, pause), strict=True):
                found[text].update(zip(positions, h[list(positions.values())], strict=True))
        return [torch.stack([rows[row] for row in sorted(rows)]) for rows in found]

    def _inputs(self, texts: Sequence[Tokens], sequences: list[list[int]]) -> dict[str, Tensor]:
        """Return the network's arguments for one sequence of each text. An encoder-decoder also reads the texts."""
        inputs = {}
        if self.network.config.is_encoder_decoder:
            inputs["decoder_input_ids"], _ = self._padded(sequences)
            sequences = [tokens.ids for tokens in texts]
        ids, inputs["attention_mask"] = self._padded(sequences)
        if not any(tokens.learned for tokens in texts):
            return inputs | {"input_ids": ids}
        embedded = [self.embed(own, tokens.learned) for own, tokens in zip(ids.tolist(), texts, strict=True)]
        return inputs | {"inputs_embeds": torch.stack(embedded)}

    def _padded(self, sequences: list[list[int]]) -> tuple[Tensor, Tensor]:
        """Pad the sequences on the right. Return their ids, and a mask that is 0 for padding."""
        width = max(map(len, sequences))
        ids = torch.tensor([own + [self._pad_id] * (width - len(own)) for own in sequences])
        real = torch.arange(width) < torch.tensor([[len(own)] for own in sequences])
        return ids.to(self.network.device), real.long().to(self.network.device)

    def _read(self, inputs: dict[str, Tensor], pause: Pause) -> Tensor:
        """Return the (sequences, tokens, d) vectors that enter the last linear layer."""
        try:
            with pausing(pause):
                self.network(**inputs)
        except _Reached as reached:
            return reached.args[0]
        raise NoLinearHeadError


def sequences_of(tokens: Tokens) -> list[tuple[list[int], dict[int, int]]]:
    """List the sequences to read for one text. Each comes with the rows of `h` that it gives, and their positions.

    A decoder reads one sequence for each word prefix that no other continues. So does an encoder-decoder's decoder.
    """
    if tokens.blank and not tokens.decoder_start:
        return [(tokens.ids, dict(enumerate(tokens.blank)))]
    prefixes: list[Ids] = [(), *tokens.word_prefixes]
    start = tokens.decoder_start or tokens.ids
    continued, last = {prefix[:-1] for prefix in tokens.word_prefixes}, len(start) - 1
    return [
        ([*start, *prefix], {prefixes.index(prefix[:length]): last + length for length in range(len(prefix) + 1)})
        for prefix in prefixes
        if prefix not in continued
    ]


def _stop(hidden: Tensor) -> None:
    """End the forward pass early, by raising an exception that carries the hidden states."""
    raise _Reached(hidden)
