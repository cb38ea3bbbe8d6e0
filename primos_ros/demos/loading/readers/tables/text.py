"""CSV, TSV, TXT and Excel sheets: the header tells which program wrote the table."""

import csv
from pathlib import Path

import numpy as np

from primos_ros.demos.loading.options import ReadOptions, option
from primos_ros.demos.loading.readers import unnamed
from primos_ros.demos.loading.readers.column_names import label_of
from primos_ros.demos.loading.readers.tables import excel, plain, plotjuggler, topic_echo
from primos_ros.demos.loading.readers.tables.table import Table, read_lines
from primos_ros.demos.samples.recording import NotARecording, Recording
from primos_ros.errors import InvalidInput


def read(path: Path, options: ReadOptions) -> list[Recording]:
    """The recordings in a text file."""
    return _recordings(Table(read_lines(path)), options)


def read_own(path: Path, options: ReadOptions, *, decoded: bool) -> list[Recording]:
    """The recording in a CSV file of this package, whose names mean nothing but themselves."""
    try:
        with path.open(encoding="utf-8", newline="") as text:
            _, *names = (cell.removeprefix("'") for cell in next(csv.reader(text)))
            values = np.loadtxt(text, delimiter=",", comments=None, ndmin=2)
    except ValueError:
        return read(path, options)  # it was edited since
    if values.shape[1] != len(names) + 1 or options.time_column:
        return read(path, options)
    names = names[: len(names) // 3] if decoded else names
    return [Recording(names, values[:, 1 : len(names) + 1], values[:, 0], exported=True)]


def read_workbook(path: Path, options: ReadOptions) -> list[Recording]:
    """The recordings in an Excel workbook; those of several sheets are named after them."""
    sheets = excel.sheets(path)
    notes: list[str] = []
    found: dict[str, list[Recording]] = {}
    for title, lines in sheets.items():
        try:
            label = label_of(title)
            if len(sheets) > 1 and (label.is_other_quantity or label.is_commanded):
                raise NotARecording("Its name is that of another quantity.")
            found[title] = _recordings(Table(lines, delimiter="\t"), options)
        except InvalidInput as error:
            if len(sheets) > 1 and isinstance(error, NotARecording):
                notes.append(f"Sheet {title!r} was not read: {error}")
            else:
                raise type(error)(f"Sheet {title!r}: {error}") from error
    if not found:
        raise NotARecording(" ".join(notes) or "It is empty.")
    for title, recordings in found.items():
        for recording in recordings:
            recording.notes = recording.notes + notes
            recording.part = "_".join(filter(None, [title * (len(found) > 1), recording.part]))
    return [recording for recordings in found.values() for recording in recordings]


def _recordings(table: Table, options: ReadOptions) -> list[Recording]:
    if topic_echo.prefixes_in(table):
        return topic_echo.read(table, options)
    if plotjuggler.TIME in table.header:
        return plotjuggler.read(table, options)
    if "%time" in table.header and not options.joints:
        raise NotARecording(
            "This `rostopic echo` holds no sensor_msgs/JointState. If some of its columns are "
            f"joint positions, name them with {option('joints')}."
        )
    first = table.row(0)
    named = sum(map(bool, table.header))
    if named > 2 or 2 * named >= len(first):  # otherwise it is at most a title
        return plain.read(table, options)
    table.header = []
    if topic_echo.is_bare_ros2_echo(table):
        return topic_echo.read(table, options)
    notes: list[str] = []
    table.drop_remarks(notes)
    values = table.numbers(range(len(first)))
    indexed = int(not first[0])
    if len(first) > 2 and first[indexed:] == list(map(str, range(len(first) - indexed))):
        values = values[1:, indexed:]  # pandas numbers the columns that have no names, and the rows
    return [unnamed.recording(values, None, options, notes)]
