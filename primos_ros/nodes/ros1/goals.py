"""A ROS 2 goal, rewritten so that ROS 1's controller does the same with it, or refused."""

import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import InvalidInput, NotReady
from primos_ros.motion.curves.interpolation import Spline
from primos_ros.nodes.ros1.command import SAME_SPEED, Command, Course
from primos_ros.nodes.ros1.wire import messages
from primos_ros.sim.controller import DISABLED, Point, TrajectoryGoal, rejection, tolerances

SAME_POSITION = 0.005  # rad
ACCELERATION = 10.0  # rad/s², assumed while the command is not seen
SHORTEST_CREEP = 0.1  # s
FOR_EVER = 1e6  # s; ROS 1 reads a goal time of zero as no patience at all


def translate(
    goal: TrajectoryGoal, joint_names: Sequence[str], command: Command, *, following: bool
) -> Any:
    """The ROS 1 goal. `following` says that the controller is at work on an earlier one.

    Raises:
        InvalidInput: It is malformed, or the command would jump.
        NotReady: It has a stamp, and the controller's state is not known.
    """
    now = time.time()
    if reason := rejection(goal, joint_names, now) or _hazard(goal):
        raise InvalidInput(f"The goal is rejected: {reason}.")
    points, stamp = [point[:4] for point in goal.points], 0
    if goal.stamp:
        state, offset = command.state, command.clock.offset
        if state is None or offset is None:
            raise NotReady("The controller reports no state. Is it running?")
        start, lead = goal.stamp, goal.stamp - now
        if lead <= 0:
            # An idle command is still where it was at its last state.
            known = (state.stamp + offset) * 1e-9 if following or state.moving else now
            commanded = state.commanded(goal.joint_names)
            _require_continuation(goal.points, known - start, -lead, *commanded)
        elif points[0][0] <= 0:
            # The controller would step to this point. Give it the longer time to close the gap:
            # until the start, or until the next point.
            later = [point for point in points if point[0] > 0]
            if points[0][0] == 0 and lead > max([SHORTEST_CREEP, *(p[0] for p in later[:1])]):
                start, later = now, [(point[0] + lead, *point[1:]) for point in points]
            points = later
        if not points or not 0 < (stamp := round(start * 1e9) - offset) < 2**31 * 10**9:
            raise InvalidInput("The goal is rejected: it starts too soon or too late.")
    path, end, goal_time = tolerances(goal, joint_names)
    return messages.new(
        messages.GOAL,
        messages.trajectory(goal.joint_names, points, stamp),
        _bounds(joint_names, path, 0.0),
        # By default ROS 1 also wants a measured speed under 0.01 rad/s, which noise exceeds.
        _bounds(joint_names, end, DISABLED),
        messages.duration(min(goal_time, FOR_EVER) if np.isfinite(end).any() else 0.0),
    )


def course_of(goal: TrajectoryGoal, sent: float) -> Course:
    """What is needed to brake along a goal that was sent at that wall time."""
    times, *states = _columns(goal.points)
    trajectory = None
    if len(states) == 3 and len(times) > 1:
        trajectory = Trajectory(times, states[0], states[1], states[2], tuple(goal.joint_names))
    return Course(trajectory, goal.stamp or sent)


def _columns(points: Sequence[Point]) -> list[Any]:
    """Times, positions, and the derivatives that every point has."""
    times, *states = list(zip(*points, strict=True))[:4]
    orders = next((order for order, rows in enumerate(states) if not all(map(len, rows))), 3)
    return [np.array(each) for each in (times, *states[:orders])]


def _hazard(goal: TrajectoryGoal) -> str | None:
    """What ROS 2's controller lets through, and nothing can be gained by passing on."""
    if len(set(goal.joint_names)) < len(goal.joint_names):
        return "it names a joint twice"
    total = sum(sum(values) for point in goal.points for values in point[1:4])
    return None if math.isfinite(total) else "it has a value that is not finite"


def _require_continuation(
    points: Sequence[Point], known: float, now: float, positions: Array, velocities: Array
) -> None:
    """The controller rushes from its present command to the first point that is still ahead.

    The command had this state at `known`; that and `now` are on the points' axis.
    """
    # A braking goal may leave out the points that are past, also those since the last state.
    blind = max(points[0].time - known, 0.0) if points[0].time <= now else 0.0
    wanted, speeds, _ = Spline(*_columns(points))(known + blind)
    gap = np.abs(wanted - positions - blind * velocities).max()
    gain = ACCELERATION * blind * bool(velocities.any())
    if gap > SAME_POSITION + gain * blind or np.abs(speeds - velocities).max() > SAME_SPEED + gain:
        raise InvalidInput(
            "The goal is rejected: its stamp has passed, and it does not continue the present "
            f"command ({gap:.3f} rad away), so the arm would lunge."
        )


def _bounds(joint_names: Sequence[str], positions: Array, velocity: float) -> list[Any]:
    """Where a goal sets no bound, the lab's own applies."""
    return [
        messages.new(messages.TOLERANCE, name, bound if bound < np.inf else 0.0, velocity, 0.0)
        for name, bound in zip(joint_names, positions.tolist(), strict=True)
    ]
