"""The first YAML for a user's own arm, drawn from its description."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from primos_ros.demos.demonstration import Demonstration
from primos_ros.errors import NotFound
from primos_ros.motion.robot import urdf
from primos_ros.motion.robot.config import VERSION, RobotConfig
from primos_ros.motion.robot.description import Robot
from primos_ros.motion.robot.init.contacts import find_contacts
from primos_ros.motion.robot.init.layout import Layout
from primos_ros.motion.robot.init.outlines import outline
from primos_ros.motion.robot.init.recordings import Recorded, recorded_names
from primos_ros.motion.robot.packages import Packages
from primos_ros.motion.robot.yaml_field import Field

_CAUTIOUS_LIMITS = {"lower": -3.0, "upper": 3.0, "velocity": 0.5}
_CAUTIOUS_ACCELERATION = 5.0

_COMMENTS = {
    "version": "Written by `primos robot init`. Metres, radians and seconds.",
    "arms": "Each arm's joint_trajectory_controller, and its joints.",
    "grippers": "Each has `command`, a GripperCommand action, or a trajectory `controller`.",
    "joint_names": "The name of each joint in the recordings, and on the robot.",
    "home": "Where the simulator starts. Any pose that is clear of everything will do.",
    "locked": "The other joints are taken to stay at these positions. Nothing checks that they do.",
    "limits": "These complete or tighten the description's. A URDF states no acceleration.",
    "cup": "The centre of its inner floor in `link`; z points to its mouth.",
    "scene": "The floor is a plane at this height above the base; remove it if there is none.",
    "close": "These are built close together, so they keep only this distance.",
    "ignore": "NOT checked against each other, as they are near at every pose by design.",
    "guessed": "These are guesses. Measure and correct them, then take them off this list.",
    "shapes": "These replace a link's own: a box (size), cylinder (radius, length) or sphere.",
}
_TO_MEASURE = """
# Before a real robot moves, measure table, bowl and cup, or set them to null if there are none.
# Under scene:
#   table: {xyz: [0.6, 0.0, -0.025], size: [0.8, 1.2, 0.05]}  # its centre and extent
#   bowl: {xyz: [0.55, 0.0, 0.0], radius: 0.12, height: 0.06, scale_height: 0.02}
# cup: {link: LINK, xyz: [0.0, 0.0, 0.1], rpy: [0.0, 0.0, 0.0], radius: 0.036, height: 0.08}
"""


class Template(NamedTuple):
    """A robot's YAML, and what its user must know about it."""

    text: str
    notes: list[str]


def make_template(
    file: Path,
    destination: Path,
    arm: Sequence[str] = (),
    xacro_arguments: Mapping[str, str] | None = None,
    package_folders: Sequence[Path] = (),
    demos: Sequence[Demonstration] = (),
) -> Template:
    """The YAML, to be saved at `destination`, for the URDF or xacro in `file`.

    Args:
        arm: The joints to move; by default, each long chain of joints is an arm.
        demos: Recordings, from which home, the floor, a cup and a bowl are proposed.

    Raises:
        InvalidInput: The description is unreadable, or has no arm that can be checked.
    """
    packages = Packages(file, package_folders)
    description = urdf.expand(file, xacro_arguments or {}, packages)
    joints, layout = urdf.joints_of(description), Layout(description)
    for name in sorted(set(arm) - joints.keys()):
        raise NotFound.among("joint", name, joints)
    chains = [list(arm)] if arm else layout.arms()
    arms = {"" if len(chains) == 1 else f"_{k + 1}": chain for k, chain in enumerate(chains)}
    grippers = {
        f"gripper{k}": found for k, chain in arms.items() if (found := layout.gripper(chain))
    }
    moving = [joints[name] for chain in chains for name in chain]
    used = [name for names in (*chains, *grippers.values()) for name in names]
    outlines = outline(description, chains, packages)
    missing = {name: limits for name in used if (limits := _missing_limits(joints[name]))}
    here = destination.resolve().parent
    content: dict[str, Any] = {
        "version": VERSION,
        "urdf": os.path.relpath(file.resolve(), here),
        "xacro_arguments": dict(xacro_arguments or {}),
        "packages": [os.path.relpath(folder.resolve(), here) for folder in package_folders],
        "arms": {
            f"arm{k}": {"controller": f"arm{k}_controller", "joints": chain}
            for k, chain in arms.items()
        },
        "grippers": {name: _gripper(name, driven) for name, driven in grippers.items()},
        "joint_names": recorded_names(chains, demos) if demos else {},
        "home": {j.name: (j.limits.get("lower", 0) + j.limits.get("upper", 0)) / 2 for j in moving},
        "locked": layout.locked(used),
        "limits": {"acceleration": _CAUTIOUS_ACCELERATION, "joints": missing},
        "cup": None,
        "scene": {"floor": 0.0},
        "close": [],
        "ignore": [],
        "guessed": outlines.guessed,
        "shapes": outlines.shapes,
    }

    def robot() -> Robot:
        fields = Field(content, destination)
        return Robot.from_settings(RobotConfig(fields, file, frozenset(), tuple(package_folders)))

    home, content["close"], content["ignore"] = find_contacts(robot())
    content["home"] = dict(zip(content["home"], home.round(3).tolist(), strict=True))
    notes = [
        f"{name} has no {' or '.join(limits)} limit in the description. Check it under `limits`."
        for name, limits in missing.items()
    ]
    notes += _propose(content, Recorded(robot(), demos)) if demos else []
    # A hard stop must not be guessed.
    for limits in missing.values():
        limits |= {"lower": None, "upper": None} if "lower" in limits else {}
    if outlines.unread:
        notes.append(
            f"{len(outlines.unread)} meshes were not found or not readable. {outlines.unread[0]} "
            "Source their workspace or give --packages, and run this again."
        )
    return Template(_text(content), notes)


def _gripper(name: str, joints: list[str]) -> dict[str, Any]:
    if len(joints) == 1:
        return {"command": f"{name}_controller/gripper_cmd", "joints": joints}
    return {"controller": f"{name}_controller", "joints": joints}


def _missing_limits(joint: urdf.Joint) -> dict[str, float | None]:
    keys = ["velocity"] if joint.kind == "continuous" else _CAUTIOUS_LIMITS
    return {key: _CAUTIOUS_LIMITS[key] for key in keys if key not in joint.limits}


def _propose(content: dict[str, Any], recorded: Recorded) -> list[str]:
    """Write what the recordings suggest into `content`. Returns sentences about it."""
    content["home"] = dict(zip(content["home"], recorded.home.round(4).tolist(), strict=True))
    content["home"] |= recorded.openings
    content["cup"], content["scene"] = recorded.scene()
    notes = ["Home is where the recordings start."]
    if renamed := content["joint_names"]:
        pairs = ", ".join(f"{theirs} is {ours}" for ours, theirs in renamed.items())
        notes.append(f"By their numbers, {pairs}. Check that under `joint_names`.")
    if floor := content["scene"]["floor"]:
        notes.append(f"To leave the recordings room, the floor is put {-floor} m below the base.")
    if content["cup"]:
        content["guessed"] += ["cup", "bowl"]
        notes.append(
            "The hand tips, so it is given a cup that starts upright, and a bowl under it. "
            "If the task is not pouring, remove both."
        )
    return notes


def _text(content: Mapping[str, Any]) -> str:
    lines = []
    for key, value in content.items():
        if value:
            block = key in ("version", "urdf", "home", "locked", "joint_names")
            lines += [f"\n# {_COMMENTS[key]}\n"] if key in _COMMENTS else []
            style = False if block or (key == "scene" and len(value) == 1) else None
            lines.append(yaml.safe_dump({key: value}, default_flow_style=style, sort_keys=False))
            lines += [_TO_MEASURE] if key == "scene" else []
    return "".join(lines).lstrip()
