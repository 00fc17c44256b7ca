"""Finding a table's text, label and split columns."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from promptlab.datasets.grid import Table
from promptlab.datasets.headers import LABEL_NAMES, OTHER_TEXT_NAMES, PAIR_NAMES, TEXT_NAMES, column_texts, plain_name
from promptlab.datasets.label_cells import could_be_labels, labels_in
from promptlab.datasets.marks import describe_mark
from promptlab.datasets.options import NO_COLUMN, ReadOptions
from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message
from promptlab.prompt.labels import list_labels, meaning, split_list
from promptlab.prompt.language import CHINESE

_PREDICTION_COLUMNS = ("prediction", "probability", "top_word", "truncated")  # every release has written these
_ADDED_COLUMN = re.compile(
    r"((second_)?(prediction|probability)|top_word|truncated|needs_review|final_label)( \d+)?|probability_.+"
)
_MODEL_OUTPUT_NAME = re.compile("pred|guess|output|answer|suggest|top_word|预测")


def guess_options(table: Table, name: str, given: ReadOptions, prompt_labels: Collection[str] = ()) -> ReadOptions:
    """Find the columns that the user named, and guess the others. A column that is in doubt stays unchosen.

    `prompt_labels` help to find a label column that has no usual name.
    """
    cells = table.cells
    split, second, label = (
        None if wanted is None else _find_column(table, name, wanted)
        for wanted in (given.split_column, given.second_column, _label_name(given))
    )
    in_use = [second, label, split]
    if given.text_columns:
        texts = _find_text_columns(table, name, given.text_columns)
    elif second is None and (pair := usual_pair(cells, in_use)):
        texts, second = [pair[0]], pair[1]
    else:
        texts = _guess_text_columns(table, in_use)
        if len(texts) != 1 or (second is None and possible_pair(table, in_use)):
            texts = []
    if given.label_column is None:
        labels = _guess_label_columns(table, [*texts, second, split], prompt_labels)
        if len(labels) == 1:
            label = labels[0]
        elif not labels and not label_mark(cells, texts):
            label = NO_COLUMN
    elif label is None or label in texts:
        label = NO_COLUMN
    label = table.extracted.get(label, label)
    return replace(given, text_columns=tuple(texts), second_column=second, label_column=label, split_column=split)


def check_chosen(table: Table, name: str, options: ReadOptions) -> None:
    """Raise an error that asks for the text column or the label column, if `guess_options` left one unchosen."""
    if not options.text_columns:
        in_use = [options.label_column, options.split_column]
        if options.second_column is None and (pair := possible_pair(table, in_use)):
            first, other = map(quoted, pair)
            message = Message(
                "{name} has sentences in both {first} and {second}. To classify one of them, choose it as the text "
                "column. To classify pairs, choose {first} as the text column and {second} as the second column.",
                code="text-or-pair",
                name=name,
                first=first,
                second=other,
            )
        else:
            message = Message(
                "Choose the text column of {name}. The columns are {columns}.",
                code="choose-text-column",
                name=name,
                columns=_column_list(table),
            )
        raise PromptlabError(message, "data")
    if options.label_column is None:
        if mark := label_mark(table.cells, options.text_columns):
            message = Message(
                "{finding} The model would see the labels, so put them in a column of their own. "
                "If they are not labels, choose {none} as the label column.",
                code="labels-inside-texts",
                finding=mark,
                none=quoted(NO_COLUMN),
            )
        else:
            message = Message(
                "Choose the label column of {name}. The columns are {columns}.",
                code="choose-label-column",
                name=name,
                columns=_column_list(table),
            )
        raise PromptlabError(message, "data")


def usual_pair(table: pd.DataFrame, in_use: Collection[Any] = ()) -> tuple[Any, Any] | None:
    """Return two columns named like a pair, such as premise and hypothesis, unless a column is named like a text."""
    if _columns_named(table, TEXT_NAMES):
        return None
    for names in PAIR_NAMES:
        firsts, seconds = ([one for one in _columns_named_like(table, {name}) if one not in in_use] for name in names)
        if len(firsts) == len(seconds) == 1:
            return firsts[0], seconds[0]
    return None


def possible_pair(table: Table, in_use: Collection[Any] = ()) -> tuple[Any, Any] | None:
    """Return the text column and a second column of sentences, in the table's order, or None if there are not two."""
    texts, first_rows = _usual_text_columns(table.cells, in_use), table.cells.head(200)
    if len(texts) != 1 or table.text_columns:
        return None
    taken, columns = [*texts, *in_use, *_columns_named_like(first_rows, LABEL_NAMES)], list(first_rows.columns)
    seconds = _columns_named(first_rows, {second for _, second in PAIR_NAMES})
    for column in columns:
        if column not in taken and (column in seconds or _are_sentences(column_texts(first_rows, column))):
            return (column, texts[0]) if columns.index(column) < columns.index(texts[0]) else (texts[0], column)
    return None


def label_candidates(table: pd.DataFrame, in_use: Collection[Any] = ()) -> list[Any]:
    """Return the columns that hold a few short values, whatever their names, except promptlab's own predictions."""
    first_rows = table.head(2_000)
    unused = [name for name in table.columns if name not in in_use]
    if has_predictions(table):
        unused = [name for name in unused if not _ADDED_COLUMN.fullmatch(str(name))]
    return [name for name in unused if could_be_labels(column_texts(first_rows, name))]


def has_predictions(table: pd.DataFrame) -> bool:
    """Return True if promptlab wrote this table."""
    return all(name in table for name in _PREDICTION_COLUMNS)


def _guess_text_columns(table: Table, in_use: Collection[Any]) -> list[Any]:
    """Return the columns that may hold the texts: by the tool's layout, else by name, else by their sentences."""
    if named := [one for one in table.text_columns if one not in in_use] or _usual_text_columns(table.cells, in_use):
        return named
    first_rows = table.cells.head(2_000)
    taken = [*in_use, *table.label_columns, *_columns_named_like(first_rows, LABEL_NAMES)]
    answers = {one: list(filter(None, column_texts(first_rows, one)))[:200] for one in first_rows if one not in taken}
    # A multiple-choice question's answers may be sentences too, but they repeat.
    return [one for one, cells in answers.items() if len(set(cells)) > len(cells) / 2 and _are_sentences(cells)]


def _usual_text_columns(table: pd.DataFrame, in_use: Collection[Any]) -> list[Any]:
    """Return the table's only column, or else the columns named like a text. Prefer columns that are not empty."""
    is_alone = table.shape[1] == 1 and not _columns_named(table, LABEL_NAMES)
    named = list(table.columns) if is_alone else _columns_named_like(table, TEXT_NAMES, OTHER_TEXT_NAMES)
    texts = [column for column in named if column not in in_use]
    if len(texts) > 1:
        return [one for one in texts if set(column_texts(table, one)) - {"", "[]"}] or texts
    return texts


def _guess_label_columns(table: Table, in_use: Collection[Any], prompt_labels: Collection[str]) -> list[Any]:
    """Return the columns that may hold the labels: by the tool's layout, else by name, else by the prompt's labels."""
    cells = table.cells
    for columns in (table.label_columns, _columns_named_like(cells, LABEL_NAMES)):
        if named := [column for column in columns if column not in in_use]:
            return named
    candidates = label_candidates(cells, in_use) if prompt_labels else []
    return [
        one
        for one in candidates
        if not _MODEL_OUTPUT_NAME.search(plain_name(one)) and _holds_prompt_labels(cells, one, prompt_labels)
    ]


def _label_name(options: ReadOptions) -> str | None:
    return None if options.label_column == NO_COLUMN else options.label_column


def label_mark(table: pd.DataFrame, texts: Sequence[Any]) -> Message | None:
    """Describe the labels that seem to be written inside the texts, or return None. Sample the whole table."""
    sample = table.iloc[:: max(1, len(table) // 500)]
    return describe_mark(list(filter(None, column_texts(sample, texts[0])))) if texts else None


def _find_column(table: Table, name: str, wanted: Any) -> Any:
    matches = _matching_columns(table, wanted)
    if len(matches) == 1:
        return matches[0]
    values = {"name": name, "column": quoted(wanted), "columns": _column_list(table)}
    if matches:
        message = Message(
            "{name} has several columns called {column}. The columns are {columns}.", code="ambiguous-column", **values
        )
    else:
        message = Message("{name} has no column {column}. The columns are {columns}.", code="no-such-column", **values)
    raise PromptlabError(message, "data")


def _matching_columns(table: Table, wanted: Any) -> list[Any]:
    """Return the columns that are called `wanted` exactly, else in another letter case, else as a survey's question."""
    exact = [column for column in table.cells.columns if column == wanted]
    asked = [column for column, question in table.questions.items() if plain_name(question) == plain_name(wanted)]
    return exact or _columns_named(table.cells, {plain_name(wanted)}) or asked


def _find_text_columns(table: Table, name: str, texts: tuple[Any, ...]) -> list[Any]:
    """Find the text columns. A single name that no column has may list several, as "title,body" does."""
    if texts in list(table.cells.columns):  # a DataFrame's column with a name of several levels
        return [texts]
    if len(texts) == 1 and isinstance(texts[0], str) and not _matching_columns(table, texts[0]):
        texts = tuple(split_list(texts[0])) or texts
    return [_find_column(table, name, one) for one in texts]


def _holds_prompt_labels(table: pd.DataFrame, column: Any, prompt_labels: Collection[str]) -> bool:
    """Return True if a column holds only the prompt's labels. Numbers and yes/no fit any flag, so never count."""
    with suppress(PromptlabError):
        labels = set(labels_in(table, column)) - {""}
        are_names = not any(re.fullmatch(r"-?\d+|yes|no|true|false", label) for label in labels)
        return bool(labels) and are_names and set(map(meaning, labels)) <= set(map(meaning, prompt_labels))
    return False


def _are_sentences(cells: Sequence[str]) -> bool:
    """Return True if most cells are sentences, and the cells are not all the same."""
    return sum(map(_is_sentence, cells)) > len(cells) / 2 and len(set(cells)) > 1


def _is_sentence(cell: str) -> bool:
    """Return True for a sentence. Names, addresses and dates have few lower-case words and no full stop."""
    if cell.startswith(("[{", "['", '["', "{")):  # a list or an object
        return False
    words = [word for word in cell[:300].split() if re.fullmatch(r"[^\W\d_]+\W*", word)]
    lower_case = sum(not word.istitle() and not word.isupper() for word in words)
    is_ended = cell.endswith((".", "?", "!", "。", "？", "！"))
    characters = len(CHINESE.findall(cell[:300]))
    return lower_case >= (1 if is_ended and " " in cell else 3) or characters >= (3 if is_ended else 8)


def _columns_named_like(table: pd.DataFrame, *name_groups: Collection[str]) -> list[Any]:
    """Return the columns named in the first group that has a match. Failing that, match review.text as text."""
    whole = [_columns_named(table, names) for names in name_groups]
    nested = [[one for one in table.columns if plain_name(one).rpartition(".")[2] in names] for names in name_groups]
    return next(filter(None, [*whole, *nested]), [])


def _columns_named(table: pd.DataFrame, names: Collection[str]) -> list[Any]:
    return [column for column in table.columns if plain_name(column) in names]


def _column_list(table: Table) -> Message:
    return list_labels(list(table.cells.columns), 30)
