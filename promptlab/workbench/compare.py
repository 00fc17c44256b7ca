"""Two trials on the rows that both have read."""

from dataclasses import dataclass

import numpy as np

from promptlab.errors import PromptlabError
from promptlab.metrics import mcnemar, paired_interval
from promptlab.scoring import Ints
from promptlab.workbench.trials import Trial, describe


@dataclass(frozen=True)
class Comparison:
    n: int
    accuracies: tuple[float, float]
    gained: Ints  # places among the labelled rows that only the second trial got right
    lost: Ints

    @property
    def difference(self) -> float:
        return (len(self.gained) - len(self.lost)) / self.n

    @property
    def interval(self) -> tuple[float, float]:
        return paired_interval(len(self.gained), len(self.lost), self.n)

    @property
    def p_value(self) -> float:
        return mcnemar(len(self.gained), len(self.lost))


def compare(first: Trial, second: Trial) -> Comparison:
    if first.data_id != second.data_id:
        raise PromptlabError("These two trials are on different data, so they have no rows in common to compare.")
    n = min(first.n, second.n)
    before, after = first.right[:n], second.right[:n]
    return Comparison(
        n, (before.mean(), after.mean()), np.flatnonzero(after & ~before), np.flatnonzero(before & ~after)
    )


def differences(first: Trial, second: Trial) -> dict[str, tuple[str, str]]:
    """The settings that differ. Of the words, those that only one side has."""
    ours, theirs = describe(first.prompt), describe(second.prompt)
    for settings, own, other in ((ours, first, second), (theirs, second, first)):
        shared = set(other.prompt.words.pairs)
        settings["words"] = ", ".join("=".join(pair) for pair in own.prompt.words.pairs if pair not in shared)
    return {name: (str(ours[name]), str(theirs[name])) for name in ours if ours[name] != theirs[name]}
