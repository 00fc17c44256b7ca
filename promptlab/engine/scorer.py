"""The Scorer applies label words, a calibration and a rule to hidden states. Every prediction comes from here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from promptlab import scoring
from promptlab.model.model import InputPlan, Model
from promptlab.model.words import Word
from promptlab.prompt import Prompt
from promptlab.prompt.head import LearnedHead
from promptlab.scoring import Floats, Ints, MaskStates

# Gives the texts' hidden states for an input plan, in consecutive chunks.
States = Callable[[InputPlan], Sequence[MaskStates]]


@dataclass(frozen=True)
class Scores:
    """The scores of n texts, for w words and c labels."""

    log_probabilities: Floats  # (n, w) over the whole vocabulary
    words: Floats  # (n, w) after calibration
    labels: Floats  # (n, c) by the prompt's rule


class Scorer:
    def __init__(self, model: Model, prompt: Prompt, words: Sequence[Word], prior: Floats) -> None:
        """Make a scorer that subtracts `prior` (w,) from the words' log-probabilities."""
        self._model, self._prompt, self._words, self.prior = model, prompt, words, prior
        place = {label: index for index, label in enumerate(prompt.labels)}
        self.word_labels: Ints = np.array([place[word.label] for word in words])

    def score(self, states: States) -> Scores:
        logs = log_probabilities(self._model, self._prompt, self._words, states)
        word_scores = logs - self.prior
        return Scores(logs, word_scores, apply_rule(self._prompt, word_scores, self.word_labels))


def log_probabilities(model: Model, prompt: Prompt, words: Sequence[Word], states: States) -> Floats:
    """Return the words' log-probabilities, (n, w). Each word uses the hidden states of its own input plan."""
    input_plans, place = model.input_plans(prompt, words), {word: index for index, word in enumerate(words)}
    columns = [np.concatenate([plan.log_probabilities(part) for part in states(plan)]) for plan in input_plans]
    order = [place[word] for plan in input_plans for word in plan.words]
    return columns[0] if len(columns) == 1 else np.hstack(columns)[:, np.argsort(order)]


def blank_vectors(parts: Sequence[MaskStates]) -> Floats:
    """Return the hidden states at the blank, (n, d). Several masks are averaged."""
    return np.concatenate([part.h.mean(axis=1) for part in parts])


def head_for(model: Model, prompt: Prompt) -> LearnedHead | None:
    """Return the head that answers for the prompt, or None if it has none or was fitted with other model files."""
    head = prompt.fitted_head
    return head if head and head.model in ("", *model.all_fingerprints) else None


def apply_rule(prompt: Prompt, word_scores: Floats, word_labels: Ints) -> Floats:
    """Pool word scores (n, w) into label scores (n, c) by the prompt's rule."""
    return scoring.label_scores(word_scores, word_labels, prompt.rule, calibrated=prompt.calibration != "none")
