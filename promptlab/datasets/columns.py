"""Which of a table's columns is which."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from promptlab.datasets.headers import LABEL_NAMES, OTHER_TEXT_NAMES, PAIR_NAMES, TEXT_NAMES, column_texts, plain_name
from promptlab.datasets.label_cells import could_be_labels, labels_in
from promptlab.errors import PromptlabError, quoted
from promptlab.prompt.labels import list_labels, meaning
from promptlab.prompt.language import CHINESE

NO_COLUMN = "none"  # as the label column: the table has no labels
_ANSWERS = re.compile("pred|guess|output|answer|top_word|预测")  # in the name of a column that a classifier filled

TextColumns = str | Sequence[str]  # one name, or several to be joined: in a list, or with commas between them


@dataclass(frozen=True)
class Columns:
    texts: list[Any]  # several are joined
    second: Any
    label: Any


def choose_columns(
    table: pd.DataFrame,
    name: str,
    text: TextColumns | None,
    second: str | None,
    label: str | None,
    split: Any,
    prompt_labels: Collection[str] = (),
) -> Columns:
    """The columns that the user named, and a guess for the rest. Where a guess is in doubt, the user is asked."""
    second_column = None if second is None else find_column(table, name, second)
    label_column = None if label in (None, NO_COLUMN) else find_column(table, name, label)
    in_use = [second_column, label_column, split]
    if text is not None:
        texts = _named_texts(table, name, text)
    elif second is None and (pair := usual_pair(table, in_use)):
        texts, second_column = [pair[0]], pair[1]
    else:
        texts = guess_texts(table, in_use)
        if len(texts) != 1:
            raise PromptlabError(f"Choose the text column of {name}. {_listing(table)}", "data")
        if second is None and (pair := possible_pair(table, in_use)):
            first, other = map(quoted, pair)
            raise PromptlabError(
                f"{name} has sentences in both {first} and {other}. To read one of them, choose the text column. "
                f"To read them as pairs, make that {first} and choose the second column {other}.",
                "data",
            )
    if label is None:
        labels = guess_labels(table, [*texts, second_column, split], prompt_labels)
        if len(labels) > 1:
            raise PromptlabError(f"Choose the label column of {name}. {_listing(table)}", "data")
        label_column = labels[0] if labels else None
    return Columns(texts, second_column, None if label_column in texts else label_column)


def guess_texts(table: pd.DataFrame, in_use: Collection[Any] = ()) -> list[Any]:
    """The columns with a usual name for the text, or the only column."""
    is_alone = table.shape[1] == 1 and not _called(table, LABEL_NAMES)
    texts = list(table.columns) if is_alone else _usually_called(table, TEXT_NAMES, OTHER_TEXT_NAMES)
    return [column for column in texts if column not in in_use]


def guess_labels(table: pd.DataFrame, in_use: Collection[Any], prompt_labels: Collection[str]) -> list[Any]:
    """The columns with a usual name for the label, or else those that hold the prompt's labels."""
    if named := [column for column in _usually_called(table, LABEL_NAMES) if column not in in_use]:
        return named
    candidates = label_candidates(table, in_use) if prompt_labels else []
    return [one for one in candidates if not _ANSWERS.search(plain_name(one)) and _holds(table, one, prompt_labels)]


def usual_pair(table: pd.DataFrame, in_use: Collection[Any] = ()) -> tuple[Any, Any] | None:
    """Two columns with a usual pair of names, unless another is plainly the text."""
    if _called(table, TEXT_NAMES):
        return None
    for names in PAIR_NAMES:
        firsts, seconds = ([one for one in _usually_called(table, {name}) if one not in in_use] for name in names)
        if len(firsts) == len(seconds) == 1:
            return firsts[0], seconds[0]
    return None


def possible_pair(table: pd.DataFrame, in_use: Collection[Any] = ()) -> tuple[Any, Any] | None:
    """The text column and a second column of sentences, in the table's order."""
    texts, opening = guess_texts(table, in_use), table.head(200)
    if len(texts) != 1:
        return None
    taken, columns = [*texts, *in_use, *_usually_called(table, LABEL_NAMES)], list(table.columns)
    seconds = _called(table, {second for _, second in PAIR_NAMES})
    for column in columns:
        if column not in taken and (column in seconds or _are_sentences(column_texts(opening, column))):
            return (column, texts[0]) if columns.index(column) < columns.index(texts[0]) else (texts[0], column)
    return None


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


def _named_texts(table: pd.DataFrame, name: str, text: TextColumns) -> list[Any]:
    if isinstance(text, list | tuple) and text not in list(table.columns):
        if not text:
            raise PromptlabError(f"Choose the text column of {name}. {_listing(table)}", "data")
        return [find_column(table, name, one) for one in text]
    if isinstance(text, str) and not _called(table, {plain_name(text)}):
        return [find_column(table, name, one.strip()) for one in names_in(text)[1:]]
    return [find_column(table, name, text)]


def _holds(table: pd.DataFrame, column: Any, prompt_labels: Collection[str]) -> bool:
    """Numbers and yes or no do not count, since any column of flags has those."""
    with suppress(PromptlabError):
        labels = set(labels_in(table, column)) - {""}
        are_names = not any(re.fullmatch(r"-?\d+|yes|no|true|false", label) for label in labels)
        return bool(labels) and are_names and set(map(meaning, labels)) <= set(map(meaning, prompt_labels))
    return False


def _are_sentences(cells: Sequence[str]) -> bool:
    """Whether most cells read as sentences, and they are not one sentence repeated."""
    return sum(map(_is_sentence, cells)) > len(cells) / 2 and len(set(cells)) > 1


def _is_sentence(cell: str) -> bool:
    """Names, addresses and dates are not: they have few words in lower case, and no sentence's end."""
    words = [word for word in cell[:300].split() if re.fullmatch(r"[^\W\d_]+\W*", word)]
    plain = sum(not word.istitle() and not word.isupper() for word in words)
    is_ended = cell.endswith((".", "?", "!", "。", "？", "！"))
    characters = len(CHINESE.findall(cell[:300]))
    return plain >= (1 if is_ended and " " in cell else 3) or characters >= (3 if is_ended else 8)


def _usually_called(table: pd.DataFrame, *kinds: Collection[str]) -> list[Any]:
    """The columns with a name of the first kind that any has. Failing that, review.text counts as text."""
    whole = [_called(table, names) for names in kinds]
    nested = [[one for one in table.columns if plain_name(one).rpartition(".")[2] in names] for names in kinds]
    return next(filter(None, [*whole, *nested]), [])


def _called(table: pd.DataFrame, names: Collection[str]) -> list[Any]:
    return [column for column in table.columns if plain_name(column) in names]


def _listing(table: pd.DataFrame) -> str:
    return f"Its columns are {list_labels(list(table.columns), 30)}."
