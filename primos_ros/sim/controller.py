"""The rules of ros2_control's joint_trajectory_controller (Jazzy, default parameters).

Like the original, it checks neither limits nor NaN, so that what passes here passes there.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.motion.curves.interpolation import Spline

END_VELOCITY = float(np.finfo(np.float32).eps)
DISABLED = -1.0  # as a tolerance


class Ending(Enum):
    """Why a goal ended."""

    REACHED = "Goal successfully reached."
    CANCELED = "Canceled; holding the measured position."
    PREEMPTED = "Replaced by a newer goal."
    DEACTIVATED = "The controller was deactivated."
    LEFT_PATH = "The path tolerance was exceeded."
    LATE = "The goal was not reached within the goal time tolerance."


class Point(NamedTuple):
    """One waypoint; any of its arrays may be empty."""

    time: float
    positions: Sequence[float]
    velocities: Sequence[float] = ()
    accelerations: Sequence[float] = ()
    effort: Sequence[float] = ()


@dataclass(frozen=True)
class TrajectoryGoal:
    """A trajectory goal. Tolerances are (position, velocity, acceleration) by joint."""

    joint_names: Sequence[str]
    points: Sequence[Point]
    stamp: float = 0.0
    path_tolerance: Mapping[str, Sequence[float]] = field(default_factory=dict)
    goal_tolerance: Mapping[str, Sequence[float]] = field(default_factory=dict)
    goal_time: float = 0.0


def rejection(goal: TrajectoryGoal, joint_names: Sequence[str], now: float) -> str | None:
    """Why an active controller of these joints rejects the goal, or None."""
    count = len(joint_names)
    if len(goal.joint_names) != count:
        return f"it has {len(goal.joint_names)} joints and the controller {count}"
    if not goal.points:
        return "it has no points"
    if unknown := set(goal.joint_names) - set(joint_names):
        return f"the controller has no joint {min(unknown)!r}"
    if any(abs(velocity) > END_VELOCITY for velocity in goal.points[-1].velocities):
        return "its last point has a velocity"
    if goal.stamp and goal.stamp + goal.points[-1].time < now:
        return "it ends in the past"
    if any(second.time <= first.time for first, second in pairwise(goal.points)):
        return "its times do not increase strictly"
    for point in goal.points:
        derivatives = {len(point.velocities), len(point.accelerations)}
        if len(point.positions) != count or derivatives - {0, count}:
            return "a point has the wrong number of values"
        if len(point.effort):
            return "it gives efforts to a position controller"
    return None


def tolerances(goal: TrajectoryGoal, joint_names: Sequence[str]) -> tuple[Array, Array, float]:
    """Path and goal position bounds, and the goal time; infinite where unchecked."""
    tables = (goal.path_tolerance, goal.goal_tolerance)
    given = [value for table in tables for values in table.values() for value in values]
    if any(set(table) - set(joint_names) for table in tables) or any(
        value < 0 and value != DISABLED for value in [*given, goal.goal_time]
    ):
        return np.full(len(joint_names), np.inf), np.full(len(joint_names), np.inf), np.inf
    bounds = np.array([[table.get(name, (0.0,))[0] for name in joint_names] for table in tables])
    bounds[bounds <= 0] = np.inf
    return bounds[0], bounds[1], goal.goal_time if goal.goal_time > 0 else np.inf


class Run:
    """An accepted goal being followed, from the measured state at `now`.

    Attributes:
        time: Seconds along the trajectory; negative before its start. Under speed scaling it runs
            slower than the clock, from the moment that the goal is accepted.
    """

    def __init__(
        self,
        goal: TrajectoryGoal,
        joint_names: Sequence[str],
        now: float,
        positions: Array,
        velocities: Array,
    ) -> None:
        self.start = goal.stamp or now
        self._path_bound, self._goal_bound, self._goal_time = tolerances(goal, joint_names)
        # A name given twice leaves another joint unnamed, and that one stays where it is.
        self._columns = [joint_names.index(name) for name in goal.joint_names]
        self._initial = positions.copy()
        measured = Point(
            now - self.start, positions[self._columns].tolist(), velocities[self._columns].tolist()
        )
        self._points = [measured, *goal.points]
        self._next, self.time, self._sampled = 0, measured.time, now
        self._segment: Spline | None = None
        self.positions, self.velocities = positions.copy(), velocities.copy()

    def judge(self, measured: Array) -> Ending | None:
        """Why the goal ends, if it does, given the positions measured at the last sample's time."""
        error = np.abs(self.positions - measured)
        if self._next < len(self._points):
            return Ending.LEFT_PATH if (error > self._path_bound).any() else None
        if not (error > self._goal_bound).any():
            return Ending.REACHED
        return Ending.LATE if self.time - self._points[-1].time > self._goal_time else None

    def sample(self, now: float, scaling: float = 1.0) -> None:
        """Set the desired `positions` and unscaled `velocities`. Time must not run backwards."""
        time = self.time = self.time + scaling * (now - self._sampled)
        self._sampled = now
        reached = self._next
        while self._next < len(self._points) and time >= self._points[self._next].time:
            self._next += 1
        self.positions, self.velocities = self._initial.copy(), np.zeros_like(self._initial)
        if self._next == len(self._points):
            self.positions[self._columns] = self._points[-1].positions
            return
        if self._segment is None or self._next != reached:
            self._segment = _segment(*self._points[self._next - 1 : self._next + 1])
        self.positions[self._columns], self.velocities[self._columns], _ = self._segment(time)


def _segment(first: Point, second: Point) -> Spline:
    """Linear, cubic or quintic, by what both ends supply."""
    cubic = len(first.velocities) and len(second.velocities)
    quintic = cubic and len(first.accelerations) and len(second.accelerations)
    return Spline(
        np.array([first.time, second.time]),
        np.array([first.positions, second.positions]),
        np.array([first.velocities, second.velocities]) if cubic else None,
        np.array([first.accelerations, second.accelerations]) if quintic else None,
    )
