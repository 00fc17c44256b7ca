"""What the model itself would put in the blank, and the filled template as it reads it."""

import threading
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from cachetools import LRUCache, cached

from promptlab.engine.engine import Engine
from promptlab.model.loading import Model
from promptlab.model.tokens import PromptTokenizer, Tokens
from promptlab.model.words import whole_word
from promptlab.prompt import Prompt
from promptlab.scoring import Floats, MaskStates

TOP = 10


@dataclass(frozen=True)
class Guess:
    piece: str
    probability: float
    word: str | None  # what to put in the table for it; None for a fragment of a word
    label: str | None  # its label, if the table has it already


@dataclass(frozen=True)
class TopTokens:
    guesses: list[Guess]
    share: float | None  # of the vocabulary's probability, held by the table's one-token words
    reading: list[tuple[str, str]]  # (kind, string), the kinds being template, blank, text and cut


def top_tokens(engine: Engine, prompt: Prompt, text: str) -> TopTokens:
    model, words = engine.resolve(prompt)
    states = engine.read(model, prompt, text, 1)[1]
    in_table = {word.ids[0]: word.label for word in words if len(word.ids) == 1}
    p = _probabilities(model, states)
    guesses = [
        Guess(
            model.tokenizer.piece(id_).strip() or "␣",
            float(p[id_]),
            whole_word(model.tokenizer, prompt, id_),
            in_table.get(id_),
        )
        for id_ in sorted(np.argpartition(p, -TOP)[-TOP:].tolist(), key=lambda id_: -p[id_])
    ]
    tokens = engine.read(model, prompt, text, min(len(word.ids) for word in words))[0]
    return TopTokens(guesses, float(p[list(in_table)].sum()) if in_table else None, _reading(model.tokenizer, tokens))


@cached(LRUCache(128), key=lambda model, states: (model.fingerprint, states.h.tobytes()), lock=threading.Lock())
def _probabilities(model: Model, states: MaskStates) -> Floats:
    """Over the whole vocabulary. That reads all of the last layer, which an edit of the words need not do again."""
    return np.exp(model.encoder.head.logits(states.h[0, 0]) - states.z[0, 0])


def _reading(tokenizer: PromptTokenizer, tokens: Tokens) -> list[tuple[str, str]]:
    entries: list[tuple[str, int]] = []
    for position, id_ in enumerate([*tokens.ids, None]):
        if position == tokens.cut_at:
            entries.append(("cut", 0))
        if id_ is not None:
            entries.append(
                ("blank" if position in tokens.blank else "text" if position in tokens.text else "template", id_)
            )
    cut = f"{tokens.text_tokens - len(tokens.text):,} tokens cut"
    return [
        (kind, cut if kind == "cut" else tokenizer.decode([id_ for _, id_ in group]).strip())
        for kind, group in groupby(entries, key=lambda entry: entry[0])
    ]
