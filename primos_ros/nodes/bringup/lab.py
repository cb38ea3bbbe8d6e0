"""The `ros` section of a robot's YAML: what a lab calls its topics, controllers and hardware."""

import re
from dataclasses import dataclass, field
from typing import Any

from primos_ros.motion import Robot
from primos_ros.motion.robot.config import read_config
from primos_ros.motion.robot.yaml_field import Field

_ROS_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)
_KEYS = (
    *("joint_states", "scale", "controller_manager"),
    *("unreported_arms_at_home", "update_rate", "command_interfaces", "state_interfaces", "arms"),
)
_ARM_KEYS = (
    *("controller", "teaching_controller", "teaching_type", "teaching_parameters"),
    *("holder", "hardware_parameters"),
)


@dataclass(frozen=True)
class LabArm:
    """One arm's controllers and driver. An empty name means that there is none."""

    controller: str
    teaching_controller: str = ""
    teaching_type: str = ""
    teaching_parameters: dict[str, Any] = field(default_factory=dict)
    hardware_parameters: dict[str, str] = field(default_factory=dict)
    holder: bool = True

    @classmethod
    def read(cls, arm: Field, controller: str) -> "LabArm":
        """An arm's entry; `controller` is the name that applies if it gives none."""
        arm.entries(_ARM_KEYS)
        hardware = {}
        for key, entry in arm["hardware_parameters"].entries().items():
            if not isinstance(entry.value, str | int | float):
                raise entry.error("must be a number, a word, true or false")
            hardware[key] = str(entry.value)
        return cls(
            _name(arm["controller"], controller),
            _name(arm["teaching_controller"], ""),
            "" if arm["teaching_type"].value is None else arm["teaching_type"].text(),
            {key: entry.value for key, entry in arm["teaching_parameters"].entries().items()},
            hardware,
            _flag(arm["holder"], cls.holder),
        )


@dataclass(frozen=True)
class Lab:
    """A robot and its ROS side. config/darias.yaml explains each attribute."""

    robot: Robot
    arms: dict[str, LabArm]
    joint_states: str = "joint_states"
    scale: str = "scale"
    controller_manager: str = "controller_manager"
    unreported_arms_at_home: bool = False
    update_rate: int = 500
    command_interfaces: tuple[str, ...] = ("position",)
    state_interfaces: tuple[str, ...] = ("position", "velocity", "effort")

    @classmethod
    def load(cls, source: str) -> "Lab":
        """Load "lwr", "darias", or the path of a robot's YAML.

        Raises:
            InvalidInput: The YAML is wrong; the message names the key.
        """
        settings = read_config(source)
        robot, ros = Robot.from_settings(settings), settings.fields["ros"]
        ros.entries(_KEYS)
        ros["arms"].entries(robot.arms)
        return cls(
            robot,
            {key: LabArm.read(ros["arms"][key], arm.controller) for key, arm in robot.arms.items()},
            joint_states=_name(ros["joint_states"], cls.joint_states),
            scale=_name(ros["scale"], cls.scale),
            controller_manager=_name(ros["controller_manager"], cls.controller_manager),
            unreported_arms_at_home=_flag(ros["unreported_arms_at_home"], False),
            update_rate=round(ros["update_rate"].number(cls.update_rate, 10, 10_000)),
            command_interfaces=_interfaces(ros["command_interfaces"], cls.command_interfaces),
            state_interfaces=_interfaces(ros["state_interfaces"], cls.state_interfaces),
        )


def _name(entry: Field, default: str) -> str:
    if entry.value is not None and not _ROS_NAME.fullmatch(entry.text()):
        raise entry.error("is no ROS name: use letters, digits, underscores and slashes")
    return str(entry.value or default)


def _flag(entry: Field, default: bool) -> bool:
    if not isinstance(entry.value, bool | None):
        raise entry.error("must be true or false")
    return default if entry.value is None else entry.value


def _interfaces(entry: Field, default: tuple[str, ...]) -> tuple[str, ...]:
    names = tuple(item.text() for item in entry.items()) or default
    if "position" not in names:
        raise entry.error("must include position")
    return names
