"""Label names: when two spellings are one label, and in which order labels stand."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message, Plural, joined

SENTIMENT = ("negative", "positive")
_SPELLINGS = (SENTIMENT, ("neg", "pos"), ("0", "1"))
_MEANING = {name: SENTIMENT[side] for pair in _SPELLINGS for side, name in enumerate(pair)}
POSITIVE_NAMES = "positive|pos|good|正面|正向|积极|好评"
NEGATIVE_NAMES = "negative|neg|bad|负面|负向|消极|差评"
_QUOTED = r'''(?<![^,，、=])\s*"((?:[^"]|"")*)"'''  # a quoted name, at an entry's start or after an equals sign


def clean_label(value: object) -> str:
    """Trim, fold case and drop an empty fraction: " Positive" is "positive" and 1.0 is "1"."""
    label = unicodedata.normalize("NFKC", str(value)).strip().casefold()
    if re.fullmatch(r"[+-]?\d{1,9}([.,]0{1,2}|\.\d+|(\.\d+)?e[+-]?\d{1,2})", label):
        number = float(label.replace(",", "."))
        return str(int(number)) if number.is_integer() else label
    return label


def spelled(labels: Iterable[str], spellings: Sequence[str]) -> list[str]:
    """Write each label as the first of `spellings` that stands for it.

    >>> spelled(["billing", "late", "spam"], ["SPAM", " Billing", "Spam"])
    ['Billing', 'late', 'SPAM']
    """
    first = {clean_label(spelling): spelling.strip() for spelling in reversed(spellings)}
    return [first.get(label, label) for label in labels]


def merge_synonyms(labels: Sequence[str]) -> list[str]:
    """Convert the labels to negative and positive, if they mix the spellings 0/1, neg/pos and negative/positive."""
    used = set(labels)
    if used <= _MEANING.keys() and not any(used <= set(pair) for pair in _SPELLINGS):
        return [_MEANING[label] for label in labels]
    return list(labels)


def sort_labels(labels: Iterable[str]) -> tuple[str, ...]:
    """Sort the distinct labels: whole numbers first, by value, and then names alphabetically."""

    def place(label: str) -> tuple[float, str]:
        return (int(label) if re.fullmatch(r"-?\d{1,15}", label) else float("inf"), label)

    return tuple(sorted(set(labels), key=place))


def meaning(label: str) -> str:
    """Return “negative” or “positive” for another spelling of them, and any other label as it is."""
    return _MEANING.get(label, label)


def positive_place(labels: Sequence[str]) -> int:
    """Return the index of the positive one of two labels: 1, unless the names show that the first is positive.

    >>> positive_place(["正面", "负面"]), positive_place(["same", "not_same"]), positive_place(["ham", "spam"])
    (0, 0, 1)
    """
    first, second = labels[:2]
    positive, negative = POSITIVE_NAMES.split("|"), NEGATIVE_NAMES.split("|")
    is_negated = re.fullmatch(f"(not|non|no|un|不|非)[ _-]?{re.escape(first)}", second)
    says_first = first in positive or second in negative or is_negated
    says_second = second in positive or first in negative
    return 0 if says_first and not says_second else 1


def match_labels(
    prompt_labels: Sequence[str], data_labels: Sequence[str], data_name: str, *, both_ways: bool = False
) -> list[int]:
    """Return, for each of the data's labels, the index of the same label among the prompt's. Refuse a mismatch.

    With `both_ways`, the data must also have every label of the prompt.
    """
    known, wanted = list(prompt_labels), list(data_labels)
    if len(known) == 2 and {*known, *wanted} <= _MEANING.keys():  # among three labels, a 1 need not mean positive
        known, wanted = [meaning(label) for label in known], [meaning(label) for label in wanted]
    if set(wanted) <= set(known) and (len(known) == len(wanted) or not both_ways):
        return [known.index(label) for label in wanted]
    if both_ways:
        message = Message(
            "The labels in {data} are {data_labels}, but the prompt's labels are {prompt_labels}. Use the data's "
            "labels for the label words.",
            code="labels-differ-from-task",
            data=data_name,
            data_labels=list_labels(data_labels),
            prompt_labels=list_labels(prompt_labels),
        )
    else:
        message = Message(
            "The labels in {data} are {data_labels}, but the prompt's labels are {prompt_labels}. Use the data's "
            "labels for the label words, or map the data's labels to the prompt's.",
            code="labels-differ",
            data=data_name,
            data_labels=list_labels(data_labels),
            prompt_labels=list_labels(prompt_labels),
        )
    raise PromptlabError(message, "words")


def labels_fit(prompt_labels: Sequence[str], data_labels: Sequence[str], *, both_ways: bool = False) -> bool:
    """Return whether `match_labels` accepts these labels."""
    try:
        match_labels(prompt_labels, data_labels, "", both_ways=both_ways)
    except PromptlabError:
        return False
    return True


def split_list(line: str, commas: str = ",，、") -> list[str]:
    """Split a typed list as a line of CSV, at Chinese commas too. A name in double quotes may hold a comma.

    >>> split_list('late, "Billing, fees"，物流'), split_list('a="b, c",12" disc')
    (['late', 'Billing, fees', '物流'], ['a=b, c', '12" disc'])
    """
    entries = [entry[0] for entry in re.finditer(f"(?:{_QUOTED}|[^{commas}])+", line)]
    unquoted = (re.sub(_QUOTED, lambda name: name[1].replace('""', '"'), entry).strip() for entry in entries)
    return list(filter(None, unquoted))


def join_list(names: Iterable[str], comma: str = ",") -> str:
    """Write a list so that `split_list` gives it back."""
    return comma.join('"' + name.replace('"', '""') + '"' if set(name) & set(',，、"') else name for name in names)


def list_labels(labels: Sequence[object], most: int = 12) -> Message:
    """List the first `most` labels in quotation marks, and count the rest."""
    listed = joined(map(quoted, labels[:most]), ", ")
    if len(labels) <= most:
        return listed
    return Plural("{labels} and {n:,} more", "{labels} and {n:,} more", len(labels) - most, labels=listed)
