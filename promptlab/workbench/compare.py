"""Two results on the rows that both have read and count."""

from dataclasses import dataclass

import numpy as np

from promptlab.errors import PromptlabError
from promptlab.metrics import mcnemar, paired_interval
from promptlab.prompt import Prompt, describe
from promptlab.scoring import Ints
from promptlab.workbench.tally import Tally
from promptlab.workbench.trials import Trial


@dataclass(frozen=True)
class Comparison:
    n: int
    accuracies: tuple[float, float]
    gained: Ints  # places among the labelled rows that only the second trial got right
    lost: Ints

    @classmethod
    def of(cls, first: Trial | Tally, second: Trial | Tally) -> "Comparison":
        both, in_first, in_second = np.intersect1d(first.places, second.places, assume_unique=True, return_indices=True)
        before, after = first.right[in_first], second.right[in_second]
        accuracies = (before.mean(), after.mean()) if len(both) else (0.0, 0.0)
        return cls(len(both), accuracies, both[after & ~before], both[before & ~after])

    @property
    def difference(self) -> float:
        return (len(self.gained) - len(self.lost)) / max(1, self.n)

    @property
    def interval(self) -> tuple[float, float]:
        return paired_interval(len(self.gained), len(self.lost), max(1, self.n))

    @property
    def p_value(self) -> float:
        return mcnemar(len(self.gained), len(self.lost))

    @property
    def is_noise(self) -> bool:
        return self.p_value >= 0.05


def compare(first: Trial, second: Trial) -> Comparison:
    if first.data_id != second.data_id:
        raise PromptlabError("These two trials are on different data, so they have no rows in common to compare.")
    return Comparison.of(first, second)


def differences(first: Prompt, second: Prompt) -> dict[str, tuple[str, str]]:
    """The settings that differ. Of the words and the demonstrations, those that only one side has."""
    ours, theirs = describe(first), describe(second)
    for settings, own, other in ((ours, first, second), (theirs, second, first)):
        shared = set(other.words.pairs)
        settings["words"] = ", ".join("=".join(pair) for pair in own.words.pairs if pair not in shared)
        only_here = [one for one in own.demonstrations if one not in other.demonstrations]
        listed = describe(own.replace(demonstrations=only_here))["demonstrations"]
        settings["demonstrations"] = f"{len(own.demonstrations) or 'none'}{f', with {listed}' if listed else ''}"
    if first.demonstrations != second.demonstrations and ours["demonstrations"] == theirs["demonstrations"]:
        theirs["demonstrations"] += ", in another order"
    return {name: (str(ours[name]), str(theirs[name])) for name in ours if ours[name] != theirs[name]}
