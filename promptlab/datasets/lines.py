"""Plain text: one text a line, perhaps with its label beside it."""

import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from promptlab.datasets.delimited import opening_rows, read_delimited
from promptlab.datasets.grid import Table, enough
from promptlab.datasets.headers import cell_text, find_header
from promptlab.errors import PromptlabError, quoted
from promptlab.prompt.verbalizer import MAX_LABELS

_NEARLY_ALL = 0.9
_FASTTEXT = re.compile(r"__label__([^\s,]+)\s*,?")
_MARK = r"(?P<mark>\t|_!_|(?P<sign>[^\w\s'’.\"-])(?P=sign)*)"
_BARE_LABEL = r"(?P<label>-?\d{1,2}|(?i:pos|neg|positive|negative|neutral))"
_MARKED = [
    re.compile(pattern)
    for pattern in (
        r"(?P<mark>__label__)(?P<label>\S+)",
        rf"{_MARK} ?(?P<label>[\w-]{{1,30}})[\])]?$",
        rf"^[\[(]?(?P<label>[\w-]{{1,30}}) ?{_MARK}",
        rf"(?P<mark> ){_BARE_LABEL}$",
        rf"^{_BARE_LABEL}(?P<mark> )",
    )
]


def read_lines(text: str, wanted: Collection[str], header: bool | None) -> Table:
    opening = opening_rows(text, "\t")
    found = find_header(opening, wanted)
    if found and (len(opening[found[1]]) > 1 or found[1] == 0):  # as Excel saves "Unicode Text"
        return read_delimited(text, wanted, header, "\t")
    stripped = enumerate(map(str.strip, io.StringIO(text, newline=None)))
    lines = enough((place, line) for place, line in stripped if line)
    texts = list(lines.values())
    if sum("__label__" in line for line in texts) > len(texts) / 2:
        labelled = [(_FASTTEXT.sub("", line).strip(), " ".join(_FASTTEXT.findall(line))) for line in texts]
        return Table(pd.DataFrame(labelled, list(lines), ["text", "label"], dtype=object))
    if sum("\t" in line for line in texts) > len(texts) / 2:
        with suppress(PromptlabError):  # tabs that make no table stay in the texts, and `label_mark` warns of them
            table = read_delimited(text, wanted, bool(header), "\t")
            if usable := (table if header else _with_labels(table)):
                return usable
    cells = pd.DataFrame({"text": texts}, list(lines), dtype=object)
    if header and texts:
        return Table(cells[1:].set_axis([texts[0]], axis=1).set_axis(cells.index[1:] - cells.index[0] - 1), True)
    return Table(cells, False)


def could_be_labels(cells: Sequence[str]) -> bool:
    """Whether these values are short, few and, unless there is only a handful, repeated."""
    values = [cell for cell in cells if cell]
    kinds = set(values)
    is_short = all(len(kind) <= 40 and len(kind.split()) <= 4 for kind in kinds)
    return is_short and 0 < len(kinds) <= min(MAX_LABELS, max(3, 0.75 * len(values)))


def label_mark(texts: Sequence[str]) -> str | None:
    """A warning, where nearly every text starts or ends with what looks like a label."""
    for pattern in _MARKED:
        found = [match for text in texts if (match := pattern.search(text if len(text) < 200 else _ends(text)))]
        for mark, count in Counter(match["mark"] for match in found).most_common(1):
            marked = [match for match in found if match["mark"] == mark]
            labels = [match["label"] for match in marked]
            if count >= _NEARLY_ALL * len(texts) and len(set(labels)) < count and could_be_labels(labels):
                name = {"\t": "a tab", " ": "a space"}.get(mark, quoted(mark))
                return (
                    f"Nearly every text has {name} beside what may be a label, as in {quoted(marked[0][0].strip())}. "
                    "The model reads that too. Put labels in a column of their own."
                )
    return None


def _ends(text: str) -> str:
    return f"{text[:100]} {text[-100:]}"


def _with_labels(table: Table) -> Table | None:
    """Name a headless table's label column and text column, if it has a column of labels."""
    columns = {name: [cell_text(cell) for cell in table.cells[name]] for name in table.cells}
    labels = [name for name, cells in columns.items() if could_be_labels(cells)]
    if not labels or len(columns) < 2:
        return None
    label = min(labels, key=lambda name: (len(set(columns[name])), sum(map(len, columns[name]))))
    others = [name for name, cells in columns.items() if name != label and not "".join(cells).isdecimal()]
    names = {label: "label", others[0]: "text"} if len(others) == 1 else {label: "label"}
    note = f"The lines were cut at their tabs, and {label} was read as the labels."
    return replace(table, cells=table.cells.rename(columns=names), notes=(*table.notes, note))
