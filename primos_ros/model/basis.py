"""Normalised Gaussian basis functions of the phase, equations (1.5) to (1.7) of the thesis."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput


@dataclass(frozen=True)
class Basis:
    """`size` Gaussians of one `variance`, spread evenly over [-overhang, 1 + overhang]."""

    size: int
    variance: float
    overhang: float

    @classmethod
    def published(cls, size: int) -> "Basis":
        """The thesis's basis: so wide that its condition number is 1e5 at 20 functions."""
        variance = 1 / (size * (2 * size) ** 0.5)
        return cls(size, variance, 2 * variance)

    @classmethod
    def narrow(cls, size: int) -> "Basis":
        """Functions about as wide as their spacing, so that a weight has a local effect."""
        spacing = 1 / max(size - 2, 1)
        return cls(size, spacing**2, spacing / 2)

    def __call__(self, phases: ArrayLike, order: int = 0) -> Array:
        """The functions, or their first or second derivative by phase: (..., T) to (..., T, f)."""
        if order not in (0, 1, 2):
            raise InvalidInput(f"The basis has derivatives of order 0, 1 and 2, not {order}.")
        centres = self.centres
        values = self._gaussians(phases)
        values *= 1 / np.add.reduce(values)
        values = values.transpose(*range(1, values.ndim), 0)
        if order == 0:
            return values
        # Each function's logarithmic slope; the slope of that is the same for all of them.
        slopes = (centres - (values @ centres)[..., None]) / self.variance
        if order == 1:
            return values * slopes
        squares = values * slopes**2
        return np.asarray(squares - values * squares.sum(axis=-1, keepdims=True))

    def curves(self, weights: Array, phases: Array) -> Array:
        """Paths ([m,] d, f), each at its own phases ([m,] T) from 0 to 1: ([m,] d, T)."""
        values = self._gaussians(phases)
        curves: Array = weights @ values.swapaxes(0, -2)
        curves /= np.add.reduce(values)[..., None, :]
        return curves

    def _gaussians(self, phases: ArrayLike) -> Array:
        """Not normalised, and on the first axis, where long rows make them quickest: (f, ...)."""
        values: Array = np.subtract.outer(self.centres, phases)
        values *= values
        values *= -0.5 / self.variance
        # Subnormal numbers are a hundred times slower, and these are zero to double precision.
        np.maximum(values, -100.0, out=values)
        return np.exp(values, out=values)

    @cached_property
    def centres(self) -> Array:
        """(f,) the phases at which the functions peak."""
        return np.linspace(-self.overhang, 1 + self.overhang, self.size)
