"""The `ros` section of a robot's YAML: what a lab calls its topics, controllers and hardware."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from primos_ros.errors import InvalidInput
from primos_ros.motion import Robot
from primos_ros.motion.robot.config import read_config
from primos_ros.motion.robot.yaml_field import Field
from primos_ros.nodes.ros1.wire.rpc import master_address

_ROS_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)
_KEYS = (
    *("joint_states", "scale", "bowl", "controller_manager"),
    *("outcome_topics", "serial_scale", "ros1_master", "unreported_arms_at_home"),
    *("update_rate", "command_interfaces", "state_interfaces", "arms"),
)
_ARM_KEYS = (
    *("controller", "teaching_controller", "teaching_type", "teaching_parameters"),
    *("driver_resets_command", "holder", "hardware_parameters"),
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
    driver_resets_command: bool = False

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
            _flag(arm["driver_resets_command"], cls.driver_resets_command),
        )


@dataclass(frozen=True)
class Lab:
    """A robot and its ROS side. config/darias.yaml explains each attribute."""

    robot: Robot
    arms: dict[str, LabArm]
    joint_states: str = "joint_states"
    scale: str = "scale"
    bowl: str = "bowl"
    outcome_topics: tuple[str, ...] = ()
    serial_scale: dict[str, str | int] = field(default_factory=dict)
    ros1_master: str = ""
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
            bowl=_name(ros["bowl"], cls.bowl),
            outcome_topics=tuple(
                _name(item, item.text()) for item in ros["outcome_topics"].items()
            ),
            serial_scale=_serial_scale(ros["serial_scale"]),
            ros1_master=_master(ros["ros1_master"]),
            controller_manager=_name(ros["controller_manager"], cls.controller_manager),
            unreported_arms_at_home=_flag(ros["unreported_arms_at_home"], False),
            update_rate=round(ros["update_rate"].number(cls.update_rate, 10, 10_000)),
            command_interfaces=_interfaces(ros["command_interfaces"], cls.command_interfaces),
            state_interfaces=_interfaces(ros["state_interfaces"], cls.state_interfaces),
        )

    def simulated(self) -> "Lab":
        """The same robot in a simulator, where no name may lead to the lab's devices."""
        arms = {name: LabArm(arm.controller) for name, arm in self.robot.arms.items()}
        return Lab(self.robot, arms, outcome_topics=self.outcome_topics)

    def with_arms(self, names: Iterable[str]) -> "Lab":
        """The same lab with these arms alone in `arms`."""
        return replace(self, arms={name: self.arms[name] for name in names})


def _serial_scale(entry: Field) -> dict[str, str | int]:
    """The scale node's parameters; it knows the defaults and the protocols."""
    given = entry.entries(("port", "protocol", "baud_rate", "framing"))
    if not given:
        return {}
    parameters: dict[str, str | int] = {"port": entry["port"].text()}
    if "baud_rate" in given:
        parameters["baud_rate"] = round(entry["baud_rate"].number(None, 50, 4e6))
    return parameters | {key: entry[key].text() for key in ("protocol", "framing") if key in given}


def _master(entry: Field) -> str:
    if entry.value is None:
        return ""
    try:
        master_address(entry.text())
    except InvalidInput:
        raise entry.error("must be the lab's ROS_MASTER_URI, such as http://HOST:11311") from None
    return entry.text()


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
