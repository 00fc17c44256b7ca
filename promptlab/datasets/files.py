"""A user's file as a table with named columns."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import openpyxl
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from promptlab.datasets.delimited import Grid, has_tab_header, read_delimited
from promptlab.datasets.headers import SEARCHED_ROWS, cell_text, filled, find_header, looks_like_data, plain_name
from promptlab.errors import PromptlabError

MAX_BYTES = 200_000_000
MAX_ROWS = 500_000
_FILLED_ROW_END = re.compile(rb"</(?:v|is)></c></row>")


def read_table(path: str | Path, columns: Iterable[str | None] = ()) -> pd.DataFrame:
    """`columns` are names that the user expects, which help to find the header."""
    path = Path(path)
    reader = _READERS.get(path.suffix.lower())
    try:
        _check_size(path.stat().st_size)
        if reader is None:
            raise PromptlabError(f"its kind is not known. Save it as one of {', '.join(_READERS)}")
        return _checked(reader(path, {plain_name(name) for name in columns if name}))
    except OSError as error:
        raise PromptlabError(f"Cannot read {path.name}: {error.strerror or error}.", "data") from error
    except PromptlabError as error:
        raise PromptlabError(f"Cannot read {path.name}: {error}.", "data") from error


def read_pasted(text: str) -> pd.DataFrame:
    try:
        _check_size(len(text))
        return _checked(_lines(text, ()))
    except PromptlabError as error:
        raise PromptlabError(f"Cannot read the pasted text: {error}.", "data") from error


def _check_size(size: int, state: str = "") -> None:
    if size > MAX_BYTES:
        raise PromptlabError(f"it is over the limit of {MAX_BYTES // 1_000_000} MB{state}")


def _check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise PromptlabError(f"it is over the limit of {MAX_ROWS:,} rows")


def _checked(table: pd.DataFrame) -> pd.DataFrame:
    _check_rows(len(table))
    if table.empty:
        raise PromptlabError("it has no rows")
    return table


def _text(path: Path) -> str:
    readings = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252", "gb18030"], threshold=10)
    decoded = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)  # emoji look messy to it
    if decoded is None:
        raise PromptlabError("it is not text in UTF-8, UTF-16, Windows-1252 or GBK. Save it again as UTF-8")
    return str(decoded)


def _lines(text: str, wanted: Collection[str]) -> pd.DataFrame:
    """One text a line, unless it is two spreadsheet columns with their header, as Excel's "Unicode Text" is."""
    if has_tab_header(text, wanted):
        return _from_grid(read_delimited(text, wanted, MAX_ROWS), wanted)
    lines = (line.strip() for line in io.StringIO(text, newline=None) if line.strip())
    return pd.DataFrame({"text": list(islice(lines, MAX_ROWS + 1))}, dtype=object)


def _delimited(path: Path, wanted: Collection[str]) -> pd.DataFrame:
    return _from_grid(read_delimited(_text(path), wanted, MAX_ROWS), wanted)


def _from_grid(rows: Grid, wanted: Collection[str]) -> pd.DataFrame:
    """Rows that start at the header, or at the data where there is none."""
    if not rows:
        return pd.DataFrame()
    headless = not find_header(rows[:1], wanted) and looks_like_data(rows[0], rows[1:1_000])
    head = [] if headless else [cell_text(cell) for cell in rows[0]]
    table = pd.DataFrame(rows if headless else rows[1:], dtype=object)
    table = table.reindex(columns=range(max(len(head), table.shape[1])))
    head += [""] * (table.shape[1] - len(head))
    used = [place for place, name in enumerate(head) if name or filled(table[place].tolist())]
    return table[used].set_axis(distinct(head[place] or f"column {place + 1}" for place in used), axis=1)


def distinct(names: Iterable[str]) -> list[str]:
    """Number the repeats."""
    seen: dict[str, None] = {}
    for name in names:
        candidate, count = name, 1
        while candidate in seen:
            count += 1
            candidate = f"{name} {count}"
        seen[candidate] = None
    return list(seen)


def _workbook(path: Path, wanted: Collection[str]) -> pd.DataFrame:
    """The first sheet with a known column name, or else the first with anything in it."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(sum(member.file_size for member in archive.infolist()), " when unpacked")
            for name in archive.namelist():  # counting in the raw XML is quick, and parsing it is not
                if "worksheets/" in name:
                    _check_rows(len(_FILLED_ROW_END.findall(archive.read(name))) - SEARCHED_ROWS)
        with path.open("rb") as file:
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            openings = [list(islice(_sheet_rows(sheet), SEARCHED_ROWS)) for sheet in sheets]
            headers = [find_header(opening, wanted) for opening in openings]
            best = max(range(len(sheets)), key=lambda index: ((headers[index] or [0])[0], bool(openings[index])))
            widths = list(map(filled, openings[best]))
            below_title = next((place for place, width in enumerate(widths) if width > 1), 0)
            start = header[1] if (header := headers[best]) else below_title
            rows = list(islice(_sheet_rows(sheets[best]), start, start + MAX_ROWS + 2))
    except PromptlabError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, zlib.error) as error:
        raise PromptlabError("it is damaged, has a password, or is not an XLSX workbook") from error
    return _from_grid(rows, wanted)


def _sheet_rows(sheet: Any) -> Iterable[list[Any]]:
    sheet.reset_dimensions()  # some programs record a wrong size
    return (list(row) for row in sheet.iter_rows(values_only=True) if filled(row))


def _parquet(path: Path, _wanted: Collection[str]) -> pd.DataFrame:
    try:
        file = parquet.ParquetFile(path)
        _check_rows(file.metadata.num_rows)
        batches, size = [], 0
        for batch in file.iter_batches(batch_size=512):  # the header's sizes leave out repeated values
            size += batch.nbytes
            _check_size(size, " when unpacked")
            batches.append(batch)
        columns = pa.Table.from_batches(batches, file.schema_arrow).to_pydict()
    except pa.ArrowException as error:
        raise PromptlabError("it is damaged, or is not a Parquet file") from error
    return pd.DataFrame(
        {name: cells for name, cells in columns.items() if not name.startswith("__index_level")}, dtype=object
    )


def _json(path: Path, wanted: Collection[str]) -> pd.DataFrame:
    """One document, or one a line."""
    text = _text(path)
    try:
        try:
            return _from_document(json.loads(text), wanted)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise PromptlabError(f"line {error.lineno:,} is not valid JSON ({error.msg})") from error
        lines = [(number, line) for number, line in enumerate(io.StringIO(text, newline=None), start=1) if line.strip()]
        _check_rows(len(lines))
        return _from_document([_json_line(number, line) for number, line in lines], wanted)
    except RecursionError as error:
        raise PromptlabError("its JSON is nested too deeply") from error


def _json_line(number: int, line: str) -> object:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise PromptlabError(f"line {number:,} is not valid JSON ({error.msg})") from error


def _from_document(document: Any, wanted: Collection[str]) -> pd.DataFrame:
    if isinstance(document, dict):
        parts = list(document.values())
        tables = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict | list)]
        if len(tables) == 1:  # the rows, inside a wrapper
            head = [document["columns"]] if isinstance(tables[0][0], list) and "columns" in document else []
            return _from_document(head + tables[0], wanted)
        if parts and all(isinstance(part, list) for part in parts) and len(set(map(len, parts))) == 1 and not tables:
            return pd.DataFrame(document, dtype=object)
        if parts and all(isinstance(part, dict) for part in parts):  # by column then row, or by row then column
            by_column = find_header([list(document)], wanted) or not find_header([list(parts[0])], wanted)
            return pd.DataFrame(document if by_column else parts, dtype=object).reset_index(drop=True)
        document = None if tables else [document]
    if isinstance(document, list):
        _check_rows(len(document))
        rows = [row for row in document if row is not None]
        if all(isinstance(row, dict) for row in rows):
            return pd.DataFrame([{name.strip(): cell for name, cell in row.items()} for row in rows], dtype=object)
        if all(isinstance(row, list) for row in rows):
            return _from_grid(rows, wanted)
        if all(isinstance(row, str) for row in rows):
            return pd.DataFrame({"text": rows}, dtype=object)
    raise PromptlabError('it must hold one list of rows, such as [{"text": "…", "label": "…"}]')


_READERS: dict[str, Callable[[Path, Collection[str]], pd.DataFrame]] = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".xlsx": _workbook,
    ".jsonl": _json,
    ".ndjson": _json,
    ".json": _json,
    ".parquet": _parquet,
    ".txt": lambda path, wanted: _lines(_text(path), wanted),
}
SUFFIXES = list(_READERS)
