"""The game of pre-training: hide one word of a sentence, and let the model guess it."""

import re
from dataclasses import dataclass, replace

import numpy as np

from promptlab.errors import PromptlabError
from promptlab.model.loading import Model
from promptlab.prompt.checks import check_text
from promptlab.prompt.slots import MASK

MAX_SENTENCE = 400
GUESSES = 8
_WORD = re.compile(r"\[MASK\]|[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+", re.IGNORECASE)

Span = tuple[int, int]


def hideable(sentence: str) -> list[Span]:
    """Each word, and each Chinese character.

    >>> hideable("Tea, 喝茶")
    [(0, 3), (5, 6), (6, 7)]
    """
    check_text(sentence, "The sentence", MAX_SENTENCE, "text")
    spans = [found.span() for found in _WORD.finditer(sentence)]
    if not spans:
        raise PromptlabError("Type a sentence.", "text")
    return spans


@dataclass(frozen=True)
class Guesses:
    top: list[tuple[str, float]]  # tokens and their probabilities
    pieces: tuple[str, ...]  # the hidden word's tokens; none where the sentence had a [MASK] of its own
    rank: int | None  # the hidden word's, from 1, if it is one token
    probability: float | None
    vocabulary: int


def needs_both_sides(model: Model) -> PromptlabError:
    return PromptlabError(
        f"This lesson needs a masked model, and {model.name} reads only from left to right. Choose one such as BERT.",
        "model",
    )


def guess(model: Model, sentence: str, span: Span) -> Guesses:
    if not model.supports.holes:
        raise needs_both_sides(model)
    (start, stop), tokenizer = span, model.tokenizer
    typed = sentence[start:stop].upper() == MASK
    if typed:  # a plain word in its place, which no tokenizer joins to its neighbours
        sentence, stop = f"{sentence[:start]}it{sentence[stop:]}", start + 2
    whole = tokenizer.sentence(sentence, start, stop)
    first, after = whole.blank.start, whole.blank.stop
    hidden = [] if typed else whole.ids[first:after]
    ids = [*whole.ids[:first], tokenizer.mask_id, *whole.ids[after:]]
    states = model.encoder.now(replace(whole, ids=ids, blank=range(first, first + 1)))
    p = np.exp(model.encoder.head.logits(states.h[0, 0]) - states.z[0, 0])
    own = float(p[hidden[0]]) if len(hidden) == 1 else None
    return Guesses(
        top=[(tokenizer.piece(id_).strip() or "␣", float(p[id_])) for id_ in np.argsort(-p)[:GUESSES].tolist()],
        pieces=tuple(tokenizer.piece(id_).strip() for id_ in hidden),
        rank=None if own is None else int((p > own).sum()) + 1,
        probability=own,
        vocabulary=tokenizer.size,
    )
