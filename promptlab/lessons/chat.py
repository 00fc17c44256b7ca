"""A chat model's input tokens, and its guesses for the next token of its reply."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from promptlab.lessons.hiding import MAX_SENTENCE, blank_probabilities
from promptlab.messages import Message
from promptlab.model.model import Model
from promptlab.model.spelling import BROKEN_CHARACTER
from promptlab.model.tokens import PromptTokenizer
from promptlab.prompt import Prompt
from promptlab.prompt.checks import check_text

CHAT_MODEL = "SmolLM2-135M-Instruct"
MAX_REPLY_TOKENS = 60
_GUESSES = 5
_MESSAGE_ONLY = Prompt("[X][MASK]", {"yes": 1, "no": 0}, chat=True)  # its label words are never scored


@dataclass(frozen=True)
class Conversation:
    tokens: list[tuple[str, str, int]]  # a string, its kind (marker, format, typed or reply), and its number of tokens
    top: list[tuple[int, str, float]]  # ids, their strings and their probabilities; none once the reply has ended
    has_byte_codes: bool = False  # some of `top` hold only part of a character


def converse(model: Model, message: str, reply: Sequence[int]) -> Conversation:
    """Return the chat's tokens and the most likely next ones. `reply` holds the token ids of the reply so far."""
    tokenizer = model.tokenizer
    asked = tokenizer.fill(_MESSAGE_ONLY, check_text(message, Message("The message"), MAX_SENTENCE, "text"))
    ids = [*asked.ids, *reply]
    kinds = dict.fromkeys(asked.text, "typed") | dict.fromkeys(range(len(asked.ids), len(ids)), "reply")
    kinds |= {place: "marker" for place, id_ in enumerate(ids) if id_ in tokenizer.special_ids}
    runs = _whole_characters(tokenizer, ids)
    tokens = [
        (_text_of(tokenizer, ids[run.start : run.stop]), kinds.get(run.start, "format"), len(run)) for run in runs
    ]
    if len(reply) >= MAX_REPLY_TOKENS or tokenizer.special_ids.intersection(reply):
        return Conversation(tokens, [])
    p = blank_probabilities(model, replace(asked, ids=ids, blank=range(len(ids), len(ids))))
    top = np.argsort(-p)[:_GUESSES].tolist()
    return Conversation(
        tokens,
        [(id_, _as_guess(tokenizer, ids[runs[-1].start :], id_), float(p[id_])) for id_ in top],
        has_byte_codes=any(BROKEN_CHARACTER in tokenizer.decode([id_]) for id_ in top),
    )


def _text_of(tokenizer: PromptTokenizer, ids: list[int]) -> str:
    """Return the text of some tokens, or their byte codes while a character is incomplete."""
    text = tokenizer.decode(ids)
    return "".join(map(tokenizer.piece, ids)) if BROKEN_CHARACTER in text else text


def _as_guess(tokenizer: PromptTokenizer, last: list[int], id_: int) -> str:
    """Return a token, and the character that it completes if the `last` tokens began one."""
    together = tokenizer.decode([*last, id_])
    completes = BROKEN_CHARACTER in tokenizer.decode(last) and BROKEN_CHARACTER not in together
    return f"{tokenizer.piece(id_)} → {together}" if completes else tokenizer.piece(id_)


def _whole_characters(tokenizer: PromptTokenizer, ids: list[int]) -> list[range]:
    """Return one range per token, but group the tokens that together spell one character."""
    runs, start = [], 0
    for stop in range(1, len(ids) + 1):
        if stop == len(ids) or not tokenizer.decode(ids[start:stop]).endswith(BROKEN_CHARACTER):
            runs.append(range(start, stop))
            start = stop
    return runs
