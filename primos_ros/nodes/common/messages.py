"""Conversions between messages and the core's types."""

import math
from array import array
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration, Time
from numpy.typing import ArrayLike
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from primos_ros import msg
from primos_ros.demos.outcomes import checked_name
from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import InvalidInput
from primos_ros.msg import Outcome

MAX_OUTCOMES = 100


def seconds(time: Time | Duration) -> float:
    """A stamp or duration in seconds."""
    return float(time.sec + time.nanosec * 1e-9)


def _split(value: float) -> dict[str, int]:
    sec, nanosec = divmod(round(value * 1e9), 10**9)
    return {"sec": sec, "nanosec": nanosec}


def duration_message(value: float) -> Duration:
    """Seconds as a Duration."""
    return Duration(**_split(value))


def time_message(value: float) -> Time:
    """Seconds as a stamp."""
    return Time(**_split(value))


def floats(values: ArrayLike) -> "array[float]":
    """A float64[] field's value; this type skips rclpy's check of each element."""
    return array("d", np.asarray(values, dtype=np.float64).tobytes())


def trajectory_message(trajectory: Trajectory) -> JointTrajectory:
    """The waypoints with a zero stamp."""
    message = JointTrajectory(joint_names=list(trajectory.joint_names))
    width = len(trajectory.joint_names)
    positions, velocities = floats(trajectory.positions), floats(trajectory.velocities)
    accelerations = floats(trajectory.accelerations)
    for index, time in enumerate(trajectory.times.tolist()):
        row = slice(index * width, (index + 1) * width)
        point = JointTrajectoryPoint(
            positions=positions[row],
            velocities=velocities[row],
            accelerations=accelerations[row],
            time_from_start=duration_message(time),
        )
        message.points.append(point)
    return message


def outcome_messages(outcomes: Mapping[str, float]) -> list[Outcome]:
    """Outcomes by name as messages."""
    return [Outcome(name=name, value=float(value)) for name, value in outcomes.items()]


def prediction_messages(predictions: Mapping[str, Any]) -> list[msg.Prediction]:
    """The model's predictions by name as messages."""
    return [
        msg.Prediction(name=name, mean=float(prediction.mean), std=float(prediction.std))
        for name, prediction in predictions.items()
    ]


def outcomes_by_name(messages: Iterable[Outcome]) -> dict[str, float]:
    """Outcome messages as a dictionary.

    Raises:
        InvalidInput: A name is empty or repeated, a value is not finite, or there are too many.
    """
    outcomes: dict[str, float] = {}
    for outcome in messages:
        if len(outcomes) == MAX_OUTCOMES:
            raise InvalidInput(f"A request may carry at most {MAX_OUTCOMES} outcomes.")
        if checked_name(outcome.name) in outcomes:
            raise InvalidInput(f"Outcome {outcome.name!r} is given twice.")
        if not math.isfinite(outcome.value):
            raise InvalidInput(f"Outcome {outcome.name!r} is {outcome.value}; give a number.")
        outcomes[outcome.name] = outcome.value
    return outcomes
