"""Many label words at once, in the forms that people have them in."""

import ast
import re

from promptlab.errors import PromptlabError, quoted
from promptlab.prompt.checks import MAX_TEXT, check_text
from promptlab.prompt.verbalizer import MAX_WORDS, too_many_words

_FORMS = (
    "Paste two spreadsheet columns, lines such as “positive: good, great”, or a dict such as {'good': 1, 'bad': 0}."
)
_HEADERS = {"word", "words", "label", "labels"}


def parse_words(text: str) -> list[list[str]]:
    """Rows of [word, label].

    >>> parse_words("positive: good, great")
    [['good', 'positive'], ['great', 'positive']]
    """
    text = check_text(text, "The pasted text", MAX_TEXT, "words").strip()
    literal = re.fullmatch(r"(?:[\w.]+\s*=\s*)?(\{.*)", text, re.DOTALL)
    rows = _from_dict(literal[1]) if literal else _from_lines(text)
    if not rows:
        raise PromptlabError(f"There are no words here. {_FORMS}", "words")
    if len(rows) > MAX_WORDS:
        raise too_many_words()
    return rows


def _from_lines(text: str) -> list[list[str]]:
    lines = [(number, line) for number, line in enumerate(text.splitlines(), start=1) if line.strip()]
    rows = [row for number, line in lines for row in _from_line(number, line)]
    if rows and {cell.casefold() for cell in rows[0]} <= _HEADERS:
        return [row[::-1] if rows[0][0].casefold().startswith("label") else row for row in rows[1:]]
    return rows


def _from_line(number: int, line: str) -> list[list[str]]:
    if "\t" not in line.strip() and (named := re.fullmatch("([^:：]+)[:：](.+)", line)):
        return [[word.strip(), named[1].strip()] for word in re.split("[,，、;]", named[2]) if word.strip()]
    if "\t" not in line.strip() and "=" in line:
        rows = [entry.rsplit("=", 1) for entry in line.split(",") if entry.strip()]
    else:
        rows = [line.strip().split("\t") if "\t" in line.strip() else re.split("[,;]", line)]
    if any(len(row) != 2 for row in rows):
        raise PromptlabError(f"Line {number}, {quoted(line)}, is not a word and its label. {_FORMS}", "words")
    return [[cell.strip() for cell in row] for row in rows]


def _from_dict(source: str) -> list[list[str]]:
    """Read as a literal and never run. Either word: label, or label: [words]."""
    try:
        node = ast.parse(source.translate(str.maketrans("‘’“”", "''\"\"")), mode="eval").body
        if not isinstance(node, ast.Dict):
            raise ValueError
        # Entry by entry, so that a word given twice is not lost without a word.
        entries = [
            (ast.literal_eval(key or ""), ast.literal_eval(value))
            for key, value in zip(node.keys, node.values, strict=True)
        ]
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError) as error:
        raise PromptlabError(f"This is not a dict of plain values. {_FORMS}", "words") from error
    rows = [
        pair
        for key, value in entries
        for pair in ([(word, key) for word in value] if isinstance(value, list | tuple) else [(key, value)])
    ]
    if not all(isinstance(word, str) and isinstance(label, str | int | float) for word, label in rows):
        raise PromptlabError(f"This dict does not pair words with labels. {_FORMS}", "words")
    return [[word, str(label)] for word, label in rows]
