"""A movement's path in space, and the least-squares steps by which it is bent."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.motion.arguments import check_offset
from primos_ros.motion.planner import Planner
from primos_ros.motion.robot.description import Robot

CUP = "cup"
TILT_LEVER = 0.3  # m; a tilt that is off by 1 rad counts as a place that is off by this much
POSITION_TOLERANCE = 0.003  # m

_LONGEST_STEP = 0.12  # m; the kinematics are far from linear beyond it
_CUSHION = 0.5  # rad before a limit, within which a joint leaves more of the work to the others


@dataclass(frozen=True, eq=False)
class BodyPoint:
    """A point (3,) that is fixed to one of the robot's bodies."""

    body: int
    point: Array

    @classmethod
    def of(cls, robot: Robot, link: str, point: ArrayLike = (0, 0, 0)) -> "BodyPoint":
        """A point in a link's frame, or in the cup's if `link` is "cup".

        Raises:
            NotFound: There is no such link.
        """
        if link == CUP and robot.cup is not None:
            body, pose = robot.kinematics.locate(robot.cup.link)
            pose = pose @ robot.cup.pose
        else:
            body, pose = robot.kinematics.locate(link)
        return cls(body, pose[:3, :3] @ np.asarray(point, dtype=float) + pose[:3, 3])

    def places(self, poses: Array) -> Array:
        """(T, 3) in the world, from the bodies' poses (bodies, T, 4, 4)."""
        places: Array = poses[self.body, :, :3, :3] @ self.point + poses[self.body, :, :3, 3]
        return places


class Path:
    """The path of α and an offset, to whose weights changes are added.

    Attributes:
        weights: (d, f) of the planner's joints, as they stand.
    """

    def __init__(
        self,
        planner: Planner,
        alpha: ArrayLike,
        offset: ArrayLike | None,
        others: Mapping[str, float] | None = None,
    ) -> None:
        model = planner.model
        self.planner, self.stance = planner, planner.stance(others)
        # The planner refuses an α beyond its bounds, or takes one within them.
        self.alpha = model.check_alpha(alpha).clip(*planner.alpha_bounds)
        self._plain = model.weights(self.alpha)
        self._given = self._plain + (0 if offset is None else check_offset(offset, model))
        self.weights = self._given[planner.rows]

    @property
    def offset(self) -> Array:
        """What the planner must add to α for this path."""
        weights = self._given.copy()
        weights[self.planner.rows] = self.weights
        return weights - self._plain

    def moves(self, body: int) -> bool:
        """Whether a planned joint moves this body."""
        return bool(self.stance.kinematics.carries[body, self.stance.columns].any())

    def poses(self, features: Array) -> Array:
        """(bodies, T, 4, 4) where the basis has the values (T, f)."""
        return self.stance.body_poses(features @ self.weights.T)

    def freedom(self, features: Array) -> Array:
        """(T, d) from nearly 0, for a joint at its limit, to 1."""
        limits, positions = self.planner.limits, features @ self.weights.T
        room = np.minimum(positions - limits.lower, limits.upper - positions) - limits.margin
        freedom: Array = np.clip(room / _CUSHION, 0.03, 1) ** 2
        return freedom

    def linearise(
        self, poses: Array, point: BodyPoint, places: Array, ups: Array | None
    ) -> tuple[Array, Array]:
        """How far a point is from its `places` (T, 3), and how the joints would move it there.

        Args:
            ups: (T, 3) the directions in its body that are to point up, if the tilt matters. The
                body stays free to turn about the vertical.

        Returns:
            The errors (T, 3) in m, or (T, 5) with the tilt; and their Jacobians (T, 3 or 5, d).
        """
        now = point.places(poses)
        jacobians = self.stance.kinematics.body_jacobian(poses, point.body, now)
        jacobians = jacobians[..., self.stance.columns]
        if ups is None:
            return places - now, jacobians[:, :3]
        x, y, _ = np.einsum("tab,tb->at", poses[point.body, :, :3, :3], ups)
        jacobians[:, 3:] *= TILT_LEVER
        return np.column_stack([places - now, TILT_LEVER * y, -TILT_LEVER * x]), jacobians[:, :5]


def step_share(misses: Array) -> float:
    """The share of these distances (T,) that one step should try to close."""
    return _LONGEST_STEP / max(float(misses.max()), _LONGEST_STEP)
