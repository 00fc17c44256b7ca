"""The Scorer: label words, a calibration and a rule, applied to mask states. Every label comes from here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from promptlab import scoring
from promptlab.model.words import Word
from promptlab.prompt import Prompt
from promptlab.scoring import Floats, Head, Ints, MaskStates

# Given a number of masks, some texts' states, in consecutive stretches. A word of k tokens needs those with k masks.
States = Callable[[int], Sequence[MaskStates]]


@dataclass(frozen=True)
class Scores:
    """For n texts, w words and c labels. One text is n = 1."""

    log_probabilities: Floats  # (n, w) over the whole vocabulary
    words: Floats  # (n, w) after calibration
    labels: Floats  # (n, c)


class Scorer:
    def __init__(self, prompt: Prompt, head: Head, words: Sequence[Word], prior: Floats) -> None:
        """`prior` (w,) is subtracted from the words' log-probabilities."""
        self._prompt, self._head, self._words, self.prior = prompt, head, words, prior
        place = {label: index for index, label in enumerate(prompt.labels)}
        self.word_labels: Ints = np.array([place[word.label] for word in words])

    def score(self, states: States) -> Scores:
        logs = log_probabilities(self._head, self._words, states)
        word_scores = logs - self.prior
        return Scores(logs, word_scores, apply_rule(self._prompt, word_scores, self.word_labels))


def log_probabilities(head: Head, words: Sequence[Word], states: States) -> Floats:
    """(n, w), each word from the states with its number of masks."""
    columns, order = [], []
    for masks in sorted({len(word.ids) for word in words}):
        own = [place for place, word in enumerate(words) if len(word.ids) == masks]
        ids = np.array([words[place].ids for place in own])
        columns.append(np.concatenate([scoring.word_log_probabilities(part, head, ids) for part in states(masks)]))
        order += own
    return columns[0] if len(columns) == 1 else np.hstack(columns)[:, np.argsort(order)]


def apply_rule(prompt: Prompt, word_scores: Floats, word_labels: Ints) -> Floats:
    """The Scorer's last step, for tools that ask what some of the words would give alone."""
    return scoring.label_scores(word_scores, word_labels, prompt.rule, calibrated=prompt.calibration != "none")
