"""Accuracy against the number of labels: the prompt with a learned head, beside two classifiers with no prompt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from promptlab.datasets.dataset import NO_LABEL
from promptlab.datasets.language import language_of_texts
from promptlab.datasets.public import texts_of
from promptlab.datasets.splits import Splits
from promptlab.engine.calibration import SAMPLE_SIZE
from promptlab.engine.guessing import names_of
from promptlab.engine.head import auxiliary_models, fit_on_own_guesses, without_embeddings
from promptlab.engine.head_fitting import Inputs
from promptlab.engine.measurement import Measurement
from promptlab.engine.training_rows import shuffled_by_label
from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.model.embeddings import embed
from promptlab.prompt import Prompt
from promptlab.prompt.file import preset_names
from promptlab.prompt.head import LearnedHead, packed
from promptlab.prompt.presets import preset
from promptlab.prompt.text import single_text
from promptlab.scoring import Floats, Ints
from promptlab.workbench.baselines import regression, tfidf

SHOTS = (0, 1, 2, 4, 8, 16, 32, 64)
DRAWS = 5
MAX_ROWS = 1_000  # of a tuning set
METHODS = {"corrected": "Prompt and labels", "plain": "Hidden states only", "tfidf": "TF-IDF"}


class Spread(NamedTuple):
    mean: float
    sd: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        return cls(float(np.mean(values)), float(np.std(values, ddof=1)) if np.ptp(values) else 0.0)


@dataclass(frozen=True)
class Point:
    shots: int  # labelled rows per label
    n: int  # rows scored
    accuracy: dict[str, Spread]  # by method; with no labels there is only the prompt

    def to_dict(self) -> dict[str, Any]:
        others = {name: self.accuracy[name]._asdict() if name in self.accuracy else None for name in ("plain", "tfidf")}
        return {"shots": self.shots, **self.accuracy["corrected"]._asdict(), "draws": DRAWS, "n": self.n, **others}


class _Rows(NamedTuple):
    inputs: Inputs
    words: Any  # a sparse matrix of TF-IDF weights
    y_true: Ints

    def take(self, rows: Ints) -> "_Rows":
        scores, h, embeddings, names = self.inputs
        return _Rows(Inputs(scores[rows], h[rows], embeddings[rows], names), self.words[rows], self.y_true[rows])


class LearningCurve:
    """The rows to score and the rows to draw labels from. The constructor checks the request and runs no model."""

    def __init__(
        self,
        tuning: Measurement,
        test: Measurement | None = None,
        *,
        limit: int | None = None,
        shots: Sequence[int] | None = None,
    ) -> None:
        """Plan the curve. Without `test`, score the first `limit` rows of `tuning`, or half, and draw from the rest."""
        size = min(MAX_ROWS, tuning.rows)
        self._tuning = tuning = replace(tuning, rows=size)
        if test:
            self.scoring, first_drawn = replace(test, rows=min(test.rows, limit or test.rows)), 0
        else:
            first_drawn = limit if limit and limit < size else size // 2
            self.scoring = replace(tuning, rows=first_drawn)
        self.measurements = [self.scoring, tuning] if test else [tuning]
        self._scored = np.flatnonzero(self.scoring.y_true() != NO_LABEL)
        if not tuning.data.is_tuning or (self.scoring.data.y_true[: self.scoring.rows] == NO_LABEL).all():
            raise PromptlabError(
                Message(
                    "The curve needs a tuning set and rows to score, both with true labels.", code="curve-needs-labels"
                ),
                "data",
            )
        if not len(self._scored) and test:
            raise PromptlabError(
                Message(
                    "The rows to score have already tuned this prompt. Use other data.", code="curve-test-set-used"
                ),
                "data",
            )
        if not len(self._scored):
            raise PromptlabError(
                Message(
                    "The rows to score have already tuned this prompt. Score the test set, with --split test.",
                    code="curve-tuning-set-used",
                ),
                "data",
            )
        scored_texts = {self.scoring.data.hashes[row] for row in self._scored.tolist()}
        is_free = [row >= first_drawn and tuning.data.hashes[row] not in scored_texts for row in range(size)]
        pool = tuning.data.take(np.arange(size), name=Message("the unscored part of {data}", data=tuning.data.name))
        y_true = Splits(pool).labels_to_fit(tuning.prompt)
        self._pool = replace(pool, labels=tuning.labels, y_true=np.where(is_free, y_true, NO_LABEL))
        available = min(map(len, shuffled_by_label(self._pool, np.random.default_rng(0), max(shots or [1]))))
        self.shots = sorted(set(shots)) if shots else [count for count in SHOTS if count <= available]

    def points(self) -> Iterator[Point]:
        """Compute the point for each of `shots`. All `measurements` must be complete."""
        vectoriser = tfidf(_texts(self._tuning), language_of_texts(self._tuning.data))

        def rows_of(measurement: Measurement) -> _Rows:
            result, words = measurement.result(), vectoriser.transform(_texts(measurement))
            assert result
            return _Rows(_inputs(measurement, result.label_scores), words, result.y_true)

        known = rows_of(self._tuning)._replace(y_true=self._pool.y_true)
        scored = rows_of(self.scoring).take(self._scored)
        for shots in self.shots:
            draws = [_accuracies(known, rows, scored) for rows in self.draws(shots)]
            accuracy = {name: Spread.of([draw[name] for draw in draws]) for name in draws[0]}
            yield Point(shots, len(self._scored), accuracy)

    def draws(self, shots: int) -> list[Ints]:
        """Return the rows drawn with each seed. A larger draw contains the smaller ones."""
        shuffles = (shuffled_by_label(self._pool, np.random.default_rng(seed), shots) for seed in range(DRAWS))
        return [np.concatenate([rows[:shots] for rows in by_label]) for by_label in shuffles]


def _accuracies(known: _Rows, drawn: Ints, scored: _Rows) -> dict[str, float]:
    """Train each method on the `drawn` rows of `known`, and return its accuracy on `scored`."""
    if not len(drawn):
        return {"corrected": float(np.mean(scored.inputs.scores.argmax(axis=1) == scored.y_true))}
    rows = np.union1d(np.arange(min(SAMPLE_SIZE, len(known.y_true))), drawn)
    inputs, y_true = known.take(rows).inputs, np.where(np.isin(rows, drawn), known.y_true[rows], NO_LABEL)
    answers = []
    for learned, tested in ((inputs, scored.inputs), (_states_only(inputs), _states_only(scored.inputs))):
        head = LearnedHead(packed(fit_on_own_guesses(learned, y_true).weights))
        answers.append(head.scores(tested.scores, tested.h, tested.embeddings).argmax(axis=1))
    answers.append(regression(known.words[drawn], known.y_true[drawn], scored.words))
    return {name: float(np.mean(own == scored.y_true)) for name, own in zip(METHODS, answers, strict=True)}


def _states_only(inputs: Inputs) -> Inputs:
    return without_embeddings(np.zeros_like(inputs.scores), inputs.h)


def _inputs(measurement: Measurement, label_scores: Floats) -> Inputs:
    """Return what a head reads. As in a search, a task's head reads no sentence embeddings."""
    embedder = None if measurement.data.task.is_public else auxiliary_models(measurement.data, 0)[0]
    if embedder is None:
        return without_embeddings(label_scores, measurement.vectors())
    names = embed(embedder, names_of(measurement.prompt))
    return Inputs(label_scores, measurement.vectors(), embed(embedder, _texts(measurement)), names)


def _texts(measurement: Measurement) -> list[str]:
    return [single_text(text) for text in texts_of(measurement.data)[: measurement.rows]]


def labels_behind(prompt: Prompt) -> Message:
    """Say whether labels may already have helped to choose the prompt."""
    for name in preset_names():
        if prompt.same_as(preset(name).prompt):
            return Message(
                "The prompt is the {name} preset. {description}",
                code="curve-of-preset",
                name=name,
                description=preset(name).description,
            )
    return Message(
        "If you chose this prompt by its accuracy on the tuning set, the prompt has already used that set's labels.",
        code="curve-may-use-labels",
    )
