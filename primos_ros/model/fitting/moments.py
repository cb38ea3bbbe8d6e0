"""All that least squares needs to know about n movements, however many samples they have."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.demos.demonstration import Demonstration
from primos_ros.model.basis import Basis

PUBLISHED_RIDGE = 1e-6
ALPHA_RIDGE = 1e-13  # of the normal matrix's trace: just enough to keep it invertible


@dataclass(frozen=True, eq=False)
class Moments:
    """Products of features Φ (T, f) and positions y (T, d), averaged over the samples.

    Attributes:
        gram: (n, f, f), ΦᵀΦ / T; or (1, f, f) where all movements share their phases.
        cross: (n, d, f), yᵀΦ / T.
        energy: (n,), |y|² / T.
    """

    gram: Array
    cross: Array
    energy: Array

    @classmethod
    def on_grid(cls, features: Array, positions: Array) -> "Moments":
        """Of positions (n, T, d) that share the features (T, f)."""
        samples = len(features)
        return cls(
            (features.T @ features)[None] / samples,
            positions.swapaxes(1, 2) @ features / samples,
            np.einsum("ntd,ntd->n", positions, positions) / samples,
        )

    @classmethod
    def as_recorded(cls, demos: Sequence[Demonstration], basis: Basis) -> "Moments":
        """Of every recorded sample, with time scaled to [0, 1], as in the thesis."""
        parts = [
            cls.on_grid(basis((demo.times - demo.times[0]) / demo.duration), demo.positions[None])
            for demo in demos
        ]
        return cls(
            np.concatenate([part.gram for part in parts]),
            np.concatenate([part.cross for part in parts]),
            np.concatenate([part.energy for part in parts]),
        )

    def weights(self, ridge: float) -> Array:
        """(n, d, f) by ridge regression for each joint, equation (1.4)."""
        _, joints, size = self.cross.shape
        return np.asarray(self.cross @ np.linalg.inv(self.gram + ridge / joints * np.eye(size)))

    def select(self, rows: ArrayLike) -> "Moments":
        """Of some of the movements `as_recorded`."""
        index = np.asarray(rows)
        return Moments(self.gram[index], self.cross[index], self.energy[index])

    def alphas(self, mean: Array, directions: Array) -> Array:
        """(n, c) that bring mean (d, f) + α·directions (c, d, f) nearest, equation (2.4)."""
        return np.asarray(np.linalg.solve(*self._normal_equations(mean, directions))[..., 0])

    def nested_rmse(self, mean: Array, directions: Array) -> Array:
        """(n, c) errors of `alphas` with the first 1, 2, ... c directions."""
        normal, right = self._normal_equations(mean, directions)
        gains = np.linalg.solve(np.linalg.cholesky(normal), right)[..., 0] ** 2 / len(mean)
        left = self.rmse(mean)[:, None] ** 2 - np.cumsum(gains, axis=1)
        return np.asarray(np.sqrt(np.maximum(left, 0)))

    def rmse(self, weights: Array) -> Array:
        """(n,) errors over samples and joints of paths with weights (n, d, f) or (d, f)."""
        change = np.einsum("...df,...df", weights @ self.gram - 2 * self.cross, weights)
        return np.asarray(np.sqrt(np.maximum(self.energy + change, 0) / weights.shape[-2]))

    def _normal_equations(self, mean: Array, directions: Array) -> tuple[Array, Array]:
        count = len(directions)
        flat = directions.reshape(count, -1)
        normal = np.stack([(directions @ gram).reshape(count, -1) @ flat.T for gram in self.gram])
        right = (self.cross - mean @ self.gram).reshape(len(self.cross), -1) @ flat.T
        ridge = ALPHA_RIDGE * np.einsum("nii->n", normal)[:, None, None] * np.eye(count)
        return normal + ridge, right[..., None]
