"""What Python callers may pass as a data set: a path, a DataFrame, a Series or a list of texts."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from promptlab.datasets.columns import TextColumns, names_in
from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.datasets.files import file_content, read_file
from promptlab.datasets.grid import Table, distinct, with_dotted_columns
from promptlab.datasets.tables import dataset_from
from promptlab.errors import PromptlabError
from promptlab.prompt.text import Pair, Text, check_texts, parts_of, text_of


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
    prompt_labels: Collection[str] = (),
) -> Dataset:
    name = "the data"
    file: Table | None = None
    if isinstance(source, str | os.PathLike):
        name, expected = Path(source).name, [*names_in(text_column), label_column, second_column, split_column]
        file = read_file(name, file_content(Path(source)), expected, encoding=encoding, header=header)
        table = file.cells
    elif isinstance(source, pd.DataFrame):
        table = with_dotted_columns(source).copy()
    elif isinstance(source, pd.Series):
        table = source.to_frame("text")
    elif isinstance(source, Iterable) and not isinstance(source, Mapping):
        table = pd.DataFrame({"text": pd.Series(list(source), dtype=object)})
        if any(isinstance(text, list | tuple | dict) for text in table["text"]):
            advice = "Pass their labels as labels=[…], and pairs as a DataFrame with second_column."
            raise PromptlabError(f"A list must hold texts. {advice}", "data")
    else:
        raise PromptlabError(
            f"A data set is a path, a DataFrame, or a list of texts; not {type(source).__name__}.", "data"
        )
    if labels is not None:
        labels = list(labels)
        if len(labels) != len(table):
            raise PromptlabError(f"There are {len(table):,} texts, but {len(labels):,} labels.", "data")
        label_column = distinct([*map(str, table.columns), "label"])[-1]
        table[label_column] = pd.Series(labels, dtype=object).infer_objects().to_numpy()
    return dataset_from(
        file or table,
        name,
        text_column,
        label_column,
        label_map,
        second_column=second_column,
        split_column=split_column,
        prompt_labels=prompt_labels,
    )


def sample_dataset(texts: Any, like: Text) -> Dataset:
    """Texts to calibrate on, which must be pairs if `like` is one."""
    rows = list(texts) if isinstance(texts, Iterable) and not isinstance(texts, str | Mapping | pd.DataFrame) else []
    parts = [[row] if isinstance(row, str) or not isinstance(row, Iterable) else list(row) for row in rows]
    if {len(row) for row in parts} != {len(parts_of(like))}:
        kind = "(text, second text) pairs" if isinstance(like, Pair) else "texts"
        raise PromptlabError(f"The sample must be a list of {kind}.", "data")
    checked = [check_texts(text_of(row), "A sample's") for row in parts]
    return Dataset.from_rows("the sample", checked, np.full(len(checked), NO_LABEL), ())
