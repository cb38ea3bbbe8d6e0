"""Tables that give each demonstration's outcomes."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from primos_ros.demos.loading.readers.tables.cells import is_missing, is_number
from primos_ros.demos.loading.readers.tables.column_names import Label
from primos_ros.demos.loading.readers.tables.table import Table
from primos_ros.demos.samples.recording import NotARecording
from primos_ros.errors import InvalidInput

_SUFFIX = re.compile(r"(\.(csv|tsv|txt|bag|db3|mcap|npy|npz|amc))?/*$")
_BOOKKEEPING = r"|#|id|index|idx|row|n|no|nr|number|unnamed( 0)?|date|notes?|comments?|remarks?"
_GRAMS = re.compile(r"(?<=\d)\s*(g|grams?)$", re.IGNORECASE)


def read_outcomes(path: Path, names: Sequence[str]) -> dict[str, dict[str, float]]:
    """The outcomes of those of `names` that have a row. Empty cells are missing outcomes.

    One column names the demonstrations, or gives the numbers that their names end in. Every
    other column of numbers is an outcome, named by its header in lower case.

    Raises:
        InvalidInput: No row fits, a cell is no number, or two rows contradict each other.
    """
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
    outcomes: dict[str, dict[str, float]] = {}
    for index, cells in rows.items():
        values = {name: table.values(index, [cells[at]])[0] for name, at in columns.items()}
        if any(map(math.isinf, values.values())):
            raise InvalidInput(f"{table.where(index)}: an outcome must be finite.")
        values = {outcome: value for outcome, value in values.items() if not math.isnan(value)}
        if outcomes.setdefault(_lookup(cells[key], keys), values) != values:
            raise InvalidInput(f"{table.where(index)} gives {cells[key]} other outcomes again.")
    return outcomes


def _keyed_table(path: Path, names: Sequence[str]) -> tuple[Table, int, dict[str, str]]:
    """The table, its column of demonstrations, and the demonstration for each key."""
    keys = {name.casefold(): name for name in names}
    try:
        table = Table(path, lambda cells: any(_lookup(cell, keys) for cell in cells))
    except NotARecording:
        table = Table(path)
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
        ) from None
    found = (at for cells in table.rows for at, cell in enumerate(cells) if _lookup(cell, keys))
    return table, next(found), keys


def _lookup(cell: str, keys: Mapping[str, str]) -> str:
    """The demonstration that a cell names, perhaps by its file's path; "" if none."""
    parts = _SUFFIX.sub("", cell.casefold().replace("\\", "/"), count=1).split("/")
    return keys.get(cell.casefold()) or keys.get("/".join(parts[-2:])) or keys.get(parts[-1], "")


def _outcome_columns(header: list[str], rows: list[list[str]], key: int) -> dict[str, int]:
    columns: dict[str, int] = {}
    for column, text in enumerate(header):
        label = Label.parse(text)
        filled = [cells[column] for cells in rows if not is_missing(cells[column])]
        numeric = 2 * sum(map(is_number, filled)) >= len(filled)
        if column == key or label.is_take or re.fullmatch(_BOOKKEEPING, label.words):
            continue
        name = label.name.lower()
        if label.unit and (name, label.unit) != ("grams", "g"):
            name = f"{name}_{label.unit}"
        if (numeric or name == "grams") and columns.setdefault(name, column) != column:
            raise InvalidInput(f"Two columns are named {name!r}. Rename one.")
    if not columns:
        raise InvalidInput("No column holds numbers, so there are no outcomes.")
    return columns
