"""Tables with a column for time and one for each joint."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.channels import is_angle
from primos_ros.demos.loading.options import RADIANS_PER, ReadOptions, option
from primos_ros.demos.loading.readers.clocks import looks_like_clock, times_at_rate, to_seconds
from primos_ros.demos.loading.readers.tables.cells import is_missing, is_number
from primos_ros.demos.loading.readers.tables.column_names import Label
from primos_ros.demos.loading.readers.tables.table import Table
from primos_ros.demos.samples.recording import NotARecording, Recording
from primos_ros.errors import InvalidInput, NotFound

SAMPLED_ROWS = 7
ARM_JOINTS = 6  # so many columns that are called joints leave no doubt about the others
_MISSPELT_NUMBER = re.compile(r"\W*\d[\d.,]*\W*[a-z]{0,3}", re.IGNORECASE)


def read(table: Table, options: ReadOptions) -> list[Recording]:
    """The recording in a table with a header, or several if a column numbers the takes."""
    notes: list[str] = []
    table.drop_remarks(notes)
    labels = [Label.parse(text) for text in table.header]
    numeric = _columns_where(table, is_number)
    clock = _time_columns(table, labels, numeric, options, notes)
    # A joint whose numbers are misspelt must be refused, not passed over as a column of text.
    suspects = _columns_where(table, _MISSPELT_NUMBER.fullmatch)
    candidates = [
        column
        for column, label in enumerate(labels)
        if column not in clock and (column in numeric or column in suspects or label.is_joint)
    ]
    columns = _joint_columns(labels, candidates, options, notes)
    names = [labels[column].joint_name for column in columns]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InvalidInput(f"{count} columns are named {name!r}. Rename or remove all but one.")
    numeric_clock = [column for column in clock if column in numeric]
    values = table.numbers(columns + numeric_clock)
    positions, ticks = values[:, : len(columns)], values[:, len(columns) :]
    positions *= [RADIANS_PER.get(labels[column].unit, 1.0) for column in columns]
    if len(numeric_clock) == 2:
        times = ticks[:, 0] + 1e-9 * ticks[:, 1]
    elif numeric_clock:
        times = to_seconds(ticks[:, 0], labels[clock[0]].unit, options, notes)
    elif clock:
        times = _calendar_times(table, clock[0])
    else:
        times = times_at_rate(len(table), options)
    known = frozenset(labels[column].joint_name for column in columns if labels[column].unit)
    recording = Recording(names, positions, times, known_units=known, notes=notes)
    take = next((column for column, label in enumerate(labels) if label.is_take), None)
    return [recording] if take is None else _takes(recording, table, take)


def _columns_where(table: Table, fits: Callable[[str], object]) -> list[int]:
    """The columns that fit in most of some rows. An empty cell fits: others may be filled."""
    rows = [table.row(len(table) * n // SAMPLED_ROWS) for n in range(SAMPLED_ROWS)]
    misfits = Counter(
        column
        for cells in rows
        for column, cell in enumerate(cells)
        if not fits(cell) and not is_missing(cell)
    )
    return [column for column in range(len(table.header)) if 2 * misfits[column] < SAMPLED_ROWS]


def _time_columns(
    table: Table, labels: list[Label], numeric: list[int], options: ReadOptions, notes: list[str]
) -> list[int]:
    """None, one, or two for seconds and nanoseconds."""
    if options.time_column is not None:
        wanted = options.time_column.casefold()
        for column, label in enumerate(labels):
            if wanted in (label.name.casefold(), table.header[column].casefold()):
                return [column]
        raise NotFound.among("column", options.time_column, table.header)
    columns = [column for column, label in enumerate(labels) if label.is_time]
    columns.sort(key=lambda column: column not in numeric)
    by_unit = {labels[column].unit: column for column in reversed(columns) if column in numeric}
    if {"s", "ns"} <= by_unit.keys():
        seconds, nanoseconds = table.numbers([by_unit["s"], by_unit["ns"]]).T
        if (seconds % 1 == 0).all() and (nanoseconds < 1e9).all():
            return [by_unit["s"], by_unit["ns"]]
    if not columns and options.rate is None and 0 in numeric:
        unknown = not labels[0].is_joint and not labels[0].is_other
        if unknown and looks_like_clock(table.numbers([0])[:, 0]):
            notes.append(f"Column {table.header[0]!r} rises evenly and was read as time.")
            return [0]
    return columns[:1]


def _calendar_times(table: Table, column: int) -> Array:
    cells = [cells[column].removesuffix("Z") if column < len(cells) else "" for cells in table.rows]
    dated = [f"2000-01-01T{cell}" if cell[2:3] == ":" else cell for cell in cells]
    try:
        moments = np.array(dated, dtype="datetime64[ns]")
    except ValueError as error:
        raise InvalidInput(
            f"Column {table.header[column]!r} holds neither numbers nor ISO 8601 times ({error})."
        ) from error
    return np.asarray((moments - moments[0]) / np.timedelta64(1, "s"))


def _joint_columns(
    labels: list[Label], candidates: list[int], options: ReadOptions, notes: list[str]
) -> list[int]:
    columns = [column for column in candidates if not labels[column].is_other]
    columns = [column for column in columns if not labels[column].is_commanded] or columns
    marked = [column for column in columns if labels[column].is_position]
    named = [column for column in columns if labels[column].is_joint]
    family = [c for c in max(marked, named, key=len) if is_angle(labels[c].name)]
    if len(family) >= max(2, min(ARM_JOINTS, len(columns) / 2)):
        doubtful = [c for c in columns if c not in family and is_angle(labels[c].name)]
        columns = [column for column in columns if column not in doubtful]
        if doubtful and not options.joints:
            names = ", ".join(labels[column].name for column in doubtful)
            notes.append(f"Not read as joints: {names}. {option('joints')} overrides that.")
    found = {labels[column].joint_name.casefold() for column in columns}
    asked = {joint.casefold() for joint in options.joints or ()} - found
    columns += [column for column in candidates if labels[column].joint_name.casefold() in asked]
    if not columns:
        raise NotARecording(
            f"No column holds joint positions. If some do, name them with {option('joints')}."
        )
    return columns


def _takes(recording: Recording, table: Table, column: int) -> list[Recording]:
    takes = np.array([cells[column] if column < len(cells) else "" for cells in table.rows])
    return [
        replace(
            recording,
            positions=recording.positions[takes == take],
            stamps=recording.stamps[takes == take],
            part=take,
        )
        for take in dict.fromkeys(takes.tolist())
    ]
