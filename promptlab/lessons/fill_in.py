"""The free fill-in: a text that holds its own blank goes to the model with no template and no label words."""

import re

from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.model.model import Model
from promptlab.prompt import Prompt
from promptlab.prompt.text import Pair, Text, check_texts, parts_of, single_text

BLANK = re.compile(r"[\[【［<]mask[\]】］>]", re.IGNORECASE)
_UNUSED_WORDS = {"a": 0, "b": 1}  # a prompt needs label words, and every vocabulary has these


def has_blank(text: Text) -> bool:
    """Return whether a text holds a blank of its own.

    >>> has_blank("It was [MASK]."), has_blank("今天很【MASK】"), has_blank("He wore a mask.")
    (True, True, False)
    """
    return any(map(BLANK.search, parts_of(text)))


def as_fill_in(model: Model, model_name: str, text: Text) -> tuple[Prompt, Text]:
    """Return a prompt and a text that put the text's own blank before the model.

    The two sides of the blank become the prompt's texts, so that brackets and special tokens in them stay plain text.
    """
    before, after, *further = BLANK.split(single_text(check_texts(text)))
    if further:
        message = Message(
            "The text has {count} blanks. Keep exactly one.", code="several-blanks", count=1 + len(further)
        )
        raise PromptlabError(message, "text")
    template, sides = (
        ("[X][MASK][Y]", Pair(before, after)) if model.supports.text_after_blank else ("[X][MASK]", before)
    )
    prompt = Prompt(template, _UNUSED_WORDS, model=model_name)
    if any(passage.cut_at is not None for passage in model.tokenizer.fill(prompt, sides).passages):
        message = Message(
            "A text with its own blank may have at most {limit:,} tokens. Shorten the text.",
            code="fill-in-too-long",
            limit=model.tokenizer.limit(prompt),
        )
        raise PromptlabError(message, "text")
    return prompt, sides
