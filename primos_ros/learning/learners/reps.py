"""Relative entropy policy search, episodic and contextual.

Deisenroth, Neumann and Peters, A Survey on Policy Search for Robotics (2013).
"""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from primos_ros.arrays import Array
from primos_ros.learning.learners.base import BatchLearner, Context, Exploration, finite_vector

GAIN_RIDGE = 0.01  # on standardised contexts; keeps the old gain where a batch does not vary


class REPS(BatchLearner):
    """The policy N(mean + gain (context - centre), covariance); episodic without a context.

    Args:
        start: The first policy.
        context_size: Length of the context given to `ask`, `tell` and `recommend`.
        batch: Rollouts per update.
        epsilon: Bound on the KL divergence between a batch's weights and equal weights.
        inertia: The old covariance counts as this many samples. A batch smaller than the number
            of parameters would otherwise leave it singular.
    """

    def __init__(
        self,
        start: Exploration,
        *,
        context_size: int = 0,
        batch: int = 10,
        epsilon: float = 1.0,
        inertia: float = 5.0,
        seed: int = 0,
    ) -> None:
        super().__init__(len(start.mean), seed, batch)
        self._epsilon, self._inertia = epsilon, inertia
        self._mean = np.array(start.mean, dtype=float)
        self._gain = np.zeros((context_size, self.size))
        self._centre = np.zeros(context_size)
        self._root = np.linalg.cholesky(start.covariance)

    def ask(self, context: Context = ()) -> Array:
        step: Array = self._root @ self._rng.standard_normal(self.size)
        return self.recommend(context) + step

    def recommend(self, context: Context = ()) -> Array:
        return np.asarray(self._mean + (self._context(context) - self._centre) @ self._gain)

    def _context(self, context: Context) -> Array:
        size = len(self._centre)
        if isinstance(context, Mapping):
            context = [context[name] for name in sorted(context)]
        return finite_vector(context, size, "context") if size else np.zeros(0)

    def _fit(self, parameters: Array, rewards: Array, contexts: Array) -> None:
        standard, spread = _standardised(contexts)
        weights = reps_weights(rewards, np.hstack([standard, standard**2]), self._epsilon)

        self._mean, self._centre = weights @ parameters, weights @ contexts
        inputs = (contexts - self._centre) / spread
        residuals = parameters - self._mean - (contexts - self._centre) @ self._gain
        weighted = inputs.T * weights
        ridge = GAIN_RIDGE * np.eye(len(spread))
        change = np.linalg.solve(weighted @ inputs + ridge, weighted @ residuals)
        self._gain = self._gain + change / spread[:, None]

        residuals -= inputs @ change
        samples = 1 / (weights @ weights)
        scatter = samples * (residuals.T * weights) @ residuals
        old = self._inertia * self._root @ self._root.T
        # The mean took one degree of freedom. The floor keeps a converged policy factorable.
        covariance = (scatter + old) / (samples - 1 + self._inertia)
        floor = 1e-12 * np.trace(covariance) * np.eye(self.size)
        self._root = np.linalg.cholesky(covariance + floor)


def reps_weights(rewards: Array, features: Array, epsilon: float) -> Array:
    """The (n,) weights with the most reward within KL `epsilon` of equal weights.

    They keep the mean of the (n, F) context `features`, so that an easy context earns no credit.
    This minimises the dual η ε + η ln mean exp((R - features v) / η) over ln η and v.
    """
    rewards = _standardised(rewards[:, None])[0][:, 0]
    features = features - features.mean(axis=0)

    def advantages(point: Array) -> Array:
        return np.asarray((rewards - features @ point[1:]) / np.exp(point[0]))

    def dual(point: Array) -> tuple[float, Array]:
        eta, scaled = np.exp(point[0]), advantages(point)
        weights = softmax(scaled)
        value = eta * (epsilon + logsumexp(scaled) - np.log(len(rewards)))
        return value, np.r_[value - eta * weights @ scaled, -weights @ features]

    bounds = [(-10.0, 10.0)] + [(None, None)] * features.shape[1]
    best = minimize(dual, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds)
    return np.asarray(softmax(advantages(best.x)))


def _standardised(columns: Array) -> tuple[Array, Array]:
    spread = np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), 1.0)
    return (columns - columns.mean(axis=0)) / spread, spread
