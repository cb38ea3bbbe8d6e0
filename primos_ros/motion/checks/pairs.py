"""Which shapes can meet, and how near they are at many poses."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.motion.checks.distances import Distances
from primos_ros.motion.checks.sweep import Mask
from primos_ros.motion.curves.interpolation import Indices
from primos_ros.motion.robot.description import Robot
from primos_ros.motion.robot.kinematics import Kinematics
from primos_ros.motion.robot.scene import Scene
from primos_ros.motion.robot.shapes import Shape


class Gaps(NamedTuple):
    """N distances, ordered by pose.

    Attributes:
        pairs: (N,) between which shapes.
        poses: (N,) at which pose.
        widths: (N,) lower bounds in m; exact where they are under the distance asked for.
        travels: (N,) upper bounds in m on how much the joints' turns can change them.
    """

    pairs: Indices
    poses: Indices
    widths: Array
    travels: Array


class _Placed(NamedTuple):
    """A shape, its (4, 4) pose in its body, and how far it can be from each joint's axis."""

    shape: Shape
    body: int
    pose: Array
    reach: float
    levers: Array

    @classmethod
    def on(cls, kinematics: Kinematics, shape: Shape) -> "_Placed":
        body, link = kinematics.locate(shape.link)
        pose, reach = link @ shape.pose, shape.reach
        return cls(shape, body, pose, reach, kinematics.all_levers(body, pose[:3, 3], reach))


class Pairs:
    """The P pairs of shapes whose distance the joints in `columns` can change.

    So can the grippers' joints at the places `opened`. Links that one joint connects are left out,
    as they overlap by design, and so are the parts of one hand.

    Attributes:
        clearance: The scene's, in m.
        clearances: (P,) the same, but less for links that are built close.
    """

    def __init__(self, robot: Robot, columns: Indices, opened: Sequence[int] = ()) -> None:
        kinematics, world = robot.kinematics, len(robot.joint_names)
        self._kinematics, self._ignored, self._close = kinematics, robot.ignored, robot.close
        self._moved = np.hstack([kinematics.carries, kinematics.opens])
        self._planned = np.r_[columns, world + np.array(opened, dtype=int)]
        self._columns = np.r_[columns, world : self._moved.shape[1]]
        self._own = [_Placed.on(robot.kinematics, shape) for shape in robot.shapes]
        self._arrange(robot.scene)

    def with_scene(self, scene: Scene) -> "Pairs":
        """The same robot among other obstacles."""
        pairs = copy(self)
        pairs._arrange(scene)
        return pairs

    def _arrange(self, scene: Scene) -> None:
        world, bodies = len(self._kinematics.joint_names), len(self._moved)
        obstacles = [_Placed.on(self._kinematics, shape) for shape in scene.obstacles]
        placed = sorted([*self._own, *obstacles], key=lambda each: each.reach)
        self.clearance = scene.clearance
        self._shapes = shapes = [each.shape for each in placed]
        self._distances = Distances(shapes)
        self._bodies = np.array([each.body for each in placed], dtype=int)
        self._local = np.reshape([each.pose for each in placed], (-1, 4, 4))
        self._a, self._b = a, b = self._select()
        self.clearances = np.full(len(a), self.clearance)
        for pair, distance in self._close.items():
            self.clearances[self._among([pair], a, b)] = min(distance, self.clearance)
        # One product with the bodies' poses gives all the shapes' centres.
        centres = np.zeros((len(shapes), bodies, 4))
        centres[np.arange(len(shapes)), self._bodies] = self._local[:, :, 3]
        self._centres = centres.reshape(len(shapes), 4 * bodies)
        # A first guess at a shape: a ball if it can move, or else a box along the world's axes.
        reaches, fixed = np.array([each.reach for each in placed]), self._bodies == world
        halves = np.reshape([shape.size for shape in shapes], (-1, 3, 1)) / 2
        boxes, balls = (np.abs(self._local[:, :3, :3]) @ halves)[..., 0].T * fixed, reaches * ~fixed
        self._boxes, self._balls = boxes[:, a] + boxes[:, b], balls[a] + balls[b]
        levers = np.reshape([each.levers for each in placed], (-1, self._moved.shape[1]))
        # A joint that turns both shapes leaves their distance as it is.
        carried = self._moved[self._bodies]
        self._levers = ((levers[a] + levers[b]) * (carried[a] != carried[b]))[:, self._columns]

    def _select(self) -> tuple[Indices, Indices]:
        a, b = np.triu_indices(len(self._shapes), 1)
        carried = self._moved[self._bodies]
        between = carried[a] != carried[b]
        links = np.array([shape.link is not None for shape in self._shapes], dtype=bool)
        one_hand = ~between[:, : len(self._kinematics.joint_names)].any(axis=1)
        neighbours = (one_hand | (between.sum(axis=1) == 1)) & links[a] & links[b]
        kept = between[:, self._planned].any(axis=1) & ~neighbours
        kept &= ~self._among(self._ignored, a, b)
        return a[kept], b[kept]

    def _among(self, pairs: Iterable[frozenset[str]], a: Indices, b: Indices) -> Mask:
        """Whether shapes `a` and `b` belong to one of these pairs of names."""
        names, among = np.array([shape.name for shape in self._shapes]), np.zeros(len(a), bool)
        for first, second in pairs:
            one, other = names == first, names == second
            among |= one[a] & other[b] | other[a] & one[b]
        return among

    def __len__(self) -> int:
        return len(self._a)

    def names(self, pair: int) -> tuple[str, str]:
        """What the two shapes are part of; an obstacle comes second."""
        first, second = self._shapes[self._a[pair]], self._shapes[self._b[pair]]
        return (first.name, second.name) if first.link else (second.name, first.name)

    def within(
        self, needed: Array, poses: Array, turns: Array, asked: Mask, until_broken: bool = False
    ) -> Gaps:
        """All gaps that may be under what is `needed`, (P,) in m, and some that are not.

        Args:
            poses: (bodies, K, 4, 4).
            turns: (K, d + g) how far each joint may move away from each pose.
            asked: (P, K) the pairs and poses of interest.
            until_broken: Whether one gap under what is needed is all that the caller wants.
        """
        count = poses.shape[1]
        by_body = poses[:, :, :3].transpose(0, 3, 2, 1).reshape(-1, 3 * count)
        centres = (self._centres @ by_body).reshape(-1, 3, count).swapaxes(0, 1)
        # First all poses at once, by the box that each centre stays in.
        low, high, a, b = centres.min(axis=2), centres.max(axis=2), self._a, self._b
        apart = np.maximum(low[:, a] - high[:, b], low[:, b] - high[:, a]) - self._boxes
        reach = self._balls + self._levers @ turns.max(axis=0) + needed
        pairs = np.flatnonzero((_length(apart) < reach) & asked.any(axis=1))
        # Then each pose, by balls and boxes.
        a, b, travels = a[pairs], b[pairs], self._levers[pairs] @ turns.T
        apart = np.abs(centres[:, a] - centres[:, b]) - self._boxes[:, pairs, None]
        close = asked[pairs] & (_length(apart) < (self._balls + needed)[pairs, None] + travels)
        at, rows = np.nonzero(close.T)
        # Then by the shapes themselves.
        a, b, flat = a[rows], b[rows], poses.reshape(-1, 4, 4)
        pose_a, pose_b = (
            flat.take(self._bodies[shape] * count + at, axis=0) @ self._local.take(shape, axis=0)
            for shape in (a, b)
        )
        pairs, travels = pairs[rows], travels[rows, at]
        widths = self._distances.widths(a, pose_a, b, pose_b, needed[pairs], travels, until_broken)
        return Gaps(pairs, at, widths, travels)

    def gaps(self, distance: float, poses: Array) -> Gaps:
        """`within`, for every pair at (bodies, K, 4, 4) poses that stand still."""
        turns = np.zeros((poses.shape[1], self._levers.shape[1]))
        asked = np.ones((len(self), len(turns)), dtype=bool)
        return self.within(np.full(len(self), distance), poses, turns, asked)

    def near(self, distance: float, poses: Array) -> dict[tuple[str, str], float]:
        """The distances under `distance` m at (bodies, K, 4, 4), by names; the least first."""
        gaps, near = self.gaps(distance, poses), dict[tuple[str, str], float]()
        for n in sorted(np.flatnonzero(gaps.widths < distance), key=gaps.widths.item):
            near.setdefault(self.names(gaps.pairs[n]), float(gaps.widths[n]))
        return near


def _length(apart: Array) -> Array:
    """The distance between boxes that are (3, ...) apart along the axes; negative is overlap."""
    apart = np.maximum(apart, 0)
    length: Array = np.sqrt(np.einsum("i...,i...->...", apart, apart))
    return length
