"""What the model itself would put in the blank, and the filled template as it reads it."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import numpy as np

from promptlab.lab import Lab
from promptlab.model.loading import load_model
from promptlab.model.tokens import Reader, Tokens
from promptlab.model.words import whole_word
from promptlab.prompt import Prompt
from promptlab.scoring import Floats

TOP = 10


@dataclass(frozen=True)
class Guess:
    piece: str
    probability: float
    word: str | None  # what to put in the table for it; None for a fragment of a word
    label: str | None  # its label, if the table has it already


@dataclass(frozen=True)
class Blank:
    guesses: list[Guess]
    share: float | None  # of the vocabulary's probability, held by the table's one-token words
    reading: list[tuple[str, str]]  # (kind, string), the kinds being template, blank, text and cut


def look_into_blank(lab: Lab, prompt: Prompt, text: str) -> Blank:
    model, words = lab.resolve(prompt)
    states = lab.read(model, prompt, text, 1)[1]
    in_table = {word.ids[0]: word.label for word in words if len(word.ids) == 1}
    p = _probabilities(prompt.model, states.h[0, 0].tobytes(), float(states.z[0, 0]))
    guesses = [
        Guess(
            model.reader.piece(id_).strip() or "␣",
            float(p[id_]),
            whole_word(model.reader, prompt, id_),
            in_table.get(id_),
        )
        for id_ in sorted(np.argpartition(p, -TOP)[-TOP:].tolist(), key=lambda id_: -p[id_])
    ]
    tokens = lab.read(model, prompt, text, min(len(word.ids) for word in words))[0]
    return Blank(guesses, float(p[list(in_table)].sum()) if in_table else None, _reading(model.reader, tokens))


@lru_cache(maxsize=128)
def _probabilities(model: str, h: bytes, z: float) -> Floats:
    """Over the whole vocabulary. That reads all of the last layer, which an edit of the words need not do again."""
    return np.exp(load_model(model).encoder.head.logits(np.frombuffer(h, np.float32)) - z)


def _reading(reader: Reader, tokens: Tokens) -> list[tuple[str, str]]:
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
        (kind, cut if kind == "cut" else reader.decode([id_ for _, id_ in group]).strip())
        for kind, group in groupby(entries, key=lambda entry: entry[0])
    ]
