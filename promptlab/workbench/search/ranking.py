"""Keeping the scores of a search, round by round, and turning them into its outcome."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from promptlab.engine.engine import Engine
from promptlab.engine.measurement import Measurement
from promptlab.prompt import Prompt, chosen_on, compared_on, with_held_out_accuracy
from promptlab.prompt.chosen import Chosen
from promptlab.workbench.search.judging import CandidateScore, best_of, correct_when_held_out
from promptlab.workbench.search.outcome import Candidate, SearchResult, accuracy_of
from promptlab.workbench.search.rows import SearchRows


class Ranking:
    def __init__(self, engine: Engine, rows: SearchRows, chosen: Chosen | None, *, fits_words: bool) -> None:
        """Start with no scores. Every prompt inherits `chosen`, the record of the starting prompt's tuning."""
        self._record = chosen_on if fits_words else compared_on
        self._engine, self._rows, self._chosen = engine, rows, chosen
        self._rounds: list[list[CandidateScore]] = [[]]
        self._candidates: dict[tuple[str, str], Candidate] = {}  # from the first round's rows
        self._correct = np.zeros(0, bool)  # for the rows of the rounds that are over, before their labels were used

    def add(self, scores: Sequence[CandidateScore]) -> None:
        """Add the scores of one measurement. More rows begin a new round, and an exact score replaces an estimate."""
        key = _key(scores[0].prompt)
        if self._rounds[-1] and scores[0].measurement.rows > self._rounds[-1][0].measurement.rows:
            self._rounds.append([])
        kept = [one for one in self._rounds[-1] if not (one.measurement.is_estimate and _key(one.prompt) == key)]
        self._rounds[-1] = [*kept, *scores]
        if len(self._rounds) == 1:
            variants = [one for one in self._rounds[0] if _key(one.prompt) == key]
            self._candidates[key] = self._candidate(best_of(variants), correct_when_held_out(variants))

    def leaders(self, places: int) -> list[Measurement]:
        """Return the measurements of the latest round's best few candidates."""
        ranked = sorted(self._rounds[-1], key=lambda score: score.loss)
        return list(dict.fromkeys(score.measurement for score in ranked))[:places]

    def end_round(self) -> None:
        """Record which of the round's rows count as correct, before any of its candidates is dropped."""
        self._correct = self._held_out(self._rounds[-1])

    def best(self) -> CandidateScore:
        """Return the best exact score of the latest round."""
        return best_of(self._exact_scores())

    def last_measurement(self, prompt: Prompt) -> Measurement:
        """Return the latest measurement that has this prompt's model and template."""
        return [one.measurement for scores in self._rounds for one in scores if _key(one.prompt) == _key(prompt)][-1]

    def updated(self, result: SearchResult) -> SearchResult:
        """Return a copy of the search's result with the best prompt so far, its accuracy and all candidates."""
        winner, data = self._candidate(self.best(), self._held_out(self._exact_scores())), self._rows.data
        others = dict(self._candidates)
        first = replace(others.pop(_key(winner.prompt)), prompt=winner.prompt)
        losses = {_key(one.prompt): one.loss for one in sorted(self._rounds[0], key=lambda one: -one.loss)}
        order = sorted(others, key=lambda key: (-(others[key].accuracy or 0), losses[key]))
        shared, scored = (rows[self._rows.is_scorable[rows]] for rows in (self._rounds[0][0].rows, self.best().rows))
        return replace(
            result,
            prompt=winner.prompt,
            scored=data.take(scored),
            correct=winner.correct,
            candidates=(first, *(others[key] for key in order)),
            shared=data.take(shared),
        )

    def _exact_scores(self) -> list[CandidateScore]:
        return [score for score in self._rounds[-1] if not score.measurement.is_estimate]

    def _held_out(self, scores: Sequence[CandidateScore]) -> NDArray[np.bool_]:
        """Mark the rows that are correct under cross-validation, keeping the marks of earlier rounds."""
        return np.concatenate([self._correct, correct_when_held_out(scores)[len(self._correct) :]])

    def _candidate(self, score: CandidateScore, held_out: NDArray[np.bool_]) -> Candidate:
        """Give the score's prompt its priors and its record. An estimate gives neither priors nor an accuracy."""
        data, estimated = self._rows.data, score.measurement.is_estimate
        correct = tuple(held_out[self._rows.is_scorable[score.rows]].tolist())
        prompt = score.prompt
        if not estimated:  # the measurement's shares may come from guessed labels, which the data lacks
            calibration = replace(self._engine.calibration(prompt, data), shares=score.measurement.calibration.shares)
            calibration.finish()
            prompt = calibration.calibrated()
        prompt = prompt.replace(chosen=self._chosen)
        if used := [data.hashes[row] for row in score.rows.tolist() if self._rows.has_label[row]]:
            prompt = self._record(prompt, used)
        if not estimated and accuracy_of(correct) is not None:
            prompt = with_held_out_accuracy(prompt, correct)
        return Candidate(prompt, estimated, correct)


def _key(prompt: Prompt) -> tuple[str, str]:
    """Return the model and the template, which identify a candidate."""
    return prompt.model, str(prompt.template)
