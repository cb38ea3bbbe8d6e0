"""The movements that α can describe."""

from dataclasses import dataclass

import numpy as np

from primos_ros.arrays import Array
from primos_ros.model.basis import Basis
from primos_ros.model.movement import spline_coefficients
from primos_ros.model.timing import Timing


@dataclass(frozen=True, eq=False)
class Space:
    """A path that is linear in α, equation (2.3), and the timing with which it is travelled.

    Attributes:
        mean: (d, f) weights of the mean movement.
        directions: (c, d, f) weights added per unit of α: the thesis's scaled matrix M.
    """

    basis: Basis
    mean: Array
    directions: Array
    timing: Timing

    def weights(self, alpha: Array) -> Array:
        """(..., c) to (..., d, f)."""
        flat = alpha @ self.directions.reshape(len(self.directions), -1)
        return flat.reshape(alpha.shape[:-1] + self.mean.shape) + self.mean

    def splines(self, alpha: Array, weights: Array) -> tuple[Array, Array]:
        """Spline coefficients (..., d, K) and durations (...) of paths with the timing of α."""
        timing = self.timing(alpha)
        return spline_coefficients(self.basis, weights, timing[..., 1:]), np.exp(timing[..., 0])
