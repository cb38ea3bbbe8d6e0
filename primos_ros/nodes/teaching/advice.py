"""What a teacher should hear of at once. This file imports no ROS."""

from collections.abc import Mapping, Sequence

import numpy as np

from primos_ros.demos import Demonstration
from primos_ros.errors import PrimosError
from primos_ros.model import PriMo
from primos_ros.motion import Robot

LIMIT_ROOM = 0.05  # rad beyond the planner's margin, which variations of a pour need
MIN_TAKES = 4  # fewer say nothing about what is usual
MIN_SPREAD = 0.2  # of the mean amount
MIN_SPREAD_GRAMS = 10.0


def cup_is_tilted(robot: Robot, pose: Mapping[str, float]) -> bool:
    """Whether the robot holds a cup that leans further than it may when carried."""
    q = robot.pose({joint: pose[joint] for joint in robot.joint_names if joint in pose})
    return robot.cup is not None and bool(robot.kinematics.cup_tilt(q) > robot.cup.carrying_tilt)


def limit_warnings(robot: Robot, pose: Mapping[str, float]) -> list[str]:
    """One for each joint that is too near the end of its range for the executor."""
    limits = robot.limits([joint for joint in robot.joint_names if joint in pose])
    q = np.array([pose[joint] for joint in limits.joint_names])
    near = np.minimum(q - limits.lower, limits.upper - q) < limits.margin + LIMIT_ROOM
    return [
        f"{limits.joint_names[index]} is near its limit; the executor may refuse such a movement."
        for index in np.flatnonzero(near)
    ]


def dataset_warnings(demos: Sequence[Demonstration]) -> list[str]:
    """What is amiss with the last demonstration among the others, or with all their amounts."""
    if len(demos) < MIN_TAKES:
        return []
    warnings = []
    try:
        if demos[-1].name in PriMo.fit(demos).summary()["outliers"]:
            warnings.append("This movement is unlike the others.")
    except PrimosError as error:
        warnings.append(f"The data set cannot be fitted as it is: {error}")
    grams = [demo.outcomes["grams"] for demo in demos if "grams" in demo.outcomes]
    enough = max(MIN_SPREAD_GRAMS, MIN_SPREAD * sum(grams) / max(len(grams), 1))
    if len(grams) >= MIN_TAKES and max(grams) - min(grams) < enough:
        warnings.append(
            f"The amounts barely vary ({min(grams):g} to {max(grams):g} g). Pour much more, or "
            "much less, so that the model can learn what changes the amount."
        )
    return warnings
