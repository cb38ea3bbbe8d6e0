"""What recordings tell of a robot and its scene: its joints' names, its home, a cup and a bowl."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from primos_ros.arrays import Array
from primos_ros.demos.channels import is_gripper
from primos_ros.demos.demonstration import Demonstration
from primos_ros.errors import InvalidInput, UnsafeMotion
from primos_ros.motion.checks.pairs import Pairs
from primos_ros.motion.checks.sweep import Stance, prove
from primos_ros.motion.checks.tilt import TiltRule
from primos_ros.motion.curves.interpolation import Spline
from primos_ros.motion.robot.description import Robot
from primos_ros.motion.robot.scene import Bowl, Cup
from primos_ros.motion.robot.shapes import Shape, rpy_of

_SAMPLES = 80  # of each recording
_POURING_TILT = math.radians(50)
_CARRYING_TILT, _TIPPING_TILT = math.radians(30), math.radians(45)
# All in m.
_CUP_RADIUS, _CUP_HEIGHT, _BOWL_HEIGHT, _WALL = 0.036, 0.08, 0.06, 0.004
_BOWL_MARGINS = (0.05, 0.08, 0.11, 0.15, 0.2)  # around the tipped cup's mouth, as pearls fly on
_SPARE = 0.03  # as a model's movements stray from the recordings
_STEP, _STEPS = 0.01, 40


def recorded_names(arms: Sequence[Sequence[str]], demos: Sequence[Demonstration]) -> dict[str, str]:
    """The recordings' name for each joint of the only arm, if they number them under other names.

    Raises:
        InvalidInput: The recordings hold none of the arms' joints.
    """
    names = [name for name in demos[0].joint_names if not is_gripper(name)]
    joints = [joint for arm in arms for joint in arm]
    if not set(names).isdisjoint(joints):
        return {}
    numbered = {int(found[1]): name for name in names if (found := re.search(r"(\d+)\D*$", name))}
    if len(arms) > 1 or not len(joints) == len(numbered) == len(names):
        raise InvalidInput(
            f"The recordings have {', '.join(names)}, and the description has {', '.join(joints)}. "
            "Give recordings of this arm, or leave them out."
        )
    return dict(zip(joints, (numbered[number] for number in sorted(numbered)), strict=True))


class Recorded:
    """Recordings as poses of a robot. Joints that they lack stand at home.

    Attributes:
        home: (d,) the first pose of the recording that starts most typically, within the limits.
        openings: Where the grippers' joints stand then, for those that are recorded by name.
    """

    def __init__(self, robot: Robot, demos: Sequence[Demonstration]) -> None:
        self._robot, limits = robot, robot.limits()
        self._splines: list[Spline] = []
        q = np.tile(robot.home, (len(demos), _SAMPLES, 1))
        for poses, demo in zip(q, demos, strict=True):
            times = np.linspace(demo.times[0], demo.times[-1], _SAMPLES)
            for column, name in enumerate(demo.joint_names):
                if name in robot.joint_names:
                    poses[:, robot.joint_names.index(name)] = np.interp(
                        times, demo.times, demo.positions[:, column]
                    )
            self._splines.append(Spline(times, poses))
        apart = np.abs(limits.difference(q[:, None, 0], q[None, :, 0])).sum(axis=(1, 2))
        room = limits.margin + 1e-3
        self.home: Array = q[apart.argmin(), 0].clip(limits.lower + room, limits.upper - room)
        typical = demos[apart.argmin()]
        first = dict(zip(typical.joint_names, typical.positions[0].tolist(), strict=True))
        self.openings = {
            name: first[name]
            for name, joint in robot.gripper_joints.items()
            if joint.lower <= first.get(name, math.nan) <= joint.upper
        }
        self._poses = robot.kinematics.body_poses(q)  # (bodies, n, T, 4, 4)

    def scene(self) -> tuple[dict[str, Any] | None, dict[str, Any]]:
        """The YAML's `cup` and `scene`. There is a cup and a bowl only if a hand tips."""
        robot, hands = self._robot, [arm.joint_names[-1] for arm in self._robot.arms.values()]
        hand = max(hands, key=self._furthest_tilt)
        if self._furthest_tilt(hand) < _POURING_TILT:
            return None, {"floor": self._floor(robot)}
        robot = self._with_cup(hand)
        cup = robot.cup
        if cup is None:
            return None, {"floor": self._floor(robot)}
        bowl = self._bowl(robot, cup)
        floor = min(self._floor(robot), round(float(bowl.position[2]), 3))
        stand = min(1.0, float(bowl.position[2]) - floor)
        return (
            {"link": cup.link, "xyz": _rounded(cup.pose[:3, 3]), "rpy": _rounded(rpy_of(cup.pose))}
            | {"radius": cup.radius, "height": cup.height},
            {
                "floor": floor,
                "bowl": {"xyz": _rounded(bowl.position - [0, 0, stand])}
                | {"radius": bowl.radius, "height": bowl.height, "scale_height": round(stand, 3)},
            },
        )

    def _upright(self, hand: str) -> Array:
        """(3,) the direction in the hand that points up at the start."""
        up: Array = self._poses[self._robot.joint_names.index(hand), :, 0, 2, :3].mean(axis=0)
        return up / (float(np.linalg.norm(up)) + 1e-12)

    def _furthest_tilt(self, hand: str) -> float:
        """How far the hand tips in the median recording."""
        heights = self._poses[self._robot.joint_names.index(hand), ..., 2, :3] @ self._upright(hand)
        return float(np.median(np.arccos(heights.clip(-1, 1)).max(axis=1)))

    def _with_cup(self, hand: str) -> Robot:
        """With a cup at the tip of the hand, or as much further out as keeps it off the arm."""
        robot, joint = self._robot, self._robot.joints[hand]
        kinematics, body = robot.kinematics, robot.joint_names.index(hand)
        held = [s for s in robot.shapes if kinematics.carries[kinematics.locate(s.link)[0], body]]
        into_hand = np.linalg.inv(kinematics.link_pose(joint.child, robot.home))
        poses = [into_hand @ kinematics.link_pose(s.name, robot.home) @ s.pose for s in held]
        # The hand points along its joint's axis, away from the arm.
        before = into_hand @ kinematics.body_poses(robot.home)[kinematics.parents[body]]
        lean = sum(pose[:3, 3] for pose in poses) - before[:3, 3]
        out = joint.axis * math.copysign(1, lean @ joint.axis)
        tips = (
            out @ pose[:3, 3] + np.abs(out @ pose[:3, :3]) @ shape.size / 2
            for shape, pose in zip(held, poses, strict=True)
        )
        tip, up, pose = max(tips, default=0.0), self._upright(hand), np.eye(4)
        pose[:3, :3] = Rotation.align_vectors([up], [[0, 0, 1]])[0].as_matrix()
        for step in range(_STEPS):
            pose[:3, 3] = out * (tip + _CUP_RADIUS / 2 + step * _STEP) - up * _CUP_HEIGHT / 2
            sizes = _CUP_RADIUS, _CUP_HEIGHT, _WALL
            cup = Cup(joint.child, pose.copy(), *sizes, _CARRYING_TILT, _TIPPING_TILT)
            holding = replace(robot, cup=cup, shapes=(*robot.shapes, cup.envelope))
            if not self._comes_near(holding, "cup", None):
                return holding
        return robot

    def _bowl(self, robot: Robot, cup: Cup) -> Bowl:
        """Under the lip of the tipped cup, and as high as leaves room for the arm."""
        cups = (self._poses[robot.kinematics.locate(cup.link)[0]] @ cup.pose).reshape(-1, 4, 4)
        axes = cups[:, :3, 2]
        tipped = axes[:, 2] < math.cos(_TIPPING_TILT - 0.1)
        mouths = (cups[:, :3, 3] + cup.height * axes)[tipped]
        centre = (mouths.min(axis=0) + mouths.max(axis=0)) / 2
        scatter = float(np.hypot(*(mouths - centre)[:, :2].T).max())

        def lowered(radius: float) -> Bowl:
            for step in range(_STEPS):
                base = mouths[:, 2].min() - cup.radius - _BOWL_HEIGHT - step * _STEP
                bowl = Bowl(np.append(centre[:2], base), round(radius, 2), _BOWL_HEIGHT, _WALL, 0.0)
                if not self._comes_near(robot, "bowl", bowl):
                    break
            return bowl

        radii = (scatter + margin for margin in _BOWL_MARGINS)
        catching = (radius for radius in radii if self._catches(robot, lowered(radius)))
        return lowered(next(catching, scatter + _BOWL_MARGINS[1]) + _SPARE)

    def _catches(self, robot: Robot, bowl: Bowl) -> bool:
        """Whether the planner would let every recording pour into it."""
        robot, columns = (
            replace(robot, scene=replace(robot.scene, bowl=bowl)),
            np.arange(len(robot.home)),
        )
        stance = Stance(robot.kinematics, columns, robot.home, robot.kinematics.openings)
        rule = TiltRule.for_movements(robot, columns)
        try:
            for spline in self._splines:
                prove(spline, stance, [rule] if rule else [], "movement")
        except UnsafeMotion:
            return False
        return True

    def _comes_near(self, robot: Robot, name: str, bowl: Bowl | None) -> bool:
        scene = replace(robot.scene, bowl=bowl, boxes=())
        others = {shape.name for shape in robot.shapes} - {name}
        # Only the pairs of `name` matter, and those of meshes are costly.
        ignored = frozenset(frozenset(pair) for pair in combinations(others, 2))
        pairs = Pairs(replace(robot, scene=scene, ignored=ignored), np.arange(len(robot.home)))
        return bool(pairs.near(_SPARE, self._poses.reshape(len(self._poses), -1, 4, 4)))

    def _floor(self, robot: Robot) -> float:
        """The plane of the base, unless the recordings go below it."""
        moving = [shape for shape in robot.shapes if not self._stays_low(shape)]
        lowest = min((self._lowest(shape).min() for shape in moving), default=1.0)
        return 0.0 if lowest >= robot.scene.clearance else round(float(lowest) - _SPARE, 3)

    def _stays_low(self, shape: Shape) -> bool:
        robot = self._robot
        fixed = robot.kinematics.locate(shape.link)[0] == len(robot.home)
        return fixed or {"floor", shape.name} in robot.ignored

    def _lowest(self, shape: Shape) -> Array:
        """(n, T) the height of a shape's lowest point, or of its box's if it is round."""
        body, link = self._robot.kinematics.locate(shape.link)
        up = (self._poses[body] @ link @ shape.pose)[..., 2, :]
        if shape.mesh:
            return np.asarray(up[..., 3] + (up[..., :3] @ shape.mesh.hull[0].T).min(axis=-1))
        return np.asarray(up[..., 3] - np.abs(up[..., :3]) @ shape.size / 2)


def _rounded(values: Array) -> list[float]:
    return [round(value, 3) + 0.0 for value in values.tolist()]
