"""The launch arguments that several launch files share, and how their text is read."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from primos_ros.errors import InvalidInput, NotFound
from primos_ros.nodes.bringup.lab import Lab

# Name: (default, description). The defaults suit a real robot; simulators pass their own.
SHARED = {
    "robot": ("darias", "lwr, darias, or a robot's YAML, such as `primos robot init` writes."),
    "namespace": ("", "Namespace of every node. Each run on a ROS domain needs its own."),
    "arms": ("all", "The arms that may move: their names with commas between, both, or all."),
    "data_dir": ("", "Folder of data sets, models and logs; ~/.ros/primos if empty."),
    "model": ("", "A model in data_dir for the executor to load at start."),
    "speed_scale": ("0.5", "The share of the rated joint speeds that may be used, up to 1."),
    "start_stopped": ("true", "Refuse movements until executor/resume is called."),
    "require_measured_scene": ("true", "Refuse resume until the YAML gives table, bowl and cup."),
    "outcome_topics": ("", "Outcomes that arrive on outcomes/NAME, as NAME,...; else the YAML's."),
    "parameters": ("", "A ROS parameter file for recorder, fitter and executor. It wins."),
    "rviz": ("false", "Show the robot and the planned path in RViz."),
}
SIMULATED = {"speed_scale": "1.0", "start_stopped": "false", "require_measured_scene": "false"}
DISCOVERY_RANGE = (
    "LOCALHOST",
    "How far simulated or mock hardware and its nodes can be seen: LOCALHOST or SUBNET.",
)


def listed(text: str) -> list[str]:
    """The words between commas."""
    return [word.strip() for word in text.split(",") if word.strip()]


def chosen_arms(text: str, arms: Collection[str]) -> tuple[str, ...]:
    """The arms that `arms:=` names, in the robot's order.

    Raises:
        NotFound: The robot has no such arm.
    """
    names = list(arms) if text in ("all", "both") else listed(text) or [text]
    for name in names:
        if name not in arms:
            raise NotFound.among("arm", name, [*arms, "all"])
    return tuple(name for name in arms if name in names)


def by_arm(text: str, arms: Collection[str]) -> dict[str, str]:
    """Read "right:one,left:other". With one arm, its name may be left out.

    Raises:
        InvalidInput: An entry belongs to none of `arms`.
    """
    names = {}
    for entry in listed(text):
        arm, _, name = entry.rpartition(":")
        if not arm and len(arms) == 1:
            (arm,) = arms
        if arm not in arms:
            raise InvalidInput(f"Write {entry!r} as ARM:NAME, with one of {', '.join(arms)}.")
        names[arm] = name
    return names


def absolute(text: str) -> str:
    """A path that other processes can open, whatever their working folder."""
    return str(Path(text).expanduser().absolute())


def robot_source(text: str) -> str:
    """A built-in robot's name as it is, and a file by its absolute path."""
    return absolute(text) if Path(text).expanduser().is_file() else text


def with_arguments(lab: Lab, values: Mapping[str, str]) -> Lab:
    """The lab, with the names that nodes.launch.py was given in place of the YAML's.

    Raises:
        InvalidInput: An argument cannot be read.
    """
    names = ("joint_states", "scale", "bowl", "controller_manager")
    changes: dict[str, Any] = {name: values[name] for name in names if values[name]}
    if at_home := values["unreported_arms_at_home"].lower():
        if at_home not in ("true", "false"):
            raise InvalidInput(f"unreported_arms_at_home:={at_home} is neither true nor false.")
        changes["unreported_arms_at_home"] = at_home == "true"
    arms = chosen_arms(values["arms"], lab.arms)
    controllers = by_arm(values["controllers"], arms)
    teaching = by_arm(values["teaching_controllers"], arms)
    changes["arms"] = {
        name: replace(
            arm,
            controller=controllers.get(name) or arm.controller,
            teaching_controller=teaching.get(name, arm.teaching_controller),
        )
        for name, arm in lab.arms.items()
    }
    return replace(lab, **changes)
