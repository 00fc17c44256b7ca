"""The tuning set and the test set. Every accuracy counts only the rows that `scorable` allows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from propcache import cached_property

from promptlab.datasets.dataset import NO_LABEL, Dataset, Mask, Role, text_hash
from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message, Plural
from promptlab.prompt import Prompt
from promptlab.prompt.labels import list_labels
from promptlab.scoring import Ints

DEFAULT_TEST_PERCENT = 20
_SPELLINGS = {
    "train": "train training tune tuning 训练 训练集",
    "dev": "dev development val valid validation 验证 验证集 开发集",
    "test": "test testing eval evaluation holdout 测试 测试集",
    "": "",
}
_SPLIT_OF_SPELLING = {spelling: split for split, spellings in _SPELLINGS.items() for spelling in spellings.split(" ")}


@dataclass(frozen=True, eq=False)
class Splits:
    """The tuning set and the test set within `data`, which is a user's whole file or one of a task's two sets.

    Unless the user has split their file, a fifth of each label's rows is the test set, and the rest is the tuning set.
    """

    data: Dataset

    @property
    def is_fixed(self) -> bool:
        """True if the task or the user decided the split. No model then learns from the test set."""
        return self.data.task.is_public or Role.TEST in self.data.roles

    @cached_property
    def tuning(self) -> Dataset:
        """The rows that may tune a prompt, the labelled ones first."""
        data = self.data
        if data.is_tuning:
            return data
        if data.task.is_public:
            message = Message(
                "A prompt cannot be tuned on the test set. Use the tuning set.", code="tuning-on-test-set"
            )
            raise PromptlabError(message, "data")
        rows = np.flatnonzero(~self._is_test & (data.roles != Role.UNUSED))
        if not len(rows):
            message = Message(
                "{name} has no tuning set. Mark some rows as train in the split column.",
                code="no-train-rows",
                name=data.name,
            )
            raise PromptlabError(message, "data")
        labelled_first = rows[np.argsort(data.y_true[rows] == NO_LABEL, kind="stable")]
        name = Message("{name}, tuning set", name=data.name)
        return data.take(labelled_first, name=name, split="tuning", empty_rows=(), whole=data)

    @cached_property
    def test(self) -> Dataset:
        data = self.data
        if data.task.is_public:
            return data
        return data.take(np.flatnonzero(self._is_test), name=Message("{name}, test set", name=data.name), whole=data)

    @property
    def parts_in_use(self) -> list[Dataset]:
        """The tuning set and the test set, if they have been computed already."""
        return [vars(self)[name] for name in ("tuning", "test") if name in vars(self)]

    def to_evaluate(self, limit: int | None) -> Dataset:
        """Return the rows to evaluate: the whole file, or only a fixed test set if there is a limit on the rows."""
        return self.test if limit and self.is_fixed and not self.data.is_tuning else self.data

    def scorable(self, prompt: Prompt | None, *, cross_validated: bool = False) -> Mask:
        """Mark the rows that may count towards this prompt's accuracy. Pass None for a prompt that was never tuned.

        The rows that a head learned from count only for a caller that uses the head's `cross_validated` predictions.
        """
        data = self.data
        scorable = (data.y_true != NO_LABEL) & ~self.demonstrations(prompt) & (data.roles != Role.PICKED)
        if not data.is_tuning:
            scorable &= ~self.reserved
        if prompt and prompt.fitted_head and not cross_validated:
            scorable[prompt.fitted_head.cross_validated(data.hashes)[0]] = False
        if prompt is None or prompt.chosen is None:
            return scorable
        is_own_task = data.task.is_public and prompt.task in (None, data.task.id)
        if data.is_tuning and is_own_task and prompt.chosen.covers_task:
            return np.zeros(len(data), bool)
        return scorable & ~prompt.chosen.among(data.hashes, or_compared=not data.is_tuning)

    @property
    def labelled_at_random(self) -> Mask:
        """The labelled rows that are a random sample of the file.

        Labelling a text also labels its duplicates. Those that lie beyond the last text asked about were not drawn.
        """
        data = self.data
        is_drawn = (data.y_true != NO_LABEL) & (data.roles != Role.PICKED)
        last_text = np.flatnonzero(is_drawn & (data.earlier_copies < 0)).max(initial=-1)
        return is_drawn & (np.arange(len(data)) <= last_text)

    def labels_to_fit(self, prompt: Prompt) -> Ints:
        """Return the true labels as indexes into the prompt's labels, with NO_LABEL for its demonstrations."""
        return np.where(self.demonstrations(prompt), NO_LABEL, self.data.y_true_as(prompt.labels))

    def demonstrations(self, prompt: Prompt | None) -> Mask:
        """Return for each row whether the prompt shows it, with its answer, as a demonstration."""
        shown = np.zeros(len(self.data), bool)
        for text, _ in prompt.demonstrations if prompt else ():
            shown[self.data.rows_by_hash.get(text_hash(text), [])] = True
        return shown

    @property
    def reserved(self) -> Mask:
        """The rows that the user's own split keeps out of the test set."""
        return np.isin(self.data.roles, (Role.TUNING, Role.UNUSED))

    def held_out_from(self, prompt: Prompt) -> Mask:
        """Mark the rows to hold out from training: a fifth of each label's rows, none of which tuned the prompt.

        These are the test set, unless labels have changed since the prompt was tuned.
        """
        data, scorable = self.data, self.scorable(prompt)
        held_out = self._is_test & scorable
        for label in range(len(data.labels)):
            in_class = data.y_true == label
            missing = int((in_class & self._is_test & ~scorable).sum())
            held_out[np.flatnonzero(in_class & scorable & ~self._is_test)[:missing]] = True
        return _with_duplicates(data, held_out) & scorable

    @cached_property
    def _is_test(self) -> Mask:
        data = self.data
        if self.is_fixed:
            return data.roles == Role.TEST
        return _stratified_sample(data, (data.y_true != NO_LABEL) & (data.roles == Role.ANY), DEFAULT_TEST_PERCENT)


def split_by_percent(data: Dataset, tuning_percent: int) -> Dataset:
    """Assign `tuning_percent` of each label's rows to the tuning set, and the rest to the test set."""
    is_test = _stratified_sample(data, np.ones(len(data), bool), 100 - tuning_percent)
    if not is_test.any():
        message = Message(
            "A tuning set of {percent:g}% leaves no rows of {name} for the test set. Choose a smaller percentage.",
            code="tuning-percent-too-high",
            percent=tuning_percent,
            name=data.name,
        )
        raise PromptlabError(message, "data")
    return replace(data, roles=np.where(is_test, Role.TEST, Role.TUNING))


def split_by_column(data: Dataset, column: object, marks: Sequence[str]) -> Dataset:
    """Split by the values of a split column. The rows marked test, or else those marked dev, are the test set."""
    if unknown := sorted({mark for mark in marks if mark.casefold() not in _SPLIT_OF_SPELLING}):
        message = Message(
            "The split column {column} holds {values}. Mark each row as train, dev or test.",
            code="unknown-split-values",
            column=quoted(column),
            values=list_labels(unknown),
        )
        raise PromptlabError(message, "data")
    splits = np.array([_SPLIT_OF_SPELLING[mark.casefold()] for mark in marks])
    is_test = splits == ("test" if "test" in splits else "dev")
    if not is_test.any():
        message = Message(
            "The split column {column} marks no row as test or dev. Mark the rows of the test set.",
            code="no-test-rows",
            column=quoted(column),
        )
        raise PromptlabError(message, "data")
    is_tuning = (splits != "") & ~_with_duplicates(data, is_test)
    if unused := int((~is_test & ~is_tuning).sum()):
        note = Plural(
            "{n:,} row was left out, because it has no value in {column} or repeats a text of the test set.",
            "{n:,} rows were left out, because they have no value in {column} or repeat a text of the test set.",
            unused,
            code="rows-in-neither-split",
            column=quoted(column),
        )
        data = replace(data, notes=(*data.notes, note))
    return replace(data, roles=np.select([is_test, is_tuning], [Role.TEST, Role.TUNING], Role.UNUSED))


def _stratified_sample(data: Dataset, allowed: Mask, percent: float) -> Mask:
    """Sample `percent` of each label's allowed texts, evenly along the fixed order.

    A label's first text is never taken and its second always is, so both parts have every label of two or more texts.
    """
    taken, is_first_copy = np.zeros(len(data), bool), data.earlier_copies < 0
    for label in np.unique(data.y_true[allowed]):
        rows = np.flatnonzero(allowed & is_first_copy & (data.y_true == label))
        taken_so_far = np.ceil(np.arange(len(rows)) * percent / 100)
        taken[rows] = np.diff(taken_so_far, prepend=0) > 0
    return _with_duplicates(data, taken)


def _with_duplicates(data: Dataset, rows: Mask) -> Mask:
    """Extend a mask to every duplicate of its rows' texts."""
    texts = {data.hashes[row] for row in np.flatnonzero(rows).tolist()}
    return np.array([text in texts for text in data.hashes], bool)
