"""The pre-training task: hide one word of a sentence, and let the model guess it."""

import re
from dataclasses import dataclass, replace

import numpy as np

from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.model.model import Model
from promptlab.model.tokens import Tokens
from promptlab.prompt.checks import check_text
from promptlab.prompt.slots import MASK
from promptlab.scoring import Floats, token_probabilities

MAX_SENTENCE = 400
GUESSES = 8
SECOND_BLANK = Message(
    "The sentence can have only one blank. To hide another word, remove [MASK].", code="lesson-second-blank"
)
_LETTERS = r"[^\W\u4e00-\u9fff]+"  # or digits, but no Chinese characters
_JOINT = r"['’-]|(?<=\d)[.,:](?=\d)"  # as in don't, well-known and 3.5
_WORD = re.compile(rf"\[MASK\]|[\u4e00-\u9fff]|{_LETTERS}(?:(?:{_JOINT}){_LETTERS})*", re.IGNORECASE)

Span = tuple[int, int]


def hideable(sentence: str) -> list[Span]:
    """Return the span of each word and each Chinese character.

    >>> hideable("Tea, 喝茶")
    [(0, 3), (5, 6), (6, 7)]
    >>> hideable("Don't 'pay' 3.50")
    [(0, 5), (7, 10), (12, 16)]
    """
    check_text(sentence, Message("The sentence"), MAX_SENTENCE, "text")
    spans = [found.span() for found in _WORD.finditer(sentence)]
    if not spans:
        raise PromptlabError(Message("Type a sentence.", code="lesson-needs-sentence"), "text")
    return spans


@dataclass(frozen=True)
class Guesses:
    top: list[tuple[str, float]]  # tokens and their probabilities
    pieces: tuple[str, ...]  # the hidden word's tokens; none where the sentence had a [MASK] of its own
    is_unknown: bool  # the vocabulary cannot spell the hidden word
    rank: int | None  # the hidden word's rank, from 1, if the word is one token
    probability: float | None
    vocabulary: int


def blank_probabilities(model: Model, tokens: Tokens) -> Floats:
    """Return each token's probability in the blank, with shape (vocabulary,)."""
    return token_probabilities(model.encoder.now(tokens), model.head)[0]


def guess(model: Model, sentence: str, span: Span) -> Guesses:
    """Hide a span of the sentence, and return the model's top guesses and the hidden word's rank."""
    (start, stop), tokenizer = span, model.tokenizer
    typed = sentence[start:stop].upper() == MASK
    if sentence.upper().count(MASK) > (1 if typed else 0):
        raise PromptlabError(SECOND_BLANK, "text")
    if typed:  # a plain word in its place, which no tokenizer joins to its neighbours
        sentence, stop = f"{sentence[:start]}it{sentence[stop:]}", start + 2
    whole = tokenizer.sentence(sentence, start, stop)
    first, after = whole.blank.start, whole.blank.stop
    hidden = [] if typed else whole.ids[first:after]
    ids = [*whole.ids[:first], tokenizer.mask_id, *whole.ids[after:]]
    p = blank_probabilities(model, replace(whole, ids=ids, blank=range(first, first + 1)))
    is_unknown = tokenizer.unknown_id in hidden
    probability = float(p[hidden[0]]) if len(hidden) == 1 and not is_unknown else None
    return Guesses(
        top=[(tokenizer.visible_piece(id_), float(p[id_])) for id_ in np.argsort(-p)[:GUESSES].tolist()],
        pieces=tuple(tokenizer.piece(id_).strip() for id_ in hidden),
        is_unknown=is_unknown,
        rank=None if probability is None else int((p > probability).sum()) + 1,
        probability=probability,
        vocabulary=tokenizer.size,
    )
