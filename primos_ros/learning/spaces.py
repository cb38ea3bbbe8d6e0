"""What a learner's parameters mean: an α, and perhaps weights added to α's."""

from abc import ABC, abstractmethod

import numpy as np

from primos_ros.arrays import Array
from primos_ros.experience.search import Span
from primos_ros.learning.learners import Exploration
from primos_ros.model import PriMo
from primos_ros.model.baselines import JointSpacePCA

POSE_VARIANCE = 0.99  # the share that the joint-space components keep
OFFSET_UNIT = 0.5  # of the demonstrations' RMS deviation, for the outcome learner


class SampledSpace(ABC):
    """Translates between a sampling learner's parameters and movements of `model`."""

    def __init__(self, model: PriMo) -> None:
        self.model = model

    @abstractmethod
    def movement(self, parameters: Array) -> tuple[Array, Array | None]:
        """The (c,) α and the (d·f,) offset, if any."""

    @abstractmethod
    def parameters(self, alpha: Array, offset: Array | None) -> Array:
        """The inverse of `movement`."""

    @abstractmethod
    def exploration(
        self, alpha: Array, offset: Array | None, spread: float, noise: float
    ) -> Exploration:
        """A start at one movement.

        Args:
            spread: Standard deviation along each component, as a share of the demonstrations'.
            noise: That of each weight on its own, likewise.
        """

    @abstractmethod
    def groups(self) -> Array:
        """A label for each parameter; those of one joint share it."""

    @abstractmethod
    def span(self) -> Span:
        """The same movements, for the outcome learner."""


class Alphas(SampledSpace):
    """α alone."""

    def movement(self, parameters: Array) -> tuple[Array, Array | None]:
        return parameters, None

    def parameters(self, alpha: Array, offset: Array | None) -> Array:
        return alpha

    def exploration(
        self, alpha: Array, offset: Array | None, spread: float, noise: float
    ) -> Exploration:
        return Exploration(alpha, spread)

    def groups(self) -> Array:
        return np.arange(self.model.n_components, dtype=float)

    def span(self) -> Span:
        return Span.of(self.model)


class Weights(SampledSpace):
    """f weights along each of r directions in joint space, added to the mean movement's.

    Their part within the model's span is α, which sets the timing.

    Args:
        axes: (r, d) orthonormal directions; by default the joints themselves.
    """

    def __init__(self, model: PriMo, axes: Array | None = None) -> None:
        super().__init__(model)
        axes = np.eye(len(model.joint_names)) if axes is None else axes
        self._to_weights = np.kron(axes, np.eye(model.n_basis))
        self._directions = model.directions.reshape(model.n_components, -1)
        self._factors = self._directions @ self._to_weights.T
        self._to_alpha = np.linalg.pinv(self._factors)
        taught = model.demo_weights.reshape(len(model.alphas), -1) @ self._to_weights.T
        self._deviation = float(np.sqrt(taught.var(axis=0).mean()))

    @classmethod
    def of_joint_space_pca(cls, model: PriMo) -> "Weights":
        """Along the principal components of the demonstrations' poses."""
        pca = JointSpacePCA(model.taught.demonstrations(model.joint_names))
        variances = ((model.taught.positions - pca.mean) @ pca.axes.T).var(axis=(0, 1))
        count = 1 + (variances.cumsum() / variances.sum()).searchsorted(POSE_VARIANCE)
        return cls(model, pca.axes[:count])

    def movement(self, parameters: Array) -> tuple[Array, Array | None]:
        alpha = parameters @ self._to_alpha
        return alpha, parameters @ self._to_weights - alpha @ self._directions

    def parameters(self, alpha: Array, offset: Array | None) -> Array:
        moved = alpha @ self._directions + (0.0 if offset is None else offset)
        return np.asarray(moved @ self._to_weights.T)

    def exploration(
        self, alpha: Array, offset: Array | None, spread: float, noise: float
    ) -> Exploration:
        mean = self.parameters(alpha, offset)
        return Exploration(mean, noise * self._deviation, spread * self._factors.T)

    def groups(self) -> Array:
        return np.arange(len(self._to_weights), dtype=float) // self.model.n_basis

    def span(self) -> Span:
        left_out = self._factors @ self._to_weights - self._directions
        unit = OFFSET_UNIT * self._deviation * self.model.n_basis**0.5
        return Span(self.model, np.vstack([left_out, unit * self._to_weights]))
