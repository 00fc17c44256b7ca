"""Which of a table's columns is which, and what its cells say."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from promptlab.datasets.headers import LABEL_NAMES, OTHER_TEXT_NAMES, SECOND_NAMES, TEXT_NAMES, cell_text, plain_name
from promptlab.datasets.lines import could_be_labels
from promptlab.errors import PromptlabError, quoted
from promptlab.prompt.labels import clean_label, list_labels, merge_synonyms
from promptlab.prompt.verbalizer import MAX_LABELS

NO_COLUMN = "none"  # as the label column: the table has no labels
_NO_VALUE = re.compile(r"nan|null|<NA>|#?N/A|n\.a\.|#[A-Z/0]+[!?]", re.IGNORECASE)  # what stands for a missing value

TextColumns = str | Sequence[str]  # one name, or several to be joined: in a list, or with commas between them


def guess_columns(table: pd.DataFrame) -> tuple[list[Any], list[Any]]:
    """The columns with a usual name for the text, and for the label. Only a single one is ever taken."""
    texts, labels = _called(table, TEXT_NAMES) or _called(table, OTHER_TEXT_NAMES), _called(table, LABEL_NAMES)
    return list(table.columns) if table.shape[1] == 1 and not labels else texts, labels


def second_candidates(table: pd.DataFrame) -> list[Any]:
    """The columns with a usual name for a pair's second text."""
    return _called(table, SECOND_NAMES)


def label_candidates(table: pd.DataFrame, in_use: Collection[Any] = ()) -> list[Any]:
    """The columns that hold a few short values, whatever their names."""
    opening = table.head(2_000)
    return [name for name in table.columns if name not in in_use and could_be_labels(column_texts(opening, name))]


def names_in(columns: TextColumns | None) -> list[str]:
    """Every name that `columns` may mean."""
    if isinstance(columns, str):
        return [columns, *re.split("[,，]", columns)]
    return list(columns) if isinstance(columns, Sequence) else []


def find_column(table: pd.DataFrame, name: str, wanted: Any) -> Any:
    """The column that is called `wanted`, exactly or in another letter case."""
    alike = [column for column in table.columns if column == wanted] or _called(table, {plain_name(wanted)})
    if len(alike) != 1:
        problem = "several columns" if alike else "no column"
        raise PromptlabError(f"{name} has {problem} {quoted(wanted)}. {_listing(table)}", "data")
    return alike[0]


def choose_columns(
    table: pd.DataFrame, name: str, text: TextColumns | None, label: str | None, in_use: Collection[Any]
) -> tuple[list[Any], Any]:
    """The columns to join into the text, and the label column or None. No column `in_use` is guessed."""
    texts, labels = ([column for column in columns if column not in in_use] for columns in guess_columns(table))
    if label is not None:
        labels = [] if label == NO_COLUMN else [find_column(table, name, label)]
    if text is None:
        texts = [column for column in texts if column not in labels]
    elif isinstance(text, list | tuple) and text not in list(table.columns):
        texts = [find_column(table, name, one) for one in text]
    elif isinstance(text, str) and not _called(table, {plain_name(text)}):
        texts = [find_column(table, name, one.strip()) for one in names_in(text)[1:]]
    else:
        texts = [find_column(table, name, text)]
    labels = [column for column in labels if column not in texts]
    if not texts or (text is None and len(texts) > 1):
        raise PromptlabError(f"Choose the text column of {name}. {_listing(table)}", "data")
    if len(labels) > 1:
        raise PromptlabError(f"Choose the label column of {name}. {_listing(table)}", "data")
    return texts, labels[0] if labels else None


def column_texts(table: pd.DataFrame, column: Any) -> list[str]:
    cells = table.iloc[:, list(table.columns).index(column)].astype(object)
    return [cell_text(cell) for cell in cells.where(cells.notna(), None).tolist()]


def labels_in(table: pd.DataFrame, column: Any) -> list[str]:
    """Each row's label; "" where it has none."""
    cells = column_texts(table, column)
    cleaned = {cell: clean_label(cell) for cell in set(cells) if cell and not _NO_VALUE.fullmatch(cell)}
    if any(len(cell) != 2 for cell in cleaned):  # R writes NA for no value, but among EU and SA it is a code
        cleaned.pop("NA", None)
    merged = dict(zip(cleaned, merge_synonyms(list(cleaned.values())), strict=True))
    if (count := len(set(merged.values()))) > MAX_LABELS:
        message = f"The column {quoted(column)} has {count:,} different labels; the limit is {MAX_LABELS}."
        raise PromptlabError(f"{message} Is it the label column?", "data")
    return [merged.get(cell, "") for cell in cells]


def _called(table: pd.DataFrame, names: Collection[str]) -> list[Any]:
    return [column for column in table.columns if plain_name(column) in names]


def _listing(table: pd.DataFrame) -> str:
    return f"Its columns are {list_labels(list(table.columns), 30)}."
