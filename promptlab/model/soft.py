"""Learning a soft prompt's vectors while the model stays frozen, and finding the words that lie nearest to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock

import torch
from cachetools import LRUCache, cached
from torch import nn

from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.model.device import using
from promptlab.model.learner import Learner
from promptlab.model.model import InputPlan, Model, soft_fingerprint
from promptlab.model.tokens import Tokens
from promptlab.model.words import Word
from promptlab.prompt import Prompt
from promptlab.prompt.soft import MAX_NUMBERS, Soft
from promptlab.prompt.text import Pair, Text

NEAREST = 4


def learnable_tokens(model: Model, prompt: Prompt) -> list[int]:
    """Return the ids of the template's own tokens, each once and in order. Special tokens keep their meaning.

    A prompt file has room for only so many vectors, so a long template keeps those nearest to its blank.
    """
    tokens = model.tokenizer.fill(prompt, Pair("Text", "Text") if prompt.template.has_second else "Text")
    places = [place for place in tokens.template if tokens.ids[place] not in model.tokenizer.special_ids]
    if not places:
        message = Message(
            "A soft prompt learns the template's own words, and this template has none. Add a few words to it.",
            code="template-has-no-tokens",
        )
        raise PromptlabError(message, "template")
    by_distance = sorted(places, key=lambda place: abs(place - tokens.blank.start))
    room = MAX_NUMBERS // model.encoder.embeddings.shape[1]
    kept = list(dict.fromkeys(tokens.ids[place] for place in by_distance))[:room]
    return sorted(kept, key=[tokens.ids[place] for place in places].index)


class SoftLearner(Learner):
    """Trains one vector for each of the template's tokens, starting from that token's embedding."""

    _has_dropout = False

    def __init__(self, model: Model, prompt: Prompt, words: Sequence[Word], seed: int = 0) -> None:
        self._ids = learnable_tokens(model, prompt)
        self._made_for = soft_fingerprint(model.fingerprint, prompt)
        super().__init__(model, prompt, words, seed)

    def soft(self) -> Soft:
        """Return the vectors as they are now."""
        with using(self._device):
            return Soft.of(self._made_for, self._ids, self._vectors().detach().cpu().numpy())

    def _trainable(self) -> list[nn.Parameter]:
        self._written = self._path.embed(self._ids)
        self._change = nn.Parameter(torch.zeros_like(self._written))
        return [self._change]

    def _vectors(self) -> torch.Tensor:
        """Return the (t, d) vectors. Their change is learned relative to their size, so one rate suits every model."""
        return self._written + self._change * self._written.square().mean().sqrt()

    def _fill(self, plan: InputPlan, text: Text) -> Tokens:
        return plan.fill(text).with_vectors(self._ids, self._vectors())


@dataclass(frozen=True)
class LearnedToken:
    piece: str  # the template's token that the vector replaces
    nearest: list[tuple[str, float]]  # tokens of the vocabulary, each with its cosine to the vector


@cached(LRUCache(32), key=lambda _model, soft: soft, lock=Lock())  # the vectors' fingerprint names their model
def learned_tokens(model: Model, soft: Soft) -> list[LearnedToken]:
    """Return each learned token, with the tokens whose embeddings are nearest to its vector."""
    tokenizer = model.tokenizer
    with using(model.encoder.device):
        table = model.encoder.embeddings[: tokenizer.size]
        vectors = nn.functional.normalize(torch.from_numpy(soft.vectors).to(table.device))
        cosines = (vectors @ table.T / table.norm(dim=1).clamp(min=1e-9)).cpu()  # (t, vocabulary)
    cosines[:, list(tokenizer.special_ids)] = -1
    piece = tokenizer.visible_piece
    return [
        LearnedToken(piece(id_), [(piece(near), float(row[near])) for near in row.topk(NEAREST).indices.tolist()])
        for id_, row in zip(soft.tokens, cosines, strict=True)
    ]
