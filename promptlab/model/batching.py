"""Grouping texts into batches, by their number or by their tokens."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from promptlab.model.tokens import Tokens

Item = TypeVar("Item")


def slices(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    items = iter(items)
    while part := list(islice(items, size)):
        yield part


def slices_by_tokens(texts: Iterable[Tokens], size: int, count: Callable[[Tokens], int]) -> Iterator[list[Tokens]]:
    """Group texts in order. A group ends with the text that brings its token count to `size`."""
    batch: list[Tokens] = []
    total = 0
    for tokens in texts:
        batch.append(tokens)
        total += count(tokens)
        if total >= size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
