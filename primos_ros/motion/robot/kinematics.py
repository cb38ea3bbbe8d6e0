"""Forward kinematics of many poses at once."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.errors import NotFound
from primos_ros.motion.robot.scene import Cup
from primos_ros.motion.robot.urdf import Joint


class Kinematics:
    """A tree of revolute joints. `q` is (..., d) in rad, in the order of `joint_names`.

    Links joined rigidly form a body. Body j is the one that joint j turns; body d is the world.

    Attributes:
        parents: (d,) the body that carries each joint.
        carries: (d + 1, d) whether a joint moves a body.
    """

    def __init__(
        self, joints: Iterable[Joint], joint_names: Sequence[str], cup: Cup | None = None
    ) -> None:
        count = len(joint_names)
        self.joint_names = tuple(joint_names)
        self.parents = np.empty(count, dtype=int)
        self.carries = np.zeros((count + 1, count), dtype=bool)
        self._links: dict[str, tuple[int, Array]] = {}
        self._order: list[tuple[int, int]] = []
        self._axes = np.empty((count, 3))
        self._origins = np.empty((count, 4, 4))
        for joint in joints:
            body, pose = self._links.setdefault(joint.parent, (count, np.eye(4)))
            if joint.kind == "fixed":
                self._links[joint.child] = body, pose @ joint.origin
                continue
            index = self.joint_names.index(joint.name)
            self._links[joint.child] = index, np.eye(4)
            self._order.append((index, body))
            self.parents[index], self._axes[index] = body, joint.axis
            self._origins[index] = pose @ joint.origin
            self.carries[index] = self.carries[body]
            self.carries[index, index] = True
        # Rodrigues: a joint's transform is linear in (1, sin q, 1 - cos q).
        cross = np.zeros((count, 4, 4))
        cross[:, :3, :3] = np.cross(np.eye(3), self._axes[:, None])
        terms = self._origins, self._origins @ cross, self._origins @ cross @ cross
        self._terms = np.stack(terms, axis=1).reshape(count, 3, 16)
        self._cup = cup

    def locate(self, link: str | None) -> tuple[int, Array]:
        """The body of a link (None is the world), and the link's (4, 4) pose in that body."""
        if link is None:
            return len(self.joint_names), np.eye(4)
        if link not in self._links:
            raise NotFound.among("link", link, self._links)
        return self._links[link]

    def body_poses(self, q: ArrayLike) -> Array:
        """(d + 1, ..., 4, 4) the pose of every body in the world."""
        q = np.asarray(q, dtype=float)
        angles = q.reshape(-1, len(self.joint_names)).T
        factors = np.ones((*angles.shape, 3))
        factors[..., 1], factors[..., 2] = np.sin(angles), 1 - np.cos(angles)
        steps = (factors @ self._terms).reshape(*angles.shape, 4, 4)
        poses = np.empty((len(angles) + 1, *steps.shape[1:]))
        poses[-1] = np.eye(4)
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
        x, y, z = np.einsum("j...ab,jb->a...j", poses[:-1, ..., :3, :3], self._axes)
        u, v, w = np.einsum("j...a->a...j", point - poses[:-1, ..., :3, 3])
        rows = np.stack([y * w - z * v, z * u - x * w, x * v - y * u, x, y, z], axis=-2)
        jacobian: Array = rows * self.carries[body]
        return jacobian

    def levers(self, body: int, centre: Array, reach: float) -> Array:
        """(d,) bounds, for any pose, on how far a ball of a body reaches from each joint's axis."""
        levers = np.zeros(len(self.joint_names))
        while body < len(self.joint_names):
            levers[body] = reach + np.linalg.norm(np.cross(self._axes[body], centre))
            # All that the joint can sweep lies in a ball about a point of its axis.
            foot = self._axes[body] * (self._axes[body] @ centre)
            reach, centre = levers[body], (self._origins[body] @ np.append(foot, 1))[:3]
            body = self.parents[body]
        return levers

    def cup_pose(self, q: ArrayLike) -> Array:
        """(..., 4, 4) the centre of the cup's inner floor in the world; z points to its mouth."""
        if self._cup is None:
            raise NotFound("This robot holds no cup. Describe one under `cup` in its YAML.")
        return self.link_pose(self._cup.link, q) @ self._cup.pose

    def cup_tilt(self, q: ArrayLike) -> Array:
        """(...) the angle between the cup's axis and the vertical, in rad."""
        tilt: Array = np.arccos(np.clip(self.cup_pose(q)[..., 2, 2], -1, 1))
        return tilt
