"""Prove conditions on the robot's pose for every instant of a spline, not just for samples.

Each interval of time is judged by the pose at its middle and by a bound on how far each joint
turns within it. Where that settles nothing the interval is split, so nothing slips between samples.
A gripper keeps no exact time, so while it moves the whole of its travel is covered in the same way.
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
_ARM = 0.5  # m; a typical lever, which only steers the splitting
_MAX_INTERVALS = 20_000


class Travel(NamedTuple):
    """From time `begin` to `end`, the grippers' joint at `place` is anywhere in a range."""

    place: int
    begin: float
    end: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class Stance:
    """A robot whose planned joints move while the others stand.

    Attributes:
        columns: (d,) where the planned joints are among the robot's.
        pose: Of all the robot's joints; the planned ones' entries are not used.
        openings: (g,) where the grippers' joints stand, outside `travels`.
    """

    kinematics: Kinematics
    columns: Indices
    pose: Array
    openings: Array
    travels: Sequence[Travel] = ()

    def complete(self, positions: Array) -> Array:
        """(K, all joints) from (K, d) positions of the planned joints."""
        q = np.tile(self.pose, (len(positions), 1))
        q[:, self.columns] = positions
        return q

    def body_poses(self, positions: Array) -> Array:
        """(bodies, K, 4, 4) from (K, d) positions of the planned joints."""
        return self.kinematics.body_poses(self.complete(positions), self.openings)

    def ranges(self, times: Array) -> tuple[Array, Array]:
        """The middles and half widths, each (K, g), of where the grippers are at (K,) times."""
        lower, upper = np.full((2, len(times), len(self.openings)), np.nan)
        for place, begin, end, low, high in self.travels:
            at = (begin <= times) & (times <= end), place
            lower[at], upper[at] = np.fmin(lower[at], low), np.fmax(upper[at], high)
        standing = np.isnan(lower)
        return np.where(standing, self.openings, (lower + upper) / 2), np.where(
            standing, 0, (upper - lower) / 2
        )


class Intervals(NamedTuple):
    """K stretches of time in the `part` of a trajectory.

    Attributes:
        times: (K,) their middles.
        poses: (bodies, K, 4, 4) then.
        turns: (K, d) how far each planned joint can be from its position then.
        spreads: (K, g) the same for the grippers' joints.
        spline: The planned joints' curve.
    """

    part: str
    times: Array
    poses: Array
    turns: Array
    spreads: Array
    spline: Spline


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
    segments, times, halves = _first_intervals(spline, speeds, stance.travels)
    openings, spreads = stance.ranges(times)
    asked = [np.ones((len(rule), len(times)), dtype=bool) for rule in rules]
    while len(times) <= _MAX_INTERVALS:
        poses = stance.kinematics.body_poses(stance.complete(spline.positions(times)), openings)
        turns = speeds[segments] * halves[:, None]
        intervals = Intervals(part, times, poses, turns, spreads, spline)
        asked = [
            rule.unsettled(intervals, mask) if mask.any() else mask
            for rule, mask in zip(rules, asked, strict=True)
        ]
        left = np.flatnonzero(np.vstack(asked).any(axis=0))
        if not len(left):
            return
        offsets = np.tile(np.arange(1 - _SPLIT, _SPLIT, 2), len(left))
        left = np.repeat(left, _SPLIT)
        segments, times, halves = segments[left], times[left], halves[left]
        openings, spreads, in_time = openings[left], spreads[left], np.ones(len(left), dtype=bool)
        if stance.travels:
            # Split time, or one joint's range: whichever leaves the fingers' place most open.
            blurs = np.c_[_ARM * turns[left].sum(axis=1), spreads * stance.kinematics.finger_speeds]
            split = blurs.argmax(axis=1)[:, None] == np.arange(blurs.shape[1])
            in_time, spreads = split[:, 0], np.where(split[:, 1:], spreads / _SPLIT, spreads)
            openings = openings + split[:, 1:] * offsets[:, None] * spreads
        halves = np.where(in_time, halves / _SPLIT, halves)
        times = times + in_time * offsets * halves
        asked = [mask[:, left] for mask in asked]
    raise UnsafeMotion(
        f"The {part} grazes a limit for too long to be shown safe. Keep further from obstacles.",
        subject=part,
        time=float(times[0]),
    )


def _first_intervals(
    spline: Spline, speeds: Array, travels: Sequence[Travel]
) -> tuple[Indices, Array, Array]:
    """Their segments, middles and half lengths. None straddles a waypoint or a travel's end."""
    edges = spline.times
    if travels:
        ends = np.clip([(travel.begin, travel.end) for travel in travels], edges[0], edges[-1])
        edges = np.union1d(edges, ends)
    steps, segments = np.diff(edges), np.searchsorted(spline.times, edges[:-1], side="right") - 1
    pieces = 1 + (speeds.sum(axis=1)[segments] * steps / (2 * _FIRST_TURN)).astype(int)
    halves = np.repeat(steps / (2 * pieces), pieces)
    return np.repeat(segments, pieces), edges[0] + np.cumsum(2 * halves) - halves, halves
