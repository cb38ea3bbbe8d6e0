"""FollowJointTrajectory goals as the plain values that `sim.controller` judges and follows."""

from collections.abc import Sequence
from typing import Any

from control_msgs.action import FollowJointTrajectory

from primos_ros.nodes.common.messages import seconds
from primos_ros.sim.controller import Ending, Point, TrajectoryGoal

_Result = FollowJointTrajectory.Result
_ERROR_CODES = {
    Ending.REACHED: _Result.SUCCESSFUL,
    Ending.CANCELED: _Result.SUCCESSFUL,
    Ending.PREEMPTED: _Result.INVALID_GOAL,
    Ending.DEACTIVATED: _Result.INVALID_GOAL,
    Ending.LEFT_PATH: _Result.PATH_TOLERANCE_VIOLATED,
    Ending.LATE: _Result.GOAL_TOLERANCE_VIOLATED,
}


def goal_of(message: FollowJointTrajectory.Goal) -> TrajectoryGoal:
    """The goal that a message asks for."""

    def table(tolerances: Any) -> dict[str, Sequence[float]]:
        return {each.name: (each.position, each.velocity, each.acceleration) for each in tolerances}

    points = [
        Point(seconds(p.time_from_start), p.positions, p.velocities, p.accelerations, p.effort)
        for p in message.trajectory.points
    ]
    return TrajectoryGoal(
        message.trajectory.joint_names,
        points,
        seconds(message.trajectory.header.stamp),
        table(message.path_tolerance),
        table(message.goal_tolerance),
        seconds(message.goal_time_tolerance),
    )


def result_of(ending: Ending) -> FollowJointTrajectory.Result:
    """The result that the real controller gives for an ending."""
    return _Result(error_code=_ERROR_CODES[ending], error_string=ending.value)
