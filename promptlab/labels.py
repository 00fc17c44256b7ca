"""Label names: when two spellings are one label, and in which order labels stand."""

import re
from collections.abc import Iterable, Sequence

from promptlab.errors import PromptlabError, quoted

SENTIMENT = ("negative", "positive")
_SPELLINGS = (SENTIMENT, ("neg", "pos"), ("0", "1"))
_MEANING = {name: SENTIMENT[side] for pair in _SPELLINGS for side, name in enumerate(pair)}


def clean_label(value: object) -> str:
    """Trim, fold case and drop an empty fraction: " Positive" is "positive" and 1.0 is "1"."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", str(value).strip().casefold())


def merge_synonyms(labels: Sequence[str]) -> list[str]:
    """Where a table mixes 0/1, neg/pos and negative/positive, spell them all out."""
    used = set(labels)
    if used <= _MEANING.keys() and not any(used <= set(pair) for pair in _SPELLINGS):
        return [_MEANING[label] for label in labels]
    return list(labels)


def sort_labels(labels: Iterable[str]) -> tuple[str, ...]:
    """Whole numbers by value, then names alphabetically."""

    def place(label: str) -> tuple[float, str]:
        return (int(label) if re.fullmatch(r"-?\d{1,15}", label) else float("inf"), label)

    return tuple(sorted(set(labels), key=place))


def match_labels(ours: Sequence[str], theirs: Sequence[str], data_name: str) -> list[int]:
    """For each of the verbalizer's labels, the index of the data's label that it names."""
    for rename in (str, lambda label: _MEANING.get(label, label)):
        mine, wanted = [rename(label) for label in ours], [rename(label) for label in theirs]
        if sorted(mine) == sorted(wanted):
            return [wanted.index(label) for label in mine]
    raise PromptlabError(
        f"{data_name} has the labels {list_labels(theirs)}, but the label words use "
        f"{list_labels(ours)}. Give the words the data's labels.",
        "words",
    )


def list_labels(labels: Sequence[str], most: int = 12) -> str:
    more = f" and {len(labels) - most:,} more" if len(labels) > most else ""
    return ", ".join(quoted(label) for label in labels[:most]) + more
