"""Which of a model's channels are a robot's arm joints, which its grippers, and which stand."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.channels import is_gripper
from primos_ros.errors import InvalidInput, NotFound
from primos_ros.model import PriMo
from primos_ros.motion.curves.interpolation import Indices
from primos_ros.motion.gripping import GripperChannel
from primos_ros.motion.robot.description import Robot
from primos_ros.motion.robot.urdf import leader_of

_STILL_ANGLE = 0.01  # rad
_STILL_SHARE = 0.03  # of a gripper's range, or of its reading if the range is not known
_STILL_LENGTH = 1e-3  # m


@dataclass(frozen=True, eq=False)
class Channels:
    """A model's channels, sorted for one robot.

    Attributes:
        joint_names: The d arm joints, by the robot's names and in the model's order.
        rows: (d,) their places among the model's channels.
        grippers: The channels that move a gripper's joint.
        foreign: Channels that stand, and of which the robot knows nothing.
    """

    joint_names: tuple[str, ...]
    rows: Indices
    grippers: tuple[GripperChannel, ...]
    foreign: tuple[str, ...]

    @classmethod
    def match(cls, robot: Robot, model: PriMo, joint_map: Mapping[str, str]) -> "Channels":
        """Raises InvalidInput if a channel moves and the robot has nothing to move with it."""
        for name in sorted(joint_map.keys() - set(model.joint_names)):
            raise NotFound.among("joint in the model", name, model.joint_names)
        names = [joint_map.get(name, name) for name in model.joint_names]
        if len(set(names)) < len(names):
            raise InvalidInput("The joint map gives two of the model's joints the same name.")
        taught = dict(zip(names, np.moveaxis(model.taught.positions, -1, 0), strict=True))
        arm = [name for name in names if name in robot.joint_names]
        read = {each.channel for each in robot.gripper_joints.values()} & {*names}
        driven = {name for name, each in robot.gripper_joints.items() if each.channel in read}
        # A finger that mimics another, or that the YAML reads from another column, adds nothing.
        followers = {n for n, j in robot.joints.items() if leader_of(j, robot.joints)[0] in driven}
        rest = [name for name in names if name not in {*arm, *read, *followers}]
        unknown = [name for name in rest if not arm or _moves(name, taught[name])]
        if unknown or not arm:
            raise _refusal(robot, unknown or names, bool(arm))
        grippers = [
            GripperChannel.of(gripper, joint, names.index(joint.channel), taught[joint.channel])
            for gripper in robot.grippers.values()
            for joint in gripper.joints
            if joint.channel in read
            and _travel(taught[joint.channel]) > _STILL_SHARE * np.ptp(joint.recorded)
        ]
        foreign = [name for name in rest if name not in robot.joints and not is_gripper(name)]
        rows = np.array([names.index(name) for name in arm])
        return cls(tuple(arm), rows, tuple(grippers), tuple(foreign))


def _travel(taught: Array) -> float:
    """The furthest that a channel, (n, T), moves within one demonstration."""
    return float(np.ptp(taught, axis=1).max())


def _moves(name: str, taught: Array) -> bool:
    if is_gripper(name):
        return _travel(taught) > max(_STILL_LENGTH, _STILL_SHARE * float(np.abs(taught).max()))
    return _travel(taught) > _STILL_ANGLE


def _refusal(robot: Robot, unknown: list[str], has_arm: bool) -> InvalidInput:
    if not has_arm or not all(map(is_gripper, unknown)):
        return InvalidInput(
            f"The model's joints {', '.join(unknown)} are not joints of the robot {robot.name}, "
            f"which has {', '.join(robot.joint_names)}. Choose another robot, fit with other "
            "joints, or give a joint map. If one is a gripper, add it to `grippers` in the YAML."
        )
    name = unknown[0]
    channel = f"channel: {{name: {name}, range: [AT_LOWER_LIMIT, AT_UPPER_LIMIT]}}"
    gripper = "grippers: {hand: {command: gripper_controller/gripper_cmd, joints: "
    if robot.grippers:
        advice = f"give its gripper `{channel}`"
    elif name in robot.joints:
        advice = f"take it out of `locked` and add `{gripper}[{name}]}}}}`"
    else:
        advice = f"add `{gripper}[FINGER_JOINT], {channel}}}}}`"
    return InvalidInput(
        f"The model moves {name}, but no gripper of the robot {robot.name} follows it. In the "
        f"robot's YAML, {advice}; docs/robots.md explains the keys. To move the arm alone, fit "
        "again with --joints and the arm's joints."
    )
