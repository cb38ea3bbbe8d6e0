"""Text tables as people save them: any delimiter, a title above the header, empty rows."""

import csv
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.readers.cells import decimal_marks, is_missing, is_number, to_number
from primos_ros.demos.recording import NotARecording
from primos_ros.errors import InvalidInput

DELIMITERS = "\t;|,"  # the comma comes last, since it may be a decimal mark
MAX_TITLE_ROWS = 200


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file."""
    try:
        return path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise NotARecording(f"It is not UTF-8 text ({error}). Save it as UTF-8.") from error


class Table:
    """A header and the rows below it.

    Args:
        path: The file.
        is_data: Tells a row of data from a title or header. By default a row is data when it
            has at least half as many numbers as the rows in the middle of the file.

    Attributes:
        header: The column names, with a row of units joined in as "name (unit)"; may be empty.
    """

    def __init__(self, path: Path, is_data: Callable[[list[str]], bool] | None = None) -> None:
        lines = read_lines(path)
        _join_broken_cells(lines)
        self._numbers = [n for n, line in enumerate(lines, 1) if line.strip(' \t,;|"\xa0')]
        self._lines = [lines[number - 1] for number in self._numbers]
        middle = self._lines[len(self._lines) // 2 :][:9]
        self._delimiter = next(
            (mark for mark in DELIMITERS if 2 * sum(mark in line for line in middle) > len(middle)),
            "",
        )
        if not self._delimiter:
            self._delimiter = "\t"
            self._lines = ["\t".join(line.lstrip("#%").split()) for line in self._lines]
        counts = sorted(sum(map(is_number, self._cells(line))) for line in middle)
        enough = max(1.0, counts[len(counts) // 2] / 2) if counts else 1.0
        self.header: list[str] = []
        self._find_header(is_data or (lambda cells: sum(map(is_number, cells)) >= enough))

    def __len__(self) -> int:
        return len(self._lines)

    @cached_property
    def rows(self) -> list[list[str]]:
        """The cells of each row, as text."""
        return [self._cells(line) for line in self._lines]

    def row(self, index: int) -> list[str]:
        """The cells of one row."""
        return self._cells(self._lines[index])

    def where(self, index: int) -> str:
        """How a message refers to a row."""
        return f"Line {self._numbers[index]}"

    def drop_footer(self, notes: list[str]) -> None:
        """Remove closing remarks, totals, and a last row that was cut short."""
        usual = self.row(len(self) // 2)
        for _ in range(min(5, len(self) - 2)):
            cells = self.row(-1)
            labelled = is_number(usual[0]) and not is_number(cells[0]) and cells[0]
            if not labelled and len(cells) >= len(usual):
                return
            notes.append("A last line that is incomplete, or no sample, was left out.")
            del self._lines[-1], self._numbers[-1]

    def numbers(self, columns: Sequence[int]) -> Array:
        """(rows, columns) values, NaN where missing.

        Raises:
            InvalidInput: A cell is no number, or a row's cells do not line up with the header.
        """
        width = len(self.header or self.row(0))
        if all(line.count(self._delimiter) == width - 1 for line in self._lines):
            with suppress(ValueError):  # the cell-by-cell route below names the cause
                return np.loadtxt(
                    self._lines, delimiter=self._delimiter, usecols=columns, comments=None, ndmin=2
                )
        values = np.empty((len(self), len(columns)))
        for index, cells in enumerate(self.rows):
            if len(cells) <= max(columns) or any(cells[width:]):
                raise InvalidInput(f"{self.where(index)} has {len(cells)} cells, not {width}.")
            values[index] = [self.number(index, cells[column]) for column in columns]
        return values

    def column(self, column: int) -> Array:
        """(rows,) values of a column that comes before any difference in the rows' lengths."""
        cells = (row[column] if column < len(row) else "" for row in self.rows)
        return np.array([self.number(index, cell) for index, cell in enumerate(cells)])

    def number(self, index: int, cell: str) -> float:
        """The value of a cell of row `index`, NaN if missing."""
        with suppress(ValueError):
            if "," not in self._decimal_marks:
                return float(cell)
        try:
            return to_number(cell, self._decimal_marks)
        except ValueError as error:
            raise InvalidInput(f"{self.where(index)}: {error}. Correct that cell.") from None

    @cached_property
    def _decimal_marks(self) -> set[str]:
        return decimal_marks(cell for cells in self.rows[:1000] for cell in cells)

    def _cells(self, line: str) -> list[str]:
        try:
            cells = next(csv.reader([line], delimiter=self._delimiter, skipinitialspace=True), [""])
        except csv.Error as error:
            raise NotARecording(f"It is not a table ({error}).") from error
        return [cell.strip().removeprefix("'") for cell in cells]  # a spreadsheet's mark for text

    def _find_header(self, is_data: Callable[[list[str]], bool]) -> None:
        above: list[list[str]] = []
        for line in self._lines[:MAX_TITLE_ROWS]:
            cells = self._cells(line)
            if is_data(cells) and not line.startswith("#"):
                break
            above.append(cells)
        else:
            raise NotARecording("It holds no table of numbers.")
        first = len(above)
        worded = [index for index, cells in enumerate(above) if _could_be_header(cells)]
        if worded:
            first = worded[-1] + 1
            self.header = above[worded[-1]]
            if worded[-1] - 1 in worded and _are_units(self.header):
                units = [unit.strip("()[] ") for unit in self.header] + [""] * len(cells)
                pairs = zip(above[worded[-1] - 1], units, strict=False)
                self.header = [f"{name} ({unit})" if unit else name for name, unit in pairs]
            self.header[0] = self.header[0].lstrip("# ")
        repeated = self._lines[first - 1] if worded else None
        kept = [
            index
            for index, line in enumerate(self._lines[first:], first)
            if line != repeated and line[:1] != "#"
        ]
        self._lines = [self._lines[index] for index in kept]
        self._numbers = [self._numbers[index] for index in kept]


def _join_broken_cells(lines: list[str]) -> None:
    """Undo the line breaks inside quoted cells, leaving empty lines so that numbers stay true."""
    unbalanced = [n for n, line in enumerate(lines) if '"' in line and line.count('"') % 2]
    for first, last in pairwise(unbalanced):
        if re.search(r'(^|[,;\t])"[^"]*$', lines[first]) and lines[first].count('"') % 2:
            joined = " ".join(lines[first : last + 1])
            lines[first : last + 1] = [joined] + [""] * (last - first)


def _could_be_header(cells: list[str]) -> bool:
    words = sum(not is_missing(cell) and not is_number(cell) for cell in cells)
    return words >= min(2, len(cells)) and not any(map(is_number, cells))


def _are_units(cells: list[str]) -> bool:
    units = {"s", "sec", "ms", "ns", "us", "rad", "deg", "°", "g", "kg"}
    count = sum(cell.strip("()[] ").lower().split("/")[0] in units for cell in cells)
    return 2 * count > len(cells)
