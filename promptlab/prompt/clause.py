"""Fitting a whole sentence into a template's own punctuation, as LM-BFF does (Gao, Fisch and Chen 2021)."""

import re

from promptlab.prompt.slots import MASK

_PUNCTUATION = ".,;:!?…。，、；：！？"
_SUPPLIES_PUNCTUATION = re.compile(rf"""[\s"'”’」)]*[{_PUNCTUATION}]""")
_FIRST_WORD = re.compile(r"(\s*)([\w/]+)")


def as_clause(text: str, before: str, after: str) -> str:
    """`before` and `after` are the template on either side of the text.

    >>> as_clause("A dog runs.", "", "? ")
    'A dog runs'
    >>> as_clause("A dog runs.", ", ", "")
    'a dog runs.'
    """
    if _SUPPLIES_PUNCTUATION.match(after):
        text = text.rstrip().rstrip(_PUNCTUATION + " ")
    if _leads_in(before) and (found := _FIRST_WORD.match(text)):
        space, word = found.groups()
        if word != "I" and word[1:] == word[1:].lower():  # "I" and "NASA" have their capitals anywhere
            text = space + word.lower() + text[found.end() :]
    return text


def _leads_in(before: str) -> bool:
    """Whether it ends mid-sentence. A colon, a quotation mark or a new line starts afresh."""
    before = before.rstrip(" \t")
    return before.endswith((MASK, ",", ";", "，", "；", "—", "–")) or before[-1:].isalnum()
