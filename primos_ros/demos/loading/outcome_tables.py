"""Tables that give each demonstration's outcomes, and its context."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from primos_ros.demos.loading.discovery import EXCEL, SUFFIXES
from primos_ros.demos.loading.readers.column_names import label_of
from primos_ros.demos.loading.readers.tables import excel
from primos_ros.demos.loading.readers.tables.cells import is_missing, is_number
from primos_ros.demos.loading.readers.tables.table import Table, read_lines
from primos_ros.demos.samples.recording import NotARecording
from primos_ros.errors import InvalidInput

CONTEXT = "context."  # before the header of a column that was known before the movement
AS_WRITTEN = "'"  # before a name that is to be taken as it is

_SUFFIX = re.compile(rf"({'|'.join(map(re.escape, SUFFIXES))})?/*$")
_BOOKKEEPING = r"|#|id|index|idx|row|n|no|nr|number|unnamed( 0)?|date|notes?|comments?|remarks?"
_GRAMS = re.compile(r"(?<=\d)\s*(g|grams?)$", re.IGNORECASE)

# For each demonstration, its values by their name and by whether they are context.
Values = dict[str, dict[tuple[str, bool], float]]


def read_outcomes(path: Path, names: Sequence[str]) -> Values:
    """The values of those of `names` that have a row. Empty cells are missing values.

    One column names the demonstrations, or gives the numbers that their names end in. Every
    other column of numbers is an outcome or context, named as by `column_of`.

    Raises:
        InvalidInput: No row fits, a cell is no number, or two rows contradict each other.
    """
    with suppress(ValueError, csv.Error):
        return _as_exported(path, names)
    table, key, keys = _keyed_table(path, names)
    if not table.header:
        raise InvalidInput("It needs a header, such as `demo,grams`.")
    width = len(table.header)
    rows = {}
    for index, cells in enumerate(table.rows):
        if key < len(cells) and _lookup(cells[key], keys):
            if any(cells[width:]):
                raise InvalidInput(f"{table.where(index)} has {len(cells)} cells, not {width}.")
            rows[index] = [_GRAMS.sub("", cell) for cell in cells] + [""] * width
    columns = _outcome_columns(table.header, list(rows.values()), key)
    outcomes: Values = {}
    for index, cells in rows.items():
        values = {name: table.values(index, [cells[at]])[0] for name, at in columns.items()}
        if any(map(math.isinf, values.values())):
            raise InvalidInput(f"{table.where(index)}: an outcome must be finite.")
        values = {outcome: value for outcome, value in values.items() if not math.isnan(value)}
        if outcomes.setdefault(_lookup(cells[key], keys), values) != values:
            raise InvalidInput(f"{table.where(index)} gives {cells[key]} other outcomes again.")
    return outcomes


def column_of(header: str) -> tuple[str, bool]:
    """A column's name in lower case ("" for bookkeeping), and whether it is context."""
    is_context = header.lower().startswith(CONTEXT)
    text = header[len(CONTEXT) :] if is_context else header
    if text.startswith(AS_WRITTEN):
        return text[1:], is_context
    label = label_of(text.strip())
    if label.is_take or re.fullmatch(_BOOKKEEPING, label.words):
        return "", is_context
    name = label.name.lower()
    plain = not label.unit or (name, label.unit) == ("grams", "g")
    return name if plain else f"{name}_{label.unit}", is_context


def _as_exported(path: Path, names: Sequence[str]) -> Values:
    """A table as `primos export` writes it, with any names; a ValueError for any other."""
    with path.open(encoding="utf-8", newline="") as text:
        header, *rows = csv.reader(text)
    columns = list(map(column_of, header[1:]))
    values = {
        demo.removeprefix(AS_WRITTEN): {
            column: float(cell) for column, cell in zip(columns, cells, strict=True) if cell
        }
        for demo, *cells in rows
    }
    plain = all(repr(float(cell)) == cell for row in rows for cell in row[1:] if cell)
    finite = all(math.isfinite(value) for row in values.values() for value in row.values())
    distinct = len({name for name in columns if name[0]}) == len(columns) > 0
    whole = len(values) == len(rows) and values.keys() == set(names)
    if header[:1] != ["demo"] or not (plain and finite and distinct and whole):
        raise ValueError
    return values


def _keyed_table(path: Path, names: Sequence[str]) -> tuple[Table, int, dict[str, str]]:
    """The table, its column of demonstrations, and the demonstration for each key."""
    keys = {name.casefold(): name for name in names}
    in_sheets = path.suffix.lower() in EXCEL
    sheets = list(excel.sheets(path).values()) or [[]] if in_sheets else [read_lines(path)]
    delimiter = "\t" * in_sheets
    for lines in sheets:
        with suppress(NotARecording):
            table = Table(lines, lambda row: any(_lookup(cell, keys) for cell in row), delimiter)
            found = (at for row in table.rows for at, cell in enumerate(row) if _lookup(cell, keys))
            return table, next(found), keys
    table = Table(sheets[0], delimiter=delimiter)
    # Numbers count only if they agree in full: the table might count from 1, the files from 0.
    keys = {re.sub(r"^.*?0*(\d+)$", r"\1", name): name for name in names}
    for column in range(len(table.header)):
        cells = [row[column] if column < len(row) else "" for row in table.rows]
        numbers = {re.sub(r"^0+(?=\d)", "", cell) for cell in cells}
        if numbers == keys.keys() and len(keys) == len(names):
            return table, column, {cell: keys[re.sub(r"^0+(?=\d)", "", cell)] for cell in cells}
    raise InvalidInput(
        f"No row names one of the demonstrations, such as {names[0]!r}. Write one row for "
        f"each, as in `{names[0]},54` below the header `demo,grams`."
    )


def _lookup(cell: str, keys: Mapping[str, str]) -> str:
    """The demonstration that a cell names, perhaps by its file's path; "" if none."""
    parts = _SUFFIX.sub("", cell.casefold().replace("\\", "/"), count=1).split("/")
    return keys.get(cell.casefold()) or keys.get("/".join(parts[-2:])) or keys.get(parts[-1], "")


def _outcome_columns(
    header: list[str], rows: list[list[str]], key: int
) -> dict[tuple[str, bool], int]:
    columns: dict[tuple[str, bool], int] = {}
    for column, named in enumerate(map(column_of, header)):
        filled = [cells[column] for cells in rows if not is_missing(cells[column])]
        numeric = 2 * sum(map(is_number, filled)) >= len(filled) or named[0] == "grams"
        if column != key and named[0] and numeric and columns.setdefault(named, column) != column:
            raise InvalidInput(f"Two columns are named {named[0]!r}. Rename one.")
    if not columns:
        raise InvalidInput("No column holds numbers, so there are no outcomes.")
    return columns
