"""Turning a table into a data set of texts and labels."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from promptlab.datasets.columns import check_chosen, guess_options, label_candidates, usual_pair
from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.datasets.grid import Table
from promptlab.datasets.headers import cell_text, column_cells, column_texts, has_label_name, has_text_name, is_list
from promptlab.datasets.label_cells import labels_in, spellings_in
from promptlab.datasets.options import NO_COLUMN, ReadOptions
from promptlab.datasets.splits import split_by_column, split_by_percent
from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message
from promptlab.prompt.checks import MAX_TEXT, check_text
from promptlab.prompt.labels import clean_label, list_labels, sort_labels
from promptlab.prompt.text import Pair, Text


def guess_dataset(table: Table, name: str, given: ReadOptions, prompt_labels: Collection[str] = ()) -> Dataset:
    """Make a data set with the columns that are given or guessed. Its notes name the guesses that may be wrong."""
    options = guess_options(table, name, given, prompt_labels)
    notes = (*table.notes, *_guess_notes(table, given, options))
    return dataset_from(replace(table, notes=notes), name, options)


def dataset_from(table: Table, name: str, options: ReadOptions) -> Dataset:
    """Make a data set with exactly the columns that `options` name."""
    check_chosen(table, name, options)
    cells, text_columns = table.cells, list(options.text_columns)
    second, split = options.second_column, options.split_column
    texts = _joined_texts(cells, name, text_columns)
    has_text = np.array([bool(text) for text in texts], dtype=bool)
    if not has_text.any():
        message = Message(
            "The column {column} of {name} holds no text. Choose another text column.",
            code="empty-text-column",
            column=quoted(text_columns[0]),
            name=name,
        )
        raise PromptlabError(message, "data")
    inputs: list[Text] = list(texts)
    if second is not None:
        inputs = list(map(Pair, texts, seconds := _joined_texts(cells, name, [second])))
        has_text &= [bool(text) for text in seconds]
        if not has_text.any():
            message = Message(
                "No row of {name} has both a text and a second text in {column}.",
                code="no-complete-pair",
                name=name,
                column=quoted(second),
            )
            raise PromptlabError(message, "data")
    rows = np.flatnonzero(has_text)
    renamed = {clean_label(old): clean_label(cell_text(new)) for old, new in options.label_map.items()}
    is_unlabelled = options.label_column in (NO_COLUMN, *text_columns)
    file_labels = [""] * len(cells) if is_unlabelled else labels_in(cells, options.label_column)
    row_labels = [renamed.get(file_labels[row], file_labels[row]) for row in rows.tolist()]
    labels = sort_labels(set(row_labels) - {""})
    index_of = {label: index for index, label in enumerate(labels)}
    y_true = np.array([index_of.get(label, NO_LABEL) for label in row_labels])
    data = Dataset.from_rows(name, [inputs[row] for row in rows.tolist()], y_true, labels)
    spellings = [] if is_unlabelled else spellings_in(cells, options.label_column)
    data = replace(
        data,
        rows=rows[data.rows],
        table=cells,
        table_is_file=table.is_file,
        empty_rows=tuple(np.flatnonzero(~has_text).tolist()),
        notes=(*table.notes, *_unused_pair_note(cells, options)),
        spellings=(*map(cell_text, options.label_map.values()), *spellings),
    )
    if split is None:
        return split_by_percent(data, options.tuning_percent) if options.tuning_percent else data
    marks = column_texts(cells, split)
    return split_by_column(data, split, [marks[row] for row in data.rows.tolist()])


def _joined_texts(table: pd.DataFrame, name: str, columns: list[Any]) -> list[str]:
    """Join each row's cells in `columns` with a space, and check the resulting texts."""
    for column in columns:
        if any(map(is_list, column_cells(table, column))):
            message = Message(
                "The column {column} of {name} holds lists, not texts. Give each row one text.",
                code="text-column-holds-lists",
                column=quoted(column),
                name=name,
            )
            raise PromptlabError(message, "data")
    parts = [column_texts(table, column) for column in columns]
    texts = parts[0] if len(parts) == 1 else [" ".join(filter(None, row)) for row in zip(*parts, strict=True)]
    for row, text in enumerate(texts, start=1):
        if len(text) > MAX_TEXT or not text.isascii():
            check_text(text, Message("The text in row {row:,} of {name}", row=row, name=name), MAX_TEXT, "data")
    return texts


def _unused_columns(table: pd.DataFrame, options: ReadOptions) -> list[Any]:
    in_use = [*options.text_columns, options.second_column, options.label_column, options.split_column]
    return [column for column in table.columns if column not in in_use]


def _unused_pair_note(table: pd.DataFrame, options: ReadOptions) -> Iterator[Message]:
    if options.second_column is None and (pair := usual_pair(table)) and pair[1] in _unused_columns(table, options):
        yield Message(
            "The column {column} is not used. "
            "To classify pairs, choose it as the second column and put [Y] in the template.",
            code="second-column-unused",
            column=quoted(pair[1]),
        )


def _guess_notes(table: Table, given: ReadOptions, options: ReadOptions) -> Iterator[Message]:
    """Name the columns that were guessed without a usual name, and those that may hold unused labels."""
    texts, label, unused = options.text_columns, options.label_column, _unused_columns(table.cells, options)
    if texts and unused and not (given.text_columns or table.text_columns or has_text_name(texts[0])):
        yield Message(
            "The texts were taken from {column}. If that is wrong, choose the text column.",
            code="guessed-text-column",
            column=quoted(texts[0]),
        )
    if given.label_column is not None:
        return
    if label != NO_COLUMN and not has_label_name(label):
        yield Message(
            "The labels were taken from {column}. If that is wrong, choose the label column.",
            code="guessed-label-column",
            column=quoted(label),
        )
    elif unused and (label == NO_COLUMN or not any(column_texts(table.cells, label))):
        likely = list_labels(label_candidates(table.cells[unused]) or unused)
        yield Message(
            "No label column is in use. If the labels are in {columns}, choose the label column.",
            code="no-label-column",
            columns=likely,
        )
