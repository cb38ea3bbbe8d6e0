"""Degrees, and joints that turn without end."""

import math
import re
from collections.abc import Sequence

import numpy as np

from primos_ros.demos.demonstration import Demonstration
from primos_ros.demos.loading.options import RADIANS_PER, option
from primos_ros.demos.samples.merging import STILL_RADIANS, Samples
from primos_ros.demos.samples.recording import Recording
from primos_ros.errors import InvalidInput

TURN = 2 * math.pi
NEARLY_A_TURN = 0.75 * TURN
LEAP_RADIANS = 0.3
LEAP_SPEED = 25.0  # rad/s
# Grippers report metres or per cent, and motion capture's root its place in the room.
NO_ANGLE = re.compile(r"grip|finger(?!s\d)|jaw|knuckle|^root[012]$", re.IGNORECASE)


def to_radians(recording: Recording, unit: str) -> None:
    """Convert, in place, the joints whose unit the file left open."""
    open_unit = [joint not in recording.known_units for joint in recording.joint_names]
    recording.positions[:, open_unit] *= RADIANS_PER[unit]


def unwrap(recording: Recording) -> None:
    """Unwrap, in place, the joints that stay within one turn and leap from end to end of it."""
    positions = recording.positions
    finite = np.isfinite(positions)
    spans = positions.max(0, initial=-np.inf, where=finite)
    spans -= positions.min(0, initial=np.inf, where=finite)
    for column in np.flatnonzero((spans > NEARLY_A_TURN) & (spans <= TURN + 1e-3)).tolist():
        joint, series = recording.joint_names[column], positions[:, column]
        rows = finite[:, column]
        values = series[rows]
        if not NO_ANGLE.search(joint) and np.abs(np.diff(values)).max() > NEARLY_A_TURN:
            series[rows] = np.unwrap(values)
            recording.notes.append(f"{joint} wraps around and was unwrapped.")


def on_one_turn(demos: Sequence[Demonstration]) -> list[Demonstration]:
    """Shift a joint by a turn where it began on the other side of its wrap than in the first."""
    shifted = list(demos)
    for index, demo in enumerate(demos):
        if demo.joint_names != demos[0].joint_names:
            continue
        offset = demos[0].positions[0] - demo.positions[0]
        angular = np.array([not NO_ANGLE.search(joint) for joint in demo.joint_names])
        apart = angular & (np.abs(np.abs(offset) - TURN) < TURN - NEARLY_A_TURN)
        if apart.any():
            positions = demo.positions + TURN * np.sign(offset) * apart
            shifted[index] = Demonstration(
                demo.times, positions, demo.joint_names, demo.outcomes, demo.name
            )
    return shifted


def note_leaps(samples: Samples, notes: list[str]) -> None:
    """Point out a step that no arm can make, as when two publishers disagree about a joint."""
    possible = np.maximum(LEAP_RADIANS, LEAP_SPEED * np.diff(samples.times))
    leaps = np.abs(np.diff(samples.positions, axis=0)) > possible[:, None]
    for row, column in np.argwhere(leaps) if leaps.any() else ():
        if not NO_ANGLE.search(joint := samples.joint_names[column]):
            notes.append(f"{joint} leaps at {samples.times[row]:.2f} s, faster than an arm can.")
            return


def refuse_degrees(samples: Samples, known_units: frozenset[str]) -> None:
    """Raise InvalidInput if joints without a stated unit go further than radians do."""
    doubtful = [
        column
        for column, joint in enumerate(samples.joint_names)
        if joint not in known_units and not NO_ANGLE.search(joint)
    ]
    low, high = samples.positions.min(axis=0)[doubtful], samples.positions.max(axis=0)[doubtful]
    largest = np.maximum(-low, high)
    # An endless joint may pass one turn, but few do so at once, and none goes far.
    beyond = largest > TURN + 0.1
    far = (largest > 2 * TURN) & (high - low > STILL_RADIANS)
    if far.any() or beyond.sum() > max(1, len(doubtful) // 3):
        worst = int(np.argmax(largest * (far if far.any() else beyond)))
        raise InvalidInput(
            f"{samples.joint_names[doubtful[worst]]} reaches {largest[worst]:.1f}, which looks "
            f"like degrees. Say deg or rad with {option('angle_unit')}; if it is no joint, choose "
            f"the joints with {option('joints')}."
        )
