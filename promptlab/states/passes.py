"""Run one prompt over one data set: reuse the hidden states that exist, and compute the rest."""

import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.public import texts_of
from promptlab.messages import Message, Plural
from promptlab.model.model import InputPlan, Model
from promptlab.model.pace import OVERHEAD_TOKENS
from promptlab.model.tokens import Tokens
from promptlab.prompt.text import Pair, Text
from promptlab.scoring import Ints, MaskStates
from promptlab.states.memory import StateStore, StateTable
from promptlab.states.packs import Pack
from promptlab.states.vectors import VectorRun

_SAVE_SECONDS = 0.5
_MAX_CHARACTERS_PER_TOKEN = 8  # few texts average more
_TYPICAL_TOKENS = 280  # a film review's length, for time estimates before the texts are downloaded


@dataclass(eq=False)
class EncodingRun:
    plan: InputPlan
    data: Dataset
    table: StateTable
    store: StateStore | None  # None for a fresh run, which shares no table
    pack: Pack | None = None
    packed: int = 0  # how many of the data's first rows the pack holds
    mixed: bool = False
    encoded: int = 0
    seconds: float = 0.0  # the time that computing the `encoded` rows took
    is_estimate = False

    @property
    def model(self) -> Model:
        return self.plan.model

    @property
    def key(self) -> tuple[str, bytes, int]:
        return self.table.key, self.data.identity, self.packed

    @property
    def done(self) -> int:
        """The number of first rows that have states."""
        return self.table.first_gap(self.packed)

    def from_pack(self, rows: int) -> int:
        """Count how many of the first `rows` come from the pack. None do if the cache has them all."""
        return 0 if self.table.first_gap() >= rows else min(rows, self.packed)

    def is_prepared(self, rows: int) -> bool:
        """Return whether the first `rows` states are available without running the model on the full texts."""
        return self.done >= rows

    def states(self, rows: int, start: int = 0, stop: int | None = None) -> list[MaskStates]:
        """Return the first `rows` states, or a slice of them, without copying: the pack's part, then the table's."""
        packed, stop = self.from_pack(rows), min(rows, stop or rows)
        parts = [self.pack.states[start : min(packed, stop)]] if self.pack and start < packed else []
        return [*parts, self.table.states[max(start, packed) : stop]] if packed < stop else parts

    def states_at(self, rows: Ints) -> MaskStates:
        """Return the states of any rows that have been encoded."""
        parts = self.states(int(rows.max()) + 1)
        return (parts[0] if len(parts) == 1 else MaskStates.join(parts))[rows]

    def source(self, rows: int) -> Message:
        """Say where the first `rows` states come from."""
        packed = self.from_pack(rows)
        if not packed or not self.pack:
            if self.store:
                return Message("Hidden states computed on this machine (cache).", code="source-cache")
            return Message("The model's outputs were computed on this machine.", code="source-fresh")
        origin = {"pack": self.pack.name} | {name: self.pack.about[name] for name in ("model", "processor", "date")}
        if packed == rows:
            return Message(
                "The model's outputs were precomputed, to save time (pack {pack}: {model}, {processor}, {date}).",
                code="source-pack",
                **origin,
            )
        return Plural(
            "The model's output for the first text was precomputed (pack {pack}: {model}, {processor}, {date}). "
            "The rest were computed on this machine.",
            "The model's outputs for the first {n:,} texts were precomputed (pack {pack}: {model}, {processor}, "
            "{date}). The rest were computed on this machine.",
            packed,
            code="source-partly-pack",
            **origin,
        )

    def missing(self, limit: int) -> list[int]:
        """List the rows below `limit` that have no state yet. Identical texts are listed once."""
        rows = self.packed + np.flatnonzero(~self.table.have[self.packed : limit])
        return rows[self.data.earlier_copies[rows] < self.packed].tolist() if len(rows) else []

    def seconds_for(self, limit: int) -> float:
        """Estimate the time to compute the first `limit` rows, from the texts' lengths and the model's measured speed.

        This also checks the cache, so that the Engine's `problems` can be shown beside the estimate.
        """
        rows = self.missing(limit)
        if not rows:
            return 0.0
        self.table.check_cache(len(rows))
        return len(rows) * self.seconds_each(rows)

    def seconds_each(self, rows: Sequence[int]) -> float:
        """Estimate the mean time that the exact run takes for one of these rows."""
        limit, texts = self.model.tokenizer.limit(self.plan.prompt), self.data.texts
        if texts is None:
            length = min(limit, self.plan.fill("").own + _TYPICAL_TOKENS)
        else:
            sample = [text_prefix(texts[row], limit) for row in rows[:40]]
            length = sum(self.plan.fill(text).own for text in sample) // len(sample)
        return (length + OVERHEAD_TOKENS) * self.model.seconds_per_token

    def run(self, limit: int) -> Iterator[None]:
        """Encode the missing rows in order, yielding after each save. Stopping at a yield loses nothing saved."""
        if self.store:
            self.table.read_cache()  # another process may have added to it
        yield from self.encode(self.missing(limit))

    def encode(self, rows: list[int]) -> Iterator[None]:
        """Encode those of the rows that have no state yet, and yield after each save."""
        if self.table.have[rows].all():
            return
        texts, started = texts_of(self.data), deque[int]()

        def filled() -> Iterator[Tokens]:
            for row in rows:
                if not self.table.have[row]:  # else another run, or a GPU, got there first
                    started.append(row)
                    yield self.plan.fill(texts[row])

        began = time.perf_counter()
        for states in _batches(self.model.encoder.stream(filled(), mixed=self.mixed)):
            self.keep([started.popleft() for _ in range(len(states))], states)
            self.seconds += time.perf_counter() - began
            yield
            began = time.perf_counter()

    def keep(self, rows: list[int], states: MaskStates, **about: str) -> None:
        """Store the states of these rows in the table, and through it in the cache."""
        about = self.plan.describe() | about
        del about["template"]  # the template may quote the user's texts as examples
        self.table.add(about, [self.data.hashes[row] for row in rows], self.plan.reduced(states))
        if self.store:
            self.store.remember(self.table)
        self.encoded += len(rows)


def advance(passes: Sequence[EncodingRun | VectorRun], limit: int) -> Generator[None, None, None]:
    """Run several runs in turns, always the one that is furthest behind, so that complete rows arrive early."""
    running = {one: one.run(limit) for one in passes}
    while running:
        behind = min(running, key=lambda one: one.done)
        try:
            yield next(running[behind])
        except StopIteration:
            del running[behind]


def text_prefix(text: Text, tokens: int) -> Text:
    """Return enough characters for this many tokens, so that a very long text need not be tokenised in full."""
    characters = _MAX_CHARACTERS_PER_TOKEN * tokens
    if isinstance(text, Pair):
        return Pair(text.first[:characters], text.second[:characters])
    return text[:characters]


def _batches(stream: Iterator[MaskStates]) -> Iterator[MaskStates]:
    """Join states into batches, so that the cache is written about twice a second."""
    batch, began = [], time.monotonic()
    for states in stream:
        batch.append(states)
        if time.monotonic() - began >= _SAVE_SECONDS:
            yield MaskStates.join(batch)
            batch, began = [], time.monotonic()
    if batch:
        yield MaskStates.join(batch)
