"""The first YAML for a user's own arm, drawn from its description."""

import math
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from primos_ros.errors import InvalidInput, NotFound
from primos_ros.motion.checks.pairs import Pairs
from primos_ros.motion.robot import urdf
from primos_ros.motion.robot.config import VERSION, RobotConfig
from primos_ros.motion.robot.description import Robot
from primos_ros.motion.robot.init.outlines import outline
from primos_ros.motion.robot.yaml_field import Field

_ARM_JOINTS = 5  # A shorter chain beside a longer one is a finger, a neck or a wheel.
_CAUTIOUS_VELOCITY = 0.5
_CAUTIOUS_ACCELERATION = 5.0
_SAMPLES = 300
_MOSTLY = 0.7

_COMMENTS = {
    "version": "Written by `primos robot init`. Metres, radians and seconds.",
    "arms": "Each arm's joint_trajectory_controller, and its joints.",
    "home": "Where the simulator starts. Any pose that is clear of everything will do.",
    "locked": "The other joints are taken to stay at these positions. Nothing checks that they do.",
    "limits": "These complete or tighten the description's. A URDF states no acceleration.",
    "scene": "The floor is the plane of the robot's base; remove it if the robot reaches below.",
    "ignore": "NOT checked against each other, as their shapes are too near at most poses.",
    "guessed": "These links' shapes are guesses. Correct them below, then take them off this list.",
    "shapes": "These replace a link's own: a box (size), cylinder (radius, length) or sphere.",
}
_TO_MEASURE = """
# Before a real robot moves, measure these three, or set them to null if there are none.
# Under scene:
#   table: {xyz: [0.6, 0.0, -0.025], size: [0.8, 1.2, 0.05]}  # its centre and extent
#   bowl: {xyz: [0.55, 0.0, 0.0], radius: 0.12, height: 0.06, scale_height: 0.02}
# cup: {link: LINK, xyz: [0.0, 0.0, 0.1], rpy: [0.0, 0.0, 0.0], radius: 0.036, height: 0.08}
"""


class Template(NamedTuple):
    """A robot's YAML, and what its user must know about it."""

    text: str
    notes: list[str]


def find_arms(joints: Mapping[str, urdf.Joint]) -> list[list[str]]:
    """The long unbranched chains of rotary joints that no other joint mimics."""
    coupled = {name for j in joints.values() if j.mimic for name in (j.name, j.mimic[0])}
    carrier: dict[str, str | None] = {}
    for joint in joints.values():
        carrier[joint.child] = carrier.get(joint.parent) if joint.kind == "fixed" else joint.name
    moving = [joint for joint in joints.values() if joint.kind != "fixed"]
    branches = Counter(carrier.get(joint.parent) for joint in moving)
    chains: dict[str | None, list[str]] = {}
    for joint in moving:
        if joint.kind in urdf.ROTARY and joint.name not in coupled:
            before = carrier.get(joint.parent)
            chain = chains.pop(before, []) if branches[before] == 1 else []
            chains[joint.name] = [*chain, joint.name]
    if not chains:
        raise InvalidInput("The description has no revolute joint, so it has no arm to move.")
    shortest = min(_ARM_JOINTS, max(map(len, chains.values())))
    return [chain for chain in chains.values() if len(chain) >= shortest]


def make_template(
    file: Path,
    destination: Path,
    arm: Sequence[str] = (),
    xacro_arguments: Mapping[str, str] | None = None,
    package_folders: Sequence[Path] = (),
) -> Template:
    """The YAML, to be saved at `destination`, for the URDF or xacro in `file`.

    Args:
        arm: The joints to move; by default, each long chain of joints is an arm.

    Raises:
        InvalidInput: The description is unreadable, or has no arm that can be checked.
    """
    description = urdf.expand(file, xacro_arguments or {})
    joints = urdf.joints_of(description)
    for name in sorted(set(arm) - joints.keys()):
        raise NotFound.among("joint", name, joints)
    arms = [list(arm)] if arm else find_arms(joints)
    moving = [joints[name] for chain in arms for name in chain]
    idle = [j for j in joints.values() if j.kind != "fixed" and j not in moving and not j.mimic]
    outlines = outline(description, file, arms, package_folders)
    names = ["arm"] if len(arms) == 1 else [f"arm_{k + 1}" for k in range(len(arms))]
    missing = {joint.name: _missing_limits(joint) for joint in moving if _missing_limits(joint)}
    content: dict[str, Any] = {
        "version": VERSION,
        "urdf": os.path.relpath(file.resolve(), destination.resolve().parent),
        "xacro_arguments": dict(xacro_arguments or {}),
        "arms": {
            name: {"controller": f"{name}_controller", "joints": chain}
            for name, chain in zip(names, arms, strict=True)
        },
        "home": {j.name: (j.limits.get("lower", 0) + j.limits.get("upper", 0)) / 2 for j in moving},
        "locked": {
            j.name: min(max(0.0, j.limits.get("lower", 0.0)), j.limits.get("upper", 0.0))
            for j in idle
        },
        "limits": {"acceleration": _CAUTIOUS_ACCELERATION, "joints": missing},
        "scene": {"floor": 0.0},
        "ignore": [],
        "guessed": outlines.guessed,
        "shapes": {link: [s.written() for s in shapes] for link, shapes in outlines.shapes.items()},
    }
    robot = Robot.from_settings(RobotConfig(Field(content, destination), file, frozenset()))
    content["home"], content["ignore"] = _home_and_contacts(robot)
    notes = [
        f"{name} has no {' or '.join(limits)} limit in the description. Check it under `limits`."
        for name, limits in missing.items()
    ]
    # A continuous joint may turn anywhere, but a hard stop must not be guessed.
    for joint in moving:
        if joint.kind == "revolute" and "lower" not in joint.limits:
            missing[joint.name] |= {"lower": None, "upper": None}
    if outlines.unread:
        notes.append(
            f"{len(outlines.unread)} meshes were not found or not readable, such as "
            f"{outlines.unread[0]}. Source their workspace or give --packages, and run this again."
        )
    return Template(_text(content), notes)


def _missing_limits(joint: urdf.Joint) -> dict[str, float | None]:
    cautious = {"lower": -math.pi, "upper": math.pi, "velocity": _CAUTIOUS_VELOCITY}
    return {key: round(value, 4) for key, value in cautious.items() if key not in joint.limits}


def _home_and_contacts(robot: Robot) -> tuple[dict[str, float], list[list[str]]]:
    """A clear pose near the middle of the ranges, and the pairs that are mostly too near."""
    limits, pairs = robot.limits(), Pairs(robot, np.arange(len(robot.home)))
    spans = np.minimum(limits.upper - limits.lower, 2 * math.pi) / 2 - limits.margin
    spread = np.linspace(0, 1, _SAMPLES)[:, None] ** 0.5 * spans
    poses = robot.home + spread * np.random.default_rng(0).uniform(-1, 1, spread.shape)
    gaps = pairs.gaps(pairs.clearance, robot.kinematics.body_poses(poses))
    near = gaps.widths < pairs.clearance
    contacts: dict[tuple[str, ...], set[int]] = {}
    for pair, pose in zip(gaps.pairs[near], gaps.poses[near], strict=True):
        contacts.setdefault(tuple(sorted(pairs.names(pair))), set()).add(pose)
    # The floor is given up only for a link that never leaves it.
    ignored = sorted(
        names
        for names, at in contacts.items()
        if len(at) >= _SAMPLES * (1 if "floor" in names else _MOSTLY)
    )
    counts = Counter(pose for names, at in contacts.items() if names not in ignored for pose in at)
    home = poses[min(range(_SAMPLES), key=counts.__getitem__)].round(3).tolist()
    return dict(zip(robot.joint_names, home, strict=True)), [list(names) for names in ignored]


def _text(content: Mapping[str, Any]) -> str:
    lines = []
    for key, value in content.items():
        if value:
            block = key in ("version", "urdf", "home", "locked", "scene")
            lines += [f"\n# {_COMMENTS[key]}\n"] if key in _COMMENTS else []
            style = False if block else None
            lines.append(yaml.safe_dump({key: value}, default_flow_style=style, sort_keys=False))
            lines += [_TO_MEASURE] if key == "scene" else []
    return "".join(lines).lstrip()
