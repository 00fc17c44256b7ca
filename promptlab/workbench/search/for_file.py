"""The search for a user's file: one prompt that suits the file, and a head on top of it.

No label helps to choose the prompt. So every label can teach the head and, by cross-validation, also test it.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.datasets.public import texts_of
from promptlab.datasets.starting import with_names
from promptlab.engine.calibration import SAMPLE_SIZE
from promptlab.engine.engine import Engine
from promptlab.engine.guessing import MAX_NAMES_TRIED
from promptlab.engine.head import MAX_LABELLED, HeadFit, auxiliary_models, cross_validation, rows_to_learn_from
from promptlab.engine.work import Steps
from promptlab.messages import Message, joined
from promptlab.metrics import SIGNIFICANCE_LEVEL, disagreements, mcnemar
from promptlab.model import checkpoint
from promptlab.prompt import Prompt, compared_on, with_held_out_accuracy
from promptlab.prompt.text import single_text
from promptlab.states.passes import EncodingRun
from promptlab.workbench.search.base import Search
from promptlab.workbench.search.builder import Builder
from promptlab.workbench.search.candidates import first_prompt, models_for
from promptlab.workbench.search.outcome import Candidate
from promptlab.workbench.search.summary import about_accuracy, about_choice, about_head

_CHARACTERS_PER_MINUTE, _MIN_MINUTES = 100_000, 2
_TEMPLATE_CHARACTERS, _MAX_CHARACTERS = 100, 2_500  # that a model reads with each text, and of each text


def plan_search(
    engine: Engine,
    data: Dataset,
    names: Sequence[str] = (),
    *,
    start: Prompt | None = None,
    model: str | None = None,
    head: bool = True,
    allowed: Sequence[str] = tuple(checkpoint.LISTED),
    minutes: float | None = None,
) -> Search:
    """Plan the search behind `build` and Find a prompt. `model` pins the model. This loads none."""
    if head and not data.task.is_public:
        return HeadSearch(engine, data, names, start=start, model=model, allowed=allowed, minutes=minutes)
    return Builder(engine, data, names, start=start, model=model, head=head, allowed=allowed, minutes=minutes)


class HeadSearch(Search):
    def __init__(
        self,
        engine: Engine,
        data: Dataset,
        names: Sequence[str],
        *,
        start: Prompt | None,
        model: str | None,
        allowed: Sequence[str],
        minutes: float | None,
    ) -> None:
        super().__init__(engine, data, names, start)
        self._file = rows_to_learn_from(data)
        named = with_names(self._file, self._data.labels)
        chosen = model or (start.model if start else models_for(self._data, allowed)[0])
        self.models, self.helpers = [checkpoint.short_name(chosen)], auxiliary_models(named, len(named.labels))
        self._fit: HeadFit | None = None
        self._update(tuning=self._file)
        self._set_time_limit(minutes or self._minutes())

    def needs(self) -> list[tuple[EncodingRun, int]]:
        return self._fit.measurement.first(SAMPLE_SIZE).needs() if self._fit else []

    def _minutes(self) -> int:
        """Return a time limit that lets two slow cores finish."""
        sample = texts_of(self._file)[:SAMPLE_SIZE]
        each = _TEMPLATE_CHARACTERS + np.mean([min(len(single_text(text)), _MAX_CHARACTERS) for text in sample])
        names_tried = min(len(self._data.labels), MAX_NAMES_TRIED) if self.helpers[1] else 0
        passes = len(sample) * (1 + names_tried) + min(int((self._file.y_true != NO_LABEL).sum()), MAX_LABELLED)
        return max(_MIN_MINUTES, ceil(passes * each / _CHARACTERS_PER_MINUTE))

    def _part_done(self) -> float:
        done, total = self._fit.progress if self._fit else (0, 1)
        return done / total

    def _rounds(self) -> Steps:
        self._update(stage=Message("Loading {model}", model=self.models[0]))
        yield
        model = self._engine.models.load(self.models[0])
        prompt = first_prompt(model, self._data, self._start, from_names=self._from_names)
        self._fit = fit = HeadFit(self._engine, prompt, self._file)
        self._update(stage=Message("Reading the texts with {model}", model=model.name))
        yield from fit.read()
        self._check_first(fit.measurement.first(SAMPLE_SIZE))
        self._publish(fit)
        if self.helpers[1]:
            self._update(stage=Message("Guessing the rows' labels from the labels' names"))
            for _ in fit.guess():
                self._publish(fit)  # in case the search is stopped here
                yield
            self._publish(fit)
        self._note(*fit.notes)

    def _publish(self, fit: HeadFit) -> None:
        """Fit the head, and make it the outcome unless the label words alone are significantly more accurate."""
        with_head, data = fit.fit(), self._file
        rows, correct = cross_validation(with_head, data)
        by_words = fit.word_predictions(rows) == data.y_true_as(with_head.labels)[rows]
        plain = Candidate(with_head.replace(head=None), False, tuple(by_words.tolist()))
        candidates = [Candidate(with_head, False, tuple(correct.tolist())), plain]
        gained, lost = disagreements(correct, by_words)
        if lost > gained and mcnemar(gained, lost) < SIGNIFICANCE_LEVEL:
            compared = compared_on(plain.prompt, [data.hashes[row] for row in rows.tolist()])
            candidates = [replace(plain, prompt=with_held_out_accuracy(compared, plain.correct)), candidates[0]]
        best, scored = candidates[0], data.take(rows)
        self._update(
            prompt=best.prompt, correct=best.correct, candidates=tuple(candidates), scored=scored, shared=scored
        )
        sentences = [
            *about_choice(best.prompt, from_names=self._from_names),
            *about_head(best.prompt, len(fit.labelled), len(fit.guesses()[0])),
            *about_accuracy(self.outcome, len(fit.labelled), len(rows), has_test_set=False),
        ]
        self._update(summary=joined(sentences))
