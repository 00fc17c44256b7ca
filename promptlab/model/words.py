"""The verbalizer's words as one model's tokens."""

from dataclasses import dataclass
from typing import Any

from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.model.spelling import SUFFIX
from promptlab.model.tokens import PromptTokenizer
from promptlab.prompt import Prompt

MAX_PIECES = 8  # every model takes a word of so many tokens


@dataclass(frozen=True)
class Word:
    text: str
    label: str
    ids: tuple[int, ...]
    pieces: tuple[str, ...]


def resolve_words(tokenizer: PromptTokenizer, model_name: str, prompt: Prompt) -> tuple[Word, ...]:
    """Tokenise the prompt's label words, in table order. Spellings that get the same tokens count once."""
    words: dict[tuple[int, ...], Word] = {}
    for text, label in prompt.words.pairs:
        ids = tuple(tokenizer.word_ids(prompt, text))
        if not ids or tokenizer.unknown_id in ids:
            raise PromptlabError(
                Message(
                    "{model} has no tokens for “{word}”. Choose another word.",
                    code="unknown-word",
                    model=model_name,
                    word=text,
                ),
                "words",
            )
        pieces = tuple(tokenizer.visible_piece(id_) for id_ in ids)
        if len(ids) > tokenizer.longest_word:
            raise PromptlabError(
                Message(
                    "“{word}” is {count} tokens for {model} ({pieces}), and the limit is {limit}. Choose a shorter "
                    "word.",
                    code="word-too-long",
                    word=text,
                    count=len(ids),
                    model=model_name,
                    pieces=" · ".join(pieces[:12]),
                    limit=tokenizer.longest_word,
                ),
                "words",
            )
        first = words.setdefault(ids, Word(text, label, ids, pieces))
        if first.label != label:
            values: dict[str, Any] = {"words": (first.text, text), "labels": (first.label, label), "model": model_name}
            raise PromptlabError(
                Message(
                    "“{words[0]}” ({labels[0]}) and “{words[1]}” ({labels[1]}) are the same token for {model}, and a "
                    "token can have only one label. Remove one of the two words.",
                    code="same-token",
                    **values,
                ),
                "words",
            )
    return tuple(words.values())


def whole_word(tokenizer: PromptTokenizer, prompt: Prompt, id_: int) -> str | None:
    """Return what to type into the table to get exactly this token, or None if it is not a whole word."""
    if id_ >= tokenizer.size or id_ in tokenizer.special_ids:
        return None
    text = tokenizer.piece(id_).strip()
    return text if text and not SUFFIX.match(text) and tokenizer.word_ids(prompt, text) == [id_] else None
