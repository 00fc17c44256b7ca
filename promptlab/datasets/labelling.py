"""The labels that a user gives to the unlabelled rows of their file.

Most are asked for because the prompt is in doubt. Those teach it much, but a figure on them is no accuracy. So the
first rows of the fixed order, which are a random sample, are held back for the figure.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np
from propcache import cached_property

from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.scoring import Floats, softmax

SKIPPED = ""  # as a label
_ONE_IN = 5  # of the rows that are asked for is held back
_MOST_HELD_BACK = 100
_MOSTLY_LABELLED = 0.9  # then the user decides how many labelled rows may be used up for choosing


@dataclass(frozen=True, eq=False)
class Labelling:
    file: Dataset  # with its own labels, which always stand
    labels: tuple[str, ...]  # that may be given. They include the file's
    answers: Mapping[bytes, str]  # by the text's hash. Those for other texts are ignored

    @cached_property
    def given(self) -> dict[bytes, str]:
        """The answers that apply to this file."""
        rows, truth = self._whole.rows_by_hash, self._whole.truth
        answers = self.answers.items()
        return {text: label for text, label in answers if text in rows and (truth[rows[text]] == NO_LABEL).all()}

    @cached_property
    def held_back(self) -> set[bytes]:
        """A row that was labelled out of turn is not a random one, so the sample ends at the first gap."""
        return {text for text in takewhile(self.given.__contains__, self._reserve) if self.given[text] != SKIPPED}

    @cached_property
    def picked(self) -> frozenset[bytes]:
        return frozenset(text for text, label in self.given.items() if label != SKIPPED) - self.held_back

    @cached_property
    def data(self) -> Dataset:
        """With the given labels. Unless the user has divided it, a file that lacks labels chooses with all it has."""
        file = self.file
        if not self.given and (file.whole or np.mean(file.truth != NO_LABEL) > _MOSTLY_LABELLED):
            return file
        whole = self._with_labels(self._whole, self.picked)
        test = self._with_labels(file, self.picked | self.held_back)
        rows = np.argsort(whole.truth == NO_LABEL, kind="stable")
        if file.whole:
            share = file.tuning.rows_by_hash if file.tuning else {}
            rows = rows[[whole.hashes[row] in share or whole.hashes[row] in self.picked for row in rows.tolist()]]
        tuning = whole.take(rows, name=f"{whole.name}, rows for choosing", split="tuning", empty_rows=(), whole=whole)
        return replace(test, tuning=tuning if len(tuning) else None)

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many rows of each label there are to learn from."""
        truth = (self.data.tuning or self.data).truth_as(self.labels)
        found = np.bincount(truth[truth != NO_LABEL], minlength=len(self.labels))
        return dict(zip(self.labels, found.tolist(), strict=True))

    def is_open(self, row: int) -> bool:
        """Whether this row of `data` is the user's to label."""
        return bool((self.file.truth[self.file.rows_by_hash[self.file.hashes[row]]] == NO_LABEL).all())

    def is_reserved(self, row: int) -> bool:
        return self.file.hashes[row] in self._reserve

    def next_row(self, label_scores: Floats) -> int | None:
        """The row to ask about, of the first ones, which have these scores (n, c). None once all are answered.

        It is the least sure one. Later, it is taken among those that seem to have the rarest label, because a label
        that is never in doubt needs rows too.
        """
        taken, hashes = {*self.given, *self._reserve}, self.file.hashes
        random = [self.file.rows_by_hash[text][0] for text in self._reserve if text not in self.given][:1]
        lacking = np.flatnonzero(self.file.truth[: len(label_scores)] == NO_LABEL).tolist()
        rows = np.array([row for row in lacking if hashes[row] not in taken and self.is_open(row)], int)
        if not len(rows) or (random and len(self.given) % _ONE_IN == _ONE_IN - 1):
            return random[0] if random else None
        sureness, counts = softmax(label_scores[rows]).max(axis=1), np.array(list(self.counts.values()))
        if len(self.picked) >= 2 * len(self.labels):
            sureness = sureness + counts[label_scores[rows].argmax(axis=1)]
        return int(rows[sureness.argmin()])

    @property
    def _whole(self) -> Dataset:
        return self.file.whole or self.file

    @cached_property
    def _reserve(self) -> list[bytes]:
        lacking = np.flatnonzero(self.file.truth == NO_LABEL)
        first = lacking[: min(_MOST_HELD_BACK, len(lacking) // _ONE_IN)].tolist()
        return list(dict.fromkeys(self.file.hashes[row] for row in first if self.is_open(row)))

    def _with_labels(self, data: Dataset, texts: frozenset[bytes]) -> Dataset:
        if not texts:
            return replace(data, picked=self.picked)
        truth = data.truth_as(self.labels)
        for text in texts:
            truth[data.rows_by_hash.get(text, [])] = self.labels.index(self.given[text])
        return replace(data, labels=self.labels, truth=truth, picked=self.picked)
