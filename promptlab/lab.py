"""Lab: score one text, evaluate a data set, or build a classifier, from Python."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, Unpack

from pandas import isna

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.options import ReadOptions, as_columns
from promptlab.datasets.sources import own_dataset
from promptlab.datasets.splits import Splits
from promptlab.datasets.task import task_of, tasks
from promptlab.engine.engine import Engine
from promptlab.engine.results import Evaluation, Score
from promptlab.prompt import Prompt
from promptlab.prompt.labels import clean_label, split_list
from promptlab.prompt.text import Pair
from promptlab.workbench.search.outcome import SearchResult


class Reading(TypedDict, total=False):
    """The keyword arguments that say how to read a table."""

    text_column: str | Sequence[str] | None
    second_column: str | None
    label_column: str | None
    split_column: str | None
    label_map: Mapping[Any, Any] | None
    encoding: str | None
    header: bool | None


class Lab:
    """Scores texts under prompts, and caches the hidden states that it computes."""

    def __init__(self, *, cache: str | os.PathLike[str] | None = None) -> None:
        self._engine = Engine(Path(cache) if cache else None)

    def score(self, prompt: Prompt, text: str, *, second: str | None = None) -> Score:
        """Return the label of one text, and each label word's probability. `second` fills [Y]."""
        return self._engine.score(prompt, text if second is None else Pair(text, second))

    def evaluate(
        self,
        prompt: Prompt,
        dataset: Any = None,
        *,
        labels: Iterable[Any] | None = None,
        limit: int | None = None,
        fresh: bool = False,
        **reading: Unpack[Reading],
    ) -> Evaluation:
        """Return predictions and metrics for the first `limit` rows, in a fixed order. The default is all rows.

        `dataset` is a task's name, alone for its test set or with "-tuning" after it; or a file's path,
        a DataFrame, or a list or Series of texts. With a `split_column`, the rows that it marks as test are evaluated.
        `header` says whether a file's first row names its columns. By default, `header` and `encoding` are detected.
        Without a `dataset`, the test set of the prompt's task is evaluated, or IMDB's if the prompt has no task.
        """
        if dataset is None:
            dataset = task_of(prompt).id
        dataset = self._dataset(dataset, reading, labels, prompt.labels)
        dataset = Splits(dataset).to_evaluate(limit)
        return self._engine.complete(self._engine.measure(prompt, dataset, limit, fresh=fresh))

    def build(
        self,
        data: Any,
        labels: Iterable[Any] | None = None,
        *,
        model: str | None = None,
        head: bool = True,
        minutes: float | None = None,
        **reading: Unpack[Reading],
    ) -> SearchResult:
        """Find a prompt for the data, as `promptlab build` does. The result has `prompt`, `accuracy` and `warnings`.

        `data` is as for `evaluate`. `labels` names the categories, which a labelled table does by itself.
        For a list of texts, `labels` may instead give each text's label, or None where a text has none.
        """
        from promptlab.workbench.search.for_file import plan_search  # here, because scoring needs none of it

        given = split_list(labels) if isinstance(labels, str) else [] if labels is None else list(labels)
        is_one_for_each_text = len(set(given)) < len(given) or isna(given).any()  # names are all there, and differ
        names = [] if is_one_for_each_text else [str(name) for name in given]
        if isinstance(data, str) and data in tasks():
            data = f"{data}-tuning"
        dataset = self._dataset(data, reading, given if is_one_for_each_text else None, [*map(clean_label, names)])
        search = plan_search(self._engine, dataset, names, model=model, head=head, minutes=minutes)
        search.finish()
        return replace(search.outcome, warnings=(*dataset.notes, *search.outcome.warnings))

    def _dataset(self, source: Any, reading: Reading, labels: Iterable[Any] | None, known: Sequence[str]) -> Dataset:
        """Return a task's set, or read a user's data. The `known` labels help to find its label column."""
        arguments: dict[str, Any] = dict(reading)
        columns, label_map = (
            as_columns(arguments.pop("text_column", None)),
            dict(arguments.pop("label_map", None) or {}),
        )
        options = ReadOptions(text_columns=columns, label_map=label_map, **arguments)
        if isinstance(source, str) and (task := tasks().get(source.removesuffix("-tuning"))):
            return self._engine.dataset(task, "tuning" if source.endswith("-tuning") else "test")
        return (
            source if isinstance(source, Dataset) else own_dataset(source, options, labels=labels, prompt_labels=known)
        )
