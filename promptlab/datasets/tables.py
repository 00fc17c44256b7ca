"""From a table to a data set: which column is which, what the labels are, and what has to be left out."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.datasets.headers import LABEL_NAMES, TEXT_NAMES, cell_text, plain_name
from promptlab.errors import PromptlabError, quoted
from promptlab.prompt.checks import MAX_TEXT, check_text
from promptlab.prompt.labels import clean_label, list_labels, merge_synonyms, sort_labels
from promptlab.prompt.verbalizer import MAX_LABELS

NO_COLUMN = "none"  # as the label column: the table has no labels
_NO_VALUE = re.compile(r"nan|#N/A|#[A-Z/0]+[!?]", re.IGNORECASE)  # what programs write where a value is missing


def guess_columns(table: pd.DataFrame) -> tuple[list[Any], list[Any]]:
    """The candidates for the text, and for the label. Only a single candidate is ever taken."""
    texts, labels = (
        [name for name in table.columns if plain_name(name) in known] for known in (TEXT_NAMES, LABEL_NAMES)
    )
    return list(table.columns) if table.shape[1] == 1 and not labels else texts, labels


def labels_in(table: pd.DataFrame, column: Any) -> list[str]:
    """Each row's label; "" where it has none."""
    cells = column_texts(table, column)
    cleaned = {cell: clean_label(cell) for cell in set(cells) if cell and not _NO_VALUE.fullmatch(cell)}
    merged = dict(zip(cleaned, merge_synonyms(list(cleaned.values())), strict=True))
    if (count := len(set(merged.values()))) > MAX_LABELS:
        message = f"The column {quoted(column)} has {count:,} different labels; the limit is {MAX_LABELS}."
        raise PromptlabError(f"{message} Is it the label column?", "data")
    return [merged.get(cell, "") for cell in cells]


def column_texts(table: pd.DataFrame, column: Any) -> list[str]:
    cells = table[column].astype(object)
    return [cell_text(cell) for cell in cells.where(cells.notna(), None).tolist()]


def dataset_from(
    table: pd.DataFrame,
    name: str,
    text_column: str | None = None,
    label_column: str | None = None,
    label_map: Mapping[Any, Any] | None = None,
) -> Dataset:
    """`label_map` renames the table's labels; one renamed to "" counts as no label."""
    text_name, label_name = _columns(table, name, text_column, label_column)
    texts = column_texts(table, text_name)
    for row, text in enumerate(texts, start=1):
        if len(text) > MAX_TEXT or not text.isascii():
            check_text(text, f"The text in row {row:,} of {name}", MAX_TEXT, "data")
    rows = np.flatnonzero([bool(text) for text in texts])
    if not len(rows):
        raise PromptlabError(f"The column {quoted(text_name)} of {name} holds no text.", "data")
    renamed = {clean_label(old): clean_label(cell_text(new)) for old, new in (label_map or {}).items()}
    named = [""] * len(table) if label_name is None else labels_in(table, label_name)
    kept = [renamed.get(named[row], named[row]) for row in rows.tolist()]
    labels = sort_labels(set(kept) - {""})
    place = {label: index for index, label in enumerate(labels)}
    truth = np.array([place.get(label, NO_LABEL) for label in kept])
    data = Dataset.from_rows(name, [texts[row] for row in rows.tolist()], truth, labels)
    empty = np.setdiff1d(np.arange(len(table)), rows)
    notes = []
    if not labels and table.shape[1] > 1:
        columns = list_labels(list(table.columns))
        notes.append(f"No label column is in use. If one of {columns} holds the labels, choose it (--label-column).")
    return replace(data, rows=rows[data.rows], table=table, empty_rows=tuple(empty.tolist()), notes=tuple(notes))


def _columns(table: pd.DataFrame, name: str, text_column: str | None, label_column: str | None) -> tuple[Any, Any]:
    listing = f"Its columns are {list_labels(list(table.columns), 30)}."

    def named(wanted: str) -> Any:
        exact = [column for column in table.columns if column == wanted]
        alike = exact or [column for column in table.columns if plain_name(column) == plain_name(wanted)]
        if len(alike) != 1:
            raise PromptlabError(
                f"{name} has {'several columns' if alike else 'no column'} {quoted(wanted)}. {listing}", "data"
            )
        return alike[0]

    texts, labels = guess_columns(table)
    if label_column is not None:
        labels = [] if label_column == NO_COLUMN else [named(label_column)]
    texts = [named(text_column)] if text_column is not None else [column for column in texts if column not in labels]
    labels = [column for column in labels if column not in texts]
    if len(texts) != 1 or len(labels) > 1:
        role = "text" if len(texts) != 1 else "label"
        raise PromptlabError(f"Choose the {role} column of {name} (--{role}-column). {listing}", "data")
    return texts[0], labels[0] if labels else None
