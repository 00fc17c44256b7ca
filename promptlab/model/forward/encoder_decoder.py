"""The fast path for T5, on every device. It runs transformers' own layers under attention masks.

The texts of a batch lie end to end in the encoder, without padding, and each attends only to itself. The decoder reads
each text's start tokens and word prefixes in the same way, and they attend to the encoder's output for that text.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from promptlab.model.batching import slices_by_tokens
from promptlab.model.forward.base import ForwardPath, Pause, pausing
from promptlab.model.forward.decoder import additive, attention_mask
from promptlab.model.tokens import Tokens

MAX_SEQUENCE_TOKENS = 512  # a larger batch is split, because each head has a bias for every pair of tokens


class EncoderDecoderPath(ForwardPath):
    batch_tokens = 256

    @staticmethod
    def supports(config: Any) -> bool:
        return bool(config.model_type == "t5")

    def forward(self, batch: Sequence[Tokens], pause: Pause = None) -> list[Tensor]:
        """Return each text's (k, d) vectors, which predict the answer's first token and follow each word prefix."""
        parts = slices_by_tokens(batch, MAX_SEQUENCE_TOKENS, self.tokens_read)
        with pausing(pause):
            return [rows for part in parts for rows in self._read_as_one_sequence(part)]

    def _read_as_one_sequence(self, batch: Sequence[Tokens]) -> list[Tensor]:
        answers = [[*tokens.decoder_start, *(prefix[-1] for prefix in tokens.word_prefixes)] for tokens in batch]
        lengths, answer_lengths = [len(tokens.ids) for tokens in batch], [len(answer) for answer in answers]

        x = torch.cat([self.embed(tokens.ids, tokens.learned) for tokens in batch])
        positions = torch.cat([torch.arange(length) for length in lengths])
        encoded = self._run(self.network.encoder, x, _same_text(lengths, lengths), positions)

        x = self.embed([id_ for answer in answers for id_ in answer])
        attends = torch.block_diag(*(attention_mask(len(one.decoder_start), one.word_prefixes) for one in batch))
        positions = attends.sum(dim=1) - 1  # a token stands right after all that it attends to
        to_text = additive(_same_text(answer_lengths, lengths).to(encoded.device))
        h = self._run(self.network.decoder, x, attends, positions, encoded, to_text)[0]
        if self.network.config.scale_decoder_outputs:  # a T5 whose last layer is its embedding table
            h = h * h.shape[-1] ** -0.5
        return [own[len(one.decoder_start) - 1 :] for own, one in zip(h.split(answer_lengths), batch, strict=True)]

    def _run(self, stack: Any, x: Tensor, attends: Tensor, positions: Tensor, *from_encoder: Tensor) -> Tensor:
        """Pass (tokens, d) embeddings through the encoder, or through the decoder with the encoder's output.

        T5 has no position embeddings. It adds a bias to attention, which depends on the distance between two tokens.
        """
        device, size = self.network.device, int(positions.max()) + 1
        positions = positions.to(device)
        by_position = stack.block[0].layer[0].SelfAttention.compute_bias(size, size)  # (1, heads, size, size)
        bias = by_position[:, :, positions[:, None], positions] + additive(attends.to(device))
        x = stack.dropout(x[None])
        for block in stack.block:
            x = block(x, None, bias, *from_encoder)[0]
        return stack.dropout(stack.final_layer_norm(x))


def _same_text(row_lengths: list[int], column_lengths: list[int]) -> Tensor:
    """Return which rows and columns belong to the same text, given how many of each the texts have.

    >>> _same_text([1, 1], [2, 1]).int().tolist()
    [[1, 1, 0], [0, 0, 1]]
    """
    sizes = zip(row_lengths, column_lengths, strict=True)
    return torch.block_diag(*(torch.ones(size, dtype=torch.bool) for size in sizes))
