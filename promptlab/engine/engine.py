"""The Engine finds or computes the hidden states that a prompt needs, and hands them to the Scorer."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from math import inf
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from promptlab.datasets import public
from promptlab.datasets.dataset import Dataset, text_hash
from promptlab.datasets.task import Task
from promptlab.engine import warnings
from promptlab.engine.calibration import (
    Calibration,
    carried_priors,
    check_trained_priors,
    own_sample,
    own_task,
    sample_shares,
)
from promptlab.engine.measurement import Measurement
from promptlab.engine.results import Evaluation, Score, WordScore
from promptlab.engine.scorer import blank_vectors, head_for
from promptlab.errors import PromptlabError
from promptlab.host.paths import cache_folder, pack_folders
from promptlab.messages import Message
from promptlab.model.checkpoint import Listed
from promptlab.model.embeddings import embed, embedder_of, embedding_width
from promptlab.model.model import InputPlan, Model
from promptlab.model.model_cache import SHARED_MODELS, ModelCache
from promptlab.model.tokens import Tokens
from promptlab.model.words import Word, resolve_words
from promptlab.prompt import Prompt
from promptlab.prompt.text import Pair, Text, check_texts, content_free_texts, single_text
from promptlab.scoring import MaskStates, softmax
from promptlab.states.cache import StateCache
from promptlab.states.estimate import EstimatedRun
from promptlab.states.kv_store import KVStore, delete_saved_preparations
from promptlab.states.memory import StateStore, StateTable
from promptlab.states.packs import PackShelf
from promptlab.states.passes import EncodingRun
from promptlab.states.vectors import VectorRun

_RECENT_TEXTS = 512
_words = lru_cache(maxsize=32)(resolve_words)


class EncodedText(NamedTuple):
    """The tokens and the hidden states of one text in one template."""

    tokens: Tokens
    states: MaskStates


class Engine:
    def __init__(
        self,
        folder: Path | None = None,
        models: ModelCache = SHARED_MODELS,
        *,
        cache_bytes: float = inf,
        saves_own_data: bool = True,
    ) -> None:
        """Open the cache and the user's own packs in `folder`."""
        folder = folder or cache_folder()
        self.models = models
        self.cache = StateCache(folder / "states.sqlite", cache_bytes)
        self.store = StateStore(self.cache, saves_own_data=saves_own_data)
        self.kv_store = KVStore()
        delete_saved_preparations(folder)
        self._estimates = StateStore(None)  # apart from the exact states, and with no cache
        self.shelf = PackShelf(pack_folders(folder))
        self.without_texts = lru_cache(maxsize=None)(self._without_texts)
        self._recent: LRUCache[tuple[str, bytes], EncodedText] = LRUCache(_RECENT_TEXTS)
        self._lock = threading.Lock()

    @property
    def problems(self) -> list[str]:
        """Damaged packs, a damaged or unusable cache, and a GPU that could not be used."""
        return [*self.shelf.problems.values(), *self.cache.problems, *self.models.problems]

    def dataset(self, task: Task, split: str) -> Dataset:
        """Return a public task's split. Until it is downloaded, use the hashes and labels of a complete pack."""
        packed = None if public.on_disk(task, split) else self.without_texts(task, split)
        return packed or public.load_split(task, split)

    def forget_own_data(self, keep: Sequence[Dataset]) -> None:
        """Drop users' texts and everything computed from them, except for the data sets in `keep`."""
        for store in (self.store, self._estimates):
            store.forget_own_data({data.identity for data in keep})
        self.kv_store.forget_own_data({text for data in keep if data.is_tuning for text in data.hashes})

    def resolve(self, prompt: Prompt) -> tuple[Model, tuple[Word, ...]]:
        """Load the model, and refuse words or a template that it cannot take."""
        model = self.models.load(prompt.model)
        words = _words(model.tokenizer, model.name, prompt)
        model.input_plans(prompt, words)[-1].fill("")
        return model, words

    def read(self, plan: InputPlan, text: Text) -> EncodedText:
        """Run the model on one text, or reuse a recent result. This uses no pack and saves nothing to disk."""
        key = plan.key, text_hash(text)
        with self._lock:
            found = self._recent.get(key)
        if found is None:
            tokens = plan.fill(text)
            found = EncodedText(tokens, plan.reduced(plan.model.encoder.now(tokens)))
            with self._lock:
                self._recent[key] = found
        return found

    def score(self, prompt: Prompt, text: Text, data: Dataset | None = None) -> Score:
        """Classify one text. `data` supplies the calibration sample, if the prompt needs one."""
        check_texts(text)
        prompt.template.check(pairs=isinstance(text, Pair))
        model, words = self.resolve(prompt)
        calibration = self.calibration(prompt, data, like=text)
        calibration.finish()
        scores = calibration.scorer().score(lambda plan: [self.read(plan, text).states])
        input_plans, label_scores = model.input_plans(prompt, words), scores.labels
        if head := head_for(model, prompt):
            embedding = embed(embedder_of(head), [single_text(text)]) if head.embeddings else np.empty((1, 0))
            label_scores = head.scores(label_scores, blank_vectors([self.read(input_plans[0], text).states]), embedding)
        tokens = self.read(input_plans[-1], text).tokens
        by_word = zip(words, softmax(scores.words)[0].tolist(), scores.log_probabilities[0].tolist(), strict=True)
        return Score(
            label=prompt.labels[label_scores[0].argmax()],
            probabilities=dict(zip(prompt.labels, softmax(label_scores)[0].tolist(), strict=True)),
            by_words=dict(zip(prompt.labels, softmax(scores.labels)[0].tolist(), strict=True)),
            words=tuple(WordScore(word.text, word.label, bar, log, word.pieces) for word, bar, log in by_word),
            tokens=sum(passage.length for passage in tokens.passages),
            kept=sum(len(passage.positions) for passage in tokens.passages),
            warnings=(
                *warnings.about_template(model, prompt, text),
                *warnings.about_words(prompt),
                *warnings.about_head(model, prompt),
                *warnings.about_text(model, text, tokens),
                *warnings.about_demonstrations(prompt, text),
            ),
        )

    def measure(
        self, prompt: Prompt, data: Dataset, rows: int | None = None, *, packs: bool = True, fresh: bool = False
    ) -> Measurement:
        """Plan an exact measurement of the data's first `rows`, or of all rows. This does not run it."""
        if rows is not None and rows < 1:
            message = Message("The row limit must be 1 or more, not {limit}.", code="row-limit-too-low", limit=rows)
            raise PromptlabError(message, "data")
        prompt.template.check(pairs=data.task.has_pairs)
        model, words = self.resolve(prompt)
        passes = self._runs(prompt, data, packs=packs, fresh=fresh)
        calibration = self.calibration(prompt, data, like=warnings.data_kind(data), packs=packs, fresh=fresh)
        if list(passes) == [1] and (pack := passes[1].pack):
            calibration = replace(calibration, content_free=lambda _: [pack.content_free])
        head, rows = head_for(model, prompt), min(len(data), rows or len(data))
        embeddings = self.embeddings(embedder_of(head), data) if head and head.embeddings else None
        return Measurement(model, prompt, words, data, rows, passes, calibration, embeddings)

    def embeddings(self, listed: Listed, data: Dataset) -> VectorRun:
        """Plan the sentence embeddings of the data's texts."""
        recipe, compute = [listed.repo, listed.revision], partial(embed, listed)
        return VectorRun(self.store, data, recipe, compute, width=embedding_width(listed), texts_a_step=64)

    def estimate(self, exact: Measurement, *, within_memory: bool = True) -> Measurement | None:
        """Plan an estimate of a measurement, on as many rows as fit in memory. Return None if there can be none."""
        if not exact.data.is_tuning or exact.data.texts is None or exact.prompt.fitted_head:
            return None
        tried = {masks: EstimatedRun.of(one, self._estimates, self.kv_store) for masks, one in exact.passes.items()}
        passes = {masks: one for masks, one in tried.items() if one}
        if len(passes) < len(tried):
            return None
        sample = passes if exact.calibration.sample else {}  # calibrate on the measured rows
        calibration = replace(exact.calibration, sample=sample).first(exact.rows)
        estimate = replace(exact, passes=passes, calibration=calibration)
        return estimate.first(passes[min(passes)].room()) if within_memory else estimate

    def complete(self, measurement: Measurement, after_step: Callable[[], object] = lambda: None) -> Evaluation:
        """Run a measurement to its end, and return its result with all its warnings."""
        measurement.finish(after_step)
        result = measurement.result()
        assert result is not None
        about = (*warnings.about_measurement(measurement), *warnings.about_result(result), *self.problems)
        return replace(result, warnings=about)

    def calibration(
        self, prompt: Prompt, data: Dataset | None = None, *, like: Text = "", packs: bool = True, fresh: bool = False
    ) -> Calibration:
        """Plan the prompt's calibration, on `data` or else on its task. `like` shows whether texts are pairs."""
        model, words = self.resolve(prompt)
        known, neutral = carried_priors(model, prompt, words), content_free_texts(like)
        sample, shares = {}, None
        if prompt.calibration == "sample" and known is None:
            check_trained_priors(model, prompt, words)
            texts = self._sample_texts(prompt, data)
            sample, shares = self._runs(prompt, texts, packs=packs, fresh=fresh), sample_shares(prompt, texts)

        def content_free(plan: InputPlan) -> list[MaskStates]:
            return [self.read(plan, text).states for text in neutral]

        return Calibration(model, prompt, words, content_free, sample, known, shares=shares)

    def calibrated(self, prompt: Prompt, data: Dataset | None = None) -> Prompt:
        """Return the prompt with its priors, so that it gives a text one answer anywhere."""
        calibration = self.calibration(prompt, data)
        calibration.finish()
        return calibration.calibrated()

    def _sample_texts(self, prompt: Prompt, data: Dataset | None) -> Dataset:
        if data is None:
            return self.dataset(own_task(prompt), "tuning")
        return self.dataset(data.task, "tuning") if data.task.is_public else own_sample(prompt, data)

    def _runs(self, prompt: Prompt, data: Dataset, *, packs: bool, fresh: bool) -> dict[int, EncodingRun]:
        """Plan the model runs that score the prompt's words on the data, keyed by their number of masks."""
        model, words = self.resolve(prompt)
        input_plans = model.input_plans(prompt, words)
        return {one.blank.masks: self._run(one, data, packs=packs, fresh=fresh) for one in input_plans}

    def _run(self, plan: InputPlan, data: Dataset, *, packs: bool, fresh: bool) -> EncodingRun:
        """Plan one model run on the data. `packs` allows precomputed hidden states; `fresh` reuses no states."""
        key, shape = plan.key, plan.shape
        if fresh:
            return EncodingRun(plan, data, StateTable(key, data, shape, self.cache), None)
        pack, packed = (self.shelf.find(key, data) if packs else None) or (None, 0)
        return EncodingRun(plan, data, self.store.table(key, data, shape), self.store, pack, packed)

    def _without_texts(self, task: Task, split: str) -> Dataset | None:
        """Return a split's hashes and labels from a pack that has all its rows, or None."""
        pack = self.shelf.whole(task.id, split, public.source_of(task).splits[split].rows)
        if pack is None:
            return None
        name, rows = public.split_name(task, split), np.arange(len(pack.hashes))
        return Dataset(name, tuple(pack.about["labels"]), pack.y_true, pack.hashes, None, rows, task, split)
