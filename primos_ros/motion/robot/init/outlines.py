"""Shapes for the links that a description leaves without: their visual ones, or a guess."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from primos_ros.motion.robot import urdf
from primos_ros.motion.robot.packages import Packages
from primos_ros.motion.robot.shapes import Shape, make_pose

# A guessed link's radius, as a share of the arm's length; the KUKA LWR has about this.
_ARM_SHARE = 0.055
_HAND_SHARE = 0.012


@dataclass
class Outlines:
    """What to write under `shapes` and `guessed`, and why meshes could not be read."""

    shapes: dict[str, Any] = field(default_factory=dict)
    guessed: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)


def outline(robot: Element, arms: Collection[Sequence[str]], packages: Packages) -> Outlines:
    """Shapes for each link that lacks checkable ones. `arms` lists each arm's joints."""
    joints, result = urdf.joints_of(robot), Outlines()
    length = max(sum(np.linalg.norm(joints[name].origin[:3, 3]) for name in arm) for arm in arms)
    in_arm = {joints[name].child for arm in arms for name in arm}
    spanning = in_arm & {j.parent for j in joints.values() if j.origin[:3, 3].any()}
    fingers = {joint.child for joint in joints.values() if joint.kind != "fixed"} - in_arm
    for name, link in urdf.links_of(robot).items():
        tag = "visual" if link.find("collision") is None else "collision"
        try:
            solid = bool(list(urdf.shapes_of(link, packages, tag)))
            # A link without any geometry is only a frame, unless it spans a part of an arm.
            complete = solid or name not in spanning
        except urdf.MissingMesh as error:
            solid = complete = False
            result.unread.append(str(error))
        if not complete:
            radius = max(0.005, float(length) * (_HAND_SHARE if name in fingers else _ARM_SHARE))
            shapes = [*urdf.shapes_of(link, None, tag), *_bones(name, joints.values(), radius)]
            result.shapes[name] = [shape.written() for shape in shapes]
            result.guessed.append(name)
        elif tag == "visual" and (solid or name in in_arm):
            result.shapes[name] = "visual" if solid else []
    return result


def _bones(link: str, joints: Collection[urdf.Joint], radius: float) -> list[Shape]:
    """A ball at the link's origin, and a cylinder from there to each joint that it carries."""
    shapes = [Shape(link, "sphere", np.full(3, 2 * radius), np.eye(4), link)]
    for joint in joints:
        x, y, z = tip = joint.origin[:3, 3]
        if joint.parent == link and np.linalg.norm(tip) > radius:
            pose = make_pose(tip / 2, (0, np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)))
            size = np.array([2 * radius, 2 * radius, np.linalg.norm(tip)])
            shapes.append(Shape(link, "cylinder", size, pose, link))
    return shapes
