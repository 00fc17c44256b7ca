"""What fills a template: one text, or a pair of texts."""

from typing import NamedTuple


class Pair(NamedTuple):
    """The texts for [X] and [Y]."""

    first: str
    second: str


Text = str | Pair


def parts_of(text: Text) -> tuple[str, ...]:
    return tuple(text) if isinstance(text, Pair) else (text,)


def text_bytes(text: Text) -> bytes:
    """For hashing. UTF-8 never holds the byte between a pair's texts, so no pair equals a single text."""
    return text.first.encode() + b"\xff" + text.second.encode() if isinstance(text, Pair) else text.encode()
