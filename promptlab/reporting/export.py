"""Predictions as a table, and tables as files that are safe to open in a spreadsheet."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.files import distinct
from promptlab.datasets.public import texts_of
from promptlab.errors import PromptlabError

_LONGEST_EXCEL_CELL = 32_767
_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"\s*[+-]?\d+([.,]\d+)?\s*")


def predictions(data: Dataset, columns: Mapping[str, Any]) -> pd.DataFrame:
    """The data's own columns and row order, then `columns`, which cover its first rows in the fixed order.

    Rows without a text stay, with no prediction.
    """
    ours = pd.DataFrame(columns)
    rows = data.rows[: len(ours)]
    ours = ours.set_axis(rows).reindex(sorted([*rows.tolist(), *data.empty_rows]))
    if data.table is None:
        own = pd.DataFrame({"text": texts_of(data)[: len(rows)], "label": data.truth[: len(rows)]}, rows).sort_index()
    else:
        own = data.table.iloc[ours.index]
    names = distinct([*map(str, own.columns), *ours.columns])[own.shape[1] :]
    return own.assign(**{name: ours[column].to_numpy() for name, column in zip(names, ours, strict=True)})


def write_table(table: pd.DataFrame, path: Path) -> None:
    """XLSX if the name says so. Otherwise CSV or TSV, with the byte-order mark that Excel needs to read any script."""
    if path.suffix.lower() == ".xlsx":
        _write_workbook(table, path)
    else:
        safe = table.astype(object).map(_inert).rename(columns=_inert)
        separator = "\t" if path.suffix.lower() == ".tsv" else ","
        safe.to_csv(path, sep=separator, index=False, encoding="utf-8-sig", errors="replace", lineterminator="\r\n")


def _inert(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running a text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    rows = [list(table.columns), *table.astype(object).where(table.notna(), None).to_numpy().tolist()]
    for number, row in enumerate(rows):
        if any(isinstance(cell, str) and len(cell) > _LONGEST_EXCEL_CELL for cell in row):
            raise PromptlabError(
                f"Row {number:,} has more than the {_LONGEST_EXCEL_CELL:,} characters of an Excel cell. Use CSV."
            )
    with path.open("wb") as file, xlsxwriter.Workbook(file, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet("Predictions")
        for number, row in enumerate(rows):
            for column, cell in enumerate(row):
                if isinstance(cell, bool) or (isinstance(cell, int | float) and abs(cell) < 1e15):
                    sheet.write(number, column, cell)
                elif cell is not None:
                    sheet.write_string(number, column, str(cell))  # unlike write, never a formula or a link
