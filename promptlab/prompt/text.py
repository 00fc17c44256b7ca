"""What fills a template: one text, or a pair of texts."""

from collections.abc import Sequence
from typing import NamedTuple

from promptlab.messages import Message
from promptlab.prompt.checks import MAX_TEXT, check_text
from promptlab.scoring import CONTENT_FREE


class Pair(NamedTuple):
    """The texts for [X] and [Y]."""

    first: str
    second: str


Text = str | Pair


def parts_of(text: Text) -> tuple[str, ...]:
    """Return a pair's two texts, or a single text, as a tuple."""
    return tuple(text) if isinstance(text, Pair) else (text,)


def single_text(text: Text) -> str:
    """Join a pair's two texts into one string."""
    return " ".join(parts_of(text))


def text_of(parts: Sequence[str]) -> Text:
    """Return a pair if there are two parts, or else the single text."""
    return Pair(*parts) if len(parts) == 2 else parts[0]


def check_texts(text: Text) -> Text:
    for part, name in zip(parts_of(text), (Message("The text"), Message("The second text")), strict=False):
        check_text(part, name, MAX_TEXT, "text")
    return text


def content_free_texts(like: Text) -> tuple[Text, ...]:
    """Return the content-free texts for calibration, as pairs if `like` is a pair."""
    return tuple(Pair(text, text) if isinstance(like, Pair) else text for text in CONTENT_FREE)


def text_bytes(text: Text) -> bytes:
    """Encode a text for hashing. A pair is joined by a byte that UTF-8 never uses, so it equals no single text."""
    return text.first.encode() + b"\xff" + text.second.encode() if isinstance(text, Pair) else text.encode()
