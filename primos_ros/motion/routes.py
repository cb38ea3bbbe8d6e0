"""Guesses at a way between two poses. Nothing here is trusted: the approach checks each one.

A leg is (n, d) poses to pass through without stopping; a route is a list of legs.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from primos_ros.arrays import Array
from primos_ros.motion.collision import Pairs
from primos_ros.motion.sweep import Stance
from primos_ros.motion.tilt import TiltRule

_POINTS = 13
_UP = np.array([0.0, 0.0, 1.0])
_RIGHTING_LIFTS = (0.06, 0.12, 0.02)
_LIFTS = (0.08, 0.2)
_BACK_OFF = 0.1  # rad
_DETOURS = 6


def _solve(jacobians: Array, errors: Array, damping: float) -> Array:
    """Damped least squares for (..., m, d) Jacobians and (..., m) errors."""
    transposed = jacobians.swapaxes(-1, -2)
    normal = jacobians @ transposed + damping**2 * np.eye(errors.shape[-1])
    steps: Array = (transposed @ np.linalg.solve(normal, errors[..., None]))[..., 0]
    return steps


@dataclass(frozen=True, eq=False)
class Routes:
    """Routes for the planned joints, aiming to stay within the (d,) `lower` and `upper`."""

    stance: Stance
    pairs: Pairs
    tilt: TiltRule | None
    lower: Array
    upper: Array

    def between(self, start: Array, goal: Array) -> Iterator[list[Array]]:
        """From the plainest route to the most roundabout."""
        for leaving, arriving in self._ends(start, goal):
            first = leaving[-1][-1] if leaving else start
            last = arriving[-1][-1] if arriving else goal
            for carry in self._carries(first, last):
                yield [*leaving, carry, *(leg[::-1] for leg in reversed(arriving))]

    def _ends(self, start: Array, goal: Array) -> Iterator[tuple[list[Array], list[Array]]]:
        """Legs away from the start, and legs away from the goal."""
        if self.tilt is None:
            tipped = np.array([False, False])
        else:
            tilts, _ = self.tilt.measure(self.stance.body_poses(np.array([start, goal])))
            tipped = tilts > min(self.tilt.anywhere, self.tilt.cup.tipping_tilt)
        if tipped.any():
            for lift in _RIGHTING_LIFTS:
                leaving = [self._lifted(start, lift)] if tipped[0] else []
                yield leaving, [self._lifted(goal, lift)] if tipped[1] else []
        yield [], []
        backing = self._backed_off(start)
        yield [backing], []
        if self.tilt is not None:
            for lift in _LIFTS:
                yield [self._lifted(start, lift)], []
                yield [backing, self._lifted(backing[-1], lift)], [self._lifted(goal, lift)]
        random = np.random.default_rng(0)
        for spread in np.linspace(0.2, 0.7, _DETOURS):
            via = (start + goal) / 2 + spread * random.normal(size=len(start))
            via = self._upright(np.array([start, via, goal]), smooth=False)[1]
            yield [backing, list(self._carries(backing[-1], via))[-1]], []

    def _carries(self, start: Array, goal: Array) -> Iterator[Array]:
        yield np.array([start, goal])
        if self.tilt is not None:
            yield self._upright(np.linspace(start, goal, _POINTS), smooth=True)

    def _cup(self, tilt: TiltRule, poses: Array) -> tuple[Array, Array]:
        """The cup's (K, 4, 4) poses and its mouth's (K, 6, d) Jacobians."""
        q, kinematics = self.stance.complete(poses), self.stance.kinematics
        mouth = (tilt.cup.pose @ [0, 0, tilt.cup.height, 1])[:3]
        jacobians = kinematics.jacobian(tilt.cup.link, q, mouth)[..., self.stance.columns]
        return kinematics.body_poses(q)[tilt.body] @ tilt.mouth, jacobians

    def _upright(self, poses: Array, smooth: bool) -> Array:
        """Bend a leg, keeping its ends, until the cup leans well within its bound."""
        poses = poses.copy()
        inner = poses[1:-1]
        for _ in range(12):
            if smooth:
                inner += (poses[:-2] + poses[2:] - 2 * inner) / 3
            if self.tilt is not None:
                mouths, jacobians = self._cup(self.tilt, inner)
                axes, angles = _to_vertical(mouths[:, :3, 2])
                excess = np.clip(angles - 0.7 * self.tilt.anywhere, 0, 0.4)
                inner += _solve(axes[:, None] @ jacobians[:, 3:], excess[:, None], 0.1)
            inner.clip(self.lower, self.upper, out=inner)
        return poses

    def _lifted(self, pose: Array, lift: float) -> Array:
        """Raise the cup's mouth by `lift` m while turning the cup upright about it."""
        if self.tilt is None:
            return np.array([pose, pose])
        poses = [pose]
        (mouth,), _ = self._cup(self.tilt, pose[None])
        first_tilt = float(_to_vertical(mouth[:3, 2])[1])
        last_tilt = min(first_tilt, 0.5 * self.tilt.cup.carrying_tilt)
        for share in np.linspace(0, 1, _POINTS)[1:]:
            # Rising early makes room for the cup's body, which swings down.
            target = mouth[:3, 3] + _UP * lift * share * (2 - share)
            for _ in range(2):
                (now,), (jacobian,) = self._cup(self.tilt, pose[None])
                axis, angle = _to_vertical(now[:3, 2])
                excess = angle - first_tilt + share * (first_tilt - last_tilt)
                # A joint near an end of its range is spared; 5 rad count as much as 1 m.
                room = np.minimum(pose - self.lower, self.upper - pose)
                weights = np.clip(room / 0.3, 0.1, 1)
                rows = np.vstack([jacobian[:3], 0.2 * axis @ jacobian[3:]]) * weights
                step = weights * _solve(rows, np.append(target - now[:3, 3], 0.2 * excess), 0.02)
                pose = np.clip(pose + step.clip(-0.3, 0.3), self.lower, self.upper)
            poses.append(pose)
        return np.array(poses)

    def _backed_off(self, pose: Array) -> Array:
        """A short straight leg away from whatever is nearest."""
        nudged = pose + 1e-4 * np.eye(len(pose) + 1, len(pose), k=-1)
        gaps = self.pairs.distances(self.stance.body_poses(nudged))
        crowding = (np.maximum(gaps, 1e-4) ** -3.0).sum(axis=0)
        away = crowding[0] - crowding[1:]
        step = _BACK_OFF * away / (np.linalg.norm(away) + 1e-300)
        return np.array([pose, np.clip(pose + step, self.lower, self.upper)])


def _to_vertical(directions: Array) -> tuple[Array, Array]:
    """The (..., 3) axes and (...) angles of the turns that make unit directions point up."""
    x, y, z = np.moveaxis(directions, -1, 0)
    sine = np.hypot(x, y)
    axes = np.stack([y, -x, np.zeros_like(x)], axis=-1) / (sine[..., None] + 1e-12)
    return axes, np.arctan2(sine, z)
