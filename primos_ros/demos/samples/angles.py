"""Degrees, and joints that turn without end."""

import math
from collections.abc import Sequence

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.channels import is_angle
from primos_ros.demos.demonstration import Demonstration
from primos_ros.demos.loading.options import RADIANS_PER, ReadOptions, option
from primos_ros.demos.samples.extremes import Bounds
from primos_ros.demos.samples.merging import STILL_RADIANS
from primos_ros.demos.samples.recording import Recording
from primos_ros.errors import InvalidInput

TURN = 2 * math.pi
NEARLY_A_TURN = 0.75 * TURN
NORMALISED = 100.0  # LeRobot's motors report -100 to 100 for their calibrated range


def to_radians(recording: Recording, options: ReadOptions) -> None:
    """Convert the angles whose unit the file left open. A gripper or a flag keeps its own."""
    ranges = options.ranges_of(recording.joint_names)
    if not ranges and options.angle_unit in (None, "rad"):
        return
    positions = recording.positions = np.array(recording.positions)
    for series, joint in zip(positions.T, recording.joint_names, strict=True):
        if joint in ranges:
            low, high = ranges[joint]
            series[:] = low + (high - low) * (series + NORMALISED) / (2 * NORMALISED)
        elif is_angle(joint) and joint not in recording.known_units and not _is_flag(series):
            series *= RADIANS_PER[options.angle_unit or "rad"]
    recording.known_units |= ranges.keys()


def _is_flag(series: Array) -> bool:
    """Whether it switches among -1, 0 and 1, as `suction` or `open` do."""
    values = series[np.isfinite(series)]
    return bool(np.isin(values, (-1, 0, 1)).all() and (values != values[:1]).any())


def unwrap(recording: Recording) -> None:
    """Unwrap, in place, the joints that stay within one turn and leap from end to end of it."""
    positions = recording.positions = np.array(recording.positions)
    finite = np.isfinite(positions)
    spans = positions.max(0, initial=-np.inf, where=finite)
    spans -= positions.min(0, initial=np.inf, where=finite)
    for column in np.flatnonzero((spans > NEARLY_A_TURN) & (spans <= TURN + 1e-3)).tolist():
        joint, series = recording.joint_names[column], positions[:, column]
        rows = finite[:, column]
        values = series[rows]
        if is_angle(joint) and np.abs(np.diff(values)).max() > NEARLY_A_TURN:
            series[rows] = np.unwrap(values)
            recording.notes.append(f"{joint} wraps around and was unwrapped.")


def on_one_turn(demos: Sequence[Demonstration]) -> list[Demonstration]:
    """Shift a joint by a turn where it began on the other side of its wrap than in the first."""
    shifted = list(demos)
    angular = np.array([is_angle(joint) for demo in demos[:1] for joint in demo.joint_names])
    for index, demo in enumerate(demos):
        if not index or demo.joint_names != demos[0].joint_names:
            continue
        offset = demos[0].positions[0] - demo.positions[0]
        apart = angular & (np.abs(np.abs(offset) - TURN) < TURN - NEARLY_A_TURN)
        if apart.any():
            positions = demo.positions + TURN * np.sign(offset) * apart
            shifted[index] = demo.with_samples(demo.times, positions)
    return shifted


def refuse_degrees(recording: Recording, joints: Sequence[str], bounds: Bounds) -> None:
    """Raise InvalidInput if joints without a stated unit go further than radians do."""
    if max(-bounds.low.min(), bounds.high.max()) <= TURN:
        return
    doubtful = [
        column
        for column, joint in enumerate(joints)
        if joint not in recording.known_units and is_angle(joint)
    ]
    low, high = bounds.low[doubtful], bounds.high[doubtful]
    largest = np.maximum(-low, high)
    # An endless joint may pass one turn, but few do so at once, and none goes far.
    beyond = largest > TURN + 0.1
    far = (largest > 2 * TURN) & (high - low > STILL_RADIANS)
    if far.any() or beyond.sum() > max(1, len(doubtful) // 3):
        worst = int(np.argmax(largest * (far if far.any() else beyond)))
        normalised = (
            f" LeRobot may also hold shares of each joint's range, from -100 to 100: then give "
            f"the ranges with {option('ranges')}."
        )
        raise InvalidInput(
            f"{joints[doubtful[worst]]} reaches {largest[worst]:.1f}, which looks "
            f"like degrees. Say deg or rad with {option('angle_unit')}; if it is no joint, choose "
            f"the joints with {option('joints')}."
            + normalised
            * (recording.may_be_normalised and bool(largest.max() <= NORMALISED))
        )
