"""Prove conditions on the robot's pose for every instant of a spline, not just for samples.

Each interval of time is judged by the pose at its middle and by a bound on how far each joint
turns within it. Where that settles nothing the interval is split, so nothing slips between samples.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from primos_ros.arrays import Array
from primos_ros.errors import UnsafeMotion
from primos_ros.motion.curves.interpolation import Indices, Spline
from primos_ros.motion.robot.kinematics import Kinematics

Mask = NDArray[np.bool_]

_FIRST_TURN = 0.15  # rad, summed over the joints, either side of a first sample
_SPLIT = 4
_MAX_INTERVALS = 20_000


@dataclass(frozen=True, eq=False)
class Stance:
    """A robot whose planned joints move while the others stand.

    Attributes:
        columns: (d,) where the planned joints are among the robot's.
        pose: Of all the robot's joints; the planned ones' entries are not used.
    """

    kinematics: Kinematics
    columns: Indices
    pose: Array

    def complete(self, positions: Array) -> Array:
        """(K, all joints) from (K, d) positions of the planned joints."""
        q = np.tile(self.pose, (len(positions), 1))
        q[:, self.columns] = positions
        return q

    def body_poses(self, positions: Array) -> Array:
        """(bodies, K, 4, 4) from (K, d) positions of the planned joints."""
        return self.kinematics.body_poses(self.complete(positions))


class Intervals(NamedTuple):
    """K stretches of time in the `part` of a trajectory.

    Attributes:
        times: (K,) their middles.
        poses: (bodies, K, 4, 4) then.
        turns: (K, d) how far each planned joint can be from its position then.
        spline: The planned joints' curve.
    """

    part: str
    times: Array
    poses: Array
    turns: Array
    spline: Spline

    @property
    def velocities(self) -> Array:
        """(K, d) of the planned joints at the middles; computed on each use."""
        return self.spline(self.times)[1]


class Rule(Protocol):
    """A number of conditions on the pose."""

    def __len__(self) -> int: ...

    def unsettled(self, intervals: Intervals, asked: Mask) -> Mask:
        """Which of the `asked` (conditions, K) may fail somewhere in their interval.

        Raises:
            UnsafeMotion: One fails at an interval's middle.
        """


def prove(spline: Spline, stance: Stance, rules: Sequence[Rule], part: str) -> None:
    """Raises UnsafeMotion unless `rules` hold throughout `spline`."""
    speeds = spline.peaks(1)
    pieces = 1 + (speeds.sum(axis=1) * spline.steps / (2 * _FIRST_TURN)).astype(int)
    segments = np.repeat(np.arange(len(pieces)), pieces)
    halves = (spline.steps / (2 * pieces))[segments]
    times = spline.times[0] + np.cumsum(2 * halves) - halves
    asked = [np.ones((len(rule), len(times)), dtype=bool) for rule in rules]
    while len(times) <= _MAX_INTERVALS:
        poses = stance.body_poses(spline.positions(times))
        intervals = Intervals(part, times, poses, speeds[segments] * halves[:, None], spline)
        asked = [
            rule.unsettled(intervals, mask) if mask.any() else mask
            for rule, mask in zip(rules, asked, strict=True)
        ]
        left = np.flatnonzero(np.vstack(asked).any(axis=0))
        if not len(left):
            return
        offsets = np.tile(np.arange(1 - _SPLIT, _SPLIT, 2), len(left))
        left = np.repeat(left, _SPLIT)
        segments, halves = segments[left], halves[left] / _SPLIT
        times = times[left] + offsets * halves
        asked = [mask[:, left] for mask in asked]
    raise UnsafeMotion(
        f"The {part} grazes a limit for too long to be shown safe. Keep further from obstacles.",
        subject=part,
        time=float(times[0]),
    )
