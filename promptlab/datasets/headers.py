"""Finding the header row, and the text and label columns, by their usual names."""

import re
from collections.abc import Collection, Sequence
from typing import Any

_TEXT = "text review sentence content comment 文本 评论 句子 内容 正文 评价 评论内容 文本内容"
_LABEL = "label sentiment class target category 标签 情感 类别 分类 类型 情绪 情感倾向"
SEARCHED_ROWS = 30


def _with_plurals(names: str) -> frozenset[str]:
    return frozenset(form for name in names.split() for form in (name, f"{name}s", f"{name}es", f"{name[:-1]}ies"))


TEXT_NAMES, LABEL_NAMES = _with_plurals(_TEXT), _with_plurals(_LABEL)


def cell_text(cell: object) -> str:
    """A cell without the spaces around it, and with one kind of space and of line break. A missing one is empty."""
    if cell is None or (isinstance(cell, float) and cell != cell):
        return ""
    return str(cell).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").strip()


def plain_name(cell: object) -> str:
    return cell_text(cell).casefold()


def filled(row: Sequence[Any]) -> int:
    return sum(bool(cell_text(cell)) for cell in row)


def find_header(rows: Sequence[Sequence[Any]], wanted: Collection[str]) -> tuple[int, int] | None:
    """How many kinds of known name the best row has, and where it is. Rows above it are taken for a title."""
    best, widest_above = None, 0
    for place, row in enumerate(rows[:SEARCHED_ROWS]):
        names = {plain_name(cell) for cell in row}
        known = bool(names & TEXT_NAMES) + bool(names & LABEL_NAMES) + len(names & set(wanted))
        # One known word may be a value, such as the category "comment", unless nothing as wide stands above it.
        if (known > 1 or (known and filled(row) > widest_above)) and (best is None or known > best[0]):
            best = known, place
        widest_above = max(widest_above, filled(row))
    return best


def looks_like_data(row: Sequence[Any], below: Sequence[Sequence[Any]]) -> bool:
    """Whether a first row without known names is a record: it holds a sentence, or a value that its column repeats."""
    for column, cell in enumerate(map(plain_name, row)):
        repeated = any(column < len(other) and plain_name(other[column]) == cell for other in below)
        if (cell and repeated) or len(cell.split()) > 4 or re.search("[!。！，]", cell):
            return True
    return False
