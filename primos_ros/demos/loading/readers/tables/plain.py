"""Tables with a column for time and one for each joint."""

import re
from collections import Counter

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.loading.options import ReadOptions
from primos_ros.demos.loading.readers import clocks
from primos_ros.demos.loading.readers.column_names import labels_of
from primos_ros.demos.loading.readers.columns import joint_columns, recording_of
from primos_ros.demos.loading.readers.tables.cells import is_missing, is_number
from primos_ros.demos.loading.readers.tables.table import Table
from primos_ros.demos.samples.recording import Recording

SAMPLED_ROWS = 7
# A joint whose numbers are misspelt must be refused, not passed over as a column of text.
_MISSPELT_NUMBER = re.compile(r"\W*\d[\d.,]*\W*[a-z]{0,3}", re.IGNORECASE)


def read(table: Table, options: ReadOptions) -> list[Recording]:
    """The recording in a table with a header, or several if a column numbers the takes."""
    notes: list[str] = []
    table.drop_remarks(notes)
    labels = labels_of(table.header)
    texts = _columns_of_text(table)
    clock = clocks.time_columns(table.header, labels, texts, options)
    unknown_first = not (
        clock or options.rate or 0 in texts or labels[0].is_joint or labels[0].is_other
    )
    if unknown_first and clocks.looks_like_clock(table.numbers([0])[:, 0]):
        notes.append(f"Column {table.header[0]!r} rises evenly and was read as time.")
        clock = [0]
    columns = {
        at: label
        for at, label in enumerate(labels)
        if at not in clock and (at not in texts or label.is_joint)
    }
    chosen = joint_columns(columns, options, notes)
    dated = bool(clock) and clock[0] in texts
    values = table.numbers([*chosen, *(() if dated else clock)])
    ticks = [_cells(table, clock[0])] if dated else list(values[:, len(chosen) :].T)
    times = clocks.times_from(ticks, [labels[at] for at in clock], len(table), options, notes)
    recording = recording_of(chosen, columns, values[:, : len(chosen)], times, notes)
    take = next((at for at, label in enumerate(labels) if label.is_take), None)
    return [recording] if take is None else recording.split(_cells(table, take))


def _columns_of_text(table: Table) -> set[int]:
    """Those that hold words in most of some rows."""
    rows = [table.row(len(table) * n // SAMPLED_ROWS) for n in range(SAMPLED_ROWS)]
    words = Counter(
        column
        for cells in rows
        for column, cell in enumerate(cells)
        if not (is_number(cell) or is_missing(cell) or _MISSPELT_NUMBER.fullmatch(cell))
    )
    return {column for column, count in words.items() if 2 * count > SAMPLED_ROWS}


def _cells(table: Table, column: int) -> Array:
    return np.array([cells[column] if column < len(cells) else "" for cells in table.rows])
