"""The template: the words around the blank and the text."""

import re
from dataclasses import dataclass

from promptlab.errors import PromptlabError, quoted
from promptlab.prompt.checks import check_text
from promptlab.prompt.slots import MASK, SECOND, SPELLINGS, TEXT, foreign_slots

MAX_TEMPLATE = 5_000

_SLOT = re.compile(f"({'|'.join(map(re.escape, SPELLINGS))})", re.IGNORECASE | re.ASCII)
_SECOND_SLOT = re.compile(r"(\[[Yy]\])")


@dataclass(frozen=True)
class Template:
    """Literal strings around one MASK and one TEXT. A [Y] is part of a literal until a pair fills the template.

    >>> Template.parse("It was <mask>.").parts
    ('It was ', '[MASK]', '. ', '[X]')
    """

    source: str
    parts: tuple[str, ...]

    @classmethod
    def parse(cls, source: str) -> "Template":
        check_text(source, "The template", MAX_TEMPLATE, "template")
        pieces = _SLOT.split(source)
        pieces[1::2] = [SPELLINGS[slot.lower()] for slot in pieces[1::2]]
        masks, texts = pieces.count(MASK), pieces.count(TEXT)
        if masks == 0:
            blanks = [slot.written for slot in foreign_slots(source) if slot.meant == MASK]
            instead = f", in place of {quoted(blanks[0])}" if blanks else ""
            raise PromptlabError(f"Add [MASK] where the model should fill in a word{instead}.", "template")
        if masks > 1:
            raise PromptlabError(f"The template has {masks} [MASK]s. Keep exactly one.", "template")
        if texts > 1:
            raise PromptlabError(f"The template has {texts} [X]s. Keep at most one.", "template")
        if texts == 0:
            if not pieces[-1][-1:].isspace():
                pieces[-1] += " "
            pieces.append(TEXT)
        return cls(source, tuple(piece for piece in pieces if piece))

    @property
    def has_second(self) -> bool:
        return bool(_SECOND_SLOT.search(self.source))

    def pair_parts(self) -> tuple[str, ...]:
        """`parts`, with SECOND as a slot. Where the template has none, the second text follows the first.

        >>> Template.parse("[X]? [MASK], [y]").pair_parts()
        ('[X]', '? ', '[MASK]', ', ', '[Y]')
        """
        if not self.has_second:
            after = self.parts.index(TEXT) + 1
            return (*self.parts[:after], " ", SECOND, *self.parts[after:])
        pieces = [piece for part in self.parts for piece in _SECOND_SLOT.split(part) if piece]
        parts = tuple(SECOND if piece.upper() == SECOND else piece for piece in pieces)
        if parts.count(SECOND) > 1:
            raise PromptlabError(f"The template has {parts.count(SECOND)} [Y]s. Keep at most one.", "template")
        return parts

    @property
    def before_blank(self) -> str:
        return "".join(self.parts[: self.parts.index(MASK)])

    def without(self, opening: str, closing: str) -> "Template":
        """With no `opening` at its start and no `closing` at its end."""
        parts = list(self.parts)
        while opening and parts[0].lstrip().startswith(opening):
            parts[0] = parts[0].lstrip().removeprefix(opening).lstrip()
        while closing and parts[-1].rstrip().endswith(closing):
            parts[-1] = parts[-1].rstrip().removesuffix(closing).rstrip()
        return Template(self.source, tuple(part for part in parts if part))

    def __str__(self) -> str:
        return self.source
