"""Which rows train a prompt, and which rows test it."""

from dataclasses import dataclass, replace

import numpy as np

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.public import with_texts
from promptlab.datasets.splits import Splits
from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message
from promptlab.prompt import Prompt
from promptlab.prompt.labels import list_labels
from promptlab.scoring import Ints

MAX_TEST_ROWS = 500


@dataclass(frozen=True)
class TrainingRows:
    """The rows of one training. `labelled` and `others` have the prompt's labels, in the prompt's order."""

    labelled: Dataset  # the rows to train on
    others: Dataset  # the rest. Training uses some of their texts for the priors, and none of their labels
    data: Dataset  # from which all were taken
    test: Dataset | None = None  # some of `labelled`, which are held out until they have given the accuracy

    @classmethod
    def split(
        cls, prompt: Prompt, splits: Splits, shots: int | None = None, seed: int = 0, *, max_test: int = MAX_TEST_ROWS
    ) -> "TrainingRows":
        """Take a fixed tuning set, or `shots` of each label, or else all labelled rows with a fifth held out."""
        data = splits.data
        if splits.is_fixed or shots:
            return cls.of(prompt, splits.tuning if splits.is_fixed else data, shots, seed)
        rows = cls.of(prompt, data)
        held_out = data.take(np.flatnonzero(splits.held_out_from(prompt.replace(head=None)))[:max_test])
        if not len(held_out) or not len(without(rows.labelled, held_out)):
            return rows
        return replace(rows, test=with_labels_of(prompt, held_out))

    @classmethod
    def of(
        cls, prompt: Prompt, data: Dataset, shots: int | None = None, seed: int = 0, *, every_label: bool = True
    ) -> "TrainingRows":
        """Take all labelled rows of `data`, or `shots` of each label. The prompt's demonstrations are excluded."""
        source, data = data, with_labels_of(prompt, data).take(np.flatnonzero(~Splits(data).demonstrations(prompt)))
        pools: list[Ints] = [np.flatnonzero(data.y_true == place) for place in range(len(data.labels))]
        missing = [label for label, pool in zip(data.labels, pools, strict=True) if not len(pool)]
        if len(pools) - len(missing) < 2 or (missing and every_label):  # a missing label is never learned
            raise PromptlabError(
                Message(
                    "Training needs rows of every label, and {data} has none of {labels}. Label some rows first.",
                    code="training-lacks-labels",
                    data=data.name,
                    labels=list_labels(missing),
                ),
                "data",
            )
        if shots:
            pools = [rows[:shots] for rows in shuffled_by_label(data, np.random.default_rng(seed), shots)]
        labelled = data.take(np.sort(np.concatenate(pools)))
        return cls(labelled, without(data, labelled), source)


def with_labels_of(prompt: Prompt, data: Dataset) -> Dataset:
    """Return the data with its texts, and with its true labels as indexes into the prompt's labels."""
    data = with_texts(data)
    return replace(data, labels=prompt.labels, y_true=data.y_true_as(prompt.labels))


def without(data: Dataset, other: Dataset) -> Dataset:
    """Return the rows of `data` whose texts are not in `other`."""
    return data.take(np.flatnonzero([text not in other.rows_by_hash for text in data.hashes]))


def shuffled_by_label(data: Dataset, generator: np.random.Generator, shots: int) -> list[Ints]:
    """Return each label's rows in a random order, one row for each text. Refuse a label with fewer than `shots`."""
    shuffled = []
    for place, label in enumerate(data.labels):
        first_rows: dict[bytes, int] = {}
        for row in np.flatnonzero(data.y_true == place).tolist():
            first_rows.setdefault(data.hashes[row], row)
        if len(first_rows) < shots:
            raise PromptlabError(
                Message(
                    "Cannot draw {shots:,} per label, because {data} has only {count:,} of the label {label}. "
                    "Draw fewer rows, or label more.",
                    code="too-few-rows-to-draw",
                    shots=shots,
                    data=data.name,
                    count=len(first_rows),
                    label=quoted(label),
                ),
                "data",
            )
        shuffled.append(generator.permutation(np.array(list(first_rows.values()), int)))
    return shuffled
