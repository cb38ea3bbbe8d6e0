"""Smooth monotone warps that bring like parts of movements to the same phase."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.model.basis import Basis
from primos_ros.model.fitting.preparation import interpolate, lengths
from primos_ros.model.timing import N_PACES, pace_ramps

OUTLINE = Basis.narrow(16)  # distance is measured on a smooth copy, or noise would count as travel
TIME_SHARE = 0.35  # of travel; the rest is distance
STIFFNESS = 0.15  # pulls the warps towards none
DAMPING = 0.02  # shortens the steps in paces that the data leaves open
LARGEST_STEP = 0.7
ROUNDS = 4


def by_travel(positions: Array) -> Array:
    """Movements (n, T, d) resampled evenly by travel, with their progress in time as column d.

    Travel is mostly distance, which is blind to pace, and partly time, which keeps a pause.
    """
    even = np.linspace(0, 1, positions.shape[1])
    features = OUTLINE(even)
    outline = np.linalg.solve(features.T @ features, features.T) @ positions
    steps = lengths(np.diff(features, axis=0, prepend=features[:1]) @ outline)
    distance = np.cumsum(steps, axis=1)
    travel = (1 - TIME_SHARE) * distance / (distance[:, -1:] + 1e-12) + TIME_SHARE * even
    return np.stack(
        [
            interpolate(knots / knots[-1], np.column_stack([rows, even]), even)
            for knots, rows in zip(travel, positions, strict=True)
        ]
    )


def emphasis_of(travelled: Array) -> Array:
    """(N,) weights of the phases, about 1: high where the arm covers distance."""
    return np.asarray(np.gradient(travelled) * (len(travelled) - 1))


class Warped(NamedTuple):
    """Curves read at warped places, and how they change with the log paces.

    Attributes:
        values: (n, N, d).
        tangents: (n, N, d), the derivative of the values by place.
        shifts: (n, N_PACES, N), the derivative of the places by log pace.
    """

    values: Array
    tangents: Array
    shifts: Array

    @classmethod
    def of(cls, curves: Array, log_paces: Array, ramps: Array) -> "Warped":
        """Read evenly sampled curves (n, T, d) at `warp(log_paces, ramps)`."""
        n, samples, joints = curves.shape
        paces = np.exp(log_paces)
        paces /= paces @ ramps[:, -1:]
        places = paces @ ramps
        scaled = places * (samples - 1)
        before = np.minimum(scaled.astype(np.intp), samples - 2)
        rows, index = curves.reshape(-1, joints), before + samples * np.arange(n)[:, None]
        start = rows.take(index, axis=0)
        step = rows.take(index + 1, axis=0) - start
        shifts = paces[..., None] * (ramps - places[:, None] * ramps[:, -1:])
        return cls(start + (scaled - before)[..., None] * step, step * (samples - 1), shifts)

    def normal_equations(self, target: Array, emphasis: Array) -> tuple[Array, Array]:
        """Gauss-Newton's matrices and gradients for Σ emphasis·|values - target|²."""
        speeds = emphasis * np.einsum("ntd,ntd->nt", self.tangents, self.tangents)
        pulls = emphasis * np.einsum("ntd,ntd->nt", self.tangents, self.values - target)
        matrices = (self.shifts * speeds[:, None]) @ self.shifts.swapaxes(1, 2)
        return matrices, (self.shifts @ pulls[..., None])[..., 0]


def limited(step: Array) -> Array:
    """A step in the log paces, shortened to where its linearisation can be trusted."""
    return np.asarray(step / np.maximum(1, np.abs(step).max(axis=-1, keepdims=True) / LARGEST_STEP))


def _improve(
    log_paces: Array, warped: Warped, target: Array, emphasis: Array, free: Callable[[Array], Array]
) -> Array:
    """One step towards the target, not counting differences along some orthonormal directions.

    `free` takes differences (n, N, d) to each sample's contribution (n, N, m) along them.
    """
    matrices, gradients = warped.normal_equations(target, emphasis)
    absorbed = warped.shifts @ free(warped.tangents)
    matrices -= absorbed @ absorbed.swapaxes(1, 2)
    gradients -= (absorbed @ free(warped.values - target).sum(axis=1)[..., None])[..., 0]
    scale = np.trace(matrices, axis1=1, axis2=2)[:, None] / N_PACES + 1e-12
    matrices += (STIFFNESS + DAMPING) * scale[..., None] * np.eye(N_PACES)
    gradients += STIFFNESS * scale * log_paces
    step = np.asarray(np.linalg.solve(matrices, gradients[..., None]), dtype=float)
    return log_paces - limited(step[..., 0])


def align_together(curves: Array, samples: int) -> tuple[Array, Array]:
    """Curves from `by_travel`, aligned with their mean.

    The phase is the demonstrations' mean progress in time, so a path is as smooth in its phase
    as the movements were in time, and a pause that they share is part of it.

    Returns:
        The curves (n, samples, d + 1) and their typical travel (samples,), at even phases.
    """
    even = np.linspace(0, 1, samples)
    ramps, log_paces = pace_ramps(even), np.zeros((len(curves), N_PACES))
    paths = np.ascontiguousarray(curves[..., :-1])
    for _ in range(ROUNDS):
        warped = Warped.of(paths, log_paces, ramps)
        # A joint's constant offset is a difference of path; no warp should try to hide it.
        log_paces = _improve(
            log_paces, warped, warped.values.mean(axis=0), np.ones(1), lambda x: x / samples**0.5
        )
        log_paces -= log_paces.mean(axis=0)
    fine = np.linspace(0, 1, curves.shape[1])
    progress = Warped.of(curves[..., -1:], log_paces, pace_ramps(fine)).values.mean(axis=0)[:, 0]
    travelled = np.interp(even, progress, fine)
    return Warped.of(curves, log_paces, pace_ramps(travelled)).values, travelled


def align_with(curves: Array, mean: Array, directions: Array, travelled: Array) -> Array:
    """Paths (n, T, d) sampled by travel, each aligned with the nearest of a family: (n, N, d).

    Args:
        curves: The paths.
        mean: (N, d) at even phases.
        directions: (c, N, d) that span the family.
        travelled: (N,) from `align_together`.
    """
    emphasis = emphasis_of(travelled)
    roots = np.sqrt(emphasis)[:, None]
    orthonormal = np.linalg.qr((directions * roots).reshape(len(directions), -1).T)[0]
    free = orthonormal.reshape(*mean.shape, -1) * roots[..., None]
    ramps, log_paces = pace_ramps(travelled), np.zeros((len(curves), N_PACES))
    for _ in range(ROUNDS):
        warped = Warped.of(curves, log_paces, ramps)
        log_paces = _improve(
            log_paces, warped, mean, emphasis, lambda x: (x.swapaxes(0, 1) @ free).swapaxes(0, 1)
        )
    return Warped.of(curves, log_paces, ramps).values
