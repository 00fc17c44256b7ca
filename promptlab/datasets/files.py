"""A user's file as a table with named columns."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import charset_normalizer

from promptlab.datasets.delimited import read_delimited
from promptlab.datasets.grid import MAX_BYTES, Table, check_rows, check_size
from promptlab.datasets.headers import plain_name
from promptlab.datasets.lines import read_lines
from promptlab.datasets.records import read_json, read_parquet
from promptlab.datasets.workbook import read_workbook
from promptlab.errors import PromptlabError, quoted

_BINARY_READERS = {".xlsx": read_workbook, ".parquet": read_parquet}
_TEXT_READERS = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".jsonl": read_json,
    ".ndjson": read_json,
    ".json": read_json,
    ".txt": read_lines,
}
_FENCED = re.compile(r"(\s*)(```+|~~~+)[\w ]*([\r\n].*[\r\n])[ \t]*\2\s*", re.DOTALL)
_MOST_CHAOS = 0.5  # charset_normalizer's measure of garbled text
SUFFIXES = [*_TEXT_READERS, *_BINARY_READERS]
ENCODINGS = {  # for a menu; any other name that Python knows will do as well
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Windows-1252 (Western)",
    "cp1250": "Windows-1250 (Central European)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "cp1256": "Windows-1256 (Arabic)",
    "gb18030": "GBK (Simplified Chinese)",
    "cp950": "Big5 (Traditional Chinese)",
    "cp932": "Shift-JIS (Japanese)",
    "cp949": "EUC-KR (Korean)",
}


def read_file(
    name: str,
    content: bytes,
    columns: Iterable[str | None] = (),
    *,
    encoding: str | None = None,
    header: bool | None = None,
) -> Table:
    """The ending of `name` gives the format. `columns` are names that the user expects, which help to find the header.

    `header` says whether the first row holds the columns' names. It and `encoding` are worked out where they are None.
    """
    suffix, wanted = Path(name).suffix.lower(), {plain_name(column) for column in columns if column}
    try:
        check_size(len(content))
        if suffix in _BINARY_READERS:
            table = _BINARY_READERS[suffix](content, wanted, header)
        elif suffix in _TEXT_READERS:
            text, assumed = (_decode(content, encoding), None) if encoding else _guess_text(content)
            table = replace(_TEXT_READERS[suffix](_unfenced(text), wanted, header), assumed_encoding=assumed)
        else:
            raise PromptlabError(f"its kind is not known. Save it as one of {', '.join(SUFFIXES)}")
        check_rows(len(table.cells))
        if table.cells.empty:
            raise PromptlabError("it has no rows")
    except RecursionError as error:
        raise PromptlabError(f"Cannot read {name}: it is nested too deeply.", "data") from error
    except ValueError as error:  # a PromptlabError, or a number with more digits than Python reads
        raise PromptlabError(f"Cannot read {name}: {error}.", "data") from error
    if table.assumed_encoding:
        reading = f"{name} is not Unicode, and was read as {ENCODINGS[table.assumed_encoding]}."
        return replace(table, notes=(f"{reading} If its texts look garbled, choose the encoding.", *table.notes))
    return table


def file_content(path: Path) -> bytes:
    """A file's bytes, up to just over the limit."""
    try:
        with path.open("rb") as file:
            return file.read(min(path.stat().st_size, MAX_BYTES + 1))
    except OSError as error:
        raise PromptlabError(f"Cannot read {path.name}: {error.strerror or error}.", "data") from error


def _unfenced(text: str) -> str:
    """Without a Markdown fence around the whole, as a chat gives it. The lines keep their numbers."""
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[3] if fenced else text


def _guess_text(content: bytes) -> tuple[str, str | None]:
    """The text, and its encoding unless that is Unicode."""
    readings = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252", "gb18030"], threshold=10
    )
    best = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)  # emoji look messy to it
    if best is None or (not best.encoding.startswith("utf") and best.chaos > _MOST_CHAOS):
        raise PromptlabError("it is not text in UTF-8, UTF-16, Windows-1252 or GBK. Choose the encoding")
    return str(best), None if best.encoding.startswith("utf") else best.encoding


def _decode(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError as error:
        raise PromptlabError(f"{quoted(encoding)} is no encoding. Some are {', '.join(ENCODINGS)}") from error
    except UnicodeError as error:
        raise PromptlabError(f"it is not text in {encoding}. Choose the encoding that it was saved in") from error
