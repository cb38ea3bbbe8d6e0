"""A path and its time law, turned into one quintic spline in real time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import InvalidInput
from primos_ros.model.arguments import checked_duration
from primos_ros.model.basis import Basis
from primos_ros.model.splines import DEGREE, spline_matrices
from primos_ros.model.timing import pace_ramps, warp

STRIDE = 2  # spline intervals for each block of samples


@lru_cache(maxsize=16)
def _collocation(n_basis: int) -> tuple[Array, Array]:
    """The ramps at the points where the spline meets the path, and the matrix that fits it."""
    intervals = 2 * n_basis + 8
    near_an_end = np.array([0.4, 1.5])  # the knots alone leave four coefficients open
    points = np.concatenate([np.arange(intervals + 1), near_an_end, intervals - near_an_end])
    progress = np.sort(points) / intervals
    return pace_ramps(progress), np.linalg.inv(spline_matrices(progress, intervals)[0])


@lru_cache(maxsize=4)
def _even_samples(n_samples: int, size: int) -> tuple[Array, Array]:
    """Even progress, and its spline matrices in blocks, each over the few columns that it needs.

    Returns:
        Progress (T,) and the matrices (3, blocks, rows, width). Block b starts at column b·STRIDE.
        Columns past the last spline are filler, to be multiplied by zero.
    """
    progress, intervals = np.linspace(0, 1, n_samples), size - DEGREE
    rows = STRIDE * (n_samples - 1) // intervals + 1
    blocks = -(-n_samples // rows)
    padded = np.pad(progress, (0, blocks * rows - n_samples), mode="edge")
    matrices = spline_matrices(padded, intervals).reshape(3, blocks, rows, size)
    block, column = np.nonzero(matrices.any(axis=(0, 2)))
    columns = STRIDE * np.arange(blocks)[:, None] + np.arange(1 + (column - STRIDE * block).max())
    return progress, np.take_along_axis(matrices, columns.clip(max=size - 1)[None, :, None], axis=3)


def spline_coefficients(basis: Basis, weights: Array, log_paces: Array) -> Array:
    """The splines of paths ([m,] d, f) travelled at paces ([m,] N_PACES): (K, [m,] d)."""
    ramps, fit = _collocation(basis.size)
    points = basis.curves(weights, warp(log_paces, ramps))
    return np.asarray(fit @ points.reshape(-1, len(fit)).T).reshape(len(fit), *weights.shape[:-1])


def sample_evenly(
    coefficients: Array, durations: Array, n_samples: int, joint_names: tuple[str, ...]
) -> Trajectory:
    """One movement (K, d) or several (K, m, d), with durations in s, at evenly spaced times."""
    size, shape = len(coefficients), coefficients.shape[1:]
    progress, matrices = _even_samples(n_samples, size)
    _, blocks, rows, width = matrices.shape
    # All movements side by side make a few large products, twice as fast as many small ones.
    rates = (1 / durations).repeat(shape[-1])
    scaled = np.zeros((max(STRIDE * (blocks - 1) + width, size), len(rates)))
    scaled[:size] = coefficients.reshape(size, -1)
    # Overlapping views; `sliding_window_view` would make one movement a fifth slower.
    strides = (STRIDE * scaled.strides[0], *scaled.strides)
    windows: Array = np.ndarray((blocks, width, len(rates)), float, scaled, 0, strides)
    products = np.empty((3, blocks, rows, len(rates)))
    for order in range(3):
        if order:
            scaled *= rates
        np.matmul(matrices[order], windows, out=products[order])
    states = products.reshape(3, blocks * rows, *shape)[:, :n_samples].swapaxes(1, -2)
    return Trajectory(durations[..., None] * progress, states[0], states[1], states[2], joint_names)


@dataclass(frozen=True, eq=False)
class Movement:
    """One decoded movement: a quintic spline with evenly spaced knots, four times differentiable.

    Attributes:
        coefficients: (K, d) in rad.
        duration: In s.
        joint_names: The d joints.
    """

    coefficients: Array
    duration: float
    joint_names: tuple[str, ...]

    @property
    def knots(self) -> Array:
        """Times in s. Quintic interpolation between waypoints at these times is exact."""
        return np.linspace(0, self.duration, len(self.coefficients) - DEGREE + 1)

    def at(self, times: ArrayLike) -> Trajectory:
        """The states at (T,) times in s. Times outside the movement give its nearer end."""
        times = np.array(times, dtype=float, ndmin=1)
        progress = np.minimum(np.maximum(times / self.duration, 0.0), 1.0)
        matrices = spline_matrices(progress, len(self.coefficients) - DEGREE)
        positions, slopes, curvatures = matrices @ self.coefficients
        return Trajectory(
            times,
            positions,
            slopes / self.duration,
            curvatures / self.duration**2,
            self.joint_names,
        )

    def with_duration(self, seconds: float) -> "Movement":
        """The same path and rhythm, faster or slower.

        Raises:
            InvalidInput: `seconds` is not positive and finite.
        """
        return replace(self, duration=checked_duration(seconds))

    def blend(self, other: "Movement", share: float | Callable[[Array], Array] = 0.5) -> "Movement":
        """A mixture of two movements of the same model.

        Args:
            other: The second movement.
            share: Its share, from 0 to 1. A function of the progress through time, which runs
                from 0 to 1, fades from one movement into the other.

        Raises:
            InvalidInput: The joints or the bases differ, or a share is out of range.
        """
        if (self.joint_names, len(self.knots)) != (other.joint_names, len(other.knots)):
            raise InvalidInput("Only movements with the same joints and n_basis can be blended.")
        size = len(self.coefficients)
        centres = np.clip((np.arange(size) - DEGREE // 2) / (size - DEGREE), 0, 1)
        shares = np.asarray(share(centres) if callable(share) else share, dtype=float)
        if not np.all((shares >= 0) & (shares <= 1)):
            raise InvalidInput("The share of a blend must be from 0 to 1.")
        return Movement(
            self.coefficients + shares[..., None] * (other.coefficients - self.coefficients),
            self.duration + float(shares.mean()) * (other.duration - self.duration),
            self.joint_names,
        )
