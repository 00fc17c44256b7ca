"""Lab: score one text, or evaluate a data set. The page, the command line and Python callers all come here."""

import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from promptlab import cautions, scoring
from promptlab.datasets import imdb
from promptlab.datasets.dataset import Dataset, text_hash
from promptlab.datasets.sources import own_dataset
from promptlab.errors import PromptlabError
from promptlab.model.loading import Model, load_model
from promptlab.model.tokens import Tokens
from promptlab.model.words import Word, resolve_words
from promptlab.paths import cache_folder, pack_folders
from promptlab.plan import Calibration, Plan, log_probabilities, word_labels
from promptlab.prompt import MAX_TEXT, Prompt, check_text
from promptlab.results import Evaluation, Score, WordScore
from promptlab.scoring import CONTENT_FREE, MaskStates
from promptlab.states.cache import StateCache
from promptlab.states.packs import PackShelf
from promptlab.states.passes import Pass
from promptlab.states.store import StateStore, Table

_IMDB = {"imdb": "test", "imdb-tuning": "tuning"}
_RECENT_TEXTS = 512
_words = lru_cache(maxsize=32)(resolve_words)


class Lab:
    """Scores texts under prompts, and keeps the mask states that it computes.

    `score` and `evaluate` are the public interface. The other methods serve the page and the command line.
    """

    def __init__(self, *, cache: str | os.PathLike[str] | None = None) -> None:
        folder = Path(cache) if cache else cache_folder()
        self.store = StateStore(StateCache(folder / "states.sqlite"))
        self.shelf = PackShelf(pack_folders(folder))
        self._recent: OrderedDict[tuple[str, bytes], tuple[Tokens, MaskStates]] = OrderedDict()
        self._stand_ins: dict[str, Dataset] = {}
        self._lock = threading.Lock()

    def score(self, prompt: Prompt, text: str) -> Score:
        """The label of one text, and each label word's probability."""
        return self.score_with(self.calibration(prompt), text)

    def score_with(self, calibration: Calibration, text: str) -> Score:
        """`score`, for a prompt whose calibration sample may come from a user's own data."""
        check_text(text, "The text", MAX_TEXT, "text")
        prompt = calibration.prompt
        model, words = self.resolve(prompt)
        for _ in calibration.run():
            pass
        log_p = log_probabilities(model.encoder.head, words, lambda masks: [self.read(model, prompt, text, masks)[1]])
        s = log_p - calibration.prior(words)
        scores = scoring.label_scores(
            s, word_labels(prompt, words), prompt.rule, calibrated=prompt.calibration != "none"
        )
        tokens = self.read(model, prompt, text, max(len(word.ids) for word in words))[0]
        return Score(
            label=prompt.labels[scores[0].argmax()],
            probabilities=dict(zip(prompt.labels, scoring.softmax(scores)[0].tolist(), strict=True)),
            words=tuple(
                WordScore(word.text, word.label, bar, log, word.pieces)
                for word, bar, log in zip(words, scoring.softmax(s)[0].tolist(), log_p[0].tolist(), strict=True)
            ),
            tokens=tokens.text_tokens,
            kept=len(tokens.text),
            warnings=(*cautions.about_words(prompt, words), *cautions.about_text(model, text, tokens)),
        )

    def evaluate(
        self,
        prompt: Prompt,
        dataset: Any = "imdb",
        *,
        labels: Iterable[Any] | None = None,
        text_column: str | None = None,
        label_column: str | None = None,
        label_map: Mapping[Any, Any] | None = None,
        limit: int | None = None,
        fresh: bool = False,
    ) -> Evaluation:
        """Predictions and metrics for the first `limit` rows in the fixed order; all rows by default.

        `dataset` is "imdb", "imdb-tuning", a file's path, a DataFrame, or a list or Series of texts.
        """
        if isinstance(dataset, str) and dataset in _IMDB:
            dataset = self.imdb(_IMDB[dataset])
        elif not isinstance(dataset, Dataset):
            dataset = own_dataset(dataset, labels, text_column, label_column, label_map)
        return self.complete(self.plan(prompt, dataset, fresh=fresh), limit)

    def complete(self, plan: Plan, limit: int | None, step: Callable[[], object] = tuple) -> Evaluation:
        """Compute what `plan` lacks, calling `step` after each slice."""
        if limit is not None and limit < 1:
            raise PromptlabError(f"The limit must be 1 or more, not {limit}.", "data")
        started = time.perf_counter()
        for _ in plan.run(limit or len(plan.data)):
            step()
        seconds = time.perf_counter() - started
        evaluation = plan.evaluate(limit)
        assert evaluation is not None
        encoded = sum(one.encoded for one in plan.passes.values())
        warnings = (*cautions.about_words(plan.prompt, plan.words), *cautions.about_data(plan.prompt, plan.data))
        return replace(
            evaluation,
            encoded=encoded,
            encode_seconds=seconds if encoded else 0.0,
            warnings=(*warnings, *self.problems),
        )

    @property
    def problems(self) -> list[str]:
        """Damaged packs and an unusable cache."""
        return [*self.shelf.problems.values(), *filter(None, [self.store.cache.problem])]

    def imdb(self, split: str) -> Dataset:
        """IMDB. While it is not on disk, a complete pack's hashes and labels stand in for it."""
        return imdb.load_imdb(split) if imdb.on_disk(split) else self.stand_in(split) or imdb.load_imdb(split)

    def stand_in(self, split: str) -> Dataset | None:
        if split not in self._stand_ins and (pack := self.shelf.whole(split, imdb.SIZES[split])):
            labels, rows = tuple(pack.about["labels"]), np.arange(len(pack.hashes))
            self._stand_ins[split] = Dataset(
                imdb.NAMES[split], labels, pack.truth, pack.hashes, None, rows, split, is_tuning=split == "tuning"
            )
        return self._stand_ins.get(split)

    def resolve(self, prompt: Prompt) -> tuple[Model, tuple[Word, ...]]:
        """Load the model, and refuse words or a template that it cannot take."""
        model = load_model(prompt.model)
        words = _words(model.reader, model.name, prompt)
        model.reader.fill(prompt, "", max(len(word.ids) for word in words))
        return model, words

    def read(self, model: Model, prompt: Prompt, text: str, masks: int) -> tuple[Tokens, MaskStates]:
        """One text through the encoder, unless it was there lately. Never from a pack, and never saved."""
        key = model.state_key(prompt, masks), text_hash(text)
        found = self._recent.get(key)
        if found is None:
            tokens = model.reader.fill(prompt, text, masks)
            found = tokens, model.encoder.now(tokens)
        with self._lock:
            self._recent[key] = found
            self._recent.move_to_end(key)
            if len(self._recent) > _RECENT_TEXTS:
                self._recent.popitem(last=False)
        return found

    def plan(self, prompt: Prompt, data: Dataset, *, packs: bool = True, fresh: bool = False) -> Plan:
        model, words = self.resolve(prompt)
        passes = self._passes(prompt, data, packs=packs, fresh=fresh)
        calibration = self.calibration(prompt, data, packs=packs, fresh=fresh)
        if list(passes) == [1] and (pack := passes[1].pack):
            calibration = replace(calibration, content_free=lambda _: [pack.content_free])
        return Plan(model, prompt, words, data, passes, calibration)

    def calibration(
        self, prompt: Prompt, data: Dataset | None = None, *, packs: bool = True, fresh: bool = False
    ) -> Calibration:
        model, sample = load_model(prompt.model), {}
        if prompt.calibration == "sample":
            source = self.imdb("tuning") if data is None or data.pack_split else data.tuning or data
            sample = self._passes(prompt, source, packs=packs, fresh=fresh)
        return Calibration(
            model, prompt, sample, lambda masks: [self.read(model, prompt, text, masks)[1] for text in CONTENT_FREE]
        )

    def _passes(self, prompt: Prompt, data: Dataset, *, packs: bool, fresh: bool) -> dict[int, Pass]:
        model, words = self.resolve(prompt)
        passes = {}
        for masks in sorted({len(word.ids) for word in words}):
            key, shape = model.state_key(prompt, masks), (masks, model.encoder.head.weight.shape[1])
            if fresh:
                passes[masks] = Pass(model, prompt, masks, data, Table(key, data, shape, self.store.cache), None)
            else:
                pack, packed = (self.shelf.find(key, data) if packs else None) or (None, 0)
                table = self.store.table(key, data, shape)
                passes[masks] = Pass(model, prompt, masks, data, table, self.store, pack, packed)
        return passes
