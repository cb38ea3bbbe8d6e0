"""Guesses at short ways for the arm. Nothing here is trusted: each one is checked before use.

A leg is (n, d) poses to pass through, from rest to rest.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from primos_ros.arrays import Array
from primos_ros.motion.checks.pairs import Pairs
from primos_ros.motion.checks.sweep import Stance
from primos_ros.motion.checks.tilt import TiltRule

_POINTS = 13
_UP = np.array([0.0, 0.0, 1.0])
# How far the cup's mouth rises in m, and the share of the leg that passes before the cup turns.
_RIGHTINGS = ((0.06, 0.0), (0.12, 0.4), (0.01, 0.0), (0.2, 0.6))
_BACK_OFF = 0.1  # rad
_NOTICED = 0.05  # m


@dataclass(frozen=True, eq=False)
class Legs:
    """Legs for the planned joints, aiming to stay within the (d,) `lower` and `upper`."""

    stance: Stance
    pairs: Pairs
    tilt: TiltRule | None
    lower: Array
    upper: Array

    def carries(self, start: Array, goal: Array) -> Iterator[Array]:
        """Straight, and then bent so that the cup stays upright."""
        yield np.array([start, goal])
        if self.tilt is None:
            return
        poses = np.linspace(start, goal, _POINTS)
        if not self._lean_less(self.tilt, poses[1:-1]):
            return
        for _ in range(9):
            poses[1:-1] = (poses[:-2] + poses[1:-1] + poses[2:]) / 3
            self._lean_less(self.tilt, poses[1:-1])
        yield poses

    def upright(self, pose: Array) -> Array:
        """A pose near `pose` that is within range and holds the cup upright, if there is one."""
        poses = pose.clip(self.lower, self.upper)[None]
        for _ in range(6):
            if self.tilt is None or not self._lean_less(self.tilt, poses):
                break
        return np.asarray(poses[0])

    def rightings(self, pose: Array) -> Iterator[Array]:
        """Raise the cup's mouth while turning the cup upright about it, in several ways."""
        if self.tilt is not None:
            for lift, delay in _RIGHTINGS:
                yield self._righted(self.tilt, pose, lift, delay)

    def backing_off(self, pose: Array) -> Array:
        """A short straight leg away from whatever is nearest."""
        nudged = pose + 1e-4 * np.eye(len(pose) + 1, len(pose), k=-1)
        gaps = self.pairs.gaps(_NOTICED, self.stance.body_poses(nudged))
        pressure = gaps.widths.clip(1e-4, _NOTICED) ** -3 - _NOTICED**-3
        crowding = np.bincount(gaps.poses, pressure, minlength=len(nudged))
        away = crowding[0] - crowding[1:]
        step = _BACK_OFF * away / (np.linalg.norm(away) + 1e-9)
        return np.array([pose, np.clip(pose + step, self.lower, self.upper)])

    def _cup(self, tilt: TiltRule, positions: Array) -> tuple[Array, Array, Array, Array]:
        """For (K, d) positions: the mouth's (K, 3) place, the (K,) tilt, and their Jacobians."""
        poses = self.stance.body_poses(positions)
        mouths = poses[tilt.body] @ tilt.mouth
        place, (x, y, z) = mouths[:, :3, 3], mouths[:, :3, 2].T
        jacobians = self.stance.kinematics.body_jacobian(poses, tilt.body, place)
        jacobians, sine = jacobians[..., self.stance.columns], np.hypot(x, y)[:, None]
        leaning = (x[:, None] * jacobians[:, 4] - y[:, None] * jacobians[:, 3]) / (sine + 1e-12)
        return place, np.arctan2(sine[:, 0], z), jacobians[:, :3], leaning

    def _lean_less(self, tilt: TiltRule, poses: Array) -> bool:
        """One Newton step on (K, d) poses, in place. Returns whether any leant too far."""
        _, angles, _, slopes = self._cup(tilt, poses)
        excess = np.clip(angles - 0.6 * tilt.cup.carrying_tilt, 0, 0.6)
        poses -= slopes * (excess / ((slopes**2).sum(axis=1) + 0.01))[:, None]
        poses.clip(self.lower, self.upper, out=poses)
        return bool(excess.max() > 0.05)

    def _righted(self, tilt: TiltRule, pose: Array, lift: float, delay: float) -> Array:
        poses = [pose]
        (mouth,), (first,), _, _ = self._cup(tilt, pose[None])
        turn = max(0.0, first - 0.5 * tilt.cup.carrying_tilt)
        for share in np.linspace(0, 1, _POINTS)[1:]:
            # Rising early makes room for the cup's body, which swings down.
            target = mouth + _UP * lift * share * (2 - share)
            wanted = first - turn * max(0.0, (share - delay) / (1 - delay))
            for _ in range(2):
                (place,), (angle,), (moving,), (leaning,) = self._cup(tilt, pose[None])
                # A joint near an end of its range is spared; 5 rad count as much as 1 m.
                weights = np.clip(np.minimum(pose - self.lower, self.upper - pose) / 0.3, 0.1, 1)
                rows = np.vstack([moving, leaning / 5]) * weights
                errors = np.append(target - place, (wanted - angle) / 5)
                step = weights * (np.linalg.solve(rows @ rows.T + 4e-4 * np.eye(4), errors) @ rows)
                pose = np.clip(pose + step.clip(-0.3, 0.3), self.lower, self.upper)
            poses.append(pose)
        return np.array(poses)
