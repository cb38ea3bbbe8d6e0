"""Columns that have no names."""

from collections.abc import Sequence

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.loading.options import SECONDS_PER, ReadOptions, option
from primos_ros.demos.loading.readers import clocks
from primos_ros.demos.names import is_pattern
from primos_ros.demos.samples.recording import NotARecording, Recording
from primos_ros.errors import InvalidInput

QUATERNION = 4


def joint_names(count: int, options: ReadOptions, notes: list[str]) -> list[str]:
    """The `joints` option, if it names them all; else joint_1, joint_2 and so on."""
    if _names_all(options, count):
        return list(options.joints or ())
    notes.append(f"The joints have no names; give one for each with {option('joints')}.")
    return [f"joint_{number}" for number in range(1, count + 1)]


def recording(
    values: Array,
    times: Array | None,
    options: ReadOptions,
    notes: list[str],
    last_names: Sequence[str] = (),
) -> Recording:
    """From (T, columns) numbers, of which one may be the time if `times` is None.

    Raises:
        InvalidInput: There are no times, or the columns are a pose.
    """
    if times is None:
        column = _time_column(values, options, notes)
        if column is None:
            times = clocks.times_at_rate(len(values), options)
        else:
            times = clocks.to_seconds(values[:, column], "", options, notes)
            values = np.delete(values, column, axis=1)
    if not options.joints and _has_quaternion(values):
        raise NotARecording(
            "Four of its columns are a quaternion, so it holds poses. If it also holds joints, "
            f"choose them with {option('joints')}; the columns are joint_1, joint_2 and so on."
        )
    last_names = () if _names_all(options, values.shape[1]) else last_names
    names = joint_names(values.shape[1] - len(last_names), options, notes)
    return Recording([*names, *last_names], values, times, notes=notes)


def _names_all(options: ReadOptions, count: int) -> bool:
    joints = options.joints or ()
    return len(joints) == count and not any(map(is_pattern, joints))


def _time_column(values: Array, options: ReadOptions, notes: list[str]) -> int | None:
    width: int = values.shape[1]
    if options.time_column is not None:
        numbers = [str(number) for number in range(1, width + 1)]
        if str(options.time_column) not in numbers:
            raise InvalidInput(f"It has no header, so {option('time_column')} counts from 1.")
        return numbers.index(str(options.time_column))
    if values.size and values[0, 0] < clocks.EPOCH_SECONDS[0] < values[0, -1]:
        return width - 1  # a date is no joint
    if _names_all(options, width) or not clocks.looks_like_clock(values[:, 0]):
        return None
    if options.rate:  # then a column that counts neither samples nor their times is a joint
        step = np.nanmedian(np.diff(values[:, 0]))
        if step != 1 and all(abs(step * s * options.rate - 1) > 0.1 for s in SECONDS_PER.values()):
            return None
    notes.append(
        "The first column rises evenly and was read as time. If it is a joint, name all "
        f"columns with {option('joints')}."
    )
    return 0


def _has_quaternion(values: Array) -> bool:
    """Whether four neighbouring columns change, and yet their squares always add up to 1."""
    row = values[0].tolist() if len(values) else []
    for first in range(len(row) - QUATERNION + 1):
        if abs(sum(value * value for value in row[first : first + QUATERNION]) - 1) < 5e-3:
            four = values[:: max(1, len(values) // 100), first : first + QUATERNION]
            if np.abs((four**2).sum(axis=1) - 1).max() < 5e-3 < np.ptp(four, axis=0).max() / 10:
                return True
    return False
