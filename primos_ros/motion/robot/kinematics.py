"""Forward kinematics of many poses at once."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.errors import NotFound
from primos_ros.motion.robot.grippers import GripperJoint
from primos_ros.motion.robot.scene import Cup
from primos_ros.motion.robot.urdf import Joint, leader_of

_FINGER = 0.1  # m; a typical length


class Kinematics:
    """A tree of revolute joints, with fingers. `q` is (..., d) in rad, ordered as `joint_names`.

    Links joined rigidly form a body. Body j is the one that joint j turns, and body d is the
    world. The bodies after it are fingers, which the g `gripper_joints` move.

    Attributes:
        parents: (bodies,) the body that carries each.
        carries: (bodies, d) whether a joint moves a body.
        opens: (bodies, g) whether a gripper's joint does.
        openings: (g,) the home positions of the grippers' joints.
        finger_names: The joint of each body after the world.
        finger_speeds: (g,) roughly how far a fingertip moves for a unit of each, in m.
    """

    def __init__(
        self,
        joints: Mapping[str, Joint],
        joint_names: Sequence[str],
        cup: Cup | None = None,
        gripper_joints: Sequence[GripperJoint] = (),
    ) -> None:
        self.joint_names, self._cup = tuple(joint_names), cup
        world, driven = len(joint_names), [joint.name for joint in gripper_joints]
        fingers = [n for n, j in joints.items() if j.kind != "fixed" and n not in joint_names]
        self.finger_names = tuple(fingers)
        movers = [*joint_names, None, *fingers]
        count = len(movers)
        self.parents = np.full(count, world)
        self.openings = np.array([joint.home for joint in gripper_joints], dtype=float)
        self._links: dict[str, tuple[int, Array]] = {}
        self._order: list[tuple[int, int]] = []
        self._axes = np.zeros((count, 3))
        self._origins = np.tile(np.eye(4), (count, 1, 1))
        self._sliding = np.zeros(count, dtype=bool)
        # Each body's joint stands at `_gains` times (q, openings), plus `_offsets`.
        self._gains, self._offsets = np.zeros((count, world + len(driven))), np.zeros(count)
        moved = np.zeros(self._gains.shape, dtype=bool)
        for joint in joints.values():
            body, pose = self._links.setdefault(joint.parent, (world, np.eye(4)))
            if joint.kind == "fixed":
                self._links[joint.child] = body, pose @ joint.origin
                continue
            index = movers.index(joint.name)
            self._links[joint.child] = index, np.eye(4)
            self._order.append((index, body))
            self.parents[index], self._axes[index] = body, joint.axis
            self._origins[index] = pose @ joint.origin
            self._sliding[index] = joint.kind == "prismatic"
            leader, gain, self._offsets[index] = leader_of(joint, joints)
            self._gains[index, [*joint_names, *driven].index(leader)] = gain
            moved[index] = moved[body] | (self._gains[index] != 0)
        self.carries, self.opens = moved[:, :world], moved[:, world:]
        ends = np.reshape([(joint.lower, joint.upper) for joint in gripper_joints], (-1, 2))
        self._furthest = np.abs(self._gains[:, world:] @ ends + self._offsets[:, None]).max(axis=1)
        speeds = np.abs(self._gains[:, world:]) * np.where(self._sliding, 1, _FINGER)[:, None]
        self.finger_speeds = speeds.max(axis=0)
        # Rodrigues: a joint's transform is linear in (1, sin q, 1 - cos q), or in q if it slides.
        cross, slide = np.zeros((2, count, 4, 4))
        cross[:, :3, :3] = np.cross(np.eye(3), self._axes[:, None])
        slide[:, :3, 3] = self._axes
        first = np.where(self._sliding[:, None, None], slide, cross)
        terms = self._origins, self._origins @ first, self._origins @ first @ first
        self._terms = np.stack(terms, axis=1).reshape(count, 3, 16)

    def locate(self, link: str | None) -> tuple[int, Array]:
        """The body of a link (None is the world), and the link's (4, 4) pose in that body."""
        if link is None:
            return len(self.joint_names), np.eye(4)
        if link not in self._links:
            raise NotFound.among("link", link, self._links)
        return self._links[link]

    def finger_positions(self, openings: Array) -> Array:
        """(..., fingers) of the joints of the bodies after the world, from (..., g)."""
        world = len(self.joint_names)
        positions: Array = (
            openings @ self._gains[world + 1 :, world:].T + self._offsets[world + 1 :]
        )
        return positions

    def body_poses(self, q: ArrayLike, openings: Array | None = None) -> Array:
        """(bodies, ..., 4, 4) in the world. `openings`, (g,) or (..., g), default to home."""
        q, world = np.asarray(q, dtype=float), len(self.joint_names)
        angles = np.zeros((len(self._terms), q.size // world))
        angles[:world] = q.reshape(-1, world).T
        if fingers := len(angles) - world - 1:
            positions = self.finger_positions(self.openings if openings is None else openings)
            angles[world + 1 :] = positions.reshape(-1, fingers).T
        factors = np.ones((*angles.shape, 3))
        factors[..., 1], factors[..., 2] = np.sin(angles), 1 - np.cos(angles)
        if fingers:
            factors[self._sliding, :, 1] = angles[self._sliding]
        steps = (factors @ self._terms).reshape(*angles.shape, 4, 4)
        poses = np.empty_like(steps)
        poses[world] = steps[world]
        for joint, parent in self._order:
            np.matmul(poses[parent], steps[joint], out=poses[joint])
        return poses.reshape(len(poses), *q.shape[:-1], 4, 4)

    def link_pose(self, link: str, q: ArrayLike) -> Array:
        """(..., 4, 4) the pose of a link in the world."""
        body, pose = self.locate(link)
        poses: Array = self.body_poses(q)[body] @ pose
        return poses

    def jacobian(self, link: str, q: ArrayLike, point: ArrayLike = (0, 0, 0)) -> Array:
        """(..., 6, d) a link's point's linear, then angular, world velocity per joint speed."""
        body, pose = self.locate(link)
        poses = self.body_poses(q)
        return self.body_jacobian(poses, body, (poses[body] @ pose @ np.append(point, 1))[..., :3])

    def body_jacobian(self, poses: Array, body: int, point: Array) -> Array:
        """The same from `body_poses`, for the point of a body that is at (..., 3) in the world."""
        arms = slice(len(self.joint_names))
        x, y, z = np.einsum("j...ab,jb->a...j", poses[arms, ..., :3, :3], self._axes[arms])
        u, v, w = np.einsum("j...a->a...j", point - poses[arms, ..., :3, 3])
        rows = np.stack([y * w - z * v, z * u - x * w, x * v - y * u, x, y, z], axis=-2)
        jacobian: Array = rows * self.carries[body]
        return jacobian

    def levers(self, body: int, centre: Array, reach: float) -> Array:
        """(d,) bounds, for any pose, on how far a ball of a body reaches from each joint's axis."""
        return self.all_levers(body, centre, reach)[: len(self.joint_names)]

    def all_levers(self, body: int, centre: Array, reach: float) -> Array:
        """(d + g,) the same with the grippers' joints: the ball's speed per speed of each."""
        levers = np.zeros(len(self._axes))
        while body != len(self.joint_names):
            if self._sliding[body]:
                levers[body], reach = 1, reach + self._furthest[body]
            else:
                # All that the joint can sweep lies in a ball about a point of its axis.
                foot = self._axes[body] * (self._axes[body] @ centre)
                levers[body] = reach = reach + float(np.linalg.norm(centre - foot))
                centre = foot
            centre, body = (self._origins[body] @ np.append(centre, 1))[:3], self.parents[body]
        return levers @ np.abs(self._gains)

    def cup_pose(self, q: ArrayLike) -> Array:
        """(..., 4, 4) the centre of the cup's inner floor in the world; z points to its mouth."""
        if self._cup is None:
            raise NotFound("This robot holds no cup. Describe one under `cup` in its YAML.")
        return self.link_pose(self._cup.link, q) @ self._cup.pose

    def cup_tilt(self, q: ArrayLike) -> Array:
        """(...) the angle between the cup's axis and the vertical, in rad."""
        tilt: Array = np.arccos(np.clip(self.cup_pose(q)[..., 2, 2], -1, 1))
        return tilt
