"""A URDF or xacro file: its tree of joints and its collision shapes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest.mock import patch
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import xacro
import xacro.substitution_args

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput
from primos_ros.motion.robot.meshes import load_mesh
from primos_ros.motion.robot.packages import Packages
from primos_ros.motion.robot.shapes import MAX_LENGTH, Shape, make_pose

ROTARY = ("revolute", "continuous")


class MissingMesh(InvalidInput):
    """A link's mesh is not found or not readable."""


@dataclass(frozen=True, eq=False)
class Joint:
    """A joint of the description.

    Attributes:
        origin: (4, 4) of the child at position zero, in the parent.
        axis: (3,) unit vector in the child.
        limits: Those of "lower", "upper" and "velocity" that the description gives.
        mimic: The joint that it follows, with multiplier and offset, or None.
    """

    name: str
    kind: str
    parent: str
    child: str
    origin: Array
    axis: Array
    limits: dict[str, float]
    mimic: tuple[str, float, float] | None


def expand(path: Path, arguments: Mapping[str, str], packages: Packages) -> Element:
    """The <robot> of a URDF or xacro file.

    Raises:
        InvalidInput: The file is unreadable, or xacro cannot expand it.
    """
    try:
        # Left alone, xacro decodes by the locale, and finds packages only in a sourced workspace.
        with (
            patch.object(xacro, "open", partial(open, mode="rb"), create=True),
            patch.object(xacro.substitution_args, "_eval_find", packages.find),
        ):
            text = xacro.process_file(str(path), mappings=dict(arguments)).toxml()
    except Exception as error:  # xacro passes on whatever an expression in the file raises.
        raise InvalidInput(
            f"Cannot read the robot description {path}: {error}. If it uses $(find ...) or "
            "$(arg ...), source the workspace that holds it or name the packages' folder "
            "(--packages), and give its xacro arguments (--xacro)."
        ) from error
    robot = ElementTree.fromstring(text)
    if robot.tag != "robot" or robot.find("link") is None:
        raise InvalidInput(f"{path} is no robot description: it has no <robot> with a <link>.")
    return robot


def numbers(element: Element | None, key: str, count: int, default: str = "") -> Array:
    """The `count` finite numbers in an attribute. Raises InvalidInput otherwise."""
    text = default if element is None else element.get(key, default)
    try:
        values = np.array(text.split(), dtype=float)
        if len(values) == count and np.isfinite(values).all():
            return values
    except ValueError:
        pass
    raise InvalidInput(f'The description has {key}="{text}" where it needs {count} number(s).')


def origin_of(element: Element) -> Array:
    """The (4, 4) transform of an element's <origin>."""
    origin = element.find("origin")
    return make_pose(numbers(origin, "xyz", 3, "0 0 0"), numbers(origin, "rpy", 3, "0 0 0"))


def links_of(robot: Element) -> dict[str, Element]:
    """The <link> elements by name."""
    return {link.get("name", ""): link for link in robot.findall("link")}


def _joint(element: Element) -> Joint:
    name, kind = element.get("name", ""), element.get("type", "")
    parent, child = element.find("parent"), element.find("child")
    if parent is None or child is None or kind not in (*ROTARY, "fixed", "prismatic"):
        raise InvalidInput(
            f"Joint {name} needs a parent, a child and the type revolute, continuous, prismatic "
            f"or fixed; its type is {kind!r}."
        )
    axis = numbers(None if kind == "fixed" else element.find("axis"), "xyz", 3, "1 0 0")
    if not axis.any():
        raise InvalidInput(f"Joint {name} has a zero axis. Correct the description.")
    limit, mimic = element.find("limit"), element.find("mimic")
    keys = ("velocity",) if kind == "continuous" else ("lower", "upper", "velocity")
    limits = {key: float(numbers(limit, key, 1, "0")[0]) for key in keys}
    # Exporters write zeros for limits that nobody filled in.
    if limits["velocity"] <= 0:
        del limits["velocity"]
    if kind != "continuous" and limits["lower"] >= limits["upper"]:
        del limits["lower"], limits["upper"]
    follows = None
    if mimic is not None:
        multiplier, offset = numbers(mimic, "multiplier", 1, "1"), numbers(mimic, "offset", 1, "0")
        follows = (mimic.get("joint", ""), float(multiplier[0]), float(offset[0]))
    ends = parent.get("link", ""), child.get("link", "")
    unit = axis / np.linalg.norm(axis)
    return Joint(name, kind, *ends, origin_of(element), unit, limits, follows)


def joints_of(robot: Element) -> dict[str, Joint]:
    """The joints by name, each after the one that carries it.

    Raises:
        InvalidInput: They do not join the links into one tree.
    """
    joints = [_joint(element) for element in robot.findall("joint")]
    names = [link.get("name", "") for link in robot.findall("link")]
    children = {joint.child for joint in joints}
    reached = [name for name in names if name not in children][:1]
    ordered = {}
    for link in reached:
        for joint in joints:
            if joint.parent == link and joint.child not in reached:
                ordered[joint.name] = joint
                reached.append(joint.child)
    if sorted(reached) != sorted(names) or len(ordered) != len(joints):
        loose = {*names} ^ {*reached} | {j.name for j in joints if ordered.get(j.name) is not j}
        raise InvalidInput(
            "The description's joints must join its links into one tree, each name used once. "
            f"Look at: {', '.join(sorted(loose)) or 'repeated link names'}."
        )
    return ordered


def shapes_of(link: Element, packages: Packages | None, tag: str = "collision") -> Iterator[Shape]:
    """A link's collision or visual shapes; without `packages`, all but its meshes.

    Raises:
        MissingMesh: A mesh is not found or not readable.
        InvalidInput: A shape is of an unknown kind.
    """
    name = link.get("name", "")
    for collision in link.findall(tag):
        solid, pose = collision.find("geometry/*"), origin_of(collision)
        kind = None if solid is None else solid.tag
        if kind == "box":
            yield Shape(name, "box", np.abs(numbers(solid, "size", 3)), pose, name)
        elif kind == "sphere":
            yield Shape(
                name, "sphere", np.abs(2 * numbers(solid, "radius", 1)).repeat(3), pose, name
            )
        elif kind == "cylinder":
            width, length = 2 * numbers(solid, "radius", 1), numbers(solid, "length", 1)
            yield Shape(name, "cylinder", np.abs(np.r_[width, width, length]), pose, name)
        elif solid is not None and kind == "mesh":
            yield from [_mesh_shape(name, solid, pose, packages)] if packages else []
        else:
            raise InvalidInput(
                f"Link {name} has a {tag} shape of the kind {kind}. "
                "Use a box, cylinder, sphere or mesh."
            )


def _mesh_shape(link: str, element: Element, pose: Array, packages: Packages) -> Shape:
    address, scale = element.get("filename", ""), numbers(element, "scale", 3, "1 1 1")
    file = packages.file(address)
    if file is None:
        raise MissingMesh(f"The mesh {address} was not found.")
    try:
        mesh = load_mesh(file, tuple(scale.tolist()))
    except InvalidInput as error:
        raise MissingMesh(str(error)) from error
    if mesh.size.max() > MAX_LENGTH:
        raise InvalidInput(
            f"The mesh {address} of {link} is {mesh.size.max():.0f} m long. If it is drawn in "
            'millimetres, give it scale="0.001 0.001 0.001" in the description.'
        )
    return Shape(link, "mesh", mesh.size, pose @ mesh.box, link, mesh)


def leader_of(joint: Joint, joints: Mapping[str, Joint]) -> tuple[str, float, float]:
    """The joint that this one follows in the end, or itself, with multiplier and offset."""
    name, multiplier, offset = joint.name, 1.0, 0.0
    for _ in joints:
        if name not in joints or (mimic := joints[name].mimic) is None:
            return name, multiplier, offset
        name, multiplier, offset = mimic[0], multiplier * mimic[1], multiplier * mimic[2] + offset
    raise InvalidInput(f"Joint {joint.name} mimics in a circle. Correct the description.")
