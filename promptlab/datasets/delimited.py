"""CSV and TSV as people save them: the separator comes from the header, the quoting from what gives a table."""

import csv
import io
import re
from collections.abc import Collection
from itertools import islice
from typing import Any

from promptlab.datasets.headers import SEARCHED_ROWS, filled, find_header
from promptlab.errors import PromptlabError

_SEPARATORS = ("\t", ",", ";", "|")
_NO_SEPARATOR = "\x1f"

Grid = list[list[Any]]


class _MisfitError(PromptlabError):
    """One way of reading the quotes does not give a table."""


def has_tab_header(text: str, wanted: Collection[str]) -> bool:
    rows = _opening_rows(text, "\t")
    found = find_header(rows, wanted)
    return found is not None and (len(rows[found[1]]) > 1 or found[1] == 0)


def read_delimited(text: str, wanted: Collection[str], most_rows: int) -> Grid:
    """The rows from the header on. It stops soon after `most_rows`."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    separator, start, width = _layout(text, wanted)

    def parse(source: str, **dialect: Any) -> Grid:
        return _parse(source, separator, start, width, most_rows, **dialect)

    attempts = [
        lambda: parse(text),
        lambda: parse(text.replace('\\"', '""')),  # quotes escaped with a backslash
        lambda: parse(re.sub(rf'(?<=[^{separator}\r\n"])"(?=[^{separator}\r\n"])', '""', text)),  # or not at all
        lambda: parse(text, quoting=csv.QUOTE_NONE),
    ]
    misfits = []
    for attempt in attempts:
        try:
            rows = attempt()
        except _MisfitError as misfit:
            misfits.append(misfit)
            continue
        # In a TSV, one text may open a quote and a later one close it. That parses, but swallows the rows between.
        if separator == "\t" and any("\t" in cell for row in rows for cell in row):
            try:
                return max(rows, attempts[-1](), key=len)
            except _MisfitError:
                pass
        return rows
    raise misfits[0]


def _opening_rows(text: str, separator: str) -> Grid:
    """Each of the first lines on its own, so that a place in the result is a line of the file."""
    lines = islice(io.StringIO(text[:1_000_000], newline=None), SEARCHED_ROWS)
    return [next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), []) for line in lines]


def _layout(text: str, wanted: Collection[str]) -> tuple[str, int, int]:
    """The separator, the header's line from 0, and the number of columns."""
    layouts = []
    for separator in _SEPARATORS:
        rows = _opening_rows(text, separator)
        if found := find_header(rows, wanted):
            layouts.append((found[0], len(rows[found[1]]), -found[1], separator))
    if layouts:
        _, width, above, separator = max(layouts)
        return separator if width > 1 else _NO_SEPARATOR, -above, width
    for separator in _SEPARATORS:  # no known name: the first separator that cuts the rows evenly, below any title
        records = list(islice(csv.reader(io.StringIO(text, newline=""), delimiter=separator), 200))
        start = next((place for place, row in enumerate(records) if filled(row) > 1), len(records))
        widths = [len(row) for row in records[start:] if filled(row)]
        if len(widths) > sum(map(bool, records[:start])) and widths.count(widths[0]) >= 0.9 * len(widths):
            return separator, start, widths[0]
    return _NO_SEPARATOR, 0, 1


def _parse(text: str, separator: str, start: int, width: int, most_rows: int, **dialect: Any) -> Grid:
    lines = islice(io.StringIO(text, newline=""), start, None)
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True, **dialect)
    rows: Grid = []
    line = start + 1
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                if filled(row[width:]) or (dialect and len(row) < width):
                    raise _MisfitError(
                        f"line {line:,} has {len(row)} cells, but the table has {width} columns. "
                        "Put double quotes around a text that holds the separator"
                    )
                rows.append(row[:width])
                if len(rows) > most_rows + 1:
                    break
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise _MisfitError(
            f"a quote in the row at line {line:,} is not closed. Inside a quoted text, double each quote"
        ) from error
    return rows
