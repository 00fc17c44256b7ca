"""The forms that people have label words in: columns, lines with a colon or an equals sign, lists and dicts."""

import ast
import re
from dataclasses import dataclass
from typing import Any

from promptlab.errors import PromptlabError, quoted
from promptlab.prompt.checks import MAX_TEXT, check_text

FORMS = "Paste two spreadsheet columns, lines such as “positive: good, great”, or a dict such as {'good': 1, 'bad': 0}."
_LITERAL = re.compile(r"""(?:[\w.]+\s*=\s*)?(\{.*|\[\s*[\[("'‘“].*)""", re.DOTALL)
_SEPARATOR = re.compile("==|=>|->|→|[=:：]")


@dataclass(frozen=True)
class Entry:
    """A label and its words, in either order. With one side only, they are words that have no label."""

    left: list[str]
    separator: str
    right: list[str]

    @property
    def cells(self) -> list[str]:
        return self.left + self.right

    def rows(self, *, label_first: bool) -> list[list[str]]:
        """A side with several cells is the words, whatever `label_first` says."""
        if not self.left or not self.right:
            return [[word, ""] for word in self.cells]
        if len(self.left) > 1 and len(self.right) > 1:
            raise PromptlabError(f"Which of {quoted(', '.join(self.cells))} is the label? {FORMS}", "words")
        if len(self.right) > 1 or (label_first and len(self.left) == 1):
            return [[word, self.left[0]] for word in self.right]
        return [[word, self.right[0]] for word in self.left]


def read_entries(text: str) -> list[Entry]:
    if literal := _LITERAL.fullmatch(text):
        return _from_literal(literal[1])
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), start=1) if line.strip()]
    if _only_words([line for _, line in lines]):
        return [Entry([word for _, line in lines for word in _items(line)], "", [])]
    entries: list[Entry] = []
    heading = None  # a line such as “positive:”, whose words follow on the next lines
    for number, line in lines:
        if line.count("\t") == 1:
            left, right = line.split("\t")
            entries.append(Entry([left.strip()], "\t", _items(right)))
        elif "\t" not in line and _split(line):
            entries += _from_line(line)
            heading = None if entries[-1].right else entries[-1]
        elif heading:
            heading.right.extend(_items(line.removeprefix("- ")))
        elif "\t" not in line and len(cells := _items(line)) == 2:
            entries.append(Entry(cells[:1], ",", cells[1:]))
        else:
            raise PromptlabError(f"Line {number}, {quoted(line)}, is not a word and its label. {FORMS}", "words")
    return entries


def _only_words(lines: list[str]) -> bool:
    """A plain list: nothing pairs a word with a label, and the lines are not two columns."""
    return not any("\t" in line or _split(line) for line in lines) and any(len(_items(line)) != 2 for line in lines)


def _items(text: str) -> list[str]:
    return [item.strip() for item in re.split("[,，、;；]", text) if item.strip()]


def _split(text: str) -> tuple[str, str, str] | None:
    """Around the first separator. One at the very start is part of a word, such as :)"""
    found = _SEPARATOR.search(text, 1)
    return (text[: found.start()].strip(), found[0], text[found.end() :].strip()) if found else None


def _from_line(line: str) -> list[Entry]:
    """Each separator makes an entry. Items between two of them join the side on which the line has its lists."""
    items = _items(line)
    lists_lead = bool(items) and not _split(items[0])
    entries: list[Entry] = []
    waiting: list[str] = []
    for item in items:
        if parts := _split(item):
            entries.append(Entry([*waiting, parts[0]], parts[1], _items(parts[2])))
            waiting = []
        elif lists_lead:
            waiting.append(item)
        else:
            entries[-1].right.append(item)
    if waiting or not entries:
        raise PromptlabError(f"{quoted(line)} is not a label and its words. {FORMS}", "words")
    return entries


def _from_literal(source: str) -> list[Entry]:
    """Read as a Python literal, and never run."""
    try:
        node = ast.parse(source.translate(str.maketrans("‘’“”", "''\"\"")), mode="eval").body
        if isinstance(node, ast.Dict):  # entry by entry, so that a key given twice keeps both values
            nodes = zip(node.keys, node.values, strict=True)
            items = [(ast.literal_eval(key or ""), ast.literal_eval(value)) for key, value in nodes]
        elif isinstance(node, ast.List):
            items = ast.literal_eval(node)
        else:
            raise ValueError
        if all(isinstance(item, str) for item in items):
            return [Entry(_cells(items), "", [])]
        if any(isinstance(item, str) for item in items):
            raise ValueError
        return [
            Entry(_cells(key), "list" if isinstance(value, list | tuple) else "dict", _cells(value))
            for key, value in items
        ]
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError) as error:
        raise PromptlabError(f"This is not a dict or a list of words and labels. {FORMS}", "words") from error


def _cells(value: Any) -> list[str]:
    values = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(one, str | int | float) for one in values):
        raise ValueError
    return [check_text(str(one), "A word", MAX_TEXT, "words") for one in values]  # an escape can spell a non-character
