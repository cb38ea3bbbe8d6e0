"""Keep the robot and its cup away from the scene and from itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from primos_ros.arrays import Array
from primos_ros.errors import UnsafeMotion
from primos_ros.motion.distances import Distances, Indices
from primos_ros.motion.robot import Robot
from primos_ros.motion.sweep import Intervals, Mask

# A distance below the clearance is refused where it is seen; this share of it is proven throughout.
PROVEN_SHARE = 0.8
# From a pose within the clearance, a movement may keep this share of the distance it has.
_KEPT_SHARE = 0.9
_TOUCHING = 5e-4


class Pairs:
    """The P pairs of shapes whose distance the joints in `columns` can change.

    Links that one joint connects are left out, as they overlap by design.
    """

    def __init__(self, robot: Robot, columns: Indices) -> None:
        kinematics = robot.kinematics
        self.shapes = sorted((*robot.shapes, *robot.scene.obstacles), key=lambda s: s.reach)
        self.clearance = robot.scene.clearance
        located = [kinematics.locate(shape.link) for shape in self.shapes]
        self._bodies = np.array([body for body, _ in located], dtype=int)
        self._local = np.reshape(
            [link @ shape.pose for (_, link), shape in zip(located, self.shapes, strict=True)],
            (-1, 4, 4),
        )
        self._reaches = np.array([shape.reach for shape in self.shapes])
        self._distances = Distances(self.shapes)
        self._a, self._b = np.array(list(self._select(robot, columns)), int).reshape(-1, 2).T
        each = zip(self._bodies, self._local[:, :3, 3], self._reaches, strict=True)
        levers = np.reshape([kinematics.levers(*ball) for ball in each], (-1, len(robot.home)))
        carried = kinematics.carries[self._bodies]
        # A joint that turns both shapes leaves their distance as it is.
        apart = carried[self._a] != carried[self._b]
        self.levers = ((levers[self._a] + levers[self._b]) * apart)[:, columns]

    def _select(self, robot: Robot, columns: Indices) -> Iterator[tuple[int, int]]:
        carried = robot.kinematics.carries[self._bodies]
        for (a, first), (b, second) in combinations(enumerate(self.shapes), 2):
            between = carried[a] != carried[b]
            neighbours = between.sum() == 1 and first.link and second.link
            ignored = {first.name, second.name} in robot.ignored
            if between[columns].any() and not neighbours and not ignored:
                yield a, b

    def __len__(self) -> int:
        return len(self._a)

    def names(self, pair: int) -> tuple[str, str]:
        """What the two shapes are part of; an obstacle comes second."""
        first, second = self.shapes[self._a[pair]], self.shapes[self._b[pair]]
        return (first.name, second.name) if first.link else (second.name, first.name)

    def near(self, poses: Array, pairs: Indices, within: Array) -> tuple[Indices, Indices, Array]:
        """Where `pairs` (n,) may be `within` (n, K) m of each other, for (bodies, K, 4, 4) poses.

        Returns:
            Pair, pose and a lower bound on the distance, each (N,), by pose. The bound is exact
            where it is under the clearance.
        """
        count = poses.shape[1]
        placed = poses.reshape(len(poses), -1, 4)[self._bodies] @ self._local
        placed = placed.reshape(-1, count, 4, 4)
        a, b = self._a[pairs], self._b[pairs]
        centres = np.ascontiguousarray(placed[..., :3, 3].transpose(2, 0, 1))
        between = centres.take(a, axis=1) - centres.take(b, axis=1)
        spheres = np.sqrt(np.einsum("ink,ink->nk", between, between))
        spheres -= (self._reaches[a] + self._reaches[b])[:, None]
        at, rows = np.nonzero((spheres < within).T)
        a, b, placed = a[rows], b[rows], placed.reshape(-1, 4, 4)
        pose_a, pose_b = placed.take(a * count + at, axis=0), placed.take(b * count + at, axis=0)
        gaps = self._distances.at_least(a, pose_a, b, pose_b)
        for n in np.flatnonzero(gaps < self.clearance):
            gaps[n] = self._distances.exact(a[n], pose_a[n], b[n], pose_b[n])
        return pairs[rows], at, gaps

    def distances(self, poses: Array) -> Array:
        """(P, K) lower bounds in m for (bodies, K, 4, 4) poses; exact under the clearance."""
        everywhere = np.full((len(self), poses.shape[1]), np.inf)
        return self.near(poses, np.arange(len(self)), everywhere)[2].reshape(-1, len(self)).T


@dataclass(frozen=True, eq=False)
class ClearanceRule:
    """Each pair keeps its distance in `needed`, (P,) in m."""

    pairs: Pairs
    needed: Array

    @classmethod
    def full(cls, pairs: Pairs) -> "ClearanceRule":
        """The scene's clearance for every pair."""
        return cls(pairs, np.full(len(pairs), pairs.clearance))

    @classmethod
    def between(cls, pairs: Pairs, ends: Array) -> "ClearanceRule":
        """For a way between (bodies, 2, 4, 4) poses, which may already be within the clearance.

        Raises:
            UnsafeMotion: Two bodies touch at the first pose.
        """
        within = np.full((len(pairs), 2), pairs.clearance / _KEPT_SHARE)
        rows, at, gaps = pairs.near(ends, np.arange(len(pairs)), within)
        # The goal is granted no less than a checked movement can begin with.
        gaps = np.where(at == 1, np.maximum(gaps, PROVEN_SHARE * pairs.clearance), gaps)
        if len(gaps) and gaps.min() < _TOUCHING:
            body, other = pairs.names(rows[gaps.argmin()])
            raise UnsafeMotion(
                f"{body} touches {other} at the start pose ({gaps.min():.4f} m apart, by their "
                "collision shapes). Guide the arm clear by hand, or correct the robot's YAML.",
                subject=body,
                time=0.0,
                value=float(gaps.min()),
                bound=_TOUCHING,
            )
        rule = cls.full(pairs)
        np.minimum.at(rule.needed, rows, _KEPT_SHARE * gaps)
        return rule

    def __len__(self) -> int:
        return len(self.pairs)

    def unsettled(self, intervals: Intervals, asked: Mask) -> Mask:
        """See `Rule`."""
        pairs = np.flatnonzero(asked.any(axis=1))
        travel = self.pairs.levers @ intervals.turns.T
        within = np.where(asked[pairs], travel[pairs] + self.needed[pairs, None], -np.inf)
        rows, at, gaps = self.pairs.near(intervals.poses, pairs, within)
        needed = self.needed[rows]
        if (gaps < needed).any():
            n = np.argmax(gaps < needed)
            (body, other), time = self.pairs.names(rows[n]), float(intervals.times[at[n]])
            what = "collide with" if gaps[n] <= 0 else "come too close to"
            raise UnsafeMotion(
                f"{body} would {what} {other} at {time:.2f} s of the {intervals.part}: "
                f"{gaps[n]:.4f} m apart, where {needed[n]:.4f} m are needed.",
                subject=body,
                time=time,
                value=float(gaps[n]),
                bound=float(needed[n]),
            )
        unsettled = np.zeros_like(asked)
        unsettled[rows, at] = ~(gaps - travel[rows, at] >= PROVEN_SHARE * needed)
        return unsettled
