"""JointState messages printed as a table: `rostopic echo -p`, `ros2 topic echo --csv`, bagpy."""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.options import ReadOptions
from primos_ros.demos.readers.cells import is_number
from primos_ros.demos.readers.clocks import times_at_rate, to_seconds, unnamed_joints
from primos_ros.demos.readers.labels import Label
from primos_ros.demos.readers.table import Table
from primos_ros.demos.recording import Messages, Recording

ROS2_HEADER = ["sec", "nanosec", "frame_id", "name0"]


def fields_of(header: Sequence[str]) -> list[str]:
    """One spelling for `position0`, `position_0`, `position[0]` and `Position.0`."""
    return [re.sub(r"[._/\[ ]?(\d+)\]?$", r"#\1", text).lower() for text in header]


def prefixes_in(header: Sequence[str]) -> list[str]:
    """What comes before `name` and `position` for each JointState in the table."""
    stems = dict.fromkeys(field.partition("#")[0] for field in fields_of(header))
    return [
        stem.removesuffix("position")
        for stem in stems
        if stem.endswith("position") and _name_stem(stem.removesuffix("position"), list(stems))
    ]


def is_bare_ros2_echo(table: Table) -> bool:
    """Whether the rows are seconds, nanoseconds, frame, names and numbers, with no header."""
    cells = table.row(0)
    stamped = len(cells) > 4 and cells[0].isdigit() and cells[1].isdigit()
    return stamped and bool(cells[3]) and not is_number(cells[3])


def read(table: Table, options: ReadOptions) -> list[Recording]:
    """The recording in a table for which `prefixes_in` or `is_bare_ros2_echo` holds."""
    prefixes = {prefix.rstrip("./_"): prefix for prefix in prefixes_in(table.header)}
    fields = fields_of(table.header if prefixes else ROS2_HEADER)
    prefix = next(iter(prefixes.values()), "")
    if len(prefixes) > 1:
        prefix = prefixes[options.choose_topic(list(prefixes))]
    stems = [field.partition("#")[0] for field in fields]
    names = _columns(fields, _name_stem(prefix, stems))
    positions = _columns(fields, f"{prefix}position")
    notes: list[str] = []
    table.drop_footer(notes)
    stamps, received = clocks_of(table, fields, prefix, options, notes)
    messages = Messages()
    unnamed: list[str] = []
    for index, cells in enumerate(table.rows):
        if positions and len(cells) == len(fields):
            joints = [word for column in names for word in _words(cells[column])]
            values = [item for column in positions for item in _items(cells[column])]
        else:  # the header fits only the first message; arrays are as long as the list of names
            joints = list(takewhile(lambda cell: not is_number(cell), cells[names[0] :]))
            values = cells[names[0] + len(joints) :][: len(joints)]
        if values and not joints:
            joints = unnamed = unnamed or unnamed_joints(len(values), options, notes)
        numbers = [table.number(index, value) for value in values]
        messages.add(joints, numbers, stamps[index], received[index])
    recording = messages.recording()
    recording.notes = notes
    return [recording]


def clocks_of(
    table: Table, fields: Sequence[str], prefix: str, options: ReadOptions, notes: list[str]
) -> tuple[Array, Array]:
    """The stamps of the message at `prefix` and the receive times; each stands in for the other."""

    def column(pattern: str) -> Array | None:
        for index, field in enumerate(fields):
            if re.fullmatch(pattern, field):
                return table.column(index)
        return None

    header = rf"{re.escape(prefix)}(header.)?"
    seconds = column(rf"{header}(stamp.)?secs?")
    nanoseconds = column(rf"{header}(stamp.)?n(ano)?secs?")
    stamps, received = column(f"{header}stamp"), column(r"[%_]*(time|timestamp|t)\b.*")
    unit = "ns" if "%time" in fields else ""
    if seconds is not None and nanoseconds is not None:
        stamps = seconds + 1e-9 * nanoseconds
    elif stamps is not None:
        stamps = to_seconds(stamps, unit, options, notes)
    if received is not None:
        stated = next((label.unit for label in map(Label.parse, fields) if label.is_time), "")
        received = to_seconds(received, unit or stated, options, notes)
    elif stamps is None or not np.ptp(np.nan_to_num(stamps)):
        stamps = times_at_rate(len(table), options)
    either = np.asarray(stamps if received is None else received)
    return either if stamps is None else stamps, either


def _name_stem(prefix: str, stems: Sequence[str]) -> str:
    candidates = (prefix + word for word in ("name", "names", "joint_name", "joint"))
    return next((stem for stem in candidates if stem in stems), "")


def _columns(fields: Sequence[str], stem: str) -> list[int]:
    """The columns of an array, by their number."""
    parts = [field.partition("#") for field in fields]
    numbered = [(int(part[2] or 0), column) for column, part in enumerate(parts) if part[0] == stem]
    return [column for _, column in sorted(numbered)]


def _words(cell: str) -> list[str]:
    """The names in a cell, which may hold a printed list."""
    return re.findall(r"[^\s,;'\"\[\]()]+", cell)


def _items(cell: str) -> list[str]:
    """The numbers in a cell, which may hold a printed list, tuple or `array('d', [...])`."""
    if cell.endswith(("]", ")")):
        return _words(cell[cell.rfind("[") + 1 :])
    return [cell] if cell else []
