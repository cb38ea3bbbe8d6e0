"""What the planner is asked, checked before anything is computed from it."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput, NotFound, UnsafeMotion
from primos_ros.model import PriMo
from primos_ros.model.arguments import checked_offset, finite_numbers
from primos_ros.motion.robot.description import Robot

MAX_OFFSET = 1e3


def check_start(start: ArrayLike, joint_names: tuple[str, ...]) -> Array:
    """(d,) finite positions. Raises InvalidInput otherwise."""
    start = finite_numbers("The start pose", start)
    if start.shape != (len(joint_names),):
        raise InvalidInput(
            f"The start pose has shape {start.shape}. Give one position for each of: "
            f"{', '.join(joint_names)}."
        )
    return start


def check_offset(offset: ArrayLike, model: PriMo) -> Array:
    """(d, f) finite weights of a sane size, perhaps given flat. Raises InvalidInput otherwise."""
    offset = checked_offset(offset, model.mean_weights.shape)
    if np.abs(offset).max() > MAX_OFFSET:
        raise InvalidInput(f"The offset has weights beyond ±{MAX_OFFSET:g} rad.")
    return offset


def check_bounds(alpha: Array, lower: Array, upper: Array) -> None:
    """Raises UnsafeMotion if a component of `alpha` is outside its bounds."""
    bounded = alpha.clip(lower, upper)
    for k in np.flatnonzero(bounded != alpha):
        raise UnsafeMotion(
            f"α[{k}] is {alpha[k]:.4g}, past its bound of {bounded[k]:.4g}: that is far from "
            "anything demonstrated.",
            subject=f"alpha[{k}]",
            time=0.0,
            value=float(alpha[k]),
            bound=float(bounded[k]),
        )


def robot_names(robot: Robot, model: PriMo, joint_map: Mapping[str, str]) -> tuple[str, ...]:
    """The robot's names for the model's joints. Raises InvalidInput if it lacks one."""
    for name in sorted(joint_map.keys() - set(model.joint_names)):
        raise NotFound.among("joint in the model", name, model.joint_names)
    names = tuple(joint_map.get(name, name) for name in model.joint_names)
    unknown = [name for name in names if name not in robot.joint_names]
    if unknown:
        raise InvalidInput(
            f"The model's joints {', '.join(unknown)} are not joints of the robot {robot.name}, "
            f"which has {', '.join(robot.joint_names)}. Choose another robot, fit with other "
            "joints, or give a joint map."
        )
    if len(set(names)) < len(names):
        raise InvalidInput("The joint map gives two of the model's joints the same name.")
    return names
