"""CSV files and bags."""

import csv
import io
import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.demonstration import Demonstration
from primos_ros.demos.export.lerobot import LEROBOT_FORMATS, write_lerobot
from primos_ros.demos.loading.discovery import BAGS, is_outcomes
from primos_ros.demos.loading.outcome_tables import AS_WRITTEN, CONTEXT, column_of
from primos_ros.demos.loading.readers.bags import JOINT_STATE, typestore
from primos_ros.demos.marks import EXPONENTS, is_decoded
from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import AlreadyExists, InvalidInput
from primos_ros.files import atomic_write, guard_output, naming, signature

FORMATS = {"csv": ".csv", "ros2": "", "mcap": ".mcap", "db3": ".db3", "ros1": ".bag"}
TOPIC = "/joint_states"
FIRST_STAMP = 1.0  # ROS reads a stamp of zero as none


def write_trajectory(
    trajectory: Trajectory,
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    inputs: Mapping[Path, str] | None = None,
) -> None:
    """Write one movement as .csv, .bag, .mcap or .db3; without a suffix, as a ROS 2 bag's folder.

    It replaces an earlier movement, any other file only with `overwrite`, and never a folder
    or one of `inputs` (see `guard_output`).

    Raises:
        InvalidInput: The suffix is unknown, the name is taken, or the trajectory is a batch.
    """
    if trajectory.positions.ndim != 2:
        raise InvalidInput("A file holds one movement, not a batch.")
    guard_output(
        path, "decode", kind="movement", overwrite=overwrite, is_own=is_decoded, inputs=inputs
    )
    series = {
        "": trajectory.positions,
        "_velocity": trajectory.velocities,
        "_acceleration": trajectory.accelerations,
    }
    _write(Path(path), trajectory.times, trajectory.joint_names, series, overwrite=True)


def write_demonstrations(
    demos: Sequence[Demonstration],
    folder: str | os.PathLike[str],
    kind: str = "csv",
    *,
    overwrite: bool = False,
) -> list[Path]:
    """Write a file or bag for each demonstration, and outcomes.csv if any has labels.

    The kinds "lerobot" and "lerobot2" make `folder` one LeRobot data set instead.

    Raises:
        AlreadyExists: One of them exists; then nothing is written.
    """
    if kind not in (kinds := [*FORMATS, *LEROBOT_FORMATS]):
        raise InvalidInput(f"The format is one of {', '.join(kinds)}, not {kind!r}.")
    names = [
        _file_name(demo.name) or f"demo_{number:04d}" for number, demo in enumerate(demos, start=1)
    ]
    if len(set(names)) < len(names):
        raise InvalidInput("Each demonstration needs a name of its own to be written.")
    if kind in LEROBOT_FORMATS:
        write_lerobot(dict(zip(names, demos, strict=True)), Path(folder), LEROBOT_FORMATS[kind])
        return [Path(folder)]
    paths = [Path(folder, name + FORMATS[kind]) for name in names]
    labels = [
        {_label_header(name, False): value for name, value in demo.outcomes.items()}
        | {_label_header(name, True): value for name, value in demo.context.items()}
        for demo in demos
    ]
    outcomes = list(dict.fromkeys(header for own in labels for header in own))
    table = Path(folder, "outcomes.csv")
    written = paths + ([table] if outcomes else [])
    for path in written:
        if path.is_dir() or (path.exists() and not overwrite):
            hint = "" if path.is_dir() else ", or pass --overwrite"
            raise AlreadyExists(f"{path} exists. Choose another folder{hint}.")
    for demo, path in zip(demos, paths, strict=True):
        _write(path, demo.times, demo.joint_names, {"": demo.positions}, overwrite, FORMATS[kind])
    if outcomes:
        rows = (
            [_as_text(name), *(own.get(header, "") for header in outcomes)]
            for name, own in zip(names, labels, strict=True)
        )
        _write_csv(table, ["demo", *outcomes], rows, overwrite)
    return written


def _write(
    path: Path,
    times: Array,
    joints: Sequence[str],
    series: dict[str, Array],
    overwrite: bool,
    suffix: str | None = None,
) -> None:
    suffix = path.suffix.lower() if suffix is None else suffix
    if suffix == ".csv":
        header = ["time", *(joint + ending for ending in series for joint in joints)]
        rows = np.column_stack([times, *series.values()]).tolist()
        rows[0][0] = np.format_float_positional(times[0], trim="0") + EXPONENTS[_command(series)]
        _write_csv(path, list(map(_as_text, header)), rows, overwrite)
        return
    if suffix not in ("", *BAGS):
        raise InvalidInput(
            f"{path}: end the name in .csv, {', '.join(BAGS)}, or in nothing for a ROS 2 bag."
        )
    if not suffix and path.exists():
        raise AlreadyExists(f"{path} exists, and a folder is never replaced. Choose another name.")
    with naming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
            bag = Path(scratch, path.name if suffix in ("", ".bag") else "bag")
            _write_bag(bag, suffix, times, joints, series)
            if not suffix:
                bag.rename(path)
                return
            part = bag if bag.is_file() else next(bag.glob(f"*{suffix}"))
            with part.open("rb") as source, atomic_write(path, overwrite=overwrite) as file:
                shutil.copyfileobj(source, file)


def _command(series: dict[str, Array]) -> str:
    """Only a decoded movement has velocities."""
    return "decode" if len(series) > 1 else "export"


def _file_name(name: str) -> str:
    """One that a folder's reader takes for a recording."""
    name = re.sub(r"[/\0\r\n]", "_", name).removeprefix("~$").lstrip(".")
    return f"{name}_" if is_outcomes(Path(f"{name}.csv")) else name


def _label_header(name: str, is_context: bool) -> str:
    """The header from which the table's reader gets this very name."""
    header = CONTEXT * is_context + name
    if column_of(header) == (name, is_context) and _as_text(header) == header:
        return header
    return CONTEXT * is_context + AS_WRITTEN + name


def _write_csv(path: Path, header: list[str], rows: Iterable[list[Any]], overwrite: bool) -> None:
    text = io.StringIO()
    # The csv module quotes a carriage return only if lines end in one.
    quoting: Any = csv.QUOTE_ALL if "\r" in "".join(header) else csv.QUOTE_MINIMAL
    csv.writer(text, lineterminator="\n", quoting=quoting).writerow(header)
    csv.writer(text, lineterminator="\n").writerows(rows)
    with atomic_write(path, overwrite=overwrite) as file:
        file.write(text.getvalue().encode())


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r", "'")) else cell


def _write_bag(
    path: Path, suffix: str, times: Array, joints: Sequence[str], series: dict[str, Array]
) -> None:
    ros1 = suffix == ".bag"
    store = typestore(ros1=ros1)
    from rosbags import rosbag1, rosbag2

    plugin = rosbag2.StoragePlugin.MCAP if suffix == ".mcap" else rosbag2.StoragePlugin.SQLITE3
    writer: Any = (
        rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=8, storage_plugin=plugin)
    )
    serialize = store.serialize_ros1 if ros1 else store.serialize_cdr
    header, time = store.types["std_msgs/msg/Header"], store.types["builtin_interfaces/msg/Time"]
    velocities = series.get("_velocity", np.empty((len(times), 0)))
    with writer:
        author = signature(_command(series))
        if not ros1:
            writer.set_custom_data("author", author)
        caller = {"callerid": author} if ros1 else {}
        connection = writer.add_connection(TOPIC, JOINT_STATE, typestore=store, **caller)
        for row, seconds in enumerate(times - times[0] + FIRST_STAMP):
            nanoseconds = round(seconds * 1e9)
            stamp = time(*divmod(nanoseconds, 10**9))
            message = store.types[JOINT_STATE](
                header(row, stamp, "") if ros1 else header(stamp, ""),
                list(joints),
                np.ascontiguousarray(series[""][row]),
                np.ascontiguousarray(velocities[row]),
                np.empty(0),
            )
            writer.write(connection, nanoseconds, serialize(message, JOINT_STATE))
