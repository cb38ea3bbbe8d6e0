"""JointState messages printed as a table: `rostopic echo -p`, `ros2 topic echo --csv`, bagpy."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.loading.options import ReadOptions
from primos_ros.demos.loading.readers.clocks import times_at_rate, to_seconds
from primos_ros.demos.loading.readers.column_names import label_of
from primos_ros.demos.loading.readers.tables.cells import is_missing, is_number
from primos_ros.demos.loading.readers.tables.table import Table
from primos_ros.demos.loading.readers.unnamed import joint_names
from primos_ros.demos.samples.recording import Messages, Recording
from primos_ros.errors import InvalidInput

ROS2_HEADER = ["sec", "nanosec", "frame_id", "name0"]


def fields_of(header: Sequence[str]) -> list[str]:
    """One spelling for `position0`, `position_0`, `position[0]` and `Position.0`."""
    fields = (re.sub(r"[._/\[ ]?(\d+)\]?$", r"#\1", text).lower() for text in header)
    return [re.sub(r"(position|name)s(?=#|$)", r"\1", field) for field in fields]


def prefixes_in(table: Table) -> list[str]:
    """What comes before `position` wherever it has names beside it, or a list in each cell."""
    stems = [field.partition("#")[0] for field in fields_of(table.header)]
    lists = {stem for stem, cell in zip(stems, table.row(0), strict=False) if len(_items(cell)) > 4}
    return [
        prefix
        for stem in dict.fromkeys(stems)
        if (prefix := stem.removesuffix("position")) != stem
        and (stem in lists or _name_stem(prefix, stems))
    ]


def is_bare_ros2_echo(table: Table) -> bool:
    """Whether the rows are seconds, nanoseconds, frame, names and numbers, with no header."""
    cells = table.row(0)
    return len(cells) > 4 and is_number(cells[0]) and is_number(cells[1]) and _is_name(cells[3])


def read(table: Table, options: ReadOptions) -> list[Recording]:
    """The recording in a table for which `prefixes_in` or `is_bare_ros2_echo` holds."""
    prefixes = {prefix.rstrip("./_"): prefix for prefix in prefixes_in(table)}
    fields = fields_of(table.header if prefixes else ROS2_HEADER)
    prefix = next(iter(prefixes.values()), "")
    if len(prefixes) > 1:
        prefix = prefixes[options.choose_topic(list(prefixes))]
    stems = [field.partition("#")[0] for field in fields]
    names = _columns(fields, _name_stem(prefix, stems))
    positions = _columns(fields, f"{prefix}position")
    notes: list[str] = []
    table.drop_remarks(notes)
    stamps, received = clocks_of(table, fields, prefix, options, notes)
    with suppress(ValueError):  # the row-by-row route below takes any table, or names the cause
        joints, block = _alike_messages(table, len(fields), names, positions)
        return [Recording(joints, block, stamps, received, notes=notes)]
    messages = Messages()
    unnamed: list[str] = []
    for index, cells in enumerate(table.rows):
        try:
            joints, values = _message(cells, len(fields), names, positions)
        except ValueError:
            raise InvalidInput(
                f"{table.where(index)} does not hold one position for each joint name."
            ) from None
        if values and not joints:
            joints = unnamed = unnamed or joint_names(len(values), options, notes)
        messages.add(joints, table.values(index, values), stamps[index], received[index])
    recording = messages.recording()
    recording.notes = notes
    return [recording]


def clocks_of(
    table: Table, fields: Sequence[str], prefix: str, options: ReadOptions, notes: list[str]
) -> tuple[Array, Array]:
    """The stamps of the message at `prefix` and the receive times; each stands in for the other."""

    def column(pattern: str, unit: str = "") -> Array | None:
        for index, field in enumerate(fields):
            if re.fullmatch(pattern, field):
                stated = unit or ("ns" if "%time" in fields else label_of(field).unit)
                return to_seconds(table.column(index), stated, options, notes)
        return None

    header = rf"{re.escape(prefix)}(header.)?"
    seconds = column(rf"{header}(stamp.)?secs?", "s")
    fraction = column(rf"{header}(stamp.)?n(ano)?secs?", "ns")
    stamps = column(f"{header}stamp")
    if seconds is not None and (seconds >= 2**32).any():
        notes.append("The stamps are too large to be seconds, and were not used.")
    elif seconds is not None and fraction is not None:
        stamps = seconds + fraction
    received = column(r"[%_]*(rosbag)?(time|timestamp|t)(\b|_).*")
    if received is None and (stamps is None or not np.ptp(np.nan_to_num(stamps))):
        stamps = times_at_rate(len(table), options)
    either = np.asarray(stamps if received is None else received)
    return either if stamps is None else stamps, either


def _alike_messages(
    table: Table, width: int, names: list[int], positions: list[int]
) -> tuple[list[str], Array]:
    """The names and (T, d) positions; a ValueError unless each row has those names, then these."""
    cells = table.row(0)
    joints = _message(cells, width, names, positions)[0]
    if not joints or len(set(joints)) < len(joints):
        raise ValueError
    after = names[0] + len(joints)
    columns = list(range(after, after + len(joints)))
    if cells[names[0] : after] != joints or positions not in ([], columns):
        raise ValueError
    if not table.repeats(joints):
        raise ValueError
    return joints, table.plain_numbers(columns, len(cells))


def _message(
    cells: list[str], width: int, names: list[int], positions: list[int]
) -> tuple[list[str], list[str]]:
    """The names and positions in a row; a ValueError if they do not pair up."""
    shifted = len(names) > 1 and len(cells) == width and is_number(cells[names[-1]])
    if positions and len(cells) == width and not shifted:
        joints = [item for column in names for item in _items(cells[column]) if item]
        values = [item for column in positions for item in _items(cells[column])]
        if not any(values):
            return [], []
        if joints and (len(values) < len(joints) or any(values[len(joints) :])):
            raise ValueError
        return joints, values[: len(joints) or None]
    if not names:
        raise ValueError
    # The header fits only the first message. Each array is empty, or as long as the names.
    rest = cells[names[0] :]
    while rest and not rest[-1]:
        rest.pop()
    joints = list(takewhile(_is_name, rest))
    if rest and (not joints or len(rest) % len(joints)):
        raise ValueError
    return joints, rest[len(joints) :][: len(joints)]


def _name_stem(prefix: str, stems: Sequence[str]) -> str:
    candidates = (prefix + word for word in ("name", "joint_name", "joint"))
    return next((stem for stem in candidates if stem in stems), "")


def _columns(fields: Sequence[str], stem: str) -> list[int]:
    """The columns of an array, by their number."""
    matches = (re.fullmatch(rf"{re.escape(stem)}(?:#(\d{{1,9}}))?", field) for field in fields)
    numbered = [(int(m[1] or 0), column) for column, m in enumerate(matches) if m and stem]
    return [column for _, column in sorted(numbered)]


@lru_cache(maxsize=1024)
def _is_name(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def _items(cell: str) -> list[str]:
    """The items of a printed list, tuple or `array('d', [...])`; any other cell as it is."""
    if cell.endswith(("]", "])", ",)")) or (cell.endswith(")") and ", " in cell):
        return re.findall(r"[^\s,;'\"\[\]()]+", cell[cell.rfind("[") + 1 :])
    return [cell]
