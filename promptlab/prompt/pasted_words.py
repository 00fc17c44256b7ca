"""Many label words at once, and which side of each entry is the label."""

from collections.abc import Iterable
from dataclasses import dataclass

from promptlab.errors import PromptlabError
from promptlab.prompt.checks import MAX_TEXT, check_text
from promptlab.prompt.labels import SENTIMENT, clean_label, meaning
from promptlab.prompt.paste_forms import FORMS, Entry, read_entries
from promptlab.prompt.verbalizer import MAX_WORDS, too_many_words

_HEADERS = {"word", "words", "label", "labels"}


@dataclass(frozen=True)
class Paste:
    """What was understood, to show before it is applied."""

    rows: list[list[str]]  # [word, label]; a word that waits for a label has ""

    @property
    def by_label(self) -> dict[str, list[str]]:
        words: dict[str, list[str]] = {}
        for word, label in self.rows:
            words.setdefault(label, []).append(word)
        return words

    @property
    def can_swap(self) -> bool:
        return all(label for _, label in self.rows)

    def swapped(self) -> "Paste":
        return Paste([[label, word] for word, label in self.rows])


def understand_paste(text: str, labels: Iterable[str] = ()) -> Paste:
    """`labels` are those that the table or the data has already.

    >>> understand_paste("positive: good, great; negative: bad").by_label
    {'positive': ['good', 'great'], 'negative': ['bad']}
    >>> understand_paste("goal: sport", ["sport", "money"]).rows
    [['goal', 'sport']]
    """
    known = {meaning(clean_label(label)) for label in labels}
    entries = read_entries(check_text(text, "The pasted text", MAX_TEXT, "words").strip())
    if len(entries) > MAX_WORDS + 1:
        raise too_many_words()
    rows = [row for row in _rows(entries, known) if any(row)]
    if not rows:
        raise PromptlabError(f"There are no words here. {FORMS}", "words")
    if len(rows) > MAX_WORDS:
        raise too_many_words()
    return Paste(rows)


def _rows(entries: list[Entry], known: set[str]) -> list[list[str]]:
    if entries and len(entries[0].cells) == 2 and {cell.casefold() for cell in entries[0].cells} <= _HEADERS:
        label_first = entries[0].cells[0].casefold().startswith("label")
        return [row for entry in entries[1:] for row in entry.rows(label_first=label_first)]
    if len(entries) == 1 and entries[0].separator == ",":
        cells = entries[0].cells
        if not _count(cells, known) and not _usual(cells):
            return [[word, ""] for word in cells]
    by_form = {
        separator: _label_is_first([entry for entry in entries if entry.separator == separator], known)
        for separator in {entry.separator for entry in entries}
    }
    return [row for entry in entries for row in entry.rows(label_first=by_form[entry.separator])]


def _label_is_first(entries: list[Entry], known: set[str]) -> bool:
    """For entries of one form. The first kind of evidence that favours a side decides."""
    if entries[0].separator == "list":
        return True
    pairs = {tuple(entry.cells) for entry in entries if len(entry.cells) == 2}
    left, right = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    evidence = [
        sum(len(entry.right) > 1 for entry in entries) - sum(len(entry.left) > 1 for entry in entries),
        _count(left, known) - _count(right, known),
        len(set(right)) - len(set(left)),  # labels repeat, and words do not
        _usual(left) - _usual(right),
    ]
    return next((lead > 0 for lead in evidence if lead), entries[0].separator in (":", "：", "=="))


def _count(cells: list[str], labels: set[str]) -> int:
    return sum(meaning(clean_label(cell)) in labels for cell in cells)


def _usual(cells: list[str]) -> int:
    """How many are spelled as labels often are."""
    names = (meaning(clean_label(cell)) for cell in cells)
    return sum(name in SENTIMENT or name.removeprefix("-").isdecimal() for name in names)
