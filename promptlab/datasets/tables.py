"""From a table to a data set: its texts, its labels, and what has to be left out."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from promptlab.datasets.columns import (
    NO_COLUMN,
    Columns,
    TextColumns,
    choose_columns,
    find_column,
    label_candidates,
    usual_pair,
)
from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.datasets.grid import Table
from promptlab.datasets.headers import cell_text, column_cells, column_texts, has_label_name, is_list
from promptlab.datasets.label_cells import labels_in
from promptlab.datasets.marks import MARK_ADVICE, describe_mark
from promptlab.datasets.splits import split_by_marks
from promptlab.errors import PromptlabError, quoted
from promptlab.prompt.checks import MAX_TEXT, check_text
from promptlab.prompt.labels import clean_label, list_labels, sort_labels
from promptlab.prompt.text import Pair, Text


def dataset_from(
    table: Table | pd.DataFrame,
    name: str,
    text_column: TextColumns | None = None,
    label_column: str | None = None,
    label_map: Mapping[Any, Any] | None = None,
    *,
    second_column: str | None = None,
    split_column: str | None = None,
    prompt_labels: Collection[str] = (),
) -> Dataset:
    """`label_map` renames the table's labels; one renamed to "" counts as no label.

    `prompt_labels` help to find a label column that has no usual name.
    """
    cells, notes = (table.cells, table.notes) if isinstance(table, Table) else (table, ())
    split = None if split_column is None else find_column(cells, name, split_column)
    columns = choose_columns(cells, name, text_column, second_column, label_column, split, prompt_labels)
    firsts, second, label = columns.texts, columns.second, columns.label
    texts = _texts(cells, name, firsts)
    has_text = np.array([bool(text) for text in texts], dtype=bool)
    if not has_text.any():
        raise PromptlabError(f"The column {quoted(firsts[0])} of {name} holds no text.", "data")
    inputs: list[Text] = list(texts)
    if second is not None:
        inputs = list(map(Pair, texts, seconds := _texts(cells, name, [second])))
        has_text &= [bool(text) for text in seconds]
        if not has_text.any():
            raise PromptlabError(f"No row of {name} has both a text and a second text in {quoted(second)}.", "data")
    rows = np.flatnonzero(has_text)
    renamed = {clean_label(old): clean_label(cell_text(new)) for old, new in (label_map or {}).items()}
    named = [""] * len(cells) if label is None else labels_in(cells, label)
    kept = [renamed.get(named[row], named[row]) for row in rows.tolist()]
    labels = sort_labels(set(kept) - {""})
    place = {label: index for index, label in enumerate(labels)}
    truth = np.array([place.get(label, NO_LABEL) for label in kept])
    data = Dataset.from_rows(name, [inputs[row] for row in rows.tolist()], truth, labels)
    data = replace(
        data,
        rows=rows[data.rows],
        table=cells,
        table_is_file=isinstance(table, Table),
        empty_rows=tuple(np.flatnonzero(~has_text).tolist()),
    )
    if label is None and label_column is None and (mark := describe_mark([texts[row] for row in data.rows[:500]])):
        otherwise = f"If these are not labels, choose the label column {quoted(NO_COLUMN)}."
        raise PromptlabError(f"{mark} {MARK_ADVICE} {otherwise}", "data")
    data = replace(data, notes=(*notes, *_overlooked(data, columns, split, label_column)))
    if split is None:
        return data
    marks = column_texts(cells, split)
    return split_by_marks(data, split, [marks[row] for row in data.rows.tolist()])


def _texts(table: pd.DataFrame, name: str, columns: list[Any]) -> list[str]:
    """Each row's cells in `columns`, joined by a space."""
    for column in columns:
        if any(map(is_list, column_cells(table, column))):
            message = f"The column {quoted(column)} of {name} holds lists, not texts. Give each row one text."
            raise PromptlabError(message, "data")
    parts = [column_texts(table, column) for column in columns]
    texts = parts[0] if len(parts) == 1 else [" ".join(filter(None, row)) for row in zip(*parts, strict=True)]
    for row, text in enumerate(texts, start=1):
        if len(text) > MAX_TEXT or not text.isascii():
            check_text(text, f"The text in row {row:,} of {name}", MAX_TEXT, "data")
    return texts


def _overlooked(data: Dataset, columns: Columns, split: Any, label_column: str | None) -> Iterator[str]:
    """Notes on labels and second texts that the table seems to hold, but that are not in use."""
    in_use = [*columns.texts, columns.second, columns.label, split]
    unused = [column for column in data.table.columns if column not in in_use]
    if columns.second is None and (pair := usual_pair(data.table)) and pair[1] in unused:
        yield f"The column {quoted(pair[1])} is not read. For pairs, choose the second column and use [Y]."
    if not data.labels and unused and label_column != NO_COLUMN:
        likely = list_labels(label_candidates(data.table, in_use) or unused)
        yield f"No label column is in use. If the labels are in {likely}, choose the label column."
    if label_column is None and columns.label is not None and not has_label_name(columns.label):
        yield f"The labels were taken from {quoted(columns.label)}. If that is wrong, choose the label column."
