"""From a model's gripper channel to the strokes of a gripper, between which it holds still.

A decoded channel blurs each step. Followed as it is, it would close early and grasp late.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, zip_longest

import numpy as np

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput
from primos_ros.motion.checks.sweep import Travel
from primos_ros.motion.robot.grippers import Gripper, GripperJoint

LATE = 0.5  # s after a stroke's end by which the fingers are taken to have arrived
ARRIVED = 0.03  # of a joint's range, within which it is taken to be at a position

_SHORTEST = 0.1  # s
_INSTANT = 1e-6  # s
_CUBIC = 1.5  # a trajectory controller's peak speed from rest to rest, over the mean
# Shares of the range that the demonstrations cover:
_RIPPLE = 0.15
_CREEP = 0.5  # over a whole movement; anything slower is holding still
_OUTSIDE = 0.25  # of the joint's range; further out, a channel is in another unit


@dataclass(frozen=True)
class Stroke:
    """A gripper's `joint` goes from `start` to `target`, between the times `begin` and `end`."""

    joint: str
    begin: float
    end: float
    start: float
    target: float

    def retimed(self, slowing: float, delay: float) -> "Stroke":
        """With its times multiplied by `slowing`, and then `delay` s later."""
        return replace(self, begin=delay + slowing * self.begin, end=delay + slowing * self.end)


@dataclass(frozen=True, eq=False)
class GripperChannel:
    """The channel of a model, at `row`, that moves `joint`.

    Attributes:
        speed: The highest mean speed of a stroke.
        taught: (n, T) the demonstrations, as positions of the joint.
    """

    joint: GripperJoint
    row: int
    speed: float
    taught: Array

    @classmethod
    def of(cls, gripper: Gripper, joint: GripperJoint, row: int, taught: Array) -> "GripperChannel":
        """From (n, T) recorded values. Raises InvalidInput if they are not the joint's."""
        positions, room = _as_positions(joint, taught), _OUTSIDE * (joint.upper - joint.lower)
        if positions.min() < joint.lower - room or positions.max() > joint.upper + room:
            raise InvalidInput(
                f"The model's {joint.channel} runs from {taught.min():.4g} to {taught.max():.4g}, "
                f"where the robot expects {joint.recorded[0]:.4g} to {joint.recorded[1]:.4g}. In "
                f"its YAML, give the gripper `channel: {{range: [A, B]}}`: what is recorded when "
                f"{joint.name} is at {joint.lower:.4g} and at {joint.upper:.4g}."
            )
        speed = joint.velocity / (_CUBIC if gripper.controller else 1)
        return cls(joint, row, speed, positions.clip(joint.lower, joint.upper))

    def strokes(
        self, times: Array, values: Array, duration: float, measured: float
    ) -> list[Stroke]:
        """Those of a movement whose channel has (T,) `values` at `times`.

        Args:
            duration: Of the movement at the model's own pace, in s.
            measured: Where the joint stands. If the movement begins elsewhere, the first stroke
                takes it there, and ends `LATE` before time 0.
        """
        low, high = self.taught.min(), self.taught.max()
        positions = _as_positions(self.joint, values).clip(low, high)
        runs = _runs(times, positions, high - low)
        edges = [0, *(index for run in runs for index in run), len(times) - 1]
        holds = zip(edges[::2], edges[1::2], strict=True)
        level, *levels = (self._level(positions[first : last + 1]) for first, last in holds)
        strokes = []
        if abs(level - measured) > ARRIVED * (self.joint.upper - self.joint.lower):
            seconds = max(
                abs(level - measured) / self.speed, self._seconds(level - measured, duration)
            )
            strokes.append(Stroke(self.joint.name, -seconds - LATE, -LATE, measured, level))
        else:
            level = measured
        free = 0.0
        for (first, last), target in zip(runs, levels, strict=True):
            if abs(target - level) < _RIPPLE * (high - low) / 2:
                continue
            # The model blurs a stroke, but keeps the time at which it is half done.
            done = np.abs(positions[first : last + 1] - positions[first])
            halfway = float(np.interp(done[-1] / 2, done, times[first : last + 1]))
            seconds = self._seconds(target - level, duration)
            begin = max(halfway - seconds / 2, free)
            free = begin + max(seconds, abs(target - level) / self.speed)
            strokes.append(Stroke(self.joint.name, begin, free, level, target))
            level = target
        return strokes

    @cached_property
    def _rests(self) -> Array:
        """The positions at which the demonstrations held still, or else all that they passed."""
        steps = np.abs(np.diff(self.taught, axis=1))
        still = steps <= _CREEP * np.ptp(self.taught) / steps.shape[1]
        return np.unique(self.taught[:, 1:][still] if still.any() else self.taught)

    def _level(self, held: Array) -> float:
        """Where to hold: at a demonstrated position, as the blur falls short of a brief grasp."""
        return float(self._rests[np.abs(self._rests - np.median(held)).argmin()])

    def _seconds(self, change: float, duration: float) -> float:
        """How long the demonstrations took for such a change, at their fastest."""
        steps = np.diff(self.taught, axis=1)
        same_way = np.median((steps * np.sign(change)).max(axis=1))
        step = max(same_way, 0.1 * np.abs(steps).max())
        return max(_SHORTEST, float(abs(change) / step * duration / steps.shape[1]))


def travels(place: int, strokes: Sequence[Stroke]) -> Iterator[Travel]:
    """Where the grippers' joint at `place` can be from its first stroke on, for the checks."""
    for stroke, after in zip_longest(strokes, strokes[1:]):
        ends = sorted((stroke.start, stroke.target))
        # One that prepares the movement happens at its first pose.
        yield Travel(place, stroke.begin, max(stroke.end + LATE, _INSTANT), *ends)
        yield Travel(place, stroke.end, after.begin if after else np.inf, *[stroke.target] * 2)


def _as_positions(joint: GripperJoint, values: Array) -> Array:
    first, last = joint.recorded
    return joint.lower + (values - first) * (joint.upper - joint.lower) / (last - first)


def _runs(times: Array, positions: Array, span: float) -> list[tuple[int, int]]:
    """The first and last index of each stretch that moves one way, and by more than a ripple."""
    slopes = np.diff(positions) / np.diff(times)
    ways = np.sign(slopes) * (np.abs(slopes) > _CREEP * span / times[-1])
    runs, first = [], 0
    for way, samples in groupby(ways.tolist()):
        last = first + len(list(samples))
        if way and abs(positions[last] - positions[first]) > _RIPPLE * span:
            runs.append((first, last))
        first = last
    return runs
