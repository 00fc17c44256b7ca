"""Estimated states of a data set, and the preparation that they need. Such states live in memory alone."""

import threading
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from cachetools import LRUCache, cached

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.public import texts_of
from promptlab.model.encoder import slices
from promptlab.model.estimate import SEAM, KeysAndValues
from promptlab.model.loading import Model
from promptlab.model.pace import OVERHEAD_TOKENS
from promptlab.model.scheduler import SCHEDULER
from promptlab.prompt import Prompt
from promptlab.prompt.slots import MASK, TEXT
from promptlab.states.passes import Pass, opening
from promptlab.states.prepared import MOST_BYTES, Name, PreparedTexts

MOST_ROWS = 200
SHORTEST = 80  # tokens of text on average; below that the exact pass is quick enough
_LEAST_GAIN = 3  # the text must be so many times as long as what is run
_ROWS_A_CORE = 10

# What is kept depends on the side of the blank, so each placement has a reference of its own. One that
# is longer than the template errs less than one that is shorter.
_REFERENCES = {
    ("english", "blank first"): "In short, I would say that it was [MASK]. [X]",
    ("english", "blank last"): "[X] In short, I would say that it was [MASK].",
    ("chinese", "blank first"): "总之，我觉得它很[MASK]。[X]",
    ("chinese", "blank last"): "[X]总之，我觉得它很[MASK]。",
}


def reference_for(prompt: Prompt, language: str) -> Prompt:
    parts = prompt.template.parts
    placement = "blank first" if parts.index(MASK) < parts.index(TEXT) else "blank last"
    return prompt.replace(template=_REFERENCES[language, placement])


@dataclass(frozen=True, eq=False)
class Preparation:
    """The keys and values of a data set's texts, for one model, one placement and one way to cut a text."""

    model: Model
    reference: Prompt
    data: Dataset
    prepared: PreparedTexts

    @cached_property
    def key(self) -> str:
        return self.model.state_key(self.reference, 1)

    @property
    def name(self) -> tuple[object, ...]:
        return "preparation", self.key, self.data.identity

    @cached_property
    def rows(self) -> int:
        """How many of the first rows fit into one preparation."""
        sizes = np.cumsum([self.model.encoder.prepared_size(length) for length in _text_lengths(self)])
        return int((sizes <= MOST_BYTES).sum())

    @property
    def done(self) -> int:
        return next((row for row in range(self.rows) if self._name(row) not in self.prepared), self.rows)

    def suits(self, prompt: Prompt, masks: int) -> bool:
        """Whether an estimate for this template saves enough to be worth its error."""
        tokenizer = self.model.tokenizer
        if not self.model.encoder.can_estimate or self.data.task.has_pairs or tokenizer.limit(prompt) < SHORTEST:
            return False
        run = len(tokenizer.fill(prompt, "", masks).ids) + SEAM
        return self.rows > 0 and float(np.mean(_text_lengths(self))) >= max(SHORTEST, _LEAST_GAIN * run)

    def seconds_left(self) -> float:
        lengths = _text_lengths(self)[self.done : self.rows]
        return sum(length + OVERHEAD_TOKENS for length in lengths) * self.model.seconds_per_token

    def needs(self, _limit: int) -> list[tuple[Pass, int]]:
        return []

    def run(self, limit: int) -> Generator[None, None, None]:
        """Have the first rows in memory, reading from the disk what is there."""
        for rows in slices(range(limit), _ROWS_A_CORE * SCHEDULER.cores):
            yield from self.load(rows)
            yield

    def load(self, rows: Sequence[int]) -> Generator[None, None, list[KeysAndValues]]:
        """Returns these rows' keys and values. It yields after each that had to be computed."""
        found = {row: text for row in rows if (text := self.prepared.get(self._name(row)))}
        missing, texts = [row for row in rows if row not in found], texts_of(self.data)
        filled = (self.model.tokenizer.fill(self.reference, texts[row]) for row in missing)
        for row, text in zip(missing, self.model.encoder.prepare(filled), strict=True):
            self.prepared.put(self._name(row), text)
            found[row] = text
            yield
        return [found[row] for row in rows]

    def _name(self, row: int) -> Name:
        return Name(self.key, self.data.hashes[row], self.data.task.is_public, self.data.task.is_shipped)


@cached(LRUCache(256), key=lambda preparation: preparation.name, condition=threading.Condition())
def _text_lengths(preparation: Preparation) -> list[int]:
    tokenizer, reference = preparation.model.tokenizer, preparation.reference
    texts = texts_of(preparation.data)[:MOST_ROWS]
    return [len(tokenizer.fill(reference, opening(text, tokenizer.limit(reference))).text) for text in texts]


@dataclass(eq=False, kw_only=True)
class EstimatedPass(Pass):
    """Its table has no cache behind it."""

    preparation: Preparation

    def run(self, limit: int) -> Iterator[None]:
        texts = texts_of(self.data)
        for rows in slices(self.missing(limit), _ROWS_A_CORE * SCHEDULER.cores):
            kept = yield from self.preparation.load(rows)
            filled = [self.model.tokenizer.fill(self.prompt, texts[row], self.masks) for row in rows]
            self.keep(rows, self.model.encoder.estimate(list(zip(filled, kept, strict=True))))
            yield
