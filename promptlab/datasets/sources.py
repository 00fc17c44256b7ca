"""What Python callers may pass as a data set: a path, a DataFrame, a Series or a list of texts."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from promptlab.datasets.columns import TextColumns, names_in
from promptlab.datasets.dataset import Dataset
from promptlab.datasets.files import file_content, read_file
from promptlab.datasets.grid import Table, distinct
from promptlab.datasets.tables import dataset_from
from promptlab.errors import PromptlabError


def own_dataset(
    source: Any,
    labels: Iterable[Any] | None = None,
    text_column: TextColumns | None = None,
    label_column: str | None = None,
    label_map: Mapping[Any, Any] | None = None,
    *,
    second_column: str | None = None,
    split_column: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
) -> Dataset:
    name = "the data"
    file: Table | None = None
    if isinstance(source, str | os.PathLike):
        name, expected = Path(source).name, [*names_in(text_column), label_column, second_column, split_column]
        file = read_file(name, file_content(Path(source)), expected, encoding=encoding, header=header)
        table = file.cells
    elif isinstance(source, pd.DataFrame):
        table = source.copy()
    elif isinstance(source, pd.Series):
        table = source.to_frame("text")
    elif isinstance(source, Iterable) and not isinstance(source, Mapping):
        table = pd.DataFrame({"text": pd.Series(list(source), dtype=object)})
        if any(isinstance(text, list | tuple | dict) for text in table["text"]):
            raise PromptlabError("A list must hold texts. Pass their labels as labels=[…].", "data")
    else:
        raise PromptlabError(
            f"A data set is a path, a DataFrame, or a list of texts; not {type(source).__name__}.", "data"
        )
    if labels is not None:
        labels = list(labels)
        if len(labels) != len(table):
            raise PromptlabError(f"There are {len(table):,} texts, but {len(labels):,} labels.", "data")
        label_column = distinct([*map(str, table.columns), "label"])[-1]
        table[label_column] = labels
    return dataset_from(
        file or table,
        name,
        text_column,
        label_column,
        label_map,
        second_column=second_column,
        split_column=split_column,
    )
