"""Demonstrations: labelled examples, each written into the template, that stand before the text to classify."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message, Plural
from promptlab.prompt.checks import MAX_TEXT, check_text
from promptlab.prompt.labels import clean_label, list_labels, match_labels
from promptlab.prompt.text import Text, parts_of, text_of

MAX_DEMONSTRATIONS = 500


class Demonstration(NamedTuple):
    text: Text
    label: str


Demonstrations = tuple[Demonstration, ...]


def read_demonstrations(rows: object) -> Demonstrations:
    """Check and convert a list of [text, label] rows, in order. A text may be a list or tuple of two texts."""
    rows = () if rows is None else rows
    if isinstance(rows, str | Mapping | Set) or not isinstance(rows, Iterable):
        raise PromptlabError(
            Message("The demonstrations must be a list of [text, label] pairs.", code="demonstrations-not-a-list"),
            "options",
        )
    found = tuple(_read_row(row, number) for number, row in enumerate(rows, start=1))
    if len(found) > MAX_DEMONSTRATIONS:
        raise PromptlabError(
            Plural(
                "There is {n:,} demonstration, and the limit is {limit}.",
                "There are {n:,} demonstrations, and the limit is {limit}.",
                len(found),
                code="too-many-demonstrations",
                limit=MAX_DEMONSTRATIONS,
            ),
            "options",
        )
    if len({len(parts_of(one.text)) for one in found}) > 1:
        raise PromptlabError(
            Message("Some demonstrations have one text and some have two. Keep one kind.", code="mixed-demonstrations"),
            "options",
        )
    return found


def with_prompt_labels(demonstrations: Demonstrations, labels: Sequence[str]) -> Demonstrations:
    """Spell each demonstration's label as the prompt spells it. Refuse a label that the prompt lacks.

    >>> with_prompt_labels(read_demonstrations([("A joy.", 1)]), ["negative", "positive"])
    (Demonstration(text='A joy.', label='positive'),)
    """
    spelled = []
    for number, (text, label) in enumerate(demonstrations, start=1):
        try:
            (place,) = match_labels(labels, [label], "")
        except PromptlabError:
            raise PromptlabError(
                Message(
                    "Demonstration {number} has the label {label}, but the prompt's labels are {labels}. Add a word "
                    "for {label}, or remove the demonstration.",
                    code="unknown-demonstration-label",
                    number=number,
                    label=quoted(label),
                    labels=list_labels(labels),
                ),
                "options",
            ) from None
        spelled.append(Demonstration(text, labels[place]))
    return tuple(spelled)


def _read_row(row: object, number: int) -> Demonstration:
    if not isinstance(row, list | tuple) or len(row) != 2:
        raise PromptlabError(
            Message(
                "Demonstration {number} must be a [text, label] pair, not {value}.",
                code="bad-demonstration",
                number=number,
                value=quoted(row),
            ),
            "options",
        )
    text, label = row
    parts = text if isinstance(text, list | tuple) and len(text) == 2 else [text]
    name = Message("The text of demonstration {number}", number=number)
    checked = [check_text(part, name, MAX_TEXT, "options") for part in parts]
    return Demonstration(text_of(checked), clean_label(label))
