"""Text tables as people save them: any delimiter, a title above the header, empty rows."""

import csv
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import compress, pairwise
from operator import methodcaller
from pathlib import Path

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.loading.readers.tables.cells import (
    decimal_marks,
    is_missing,
    is_number,
    to_number,
)
from primos_ros.demos.samples.recording import NotARecording
from primos_ros.errors import InvalidInput

DELIMITERS = "\t;|,"  # the comma comes last, since it may be a decimal mark
MAX_TITLE_ROWS = 200
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # and no spreadsheet's error, such as #DIV/0!


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file."""
    try:
        return path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise NotARecording(f"It is not UTF-8 text ({error}). Save it as UTF-8.") from error


class Table:
    """A header and the rows below it.

    Args:
        lines: The table's text.
        is_data: Tells a row of data from a title or header. By default a row is data when it
            has at least half as many numbers as the rows in the middle of the file.
        delimiter: By default the one that most rows have.

    Attributes:
        header: The column names, with a row of units joined in as "name (unit)"; may be empty.
    """

    def __init__(
        self,
        lines: list[str],
        is_data: Callable[[list[str]], bool] | None = None,
        delimiter: str = "",
    ) -> None:
        lines = list(lines)
        _join_broken_cells(lines)
        self._lines, self._numbers = lines, list(range(1, len(lines) + 1))
        self._keep([bool(line.strip(' \t,;|"\xa0')) for line in lines])
        middle = self._lines[len(self._lines) // 2 :][:9]
        self._delimiter = delimiter or next(
            (mark for mark in DELIMITERS if 2 * sum(mark in line for line in middle) > len(middle)),
            "",
        )
        if not self._delimiter:
            self._delimiter = "\t"
            self._lines = ["\t".join(line.lstrip("#%").split()) or "#" for line in self._lines]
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

    def drop_remarks(self, notes: list[str]) -> None:
        """Remove lines of text between or after the rows, totals, and a last row cut short."""
        usual = self.row(len(self) // 2)
        if len(usual) > 1:
            self._keep([self._delimiter in line for line in self._lines])
        for _ in range(min(5, len(self) - 2)):
            cells = self.row(-1)
            labelled = is_number(usual[0]) and not is_number(cells[0]) and cells[0]
            if not labelled and len(cells) >= len(usual):
                break
            del self._lines[-1], self._numbers[-1]
        if len(self) < self._count:
            notes.append("Lines that are no complete sample were left out.")

    def numbers(self, columns: Sequence[int]) -> Array:
        """(rows, columns) values, NaN where missing.

        Raises:
            InvalidInput: A cell is no number, or a row's cells do not line up with the header.
        """
        width = len(self.header or self.row(0))
        with suppress(ValueError):  # the cell-by-cell route below names the cause
            return self.plain_numbers(columns, width)
        values = []
        for index, cells in enumerate(self.rows):
            if len(cells) <= max(columns) or any(cells[width:]):
                raise InvalidInput(f"{self.where(index)} has {len(cells)} cells, not {width}.")
            values.append(self.values(index, [cells[column] for column in columns]))
        return np.array(values)

    def column(self, column: int) -> Array:
        """(rows,) values of a column that comes before any difference in the rows' lengths."""
        with suppress(ValueError):
            return self.plain_numbers([column], len(self.row(0)))[:, 0]
        rows = enumerate(self.rows)
        return np.array(
            [self.values(n, cells[column : column + 1] or [""])[0] for n, cells in rows]
        )

    def values(self, index: int, cells: Sequence[str]) -> list[float]:
        """The numbers in some cells of row `index`, NaN where missing."""
        if "," not in self._decimal_marks:
            try:
                return [float(cell or "nan") for cell in cells]
            except ValueError:
                pass
        try:
            return [to_number(cell, self._decimal_marks) for cell in cells]
        except ValueError as error:
            raise InvalidInput(f"{self.where(index)}: {error}. Correct that cell.") from None

    def repeats(self, cells: Sequence[str]) -> bool:
        """Whether every row has these cells in this order, between others."""
        text = self._delimiter.join(["", *cells, ""])
        return all(text in line for line in self._lines)

    def plain_numbers(self, columns: Sequence[int], width: int) -> Array:
        """(rows, columns) at once; a ValueError unless all are numbers in rows of `width` cells."""
        lines, mark = self._lines, self._delimiter
        if mark != "," and "," in self._decimal_marks:
            if any("." in line for line in lines):
                raise ValueError("two decimal marks")
            lines = [line.replace(",", ".") for line in lines]
        read = partial(np.loadtxt, lines, delimiter=mark, comments=None, quotechar='"', ndmin=2)
        if len(set(columns)) == width:  # then loadtxt checks the rows' lengths itself
            values = read()
            if values.shape == (len(lines), width):
                return values[:, columns]
        elif set(map(methodcaller("count", mark), lines)) == {width - 1}:
            return read(usecols=columns)
        raise ValueError("rows of another length")

    @cached_property
    def _decimal_marks(self) -> set[str]:
        some = self._lines[:: max(1, len(self) // 20)]
        return decimal_marks(cell for line in some for cell in self._cells(line))

    def _cells(self, line: str) -> list[str]:
        if '"' not in line:
            cells = line.split(self._delimiter)
        else:
            try:
                (cells,) = csv.reader([line], delimiter=self._delimiter, skipinitialspace=True)
            except csv.Error as error:
                raise NotARecording(f"It is not a table ({error}).") from error
        if "'" in line:  # a spreadsheet's mark for text
            return [cell.strip().removeprefix("'") for cell in cells]
        return list(map(str.strip, cells))

    def _keep(self, kept: list[bool]) -> None:
        if not all(kept):
            self._lines = list(compress(self._lines, kept))
            self._numbers = list(compress(self._numbers, kept))

    def _find_header(self, is_data: Callable[[list[str]], bool]) -> None:
        above: list[list[str]] = []
        for line in self._lines[:MAX_TITLE_ROWS]:
            cells = self._cells(line)
            if is_data(cells) and not _COMMENT.match(line):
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
        del self._lines[:first], self._numbers[:first]
        self._count = len(self)
        self._keep(
            [
                line != repeated and not (line[0] == "#" and _COMMENT.match(line))
                for line in self._lines
            ]
        )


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
