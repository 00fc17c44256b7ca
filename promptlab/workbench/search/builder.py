"""Finding a good prompt: the model, the template, the words and the calibration, chosen together.

Every candidate runs on the first rows, and is scored with the label words that suit it. The best candidates then run on
more rows. If labels are few or missing, guesses from the labels' names stand in for them.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np

from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.datasets.public import texts_of
from promptlab.engine.calibration import SAMPLE_SIZE, own_sample, unequal_shares
from promptlab.engine.engine import Engine
from promptlab.engine.head import HeadFit, auxiliary_models
from promptlab.engine.measurement import Measurement
from promptlab.engine.work import Steps
from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message, Plural, joined
from promptlab.model import checkpoint
from promptlab.prompt import Prompt
from promptlab.prompt.template import Template
from promptlab.prompt.text import parts_of
from promptlab.states.passes import EncodingRun
from promptlab.workbench.search.base import Search
from promptlab.workbench.search.candidates import models_for, prompts_for, question_for, templates_for
from promptlab.workbench.search.judging import score_variants, score_with_head
from promptlab.workbench.search.ranking import Ranking
from promptlab.workbench.search.rows import MAX_ROWS
from promptlab.workbench.search.summary import about_accuracy, about_choice, about_evidence, about_head, quoted_template
from promptlab.workbench.sweep import template_error


class Rounds(NamedTuple):
    """How many rows each round of a search has."""

    first_rows: int  # on which every candidate runs
    later: tuple[tuple[int, int], ...]  # the rows, and how many of the best candidates run on them


_USUAL_ROUNDS = Rounds(SAMPLE_SIZE, ((400, 2), (700, 1), (MAX_ROWS, 1)))
_ROUNDS_FOR_FIXED_WORDS = Rounds(SAMPLE_SIZE, ((400, 2),))  # a lone finalist would have no words to fit
_ROUNDS_FOR_MUCH_TEXT = Rounds(100, ((200, 2), (350, 1), (500, 1)))
MUCH_TEXT = 500_000  # characters in all rows. The tuning set of IMDB has 1.3 million
_MIN_ROWS_PER_LABEL = 3  # on average. With fewer labelled rows, the other rows' labels are guessed
_CHARACTERS_PER_MINUTE, _MIN_MINUTES, _MAX_MINUTES = 20_000, 2, 14
_FIRST_ROUND = 0.7  # of the time, after which no new candidate starts


class Builder(Search):
    def __init__(
        self,
        engine: Engine,
        data: Dataset,
        names: Sequence[str] = (),
        *,
        start: Prompt | None = None,
        model: str | None = None,
        templates: Sequence[str] = (),
        keep_words: bool = False,
        head: bool = False,
        allowed: Sequence[str] = tuple(checkpoint.LISTED),
        minutes: float | None = None,
    ) -> None:
        """Plan a search on the data's tuning set. This loads no model.

        `model` pins the model. With `templates`, only those are tried, on the starting prompt's model. With
        `keep_words`, the starting prompt's words, rule and calibration stay. With `head`, the finalists try a head.
        """
        if keep_words and not start:
            raise PromptlabError(
                Message("Keeping the label words needs a starting prompt.", code="search-needs-starting-prompt")
            )
        super().__init__(engine, data, names, start and start.replace(soft=None))  # its vectors suit one template
        self._keep_words, self._tries_head = keep_words, head
        self._templates = [_checked(template, self._data) for template in templates]
        self._guesses = self.rows.has_label.sum() < min(
            _MIN_ROWS_PER_LABEL * len(self._data.labels), len(self._data) / 2
        )
        self.models = self._models_to_try(model, allowed)
        self.helpers = auxiliary_models(self._data, len(self._data.labels)) if self._guesses else ()
        characters = sum(len(part) for text in texts_of(self._data) for part in parts_of(text))
        self._set_time_limit(minutes or _minutes_for(characters))
        self._plan = self._rounds_for(characters)
        self._ranking = Ranking(engine, self.rows, self._start.chosen, fits_words=not keep_words)
        self._tried: dict[Hashable, Measurement] = {}  # in the first round, by their states and words
        self._running: Measurement | None = None

    def needs(self) -> list[tuple[EncodingRun, int]]:
        return self._running.needs() if self._running else []

    def measurement_of(self, prompt: Prompt) -> Measurement:
        """Return the last measurement of a candidate's model and template, with the true labels and no guesses."""
        return replace(self._ranking.last_measurement(prompt), data=self._data)

    def _models_to_try(self, pinned: str | None, allowed: Sequence[str]) -> list[str]:
        own = [] if self._from_names else [self._start.model]
        if pinned:
            models = [pinned]
        elif self._templates:
            models = own or models_for(self._data, allowed)[-1:]
        else:
            models = [*own, *models_for(self._data, allowed)]
        return list(dict.fromkeys(map(checkpoint.short_name, models)))

    def _rounds_for(self, characters: int) -> Rounds:
        if self._keep_words:
            return _ROUNDS_FOR_FIXED_WORDS
        return _ROUNDS_FOR_MUCH_TEXT if characters > MUCH_TEXT and not self._guesses else _USUAL_ROUNDS

    def _rounds(self) -> Steps:
        """Score all candidate prompts on a sample, then the best few on more rows unless labels must be guessed."""
        yield from self._first_round()
        if self._guesses:
            yield from self._score_by_guesses()
            return
        for rows, places in self._plan.later:
            finalists = self._ranking.leaders(places)
            for estimate in [finalist for finalist in finalists if finalist.is_estimate]:
                yield from self._run_and_score(self._engine.measure(estimate.prompt, self._data, estimate.rows))
            self._ranking.end_round()
            self._publish_best()
            if finalists[0].rows == len(self._data):
                return
            for finalist in finalists:
                yield from self._run_and_score(self._engine.measure(finalist.prompt, self._data, rows))
            self._publish_best()

    def _first_round(self) -> Steps:
        """Try each model with each of its candidate prompts on a sample of rows, while time allows."""
        refusals = []
        for name in self.models:
            self._update(stage=Message("Loading {model}", model=name))
            yield
            for prompt in self._prompts(name):
                try:
                    exact = self._engine.measure(prompt, self._data, self._plan.first_rows)
                except PromptlabError as error:  # such as a label word that this model cannot take
                    refusals.append(error)
                    if self._templates:
                        self._note(
                            Message(
                                "The search skipped the template {template}. {cause}",
                                code="search-skipped-template",
                                template=quoted(prompt.template),
                                cause=error.message,
                            )
                        )
                    continue
                if self._tried and self._spent > _FIRST_ROUND * 60 * self.minutes:
                    self._note(Message("There was no time to try every candidate.", code="search-skipped-candidates"))
                    return
                yield from self._try(exact)
        if not self._tried:
            raise refusals[0]

    def _prompts(self, model_name: str) -> list[Prompt]:
        model, start = self._engine.models.load(model_name), self._start.replace(model=model_name)
        if not self._keep_words:
            fallback = "content-free" if model.supports.content_free else "none"
            start = start.replace(calibration="sample" if self._has_sample() else fallback)
        own = None if self._from_names else start
        templates = self._templates or templates_for(model, self._data, own, with_moves=self._keep_words)
        prompts = prompts_for(model, self._data, start, templates, from_names=self._from_names)
        question = None if self._templates or self._keep_words else question_for(model, self._data, start)
        is_own_model = own is not None and model_name == checkpoint.short_name(self._start.model)
        return [question, *(prompts[:1] if is_own_model else [])] if question else prompts

    def _try(self, exact: Measurement) -> Steps:
        """Run a new candidate prompt, by a fast approximation where possible, and rank it unless labels are guessed."""
        key = exact.key, exact.words
        if key in self._tried:  # another spelling of the same template
            return
        estimate = self._engine.estimate(exact) if self._tried and not self._guesses else None
        measurement = estimate if estimate and estimate.rows == exact.rows else exact
        stage = Message(
            "Trying {template} with {model}", template=quoted_template(exact.prompt), model=exact.prompt.model
        )
        yield from self._run(measurement, stage)
        if not self._tried:
            self._check_first(measurement)
        self._tried[key] = measurement
        if not self._guesses:
            yield from self._score(measurement)
            self._publish_best()
        elif not self.outcome.prompt:
            summary = joined(about_choice(exact.prompt, from_names=self._from_names))
            self._update(prompt=exact.calibration.calibrated(), summary=summary)

    def _score_by_guesses(self) -> Steps:
        """Guess the missing labels as a head does, then calibrate and rank the candidates on those labels."""
        self._update(stage=Message("Guessing the rows' labels from the labels' names"))
        fit = HeadFit(self._engine, next(iter(self._tried.values())).prompt, self._data)
        yield from fit.read()
        yield from fit.guess()
        self._note(*fit.notes)
        (rows, guesses), labels = fit.guesses(), self._data.y_true.copy()
        labels[rows] = np.where(labels[rows] == NO_LABEL, guesses.argmax(axis=1), labels[rows])
        data, shares = replace(self._data, y_true=labels), unequal_shares(labels, len(self._data.labels))
        for one in self._tried.values():
            yield from self._score(replace(one, data=data, calibration=replace(one.calibration, shares=shares)))
            self._publish_best()

    def _has_sample(self) -> bool:
        """Return whether the data has enough texts for sample calibration. If not, add a note for the user."""
        try:
            own_sample(self._start, self._data)
        except PromptlabError:
            self._note(
                Message(
                    "There are too few texts per label for sample calibration, or to find more label words.",
                    code="search-without-sample",
                )
            )
            return False
        return True

    def _run_and_score(self, exact: Measurement) -> Steps:
        stage = Plural(
            "Running {template} with {model} on {n:,} row",
            "Running {template} with {model} on {n:,} rows",
            exact.rows,
            template=quoted_template(exact.prompt),
            model=exact.prompt.model,
        )
        yield from self._run(exact, stage)
        yield from self._score(exact)
        if self._tries_head:
            self._ranking.add([score_with_head(exact)])

    def _run(self, measurement: Measurement, stage: Message) -> Steps:
        """Run a candidate prompt's model on its rows, and show `stage` as the search's status."""
        self._running = measurement
        self._update(stage=stage)
        yield
        yield from measurement.steps()

    def _score(self, measurement: Measurement) -> Steps:
        """Score a candidate prompt and its variants, and add the scores to the ranking."""
        scores, add_words = [], not self._keep_words
        for score in score_variants(measurement, vary_calibration=add_words and not self._guesses, add_words=add_words):
            scores.append(score)
            yield
        self._ranking.add(scores)

    def _publish_best(self) -> None:
        """Make the best prompt so far the outcome."""
        result, best = self._ranking.updated(self.outcome), self._ranking.best()
        labelled, scorable = (int(mask[best.rows].sum()) for mask in (self.rows.has_label, self.rows.is_scorable))
        added_words = len(best.prompt.words.pairs) - len(best.measurement.prompt.words.pairs)
        has_start_words = set(self._start.words.pairs) <= set(best.prompt.words.pairs)
        sentences = [
            *about_choice(best.prompt, added_words, from_names=self._from_names or not has_start_words),
            *(about_head(best.prompt, labelled, 0) if best.prompt.head else ()),
            *about_evidence(len(result.candidates), labelled, len(best.rows) - labelled if self._guesses else 0),
            *about_accuracy(result, labelled, scorable, has_test_set=self._data.task.is_public),
        ]
        self.outcome = replace(result, summary=joined(sentences))


def _checked(template: str, data: Dataset) -> str:
    """Return the template, or refuse it by name if it has no blank or does not fit the data."""
    try:
        Template.parse(template).check(pairs=data.task.has_pairs)
    except PromptlabError as error:
        raise template_error(template, error) from error
    return template


def _minutes_for(characters: int) -> int:
    """Return a time limit that lets two cores finish the search."""
    return min(_MAX_MINUTES, max(_MIN_MINUTES, ceil(characters / _CHARACTERS_PER_MINUTE)))
