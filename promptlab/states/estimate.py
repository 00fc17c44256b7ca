"""Estimate hidden states by running only the template's tokens against each text's KV cache. Nothing is saved."""

import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from promptlab.datasets.public import texts_of
from promptlab.messages import Message
from promptlab.model.batching import slices
from promptlab.model.kv_cache import SEAM, KVCache
from promptlab.model.scheduler import SCHEDULER
from promptlab.prompt import Prompt
from promptlab.prompt.language import language_of
from promptlab.prompt.slots import MASK, TEXT
from promptlab.states.kv_store import KVKey, KVStore
from promptlab.states.memory import StateStore
from promptlab.states.passes import EncodingRun, text_prefix

MAX_ROWS = 200
MIN_MEAN_TOKENS = 80  # for shorter texts, the exact run is quick enough
SPEEDUP = 10  # an estimate is about this many times as fast as the exact run
_MIN_ROWS = 20
_MIN_LENGTH_RATIO = 3  # the text must be this many times as long as the tokens that are run again
_ROWS_PER_CORE = 10

# A KV cache depends on the side of the blank, so each side has a reference template of its own.
# A reference that is longer than the user's template gives a smaller error than a shorter one.
REFERENCES = {
    "english": ("In short, I would say that it was [MASK]. [X]", "[X] In short, I would say that it was [MASK]."),
    "chinese": ("总之，我觉得它很[MASK]。[X]", "[X]总之，我觉得它很[MASK]。"),
}


def reference_for(prompt: Prompt) -> Prompt:
    """Return the prompt with the reference template from which the texts' KV caches are computed."""
    blank_first, blank_last = REFERENCES[language_of(word for word, _ in prompt.words.pairs)]
    parts = prompt.template.parts
    return prompt.replace(template=blank_first if parts.index(MASK) < parts.index(TEXT) else blank_last)


@dataclass(eq=False, kw_only=True)
class EstimatedRun(EncodingRun):
    kv_store: KVStore
    reference: Prompt
    is_estimate = True

    @classmethod
    def of(cls, exact: EncodingRun, store: StateStore, kv_store: KVStore) -> "EstimatedRun | None":
        """Plan an estimate of the exact run. Return None if it would save too little time, or not fit in memory."""
        model, prompt, data = exact.model, exact.plan.prompt, exact.data
        if not model.can_estimate(prompt) or data.task.has_pairs or model.tokenizer.limit(prompt) < MIN_MEAN_TOKENS:
            return None
        table = store.table(f"estimate of {exact.table.key}", data, exact.table.shape)
        estimate = cls(exact.plan, data, table, store, kv_store=kv_store, reference=reference_for(prompt))
        rerun_tokens = len(exact.plan.fill("").ids) + SEAM
        is_worth_it = np.mean(estimate._lengths()) >= max(MIN_MEAN_TOKENS, _MIN_LENGTH_RATIO * rerun_tokens)
        return estimate if is_worth_it and estimate.room() >= min(_MIN_ROWS, len(data)) else None

    def room(self) -> int:
        """Count the first rows whose KV caches fit in memory."""
        sizes = np.cumsum([self.model.encoder.prepared_size(length) for length in self._lengths()])
        return int((sizes <= self.kv_store.room(self._kv_keys(range(len(sizes))))).sum())

    def is_prepared(self, rows: int) -> bool:
        """Return whether the first `rows` texts have KV caches."""
        return all(kv_key in self.kv_store for kv_key in self._kv_keys(range(rows)))

    def seconds_each(self, rows: Sequence[int]) -> float:
        return super().seconds_each(rows) / SPEEDUP

    def source(self, rows: int) -> Message:
        return Message("Hidden states estimated on this machine.", code="source-estimate")

    def run(self, limit: int) -> Iterator[None]:
        """Approximate the missing hidden states of the first `limit` rows from their KV caches, yielding often."""
        texts = texts_of(self.data)
        for rows in slices(self.missing(limit), _ROWS_PER_CORE * SCHEDULER.cores):
            caches = yield from self._kv_caches(rows)
            started = time.perf_counter()
            filled = [self.plan.fill(texts[row]) for row in rows]
            self.keep(rows, self.model.encoder.estimate(list(zip(filled, caches, strict=True))))
            self.seconds += time.perf_counter() - started
            yield

    def _kv_caches(self, rows: Sequence[int]) -> Generator[None, None, list[KVCache]]:
        """Return these rows' KV caches, and yield after each one that had to be computed."""
        kv_keys, texts = dict(zip(rows, self._kv_keys(rows), strict=True)), texts_of(self.data)
        found = {row: cache for row, kv_key in kv_keys.items() if (cache := self.kv_store.get(kv_key))}
        missing = [row for row in rows if row not in found]
        filled = (self.model.tokenizer.fill(self.reference, texts[row]) for row in missing)
        for row, cache in zip(missing, self.model.encoder.prepare(filled), strict=True):
            self.kv_store.put(kv_keys[row], cache)
            found[row] = cache
            yield
        return [found[row] for row in rows]

    def _kv_keys(self, rows: Sequence[int]) -> list[KVKey]:
        key = self.model.state_key(self.reference, 1)
        return [KVKey(key, self.data.hashes[row], self.data.task.is_public) for row in rows]

    def _lengths(self) -> list[int]:
        """Return the lengths in tokens of the first MAX_ROWS texts."""
        tokenizer, memo = self.model.tokenizer, self.data.memo
        key = "lengths", self.model.state_key(self.reference, 1)
        if key not in memo:
            texts = (text_prefix(text, tokenizer.limit(self.reference)) for text in texts_of(self.data)[:MAX_ROWS])
            memo[key] = [len(tokenizer.fill(self.reference, text).text) for text in texts]
        return memo[key]
