"""Rewrite a description so that the checks and the simulators see the same simple robot."""

from collections.abc import Collection, Sequence
from copy import deepcopy
from xml.etree.ElementTree import Element, SubElement

from scipy.spatial.transform import Rotation

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput
from primos_ros.motion.robot.packages import Packages
from primos_ros.motion.robot.shapes import MAX_ANGLE, Shape, make_pose, rpy_of
from primos_ros.motion.robot.urdf import (
    Joint,
    MissingMesh,
    joints_of,
    leader_of,
    links_of,
    shapes_of,
)
from primos_ros.motion.robot.yaml_field import Field


def _text(values: Array) -> str:
    return " ".join(f"{value:.12g}" for value in values)


def _add_origin(element: Element, pose: Array) -> None:
    SubElement(element, "origin", xyz=_text(pose[:3, 3]), rpy=_text(rpy_of(pose)))


def _remove(element: Element, *tags: str) -> None:
    element[:] = [child for child in element if child.tag not in tags]


def _set_shapes(link: Element, shapes: Sequence[Shape]) -> None:
    _remove(link, "visual", "collision")
    for shape in shapes:
        radius, length = _text(shape.size[:1] / 2), _text(shape.size[2:])
        sizes = {
            "box": {"size": _text(shape.size)},
            "cylinder": {"radius": radius, "length": length},
            "sphere": {"radius": radius},
        }
        for tag in ("visual", "collision"):
            part = SubElement(link, tag)
            _add_origin(part, shape.pose)
            SubElement(SubElement(part, "geometry"), shape.kind, sizes[shape.kind])


def _copy_parts(link: Element, source: str, target: str) -> None:
    """Make a link's <target> elements copies of its <source> elements."""
    _remove(link, target)
    for part in link.findall(source):
        SubElement(link, target).extend(
            deepcopy(c) for c in part if c.tag in ("origin", "geometry")
        )


def settle_shapes(robot: Element, shapes: Field, packages: Packages) -> list[Shape]:
    """Apply the YAML's `shapes` and give each mesh its full path, in place.

    Returns:
        The collision shapes of all links.

    Raises:
        InvalidInput: A collision mesh cannot be read.
    """
    links, settled = links_of(robot), list[Shape]()
    given = shapes.entries(links)
    for name, link in links.items():
        if name in given and given[name].value == "visual":
            _copy_parts(link, "visual", "collision")
        elif name in given and given[name].value not in (None, {}):
            _set_shapes(link, [Shape.read(item, name, name) for item in given[name].items()])
        try:
            settled += shapes_of(link, packages)
        except MissingMesh as error:
            raise InvalidInput(
                f"{shapes.file}: {name} cannot be checked. {error} Source its workspace, list its "
                f"package's folder under `packages`, or give boxes and cylinders as shapes.{name}."
            ) from error
        meshes = link.findall("*/geometry/mesh")
        files = [packages.file(mesh.get("filename", "")) for mesh in meshes]
        for mesh, file in zip(meshes, files, strict=True):
            mesh.set("filename", f"file://{file}")
        if None in files:
            _copy_parts(link, "collision", "visual")
    return settled


def _locked_position(joint: Joint, joints: dict[str, Joint], locked: Field) -> float:
    leader, multiplier, offset = leader_of(joint, joints)
    if joint.mimic and locked[joint.name].value is None and leader in locked.entries():
        return multiplier * locked[leader].number() + offset
    if locked[joint.name].value is None:
        raise locked[joint.name].error(
            "is missing: this joint can move, so list it in an arm or a gripper, or give the "
            "position it keeps"
        )
    low, high = joint.limits.get("lower", -MAX_ANGLE), joint.limits.get("upper", MAX_ANGLE)
    return locked[joint.name].number(None, low, high)


def lock_joints(
    robot: Element, moving: Collection[str], gripping: Collection[str], locked: Field
) -> None:
    """Fix joints at their positions under `locked`, in place.

    Those of arms, which are `moving`, and those that follow the `gripping` ones stay free.

    Raises:
        InvalidInput: A joint has no such position, or follows one that moves.
    """
    joints = joints_of(robot)
    idle = [
        name
        for name, joint in joints.items()
        if joint.kind != "fixed"
        and name not in moving
        and leader_of(joint, joints)[0] not in gripping
    ]
    locked.entries(idle)
    for element in robot.findall("joint"):
        joint = joints[element.get("name", "")]
        if joint.kind == "fixed":
            continue
        if joint.mimic and (joint.name in moving or joint.mimic[0] in moving):
            raise locked.error(
                f"cannot hold {joint.name}, which mimics {joint.mimic[0]}: an arm with coupled "
                "joints cannot be checked"
            )
        if joint.name in idle:
            step = joint.axis * _locked_position(joint, joints, locked)
            turn = Rotation.from_rotvec(step).as_matrix()
            motion = make_pose(step) if joint.kind == "prismatic" else make_pose()
            if joint.kind != "prismatic":
                motion[:3, :3] = turn
            element.set("type", "fixed")
            element[:] = [child for child in element if child.tag in ("parent", "child")]
            _add_origin(element, joint.origin @ motion)


def add_world(robot: Element) -> None:
    """Fix the root link to one named `world`, in place, as Gazebo needs."""
    links = links_of(robot)
    if "world" not in links:
        (root,) = links.keys() - {joint.child for joint in joints_of(robot).values()}
        robot.insert(0, Element("link", name="world"))
        joint = SubElement(robot, "joint", name=f"world_to_{root}", type="fixed")
        SubElement(joint, "parent", link="world")
        SubElement(joint, "child", link=root)


def rename_joints(robot: Element, moving: Sequence[str], new_names: Field) -> dict[str, str]:
    """Give `moving` joints a driver's names, in place. Returns the new name of each."""
    given = new_names.entries(moving)
    renamed = {name: given[name].text() if name in given else name for name in moving}
    joints = robot.findall("joint")
    for joint in joints:
        name = joint.get("name", "")
        joint.set("name", renamed.get(name, name))
    for mimic in robot.findall("joint/mimic"):
        leader = mimic.get("joint", "")
        mimic.set("joint", renamed.get(leader, leader))
    if len({joint.get("name") for joint in joints}) < len(joints):
        raise new_names.error("gives two joints the same name")
    return renamed
