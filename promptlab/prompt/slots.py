"""How a template's slots are spelled, and other tools' spellings, which stay literal but are pointed out."""

import re
from dataclasses import dataclass

MASK, TEXT, SECOND = "[MASK]", "[X]", "[Y]"
SPELLINGS = {"[mask]": MASK, "<mask>": MASK, "[x]": TEXT, "{text}": TEXT}

_BRACKETED = re.compile(
    r"""\$?\{\{? ?(?:[\w.]{0,30} ?|["'][^{}]{1,80})\}\}?"""  # {}, {sentence}, {{ text }}, {"mask"}
    r"|[\[<【［｛] ?\w{1,30} ?[\]>】］｝]"
    r"|\*[+-]?(?:sent|mask)[\w-]{0,5}\*"  # LM-BFF's
    r"|(?<![\w%])%s\b|_{3,}"
)
_BLANK_NAME = re.compile(r"z|mask\w*|blank|answer|label|_+")
_SECOND_NAME = re.compile(r"y|hypothesis|\w+(2|_b)|sent\w*_1")
_TEXT_NAME = re.compile(r"[xyz]\d?|(sent|sentence|text|input)(_?[\dab])?|premise|hypothesis|mask|blank")
_MARKUP_NAME = re.compile(r"s|cls|sep|pad|unk|br|p|b|i|\d+")


@dataclass(frozen=True)
class ForeignSlot:
    written: str  # as it stands in the template
    meant: str  # MASK, TEXT or SECOND; empty where the template has that slot already
    mended: str  # the whole template, with `meant` in its place


def foreign_slots(source: str, most: int = 5) -> list[ForeignSlot]:
    """The first few. `source` need not be a valid template.

    >>> foreign_slots("{sentence} It was [MASK].")
    [ForeignSlot(written='{sentence}', meant='[X]', mended='[X] It was [MASK].')]
    """
    slots = []
    for found in _BRACKETED.finditer(source):
        written, before, after = found[0], source[: found.start()], source[found.end() :]
        if written.lower() in SPELLINGS or written.upper() == SECOND:
            continue
        rest = f"{before} {after}".lower()
        present = {slot for spelling, slot in (SPELLINGS | {"[y]": SECOND}).items() if spelling in rest}
        name = ["", *re.findall(r"\w+", written.lower())][-1]
        if written[0] in "[<【［" and not _names_a_slot(name, complete={MASK, TEXT} <= present):
            continue
        meant = next((slot for slot in _likeliest(name) if slot not in present), "")
        slots.append(ForeignSlot(written, meant, before + meant + after))
        if len(slots) == most:
            break
    return slots


def _names_a_slot(name: str, *, complete: bool) -> bool:
    """Brackets also make headings, such as [Review]. In a template that has its slots, only usual names count."""
    return bool(_TEXT_NAME.fullmatch(name)) if complete else not _MARKUP_NAME.fullmatch(name)


def _likeliest(name: str) -> tuple[str, ...]:
    if _BLANK_NAME.fullmatch(name):
        return (MASK,)
    if _SECOND_NAME.fullmatch(name):
        return (SECOND,)
    return (TEXT, SECOND) if _TEXT_NAME.fullmatch(name) else (TEXT, MASK, SECOND)
