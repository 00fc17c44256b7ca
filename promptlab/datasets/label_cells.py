"""Parsing the cells of a label column, which may hold one label, none, or several."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from promptlab.datasets.headers import cell_text, column_cells, column_texts, is_list
from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message, Plural
from promptlab.prompt.labels import clean_label, merge_synonyms
from promptlab.prompt.verbalizer import MAX_LABELS

_NO_VALUE = re.compile(r"nan|null|<NA>|#?N/A|n\.a\.|#[A-Z/0]+[!?]", re.IGNORECASE)  # what stands for a missing value
_BRACKETS = re.compile(r"""\[(.*)\]|\{(.*)\}|\((['"].*|.*,)\)""", re.DOTALL)
_ITEM = re.compile(r"""\s*(?:'([^']*)'|"([^"]*)"|(-?[\d.]+)(?![^\s,])|([^,\s][^,]*))""")
_SEPARATOR = re.compile(r"\s*[,;|、\n]\s*|(?<=\w)#(?=\w)")  # doccano joins labels with #


def labels_in(table: pd.DataFrame, column: Any) -> list[str]:
    """Return each row's label, or "" for none. Accept a list of one label, and refuse a row with several."""
    values = column_cells(table, column)
    if any(isinstance(item, dict) for cell in values if is_list(cell) for item in cell):
        message = Message(
            "The column {column} holds objects, not labels. Choose another label column.",
            code="label-column-holds-objects",
            column=quoted(column),
        )
        raise PromptlabError(message, "data")
    cells = [tuple(map(cell_text, cell)) if is_list(cell) else cell_text(cell) for cell in values]
    items = {cell: cell_items(cell) for cell in set(cells)}
    cleaned = _clean_labels({item for row in items.values() for item in row})
    labels = {cell: {cleaned[item] for item in row if item in cleaned} for cell, row in items.items()}
    used = sorted(set().union(*labels.values()))
    lists = _joined_labels(used)
    if several := [row for row, cell in enumerate(cells) if len(labels[cell]) > 1 or labels[cell] & lists]:
        message = Plural(
            "The column {column} has several labels in {n:,} row: {example} in row {row:,}. "
            "Keep one label in each row, or make a yes/no column for each label.",
            "The column {column} has several labels in {n:,} rows, such as {example} in row {row:,}. "
            "Keep one label in each row, or make a yes/no column for each label.",
            len(several),
            code="several-labels-in-row",
            column=quoted(column),
            example=quoted(", ".join(items[cells[several[0]]])),
            row=several[0] + 1,
        )
        raise PromptlabError(message, "data")
    merged = dict(zip(used, merge_synonyms(used), strict=True))
    if (count := len(set(merged.values()))) > MAX_LABELS:
        message = Message(
            "The column {column} has {count:,} different labels, and the limit is {limit}. Is it the label column?",
            code="too-many-labels-in-column",
            column=quoted(column),
            count=count,
            limit=MAX_LABELS,
        )
        raise PromptlabError(message, "data")
    label_of = {cell: merged[min(found)] if found else "" for cell, found in labels.items()}
    return [label_of[cell] for cell in cells]


def spellings_in(table: pd.DataFrame, column: Any) -> list[str]:
    """Return the labels of a column as they are written there, the commonest first."""
    cells = Counter(column_texts(table, column)).most_common()
    return [item for cell, _ in cells for item in cell_items(cell)]


def could_be_labels(cells: Sequence[str]) -> bool:
    """Return True if the values are short, few and, unless there is only a handful, repeated."""
    values = [cell for cell in cells if cell]
    unique = set(values)
    is_short = all(len(value) <= 60 and len(value.split()) <= 4 for value in unique)
    return is_short and 0 < len(unique) <= min(MAX_LABELS, max(3, 0.75 * len(values)))


def cell_items(cell: str | tuple[str, ...]) -> list[str]:
    """Return the values in a cell. A spreadsheet holds a list as Python, NumPy, JSON or a database printed it.

    >>> [cell_items(cell) for cell in ("['a, b', 'c']", "[0 2]", "{a b,c}", "a, b", "[]")]
    [['a, b', 'c'], ['0', '2'], ['a b', 'c'], ['a, b'], []]
    """
    if isinstance(cell, tuple):
        items = list(cell)
    elif inside := _BRACKETS.fullmatch(cell):
        items = ["".join(item).strip() for item in _ITEM.findall("".join(inside.groups("")))]
    else:
        items = [cell]
    return [item for item in items if item and not _NO_VALUE.fullmatch(item)]


def _clean_labels(values: set[str]) -> dict[str, str]:
    """Map each cell value to its label. Ignore a full stop that only some rows put after a label."""
    labels = {value: clean_label(value) for value in values}
    if any(len(value) != 2 for value in values):  # R writes NA for no value, but among EU and SA it is a code
        labels.pop("NA", None)
    if "+" not in values:  # a dash stands for no value, but beside a plus it is a minus
        labels = {value: label for value, label in labels.items() if value.strip("-–—")}
    with_stops = {f"{label}.": label for label in labels.values()}
    return {value: with_stops.get(label, label) for value, label in labels.items()}


def _joined_labels(labels: Collection[str]) -> set[str]:
    """Find the labels that are really lists: a later part is also a label, or starts another label.

    >>> _joined_labels(["cleaning; price", "price", "arts, culture", "yes", "yes, often"])
    {'cleaning; price'}
    """
    parts = {label: _SEPARATOR.split(label) for label in labels}
    leading = {first for first, *_ in parts.values()}
    return {label for label, (first, *later) in parts.items() if leading.intersection(later) - {first}}
