"""A Measurement: this prompt, on these rows, exact or estimated. It advances in steps, and has a result at any time."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.datasets.splits import Splits
from promptlab.engine.calibration import Calibration
from promptlab.engine.results import Evaluation
from promptlab.engine.scorer import Scorer, blank_vectors, head_for
from promptlab.engine.work import Steps, Work
from promptlab.model.model import Model
from promptlab.model.scheduler import SCHEDULER
from promptlab.model.words import Word
from promptlab.prompt import Prompt
from promptlab.prompt.labels import match_labels
from promptlab.scoring import Floats, Ints
from promptlab.states.passes import EncodingRun, advance
from promptlab.states.vectors import VectorRun

_SLICE = 500_000  # rows × words that are scored at once
_HEAD_SLICE = 5_000  # rows whose inputs are copied for a head at once


@dataclass(frozen=True, eq=False)
class Measurement(Work):
    model: Model
    prompt: Prompt
    words: tuple[Word, ...]
    data: Dataset
    rows: int  # how many of the data's first rows are measured
    passes: Mapping[int, EncodingRun]  # by number of masks. Each knows where its hidden states come from
    calibration: Calibration
    embeddings: VectorRun | None = None  # if the prompt's head reads them

    def __post_init__(self) -> None:
        self._label_indexes()  # refuse labels that the data lacks before any work is done

    @property
    def key(self) -> Hashable:
        """A key that is equal for measurements that need the same hidden states, whatever their words and rule."""
        embeddings = [(self.embeddings.key, self.rows)] if self.embeddings else []
        return *((one.key, rows) for one, rows in self.needs()), *embeddings

    @property
    def progress(self) -> tuple[int, int]:
        """The number of rows whose hidden states are ready, and the number of all rows."""
        return min(self.rows, *(one.done for one in self._runs)), self.rows

    @property
    def done(self) -> int:
        """The number of rows that can be scored now."""
        return self.progress[0] if self.calibration.ready else 0

    @property
    def is_complete(self) -> bool:
        return self.done == self.rows

    @property
    def is_estimate(self) -> bool:
        return self._first_run.is_estimate

    @property
    def is_prepared(self) -> bool:
        """Whether this is an estimate whose texts are all in the KV cache."""
        return self._first_run.is_prepared(self.rows)

    @property
    def pending_words(self) -> tuple[str, ...]:
        """The words of several tokens that have been scored on fewer rows than the shortest words."""
        behind = [one.plan for one in self.passes.values() if one.done < self._first_run.done]
        return tuple(word.text for word in self.words if any(word in plan.words for plan in behind))

    def first(self, rows: int) -> "Measurement":
        """Limit the measurement and its calibration sample to the first rows, so that a first result comes sooner."""
        return replace(self, rows=rows, calibration=self.calibration.first(rows)) if rows < self.rows else self

    def needs(self) -> list[tuple[EncodingRun, int]]:
        """List the model runs for the calibration and the data, each with its number of rows."""
        return [*self.calibration.needs(), *((one, self.rows) for one in self.passes.values())]

    def seconds_left(self) -> float:
        return sum(one.seconds_for(rows) for one, rows in self.needs())

    def steps(self) -> Steps:
        """Run the model on the calibration texts and then on the data, yielding between batches."""
        yield from self.calibration.steps()
        yield from advance(self._runs, self.rows)

    def y_true(self) -> Ints:
        """Return the true labels that count towards the accuracy, as indexes into the prompt's labels."""
        y_true = np.where(Splits(self.data).scorable(self.prompt, cross_validated=True), self.data.y_true, NO_LABEL)
        return np.array([*self._label_indexes(), NO_LABEL])[y_true[: self.rows]]

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels in the prompt's order. On a public task, they have the task's spelling."""
        if not self.data.task.is_public:
            return self.prompt.labels
        return tuple(label for _, label in sorted(zip(self._label_indexes(), self.data.labels, strict=True)))

    def vectors(self) -> Floats:
        """Return the hidden states at the blank, (done, d)."""
        return blank_vectors(self._first_run.states(self.done))

    def head_inputs(self, rows: Ints) -> tuple[Floats, Floats]:
        """Return the label words' scores (n, c) and the hidden states (n, d) of any rows that have been encoded."""
        states = {masks: [run.states_at(rows)] for masks, run in self.passes.items()}
        scores = self.calibration.scorer().score(lambda plan: states[plan.blank.masks])
        return scores.labels, blank_vectors(states[min(states)])

    def word_scores(self) -> Floats:
        """Return the calibrated word scores, (done, w). Use this on a tuning set: a test set may not fit in memory."""
        done = self.done
        return self.calibration.scorer().score(lambda plan: self.passes[plan.blank.masks].states(done)).words

    def result(self) -> Evaluation | None:
        """Return the evaluation of the rows that are done, or None. This never runs the model on the data."""
        done = self.done
        if not done:
            return None
        scorer, passes = self.calibration.scorer(), self.passes.values()
        label_scores, top_words = self._scored(scorer, done)
        longest = self.passes[max(self.passes)].states(done)
        return Evaluation(
            prompt=self.prompt if self.is_estimate else self.calibration.calibrated(),
            data=self.data,
            labels=self.labels,
            words=tuple(word.text for word in self.words),
            top_words=top_words,
            label_scores=label_scores,
            y_true=self.y_true()[:done],
            truncated=np.concatenate([part.kept < part.tokens for part in longest]),
            from_pack=self._first_run.from_pack(done),
            source=self._first_run.source(done),
            encoded=sum(one.encoded for one in passes),
            encode_seconds=sum(one.seconds for one in passes),
            estimated=self.is_estimate,
            head=head_for(self.model, self.prompt),
        )

    def _scored(self, scorer: Scorer, rows: int) -> tuple[Floats, Ints]:
        """Return the label scores and the top words. A large table is scored in slices, so other jobs get turns."""

        def score(start: int) -> tuple[Floats, Ints]:
            scores = scorer.score(lambda plan: self.passes[plan.blank.masks].states(rows, start, start + size))
            label_scores, part = scores.labels, slice(start, min(rows, start + size))
            if head:
                h = blank_vectors(self._first_run.states(rows, start, start + size))
                embeddings = self.embeddings.vectors(part) if self.embeddings else np.empty((len(h), 0))
                label_scores = head.scores(label_scores, h, embeddings)
            return label_scores, scores.words.argmax(axis=1)

        head = head_for(self.model, self.prompt)
        size = min(_SLICE // len(self.words), _HEAD_SLICE if head else _SLICE)
        if rows <= size:
            return score(0)
        products = _SLICE * self.model.head.weight.shape[1]
        parts = [SCHEDULER.now(partial(score, start), products) for start in range(0, rows, size)]
        return np.concatenate([labels for labels, _ in parts]), np.concatenate([top for _, top in parts])

    @property
    def _runs(self) -> list[EncodingRun | VectorRun]:
        return [*self.passes.values(), *filter(None, [self.embeddings])]

    @property
    def _first_run(self) -> EncodingRun:
        return self.passes[min(self.passes)]

    def _label_indexes(self) -> list[int]:
        return match_labels(self.prompt.labels, self.data.labels, self.data.name, both_ways=self.data.task.is_public)
