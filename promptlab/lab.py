"""Lab: score one text, or evaluate a data set, from Python."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from promptlab.datasets.columns import TextColumns
from promptlab.datasets.dataset import Dataset
from promptlab.datasets.sources import own_dataset
from promptlab.datasets.task import DEFAULT_TASK, tasks
from promptlab.engine.engine import Engine
from promptlab.engine.results import Evaluation, Score
from promptlab.prompt import Prompt


class Lab:
    """Scores texts under prompts, and keeps the mask states that it computes."""

    def __init__(self, *, cache: str | os.PathLike[str] | None = None) -> None:
        self._engine = Engine(Path(cache) if cache else None)

    def score(self, prompt: Prompt, text: str) -> Score:
        """The label of one text, and each label word's probability."""
        return self._engine.score(prompt, text)

    def evaluate(
        self,
        prompt: Prompt,
        dataset: Any = DEFAULT_TASK,
        *,
        labels: Iterable[Any] | None = None,
        text_column: TextColumns | None = None,
        second_column: str | None = None,
        label_column: str | None = None,
        split_column: str | None = None,
        label_map: Mapping[Any, Any] | None = None,
        encoding: str | None = None,
        header: bool | None = None,
        limit: int | None = None,
        fresh: bool = False,
    ) -> Evaluation:
        """Predictions and metrics for the first `limit` rows in the fixed order; all rows by default.

        `dataset` is a task's name, alone for its test set or with "-tuning" after it; or a file's path,
        a DataFrame, or a list or Series of texts. With a `split_column`, the rows that it marks as test are evaluated.
        `header` says whether a file's first row names its columns; it and `encoding` are worked out by default.
        """
        if isinstance(dataset, str) and (task := tasks().get(dataset.removesuffix("-tuning"))):
            dataset = self._engine.dataset(task, "tuning" if dataset.endswith("-tuning") else "test")
        elif not isinstance(dataset, Dataset):
            dataset = own_dataset(
                dataset,
                labels,
                text_column,
                label_column,
                label_map,
                second_column=second_column,
                split_column=split_column,
                encoding=encoding,
                header=header,
            )
        return self._engine.complete(self._engine.plan(prompt, dataset, fresh=fresh), limit)
