"""One robot: its description, limits, cup and scene."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from xml.etree import ElementTree

import numpy as np

from primos_ros.arrays import Array
from primos_ros.errors import NotFound
from primos_ros.motion.robot import urdf
from primos_ros.motion.robot.caveats import bare_links, caveats
from primos_ros.motion.robot.config import RobotConfig, read_config
from primos_ros.motion.robot.grippers import (
    Gripper,
    GripperJoint,
    gripper_joint_names,
    read_grippers,
)
from primos_ros.motion.robot.inertias import complete_inertias
from primos_ros.motion.robot.kinematics import Kinematics
from primos_ros.motion.robot.limits import Limits
from primos_ros.motion.robot.packages import Packages
from primos_ros.motion.robot.scene import Cup, Scene
from primos_ros.motion.robot.shapes import Shape
from primos_ros.motion.robot.simplify import add_world, lock_joints, rename_joints, settle_shapes
from primos_ros.motion.robot.urdf import Joint
from primos_ros.motion.robot.yaml_field import Field

LEAST_CLEARANCE = 0.002  # m


@dataclass(frozen=True)
class Arm:
    """The joints that one joint_trajectory_controller moves."""

    joint_names: tuple[str, ...]
    controller: str


@dataclass(frozen=True, eq=False)
class Robot:
    """What the checks, the simulators and the launch files know of a robot.

    Attributes:
        urdf: The expanded description: meshes have full paths, only the joints of arms and
            grippers move, and the root link is `world`.
        joint_names: The d joints of all arms.
        home: (d,) in rad.
        shapes: The collision shapes of the links and of the cup.
        ignored: Pairs of links or obstacles that are not checked against each other.
        close: The distances in m that some pairs keep, in place of the scene's clearance.
        scene_measured: Whether the user's own YAML gives table, bowl and cup, or says `null`,
            and nothing is listed under `guessed`.
        caveats: Sentences on what is not checked, or is checked against a guess.
        guessed_inertias: The links whose inertia in `urdf` is a guess.
        joints: All that `urdf` has, by name.
    """

    name: str
    urdf: str
    joint_names: tuple[str, ...]
    home: Array
    arms: dict[str, Arm]
    grippers: dict[str, Gripper]
    cup: Cup | None
    scene: Scene
    scene_measured: bool
    caveats: tuple[str, ...]
    guessed_inertias: tuple[str, ...]
    joints: dict[str, Joint]
    kinematics: Kinematics
    shapes: tuple[Shape, ...]
    ignored: frozenset[frozenset[str]]
    close: dict[frozenset[str], float]
    _limits: Limits

    @classmethod
    def load(cls, source: str | os.PathLike[str]) -> "Robot":
        """Load "lwr", "darias", or the path of a robot's YAML.

        Raises:
            InvalidInput: The YAML or the description is wrong, or a joint has no limits.
        """
        return cls.from_settings(read_config(os.fspath(source)))

    @classmethod
    def from_settings(cls, settings: RobotConfig) -> "Robot":
        """The robot of a YAML that has been read. Raises as `load` does."""
        fields = settings.fields
        arguments = {key: str(f.value) for key, f in fields["xacro_arguments"].entries().items()}
        packages = Packages(settings.urdf, settings.packages)
        description = urdf.expand(settings.urdf, arguments, packages)
        arms = _read_arms(fields["arms"], urdf.joints_of(description))
        names = tuple(name for arm in arms.values() for name in arm.joint_names)
        gripping = gripper_joint_names(fields)
        if len({*names, *gripping}) < len(names) + len(gripping):
            raise fields["grippers"].error("lists a joint twice, or one that is in an arm")
        lock_joints(description, names, gripping, fields["locked"])
        shapes = settle_shapes(description, fields["shapes"], packages)
        add_world(description)
        joints, links = urdf.joints_of(description), urdf.links_of(description)
        limits = Limits.read([joints[name] for name in names], fields["limits"], gripping)
        home = _read_home(fields["home"], limits, gripping)
        renamed = rename_joints(description, (*names, *gripping), fields["joint_names"])
        names = tuple(renamed[name] for name in names)
        for key, arm in arms.items():
            arms[key] = replace(arm, joint_names=tuple(renamed[name] for name in arm.joint_names))
        grippers = read_grippers(fields, joints, renamed, [arm.controller for arm in arms.values()])
        cup = None if fields["cup"].value is None else Cup.read(fields["cup"], links)
        scene = Scene.read(fields["scene"])
        shapes += [cup.envelope] if cup else []
        bodies = [*links, *(["cup"] if cup else []), *(shape.name for shape in scene.obstacles)]
        for name in {shape.name for shape in scene.obstacles} & {*links, "cup"}:
            raise fields["scene"].error(f"has an obstacle {name}, which names a part of the robot")
        driven = [joint for gripper in grippers.values() for joint in gripper.joints]
        joints = urdf.joints_of(description)
        kinematics = Kinematics(joints, names, cup, driven)
        held = [*range(len(names)), *([kinematics.locate(cup.link)[0]] if cup else [])]
        if kinematics.opens[held].any():
            raise fields["grippers"].error("lists a joint that moves an arm's link or the cup's")
        bodies.append("floor")  # so that it can be removed alone
        ignored = frozenset(
            _read_pair(pair, pair.items(), bodies) for pair in fields["ignore"].items()
        )
        close = dict(_read_close(entry, bodies) for entry in fields["close"].items())
        guessed = [
            item.text((*links, "cup", "bowl", "table")) for item in fields["guessed"].items()
        ]
        bare = bare_links(fields["shapes"], links, shapes, kinematics)
        inertias = complete_inertias(links, shapes, kinematics)
        return cls(
            description.get("name", fields.file.stem),
            ElementTree.tostring(description, encoding="unicode"),
            names,
            home,
            arms,
            grippers,
            cup,
            scene,
            settings.scene_measured and not guessed,
            tuple(caveats(settings, ignored, guessed, bare)),
            tuple(inertias),
            joints,
            kinematics,
            tuple(shapes),
            ignored,
            close,
            replace(limits, joint_names=names),
        )

    @property
    def gripper_joints(self) -> dict[str, GripperJoint]:
        """The g joints that the grippers drive, by name."""
        return {joint.name: joint for each in self.grippers.values() for joint in each.joints}

    @property
    def simulation_note(self) -> str:
        """A sentence on what a simulator has to guess; empty if nothing."""
        links = ", ".join(self.guessed_inertias)
        return links and f"The description lacks the inertia of {links}, so it is guessed."

    def limits(self, joint_names: Sequence[str] | None = None) -> Limits:
        """The limits of these joints (default: all), in this order.

        Raises:
            NotFound: The robot has no such joint.
        """
        return self._limits.select(self.joint_names if joint_names is None else joint_names)

    def pose(self, joints: Mapping[str, float] | None = None) -> Array:
        """(d,) the home pose, with these joints at these positions instead; grippers' are skipped.

        Raises:
            NotFound: The robot has no such joint.
        """
        pose = self.home.copy()
        for name, position in (joints or {}).items():
            if name in self.joint_names:
                pose[self.joint_names.index(name)] = position
            elif name not in self.gripper_joints:
                raise NotFound.among("joint", name, (*self.joint_names, *self.gripper_joints))
        return pose

    def tool_path(
        self,
        joint_names: Sequence[str],
        positions: Array,
        others: Mapping[str, float] | None = None,
    ) -> dict[str, Array]:
        """(T, 3) for each arm among `joint_names`: where its cup, or else its last joint, goes."""
        q = np.tile(self.pose(others), (len(positions), 1))
        q[:, [self.joint_names.index(name) for name in joint_names]] = positions
        poses, paths = self.kinematics.body_poses(q), {}
        for name, arm in self.arms.items():
            if set(arm.joint_names) & set(joint_names):
                joints = [self.joint_names.index(joint) for joint in arm.joint_names]
                last = max(joints, key=lambda joint: self.kinematics.carries[joint].sum())
                holds = self.cup is not None and self.kinematics.locate(self.cup.link)[0] == last
                paths[name] = (self.kinematics.cup_pose(q) if holds else poses[last])[:, :3, 3]
        return paths


def _read_arms(field: Field, joints: dict[str, urdf.Joint]) -> dict[str, Arm]:
    free = [name for name, joint in joints.items() if joint.kind in urdf.ROTARY]
    arms = {}
    for name, arm in field.entries().items():
        arm.entries(("controller", "joints"))
        names = []
        for item in arm["joints"].items():
            if item.text() not in free:
                raise item.error(
                    f"is {item.value}, which is no revolute joint of the description or is "
                    f"listed twice. Left to choose: {', '.join(free) or 'none'}"
                )
            names.append(free.pop(free.index(item.value)))
        if not names:
            raise arm["joints"].error("is missing: list the arm's joints")
        arms[name] = Arm(tuple(names), arm["controller"].text())
    if not arms:
        raise field.error("is missing: give each arm's controller and joints")
    return arms


def _read_home(field: Field, limits: Limits, gripping: Sequence[str]) -> Array:
    field.entries((*limits.joint_names, *gripping))
    ranges = zip(limits.joint_names, limits.lower, limits.upper, strict=True)
    home = np.array([field[name].number(None, low, high) for name, low, high in ranges])
    home.setflags(write=False)
    return home


def _read_pair(field: Field, items: Sequence[Field], bodies: Sequence[str]) -> frozenset[str]:
    pair = frozenset(item.text(dict.fromkeys(bodies)) for item in items)
    if len(pair) != 2:
        raise field.error("must list two links or obstacles")
    return pair


def _read_close(field: Field, bodies: Sequence[str]) -> tuple[frozenset[str], float]:
    if len(items := field.items()) != 3:
        raise field.error("must list two links or obstacles, and the distance that they keep")
    return _read_pair(field, items[:2], bodies), items[2].number(None, LEAST_CLEARANCE, 0.5)
