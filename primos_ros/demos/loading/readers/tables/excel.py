"""Excel workbooks: each sheet is a table."""

import re
import warnings
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

from primos_ros.demos.loading.readers.libraries import library


def sheets(path: Path) -> dict[str, list[str]]:
    """The visible sheets that are not empty, each as lines with tabs between the cells."""
    with library("openpyxl", "an Excel workbook"), path.open("rb") as file:
        import openpyxl

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: lines for sheet in visible if any(lines := _lines(sheet))}


def _lines(sheet: Any) -> list[str]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would hide rows
    rows = [list(map(_text, row)) for row in sheet.iter_rows(values_only=True)]
    width = max(map(len, rows), default=0)
    return ["\t".join(row + [""] * (width - len(row))) if any(row) else "" for row in rows]


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.16e}"  # never one that could hold a thousands separator, as 1.234 could
    if isinstance(cell, str):
        return re.sub(r'[\t\r\n"]', " ", cell)
    if isinstance(cell, datetime | time):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        return _text(cell.total_seconds())
    return "" if cell is None else str(int(cell))
