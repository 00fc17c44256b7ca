"""The verbalizer: which word in the blank stands for which label."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any

from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message
from promptlab.prompt.checks import check_text
from promptlab.prompt.labels import clean_label, merge_synonyms, sort_labels

MAX_WORDS = 2_000
MAX_LABELS = 200
MAX_CELL = 200

Rows = Mapping[Any, Any] | Iterable[Sequence[Any]]


@dataclass(frozen=True)
class Verbalizer:
    """Label words and their labels. `left_out` describes each row that lacks a word or a label."""

    pairs: tuple[tuple[str, str], ...]
    left_out: tuple[str, ...] = field(default=(), compare=False)
    spellings: tuple[str, ...] = field(default=(), compare=False, repr=False)  # the labels as they were written

    def __getstate__(self) -> dict[str, Any]:
        """Pickle `left_out` as plain strings, as every release has, so that a pickle names no Message class."""
        return {"pairs": self.pairs, "left_out": tuple(map(str, self.left_out)), "spellings": self.spellings}

    @property
    def warnings(self) -> list[Message]:
        """The sentences of `left_out`, each with a code. After unpickling, only their English text is known."""
        return [
            text if isinstance(text, Message) else Message("{text}", code="unpickled-row-warning", text=text)
            for text in self.left_out
        ]

    @classmethod
    def parse(cls, rows: Rows) -> "Verbalizer":
        """Make a verbalizer from pairs of a word and its label, and note the rows that are left out."""
        filled: dict[tuple[str, str], None] = {}
        left_out, spellings = [], []
        for number, (word, label) in enumerate(_cells(rows), start=1):
            if word and label:
                filled[word, clean_label(label)] = None
                spellings.append(label)
            elif word or label:
                left_out.append(_incomplete_row(number, word, label))
            if len(filled) > MAX_WORDS:
                raise too_many_words()
        labels = merge_synonyms([label for _, label in filled])
        pairs = tuple(dict.fromkeys(zip((word for word, _ in filled), labels, strict=True)))
        verbalizer = cls(pairs, tuple(left_out), tuple(dict.fromkeys(spellings)))
        count = len(verbalizer.labels)
        if count > MAX_LABELS:
            raise PromptlabError(
                Message(
                    "The prompt has {count:,} labels, and the limit is {limit}.",
                    code="too-many-prompt-labels",
                    count=count,
                    limit=MAX_LABELS,
                ),
                "words",
            )
        if count < 2:
            raise _too_few_labels(verbalizer)
        return verbalizer

    @property
    def labels(self) -> tuple[str, ...]:
        return sort_labels(label for _, label in self.pairs)


def _incomplete_row(row: int, word: str, label: str) -> Message:
    if word:
        return Message(
            "Row {row} is left out: {word} has no label.", code="word-without-label", row=row, word=quoted(word)
        )
    return Message(
        "Row {row} is left out: {label} has no word.", code="label-without-word", row=row, label=quoted(label)
    )


def _too_few_labels(verbalizer: Verbalizer) -> PromptlabError:
    if verbalizer.pairs:
        message = Message(
            "Every word has the label {label}. Add a word for a second label.",
            code="one-prompt-label",
            label=quoted(verbalizer.labels[0]),
        )
    else:
        message = Message(
            "There are no label words. Add a word for each of at least two labels.", code="no-label-words"
        )
    if verbalizer.left_out:
        message = Message("{problem} {row}", code="too-few-complete-rows", problem=message, row=verbalizer.warnings[0])
    return PromptlabError(message, "words")


def too_many_words() -> PromptlabError:
    return PromptlabError(
        Message(
            "There are too many label words. The limit is {limit:,}.", code="too-many-label-words", limit=MAX_WORDS
        ),
        "words",
    )


def written_rows(rows: Rows) -> Iterator[tuple[Any, Any]]:
    """Yield each word with its label, as they were written. A row may also be a label with a list of its words.

    >>> list(written_rows({"bad": 0, 1: ["good", "great"]}))
    [('bad', 0), ('good', 1), ('great', 1)]
    """
    if isinstance(rows, str) or not isinstance(rows, Iterable):
        raise PromptlabError(
            Message("The label words must be a list of [word, label] pairs.", code="words-not-a-list"), "words"
        )
    for number, row in enumerate(rows.items() if isinstance(rows, Mapping) else rows, start=1):
        if not isinstance(row, list | tuple) or len(row) > 2:
            raise _bad_row(number, row)
        cells: list[Any] = [*row, None, None]
        first, second = cells[:2]
        if _is_collection(second):
            words, label = sorted(second, key=str) if isinstance(second, Set) else list(second), first
        else:
            words, label = list(first) if isinstance(first, tuple) else [first], second
        if any(_is_collection(cell) or isinstance(cell, Mapping) for cell in (*words, label)):
            raise _bad_row(number, row)
        for word in words or [None]:
            yield word, label


def _bad_row(number: int, row: object) -> PromptlabError:
    return PromptlabError(
        Message(
            "Row {row} must be a [word, label] pair, or a label and a list of its words, not {value}.",
            code="bad-word-row",
            row=number,
            value=quoted(row),
        ),
        "words",
    )


def _is_collection(cell: object) -> bool:
    return isinstance(cell, list | tuple | Set) or getattr(cell, "ndim", 0) > 0


def _cells(rows: Rows) -> Iterator[tuple[str, str]]:
    for number, row in enumerate(written_rows(rows), start=1):
        cells = ["" if cell is None else str(cell).strip() for cell in row]
        name = Message("A cell in row {row}", row=number)
        word, label = (check_text(cell, name, MAX_CELL, "words") for cell in cells)
        yield word, label
