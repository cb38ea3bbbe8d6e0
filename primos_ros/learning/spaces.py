"""What a learner's parameters mean: an α, and perhaps weights added to α's."""

from abc import ABC, abstractmethod

import numpy as np

from primos_ros.arrays import Array
from primos_ros.learning.learners import Exploration
from primos_ros.model import PriMo

JOINT_SHIFT = 0.05  # rad for one unit of a joint's parameter: about 3 cm at the hand


class SearchSpace(ABC):
    """Translates between a learner's parameters and movements of `model`."""

    def __init__(self, model: PriMo) -> None:
        self.model = model

    @abstractmethod
    def movement(self, parameters: Array) -> tuple[Array, Array | None]:
        """The (c,) α and the (d·f,) offset, if any."""

    @abstractmethod
    def parameters(self, alpha: Array, offset: Array | None) -> Array:
        """The inverse of `movement`."""


class AlphaAndShifts(SearchSpace):
    """α, then one constant shift for each joint: the cheapest way out of the taught span."""

    def movement(self, parameters: Array) -> tuple[Array, Array | None]:
        alpha, shifts = np.split(parameters, [self.model.n_components])
        # The basis sums to one, so adding to all of a joint's weights shifts the joint.
        return alpha, np.repeat(JOINT_SHIFT * shifts, self.model.n_basis) if shifts.any() else None

    def parameters(self, alpha: Array, offset: Array | None) -> Array:
        weights = np.zeros(self.model.mean_weights.shape) if offset is None else offset
        return np.append(alpha, weights.reshape(-1, self.model.n_basis).mean(axis=1) / JOINT_SHIFT)


class SampledSpace(SearchSpace):
    """A space for the learners that sample from a Gaussian."""

    @abstractmethod
    def exploration(self, demonstration: int | None, spread: float, noise: float) -> Exploration:
        """A start at one demonstration, or at their mean.

        Args:
            spread: Standard deviation along each component, as a share of the demonstrations'.
            noise: That of each weight on its own, likewise.
        """

    @abstractmethod
    def groups(self) -> Array:
        """A label for each parameter; those of one joint share it."""


class Alphas(SampledSpace):
    """α alone."""

    def movement(self, parameters: Array) -> tuple[Array, Array | None]:
        return parameters, None

    def parameters(self, alpha: Array, offset: Array | None) -> Array:
        return alpha

    def exploration(self, demonstration: int | None, spread: float, noise: float) -> Exploration:
        alphas = self.model.alphas
        mean = np.zeros(alphas.shape[1]) if demonstration is None else alphas[demonstration]
        return Exploration(mean, spread)

    def groups(self) -> Array:
        return np.arange(self.model.n_components, dtype=float)


class Weights(SampledSpace):
    """All d·f weights. Their part within the model's span is α, which sets the timing."""

    def __init__(self, model: PriMo) -> None:
        super().__init__(model)
        self._mean = model.mean_weights.ravel()
        self._directions = model.directions.reshape(model.n_components, -1)
        self._to_alpha = np.linalg.pinv(self._directions)

    def movement(self, parameters: Array) -> tuple[Array, Array | None]:
        alpha = (parameters - self._mean) @ self._to_alpha
        return alpha, parameters - self.model.weights(alpha).ravel()

    def parameters(self, alpha: Array, offset: Array | None) -> Array:
        return self.model.weights(alpha, offset).ravel()

    def exploration(self, demonstration: int | None, spread: float, noise: float) -> Exploration:
        taught = self.model.demo_weights.reshape(-1, len(self._mean))
        deviation = float(np.sqrt(taught.var(axis=0).mean()))
        mean = self._mean if demonstration is None else taught[demonstration]
        return Exploration(mean, noise * deviation, spread * self._directions.T)

    def groups(self) -> Array:
        return np.arange(len(self._mean), dtype=float) // self.model.n_basis
