"""The curve that joint_trajectory_controller follows between waypoints."""

from bisect import bisect_right
from functools import cache
from math import comb, perm

import numpy as np
from numpy.typing import ArrayLike, NDArray

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory

Indices = NDArray[np.intp]

_POWERS = np.arange(6)
# _DERIVATIVES[n] turns the powers of u into their n-th derivatives.
_DERIVATIVES = np.array(
    [[[perm(k, n) * (k - n == i) for k in range(6)] for i in range(6)] for n in range(3)], float
)
_PIECES = 4


@cache
def _hermite(orders: int) -> Array:
    """Coefficients by power of u in [0, 1], from `orders` derivatives at u = 0, then at u = 1."""
    at_ends = np.vstack([_DERIVATIVES[:orders, 0], _DERIVATIVES[:orders].sum(axis=1)])
    return np.vstack(
        [np.linalg.inv(at_ends[:, : 2 * orders]).round(9), np.zeros((6 - 2 * orders, 2 * orders))]
    )


@cache
def _control_points(order: int) -> Array:
    """From coefficients to the Bézier control points of a derivative, over equal pieces."""
    nodes = np.linspace(0, 1, 6)
    bernstein = np.array([comb(5, k) * nodes**k * (1 - nodes) ** (5 - k) for k in range(6)]).T
    u = (np.arange(_PIECES)[:, None] + nodes) / _PIECES
    values = u[..., None] ** _POWERS @ _DERIVATIVES[order]
    return np.asarray(np.linalg.inv(bernstein) @ values).reshape(-1, 6)


class Spline:
    """Linear through positions; cubic with velocities; quintic with accelerations too.

    Args:
        times: (T,) strictly increasing, in s.
        positions: (T, d), as are `velocities` and `accelerations`.
    """

    def __init__(
        self,
        times: ArrayLike,
        positions: ArrayLike,
        velocities: ArrayLike | None = None,
        accelerations: ArrayLike | None = None,
    ) -> None:
        given = [positions, velocities, accelerations]
        orders = 1 if velocities is None else 2 if accelerations is None else 3
        states = np.array(given[:orders], dtype=float)
        self.times = np.array(times, dtype=float)
        self._ends = states[0, 0], states[0, -1]
        self._knots = self.times.tolist()
        self.steps = np.diff(self.times)
        scales = (self.steps ** _POWERS[:orders, None])[..., None]
        ends = np.concatenate([states[:, :-1] * scales, states[:, 1:] * scales])
        # Relative to each segment's start, so that a joint at rest stays there exactly.
        ends[orders] -= ends[0]
        ends[0] = 0
        self._coefficients = _hermite(orders) @ ends.swapaxes(0, 1)  # (T - 1, 6, d)
        self._coefficients[:, 0] = states[0, :-1]
        self._bounds: dict[int, tuple[Array, Array]] = {}

    @classmethod
    def through(cls, trajectory: Trajectory) -> "Spline":
        """The quintic spline through a trajectory's waypoints."""
        return cls(
            trajectory.times, trajectory.positions, trajectory.velocities, trajectory.accelerations
        )

    def __call__(self, t: ArrayLike) -> tuple[Array, Array, Array]:
        """Position, velocity and acceleration, each (..., d). Outside its times it stands still."""
        if isinstance(t, float | int):
            return self._at(t)
        t = np.asarray(t, dtype=float)
        if not len(self.steps):
            still = np.zeros((*t.shape, len(self._ends[0])))
            return still + self._ends[0], still, still.copy()
        segment, powers = self._locate(t)
        values = (powers @ np.hstack(list(_DERIVATIVES))).reshape(*t.shape, 3, 6)
        values = values @ self._coefficients[segment]
        rate = (((t >= self.times[0]) & (t <= self.times[-1])) / self.steps[segment])[..., None]
        return values[..., 0, :], values[..., 1, :] * rate, values[..., 2, :] * rate**2

    def _at(self, t: float) -> tuple[Array, Array, Array]:
        knots = self._knots
        if not knots[0] <= t <= knots[-1] or len(knots) == 1:
            held = self._ends[int(t > knots[0])]
            return held.copy(), np.zeros_like(held), np.zeros_like(held)
        segment = min(bisect_right(knots, t), len(knots) - 1) - 1
        step = knots[segment + 1] - knots[segment]
        values = (
            ((t - knots[segment]) / step) ** _POWERS @ _DERIVATIVES @ self._coefficients[segment]
        )
        return values[0], values[1] / step, values[2] / step**2

    def _locate(self, t: Array) -> tuple[Indices, Array]:
        segment = np.searchsorted(self.times[1:-1], t, side="right")
        u = np.clip((t - self.times[segment]) / self.steps[segment], 0, 1)
        return segment, u[..., None] ** _POWERS

    def positions(self, t: Array) -> Array:
        """(n, d) the positions alone, at (n,) times."""
        segment, powers = self._locate(t)
        positions: Array = (powers[:, None] @ self._coefficients[segment])[:, 0]
        return positions

    def bounds(self, order: int) -> tuple[Array, Array]:
        """Lower and upper bounds, each (T - 1, d), on a derivative over each whole segment.

        A polynomial lies between its Bézier control points, so no instant is left out.
        """
        if order not in self._bounds:
            by_power = self._coefficients.swapaxes(0, 1).reshape(6, -1)
            points = _control_points(order) @ by_power
            points = points.reshape(len(points), len(self.steps), -1)
            scale = self.steps[:, None] ** -order
            self._bounds[order] = points.min(axis=0) * scale, points.max(axis=0) * scale
        return self._bounds[order]

    def peaks(self, order: int) -> Array:
        """(T - 1, d) upper bounds on the magnitude of a derivative over each whole segment."""
        least, most = self.bounds(order)
        peaks: Array = np.maximum(-least, most)
        return peaks
