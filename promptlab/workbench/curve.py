"""Accuracy against the number of labels: the prompt with a correction, beside two classifiers with no prompt."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.datasets.public import texts_of
from promptlab.engine.correction import correction_for
from promptlab.engine.measurement import Measurement
from promptlab.engine.work import Steps, Work
from promptlab.errors import PromptlabError, quoted
from promptlab.prompt import Prompt
from promptlab.prompt.file import preset_names
from promptlab.prompt.presets import preset
from promptlab.scoring import Floats, Ints
from promptlab.states.passes import Pass
from promptlab.workbench.rivals import joined, regression, tfidf

SHOTS = (0, 1, 2, 4, 8, 16, 32, 64)
DRAWS = 5
MOST_ROWS = 1_000  # of a tuning set
METHODS = {"corrected": "Prompt and labels", "plain": "Same states, no prompt scores", "tfidf": "TF-IDF"}


class Spread(NamedTuple):
    mean: float
    sd: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        return cls(float(np.mean(values)), float(np.std(values, ddof=1)) if np.ptp(values) else 0.0)


@dataclass(frozen=True)
class Point:
    shots: int  # labelled rows a class
    n: int  # rows scored
    accuracy: dict[str, Spread]  # by method; with no labels there is only the prompt

    def to_dict(self) -> dict[str, Any]:
        others = {name: self.accuracy[name]._asdict() if name in self.accuracy else None for name in ("plain", "tfidf")}
        return {"shots": self.shots, **self.accuracy["corrected"]._asdict(), "draws": DRAWS, "n": self.n, **others}


class _Rows(NamedTuple):
    scores: Floats
    h: Floats
    words: Any  # a sparse matrix of TF-IDF weights
    truth: Ints

    def take(self, rows: Ints) -> "_Rows":
        return _Rows(self.scores[rows], self.h[rows], self.words[rows], self.truth[rows])


@dataclass(frozen=True)
class Points:
    prompt: Prompt
    data: Dataset  # that is scored
    planned: int
    found: list[Point] = field(default_factory=list)

    @property
    def is_final(self) -> bool:
        return len(self.found) == self.planned


class Curve(Work):
    """It reads the states that it lacks, and then adds to `points` one at a time."""

    def __init__(
        self,
        tuning: Measurement,
        test: Measurement | None = None,
        *,
        limit: int | None = None,
        shots: Sequence[int] | None = None,
    ) -> None:
        """Without `test`, the first tuning rows are scored, half of them by default, and the others are drawn from."""
        size = min(MOST_ROWS, tuning.rows)
        self._tuning = tuning = replace(tuning, rows=size)
        if test:
            self._scoring, first_drawn = replace(test, rows=min(test.rows, limit or test.rows)), 0
        else:
            first_drawn = limit if limit and limit < size else size // 2
            self._scoring = replace(tuning, rows=first_drawn)
        self._scored = np.flatnonzero(self._scoring.truth() != NO_LABEL)
        if not tuning.data.is_tuning or not len(self._scored):
            raise PromptlabError("The curve needs tuning rows and rows to score, both with true labels.", "data")
        scored_texts = {self._scoring.data.hashes[row] for row in self._scored.tolist()}
        free = np.array([row for row in range(first_drawn, size) if tuning.data.hashes[row] not in scored_texts], int)
        truth = tuning.truth()[free]
        self._pools = [free[truth == place] for place in range(len(tuning.labels))]
        self.shots = self._possible(shots)
        self.measurements = [self._scoring, tuning] if test else [tuning]
        self.outcome = Points(tuning.prompt, self._scoring.data, len(self.shots))
        self.points = self.outcome.found

    @property
    def progress(self) -> tuple[int, int]:
        """In rows that are read, and then in points."""
        done, total = np.sum([one.progress for one in self.measurements], axis=0).tolist()
        return done + len(self.points), total + len(self.shots)

    def needs(self) -> list[tuple[Pass, int]]:
        return [need for measurement in self.measurements for need in measurement.needs()]

    def steps(self) -> Steps:
        for measurement in self.measurements:
            yield from measurement.steps()
        vectoriser = tfidf(_joined(self._tuning))

        def rows_of(measurement: Measurement) -> _Rows:
            result, words = measurement.result(), vectoriser.transform(_joined(measurement))
            assert result
            return _Rows(result.label_scores, measurement.vectors(), words, result.truth)

        known, scored = rows_of(self._tuning), rows_of(self._scoring).take(self._scored)
        for shots in self.shots:
            draws = [_accuracies(known, rows, scored) for rows in self.draws(shots)]
            accuracy = {name: Spread.of([draw[name] for draw in draws]) for name in draws[0]}
            self.points.append(Point(shots, len(self._scored), accuracy))
            yield

    def draws(self, shots: int) -> list[Ints]:
        """Each seed's tuning rows. A larger draw holds the smaller ones."""
        generators = map(np.random.default_rng, range(DRAWS))
        return [np.concatenate([rng.permutation(pool)[:shots] for pool in self._pools]) for rng in generators]

    def _possible(self, asked: Sequence[int] | None) -> list[int]:
        fewest, label = min(zip(map(len, self._pools), self._tuning.labels, strict=True))
        needed = max(asked or [1])
        if needed > fewest:
            raise PromptlabError(
                f"Drawing {needed:,} a label needs as many tuning rows of {quoted(label)} that are not scored, "
                f"and there are {fewest:,}. Draw fewer, or set more rows aside.",
                "data",
            )
        return sorted(set(asked)) if asked else [shots for shots in SHOTS if shots <= fewest]


def _accuracies(known: _Rows, drawn: Ints, scored: _Rows) -> dict[str, float]:
    if not len(drawn):
        return {"corrected": float(np.mean(scored.scores.argmax(axis=1) == scored.truth))}
    truth = np.full(len(known.truth), NO_LABEL)
    truth[drawn] = known.truth[drawn]
    answers = []
    for share in (1, 0):  # of the prompt's scores
        weights, bias = correction_for(share * known.scores, known.h, truth)
        answers.append((share * scored.scores + scored.h @ weights + bias).argmax(axis=1))
    answers.append(regression(known.words[drawn], truth[drawn], scored.words))
    return {name: float(np.mean(own == scored.truth)) for name, own in zip(METHODS, answers, strict=True)}


def _joined(measurement: Measurement) -> list[str]:
    return joined(texts_of(measurement.data)[: measurement.rows])


def labels_behind(prompt: Prompt) -> str:
    """Whether the prompt alone is really free of labels."""
    for name in preset_names():
        if prompt.same_as(preset(name).prompt):
            return f"The prompt is the {name} preset. {preset(name).description}"
    return "If this prompt was chosen by its figures on tuning rows, it has used their labels already."
