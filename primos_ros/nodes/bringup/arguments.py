"""The launch arguments that several launch files share, and how their text is read."""

from collections.abc import Collection
from pathlib import Path

from primos_ros.errors import InvalidInput, NotFound

# Name: (default, description). The defaults suit a real robot; simulators pass their own.
SHARED = {
    "robot": ("darias", "lwr, darias, or a robot's YAML, such as `primos robot init` writes."),
    "namespace": ("", "Namespace of every node. Each run on a ROS domain needs its own."),
    "arms": ("all", "The arms that may move: their names with commas between, both, or all."),
    "data_dir": ("", "Folder of data sets, models and logs; ~/.ros/primos if empty."),
    "model": ("", "A model in data_dir for the executor to load at start."),
    "speed_scale": ("0.5", "The share of the rated joint speeds that may be used, up to 1."),
    "start_stopped": ("true", "Refuse movements until executor/resume is called."),
    "parameters": ("", "A ROS parameter file for recorder, fitter and executor. It wins."),
    "rviz": ("false", "Show the robot and the planned path in RViz."),
}
SIMULATED = {"speed_scale": "1.0", "start_stopped": "false"}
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
