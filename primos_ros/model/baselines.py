"""What the thesis compares PriMo with: ProMP, parameter-space PCA and joint-space PCA.

Each works on `Moments.as_recorded(demos, Basis.published(f))` and reconstructs movements as
weights (n, d, f), whose error `Moments.rmse` gives.
"""

from collections.abc import Sequence

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.demonstration import Demonstration
from primos_ros.model.fitting.components import principal_axes
from primos_ros.model.fitting.moments import PUBLISHED_RIDGE, Moments
from primos_ros.model.outcomes.gaussian_process import Prediction


class ProMP:
    """A Gaussian over all d·f weights, section 1.3. It reconstructs a movement by its weights."""

    def __init__(self, moments: Moments) -> None:
        self.weights = moments.weights(PUBLISHED_RIDGE)

    def band(self, features: Array) -> Prediction:
        """Mean and standard deviation (T, d) in rad at features (T, f), from Φ Cov(w) Φᵀ."""
        paths = features @ self.weights.swapaxes(1, 2)
        return Prediction(paths.mean(axis=0), paths.std(axis=0, ddof=1))


class ParameterPCA:
    """Plain PCA of the ProMP's weights, section 2.2: c parameters a movement.

    Attributes:
        mean: (d, f).
        axes: (rank, d, f), orthonormal.
    """

    def __init__(self, moments: Moments) -> None:
        weights = ProMP(moments).weights
        self.mean = weights.mean(axis=0)
        self.axes = principal_axes(weights - self.mean)[1]

    def reconstruct(self, weights: Array, n_components: int) -> Array:
        """ProMP weights (n, d, f), projected onto the first components."""
        axes = self.axes[:n_components]
        scores = np.tensordot(weights - self.mean, axes, ([1, 2], [1, 2]))
        return np.asarray(self.mean + np.tensordot(scores, axes, 1))


class JointSpacePCA:
    """PCA of all poses, then a ProMP for each of c coordinates, section 2.1: c·f parameters.

    Attributes:
        mean: (d,) the mean pose.
        axes: (rank, d), orthonormal.
    """

    def __init__(self, demos: Sequence[Demonstration]) -> None:
        poses = np.concatenate([demo.positions for demo in demos])
        self.mean = poses.mean(axis=0)
        self.axes = principal_axes(poses - self.mean)[1]

    def reconstruct(self, weights: Array, n_components: int) -> Array:
        """ProMP weights (n, d, f), projected onto the first components.

        Regression is linear and the basis sums to one, so projecting the weights is the same as
        fitting the projected poses.
        """
        axes, mean = self.axes[:n_components], self.mean[:, None]
        return np.asarray(mean + axes.T @ (axes @ (weights - mean)))
