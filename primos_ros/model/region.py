"""A convex set of α, fenced by flat walls."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from primos_ros.arrays import Array

INSIDE = 1e-6  # how far within the walls `nearest` stops, so that rounding cannot undo it


@dataclass(frozen=True, eq=False)
class Region:
    """The α for which `normals @ α <= limits`, with unit `normals` (k, c) and `limits` (k,)."""

    normals: Array
    limits: Array

    @classmethod
    def everything(cls, count: int) -> "Region":
        """No walls around α of this length."""
        return cls(np.empty((0, count)), np.empty(0))

    def within(self, lower: Array, upper: Array) -> "Region":
        """The part between (c,) bounds."""
        identity = np.eye(len(lower))
        normals = np.vstack([*self.normals, identity, -identity])
        return Region(normals, np.concatenate([self.limits, upper, -lower]))

    def excess(self, alpha: Array) -> Array:
        """How far α (c,) or (m, c) lies beyond the wall that it oversteps most; 0 inside."""
        if not len(self.limits):
            return np.zeros(alpha.shape[:-1])
        return np.asarray((alpha @ self.normals.T - self.limits).max(axis=-1, initial=0.0))

    def contains(self, alpha: Array) -> NDArray[np.bool_]:
        """Whether α (c,), or each row of (m, c), is inside."""
        return np.asarray(self.excess(alpha) <= 0)

    def nearest(self, alpha: Array, covariance: Array | None = None) -> Array:
        """The α inside that is closest to `alpha` (c,), or likeliest under a Gaussian about it.

        Lawson and Hanson (Solving Least Squares Problems, chapter 23) reduce this least-distance
        problem to non-negative least squares.
        """
        if not len(self.limits) or self.contains(alpha):
            return alpha
        from scipy.optimize import nnls  # slow to import, and seldom needed

        root = np.eye(len(alpha)) if covariance is None else np.linalg.cholesky(covariance)
        slopes = -self.normals @ root
        sizes = np.linalg.norm(slopes, axis=1)
        needs = (self.normals @ alpha - self.limits + INSIDE) / sizes
        # In units of the largest need, the solver is as precise far away as near by.
        system = np.vstack([slopes.T / sizes, needs / needs.max()])
        target = np.append(np.zeros(len(alpha)), 1)
        residual = system @ nnls(system, target, maxiter=50 * len(needs))[0] - target
        closest: Array = alpha - root @ residual[:-1] / residual[-1] * needs.max()
        return closest if covariance is None else self.nearest(closest)
