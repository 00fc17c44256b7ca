"""What Python callers may pass as a data set: a path, a DataFrame, a Series or a list of texts."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.files import distinct, read_table
from promptlab.datasets.tables import dataset_from
from promptlab.errors import PromptlabError


def own_dataset(
    source: Any,
    labels: Iterable[Any] | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    label_map: Mapping[Any, Any] | None = None,
) -> Dataset:
    name = "the data"
    if isinstance(source, str | os.PathLike):
        table, name = read_table(Path(source), [text_column, label_column]), Path(source).name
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
    return dataset_from(table, name, text_column, label_column, label_map)
