"""The model's own top tokens for the blank, and the filled template that the model receives."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from promptlab.engine.engine import Engine
from promptlab.messages import Plural
from promptlab.model.model import InputPlan
from promptlab.model.tokens import PromptTokenizer, Tokens
from promptlab.model.words import whole_word
from promptlab.prompt import Prompt
from promptlab.prompt.slots import MASK
from promptlab.prompt.text import Text
from promptlab.scoring import Floats, token_probabilities

TOP = 10


@dataclass(frozen=True)
class Guess:
    piece: str
    probability: float
    word: str | None  # the token as a label word; None for a fragment of a word
    label: str | None  # its label, if it is a label word already


@dataclass(frozen=True)
class TopTokens:
    probabilities: Floats  # (V,) of every token
    guesses: list[Guess]
    share: float | None  # the total probability of the one-token label words
    reading: list[tuple[str, str]]  # the model's input as (kind, text): shown, template, blank, text, second or cut


def top_tokens(engine: Engine, prompt: Prompt, text: Text) -> TopTokens:
    """Return the tokens that the model finds likeliest in the blank, and the input that the model read."""
    model, words = engine.resolve(prompt)
    first, tokenizer = model.input_plans(prompt, words)[0], model.tokenizer
    states = engine.read(first if first.blank.masks == 1 else InputPlan(model, prompt), text).states
    in_table = {word.ids[0]: word.label for word in words if len(word.ids) == 1}
    p = token_probabilities(states, model.head)[0]
    guesses = [
        Guess(tokenizer.visible_piece(id_), float(p[id_]), whole_word(tokenizer, prompt, id_), in_table.get(id_))
        for id_ in sorted(np.argpartition(p, -TOP)[-TOP:].tolist(), key=lambda id_: -p[id_])
    ]
    tokens = engine.read(first, text).tokens
    return TopTokens(p, guesses, float(p[list(in_table)].sum()) if in_table else None, _input_parts(tokenizer, tokens))


def _input_parts(tokenizer: PromptTokenizer, tokens: Tokens) -> list[tuple[str, str]]:
    """Split the model's input into (kind, text) parts for display, such as the template, the text and the blank."""
    kinds = dict.fromkeys(tokens.demonstrations, "shown") | dict.fromkeys(tokens.blank, "blank")
    cuts: dict[int | None, int] = {}
    for kind, passage in zip(("text", "second"), tokens.passages, strict=False):
        kinds |= dict.fromkeys(passage.positions, kind)
        cuts[passage.cut_at] = cuts.get(passage.cut_at, 0) + passage.length - len(passage.positions)
    entries: list[tuple[str, int]] = []  # a kind with a token's id, or "cut" with a count
    for position, id_ in enumerate([*tokens.ids, None]):
        if position in cuts:
            entries.append(("cut", cuts[position]))
        if id_ is not None:
            entries.append((kinds.get(position, "template"), id_))
    reading: list[tuple[str, str]] = []
    for kind, group in groupby(entries, key=lambda entry: entry[0]):
        numbers = [number for _, number in group]
        if kind == "cut":
            reading.append((kind, Plural("{n:,} token truncated", "{n:,} tokens truncated", sum(numbers))))
        else:
            reading.append((kind, tokenizer.decode(numbers).strip(" ")))
    return reading if tokens.blank else [*reading, ("blank", MASK)]  # a decoder has no token there
