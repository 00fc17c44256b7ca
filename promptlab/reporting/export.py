"""Predictions as a table, and tables as files that are safe to open in a spreadsheet."""

import io
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.exports import guarded
from promptlab.datasets.grid import distinct
from promptlab.datasets.public import texts_of
from promptlab.errors import PromptlabError
from promptlab.host.writing import replacing
from promptlab.messages import Message
from promptlab.prompt.text import parts_of

_MAX_EXCEL_CELL = 32_767
_MAX_EXCEL_ROWS = 1_048_575
_DATE_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}


def predictions(data: Dataset, columns: Mapping[str, Any]) -> pd.DataFrame:
    """Return the data's own table with `columns` added. They cover the data's first rows in the fixed order.

    Rows without a text stay, with no prediction.
    """
    ours = pd.DataFrame(columns)
    own = own_cells(data, len(ours))
    rows = data.rows[: len(ours)]
    ours = ours.set_axis(rows).reindex(sorted([*rows.tolist(), *data.empty_rows]))
    added = distinct([*map(str, own.columns), *ours.columns])[own.shape[1] :]
    table = own.assign(**{name: ours[column].to_numpy() for name, column in zip(added, ours, strict=True)})
    if data.table_is_file and len(table) == len(data.table) and table.index[-1] < _MAX_EXCEL_ROWS:
        return table.reindex(range(table.index[-1] + 1))  # the blank rows, so that it lines up with the file
    return table


def own_cells(data: Dataset, count: int) -> pd.DataFrame:
    """Return the first `count` rows of the fixed order, as their source has them."""
    rows = data.rows[:count]
    if data.table is not None:
        return data.table.iloc[sorted([*rows.tolist(), *data.empty_rows])]
    texts = [parts_of(text) for text in texts_of(data)[:count]]
    numbers = np.array([*map((data.task.labels or data.labels).index, data.labels), -1])
    table = pd.DataFrame(texts, rows, list(data.task.parts) or ["text"])
    return table.assign(label=numbers[data.y_true[:count]]).sort_index()


def check_fits(table: pd.DataFrame, path: Path) -> None:
    """Refuse a table that the kind of file at `path` cannot hold."""
    if path.suffix.lower() == ".xlsx":
        for number, row in enumerate([table.columns, *table.to_numpy(dtype=object)]):
            if any(len(str(cell)) > _MAX_EXCEL_CELL for cell in row):
                raise PromptlabError(
                    Message(
                        "Row {row:,} has a cell with more than {limit:,} characters, which is Excel's limit. "
                        "Save the table as CSV instead.",
                        code="excel-cell-too-long",
                        row=number,
                        limit=_MAX_EXCEL_CELL,
                    )
                )


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write XLSX, TSV or CSV, by the file's suffix. Text files get the byte-order mark that Excel needs."""
    check_fits(table, path)
    with replacing(path) as partial:
        if path.suffix.lower() == ".xlsx":
            partial.write_bytes(_workbook(table))
        else:
            cells = [[guarded(cell) for cell in row] for row in table.to_numpy(dtype=object)]
            safe = pd.DataFrame(cells, columns=[guarded(name) for name in table.columns], dtype=object)
            separator = "\t" if path.suffix.lower() == ".tsv" else ","
            safe.to_csv(
                partial, sep=separator, index=False, encoding="utf-8-sig", errors="replace", lineterminator="\r\n"
            )


def _workbook(table: pd.DataFrame) -> bytes:
    rows = [list(table.columns), *table.astype(object).where(table.notna(), None).to_numpy().tolist()]
    content = io.BytesIO()
    workbook = xlsxwriter.Workbook(content, {"constant_memory": True})
    sheet = workbook.add_worksheet("Predictions")
    formats = {kind: workbook.add_format({"num_format": form}) for kind, form in _DATE_FORMATS.items()}
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            if isinstance(cell, bool) or (isinstance(cell, int | float) and abs(cell) < 1e15):
                sheet.write(number, column, cell)
            elif type(cell) in formats and getattr(cell, "year", 1900) >= 1900 and not getattr(cell, "tzinfo", None):
                sheet.write_datetime(number, column, cell, formats[type(cell)])
                sheet.set_column(column, column, 19)  # Excel shows #### for a date that does not fit
            elif cell is not None:
                sheet.write_string(number, column, str(cell))  # unlike write, never a formula or a link
    try:
        workbook.close()
    except FileCreateError as error:  # it wraps the OSError from one of its temporary files
        raise error.args[0] from error
    return content.getvalue()
