"""The movements that α can describe."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from primos_ros.arrays import Array
from primos_ros.model.basis import Basis
from primos_ros.model.movement import spline_coefficients
from primos_ros.model.timing import Timing, warp


@dataclass(frozen=True, eq=False)
class Space:
    """A path that is linear in α, equation (2.3), and the timing with which it is travelled.

    Attributes:
        mean: (d, f) weights of the mean movement.
        directions: (c, d, f) weights added per unit of α: the thesis's scaled matrix M.
        travelled: (N,) how far along the demonstrations are at even phases, from 0 to 1.
    """

    basis: Basis
    mean: Array
    directions: Array
    timing: Timing
    travelled: Array

    def weights(self, alpha: Array) -> Array:
        """(..., c) to (..., d, f)."""
        flat = alpha @ self.directions.reshape(len(self.directions), -1)
        return flat.reshape(alpha.shape[:-1] + self.mean.shape) + self.mean

    def splines(self, alpha: Array, weights: Array) -> tuple[Array, Array]:
        """Spline coefficients (K, [m,] d) and durations ([m]) of paths with the timing of α."""
        timing = self.timing(alpha)
        return spline_coefficients(self.basis, weights, timing[..., 1:]), np.exp(timing[..., 0])

    def positions(self, alpha: Array, ramps: Array) -> Array:
        """([m,] T, d) at the progress through time for which the pace ramps were made."""
        phases = warp(self.timing(alpha)[..., 1:], ramps)
        return self.basis.curves(self.weights(alpha), phases).swapaxes(-1, -2)

    def of_joints(self, joints: NDArray[np.bool_]) -> "Space":
        """The same movements of the (d,) marked joints alone."""
        return replace(self, mean=self.mean[joints], directions=self.directions[:, joints])

    def rebased(self, origin: Array, axes: Array) -> "Space":
        """The same movements, where the new α means the old `origin + α @ axes`."""
        timing = Timing(self.timing(origin), axes @ self.timing.slopes, self.timing.reach)
        directions = np.tensordot(axes, self.directions, 1)
        return replace(self, mean=self.weights(origin), directions=directions, timing=timing)
