"""Signs that a model was not taught on this arm, or not from here. No check can rule that out."""

from collections.abc import Iterator

import numpy as np

from primos_ros.arrays import Array
from primos_ros.model import PriMo
from primos_ros.motion.channels import Channels
from primos_ros.motion.checks.pairs import Pairs
from primos_ros.motion.checks.sweep import Stance
from primos_ros.motion.robot.description import Robot

_FAR = 2.0  # rad, for one joint
_PAST_A_LIMIT = 0.1  # rad; real stops lie a little outside the stated ones
_LOOKS = 8  # at each of a few demonstrations
_DEMONSTRATIONS = 4
_TOUCHING = 1e-4  # m


def model_doubts(
    robot: Robot, model: PriMo, channels: Channels, pairs: Pairs, stance: Stance
) -> Iterator[str]:
    """One sentence if the demonstrations do not look like this robot's."""
    names, taught = channels.joint_names, model.taught.positions[..., channels.rows]
    signs = []
    if channels.foreign:
        signs.append(f"it also has {', '.join(channels.foreign)}, which the robot lacks")
    for arm in robot.arms.values():
        lacking = [name for name in arm.joint_names if name not in names]
        if 0 < len(lacking) < len(arm.joint_names):
            signs.append(f"it lacks {', '.join(lacking)}")
    for column, name in enumerate(names):
        rated, positions = robot.joints[name].limits, taught[..., column]
        past = positions - positions.clip(rated.get("lower", -np.inf), rated.get("upper", np.inf))
        if np.abs(past).max() > _PAST_A_LIMIT:
            furthest = positions.flat[np.abs(past).argmax()]
            signs.append(f"its {name} went to {furthest:.2f} rad, where this robot's cannot")
    looks = taught[:_DEMONSTRATIONS, :: max(1, taught.shape[1] // _LOOKS)].reshape(-1, len(names))
    for pair in list(pairs.near(_TOUCHING, stance.body_poses(looks)))[:1]:
        if set(pair) <= {shape.link for shape in robot.shapes} and len(robot.arms) == 1:
            signs.append(f"its demonstrations would put {pair[0]} inside {pair[1]}")
    if signs:
        yield (
            f"The model may have been taught on another arm than {robot.name}, whose joints have "
            f"the same names: {'; '.join(signs[:3])}."
        )


def start_doubts(joint_names: tuple[str, ...], start: Array, goal: Array) -> Iterator[str]:
    """One sentence if the way from `start` to the movement's start `goal`, each (d,), is long."""
    joint = int(np.abs(goal - start).argmax())
    if abs(goal[joint] - start[joint]) > _FAR:
        yield (
            f"The movement starts far from the arm: {joint_names[joint]} has to turn from "
            f"{start[joint]:.2f} to {goal[joint]:.2f} rad first. Make sure that the model was "
            "taught on this arm, and that the way is clear."
        )
