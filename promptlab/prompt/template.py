"""The template: the words around the blank and the text."""

import re
from dataclasses import dataclass

from promptlab.errors import PromptlabError, quoted
from promptlab.prompt.checks import check_text
from promptlab.prompt.slots import MASK, SECOND, SECOND_SLOT, SLOT, SPELLINGS, TEXT, foreign_slots, understood

MAX_TEMPLATE = 5_000

_OPENING, _CLOSING = re.compile(r"\[CLS\]|<s>"), re.compile(r"\[SEP\]|</s>")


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
        pieces = SLOT.split(understood(source))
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
        return any(map(SECOND_SLOT.search, self.parts))

    def check(self, *, pairs: bool) -> None:
        """Before scoring: refuse what looks like a slot, but would be read as it is written."""
        for slot in foreign_slots(self.source, most=1):
            mend = f"Write {slot.meant} in its place" if slot.meant else "Remove it"
            literal = f"To have it read as it is, write \\{slot.written}"
            raise PromptlabError(f"{quoted(slot.written)} is not a slot here. {mend}. {literal}", "template")
        if self.has_second and not pairs:
            message = "The template has [Y], and there is no second text. Give one, or remove [Y]."
            raise PromptlabError(f"{message} To have it read as it is, write \\[Y]", "template")

    def pair_parts(self) -> tuple[str, ...]:
        """`parts`, with SECOND as a slot. Where the template has none, the second text follows the first.

        >>> Template.parse("[X]? [MASK], [y]").pair_parts()
        ('[X]', '? ', '[MASK]', ', ', '[Y]')
        """
        if not self.has_second:
            after = self.parts.index(TEXT) + 1
            return (*self.parts[:after], " ", SECOND, *self.parts[after:])
        pieces = [piece for part in self.parts for piece in SECOND_SLOT.split(part) if piece]
        parts = tuple(SECOND if piece.upper() == SECOND else piece for piece in pieces)
        if parts.count(SECOND) > 1:
            raise PromptlabError(f"The template has {parts.count(SECOND)} [Y]s. Keep at most one.", "template")
        return parts

    @property
    def before_blank(self) -> str:
        return "".join(self.parts[: self.parts.index(MASK)])

    @property
    def after_blank(self) -> str:
        return "".join(self.parts[self.parts.index(MASK) + 1 :])

    def without(self, opening: str, closing: str) -> "Template":
        """For a model with these special tokens: another model's become its own, and those at the two ends go."""
        parts = list(self.parts)
        if opening and closing:
            parts = [_CLOSING.sub(closing, _OPENING.sub(opening, part)) for part in parts]
        while opening and parts[0].lstrip().startswith(opening):
            parts[0] = parts[0].lstrip().removeprefix(opening).lstrip()
        while closing and parts[-1].rstrip().endswith(closing):
            parts[-1] = parts[-1].rstrip().removesuffix(closing).rstrip()
        return Template(self.source, tuple(part for part in parts if part))

    def __str__(self) -> str:
        return self.source
