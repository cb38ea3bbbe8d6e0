"""Policy learning by weighting exploration with the returns (Kober and Peters, 2009)."""

import heapq

import numpy as np
from scipy.special import softmax

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput
from primos_ros.learning.learners.base import Context, Exploration, Learner

SHARPNESS = 2.0  # the best kept rollout weighs e² times the worst


class PoWER(Learner):
    """After each rollout, moves to the return-weighted mean of the best rollouts so far.

    PoWER needs positive returns, so rewards are exponentiated after scaling by their range.

    Args:
        start: The first policy. The variance adapts along each of its principal axes.
        keep: How many rollouts the importance sampler keeps.
        adaptation: Share of the variance that each rollout renews.
    """

    def __init__(
        self, start: Exploration, *, keep: int = 5, adaptation: float = 0.02, seed: int = 0
    ) -> None:
        if keep < 1:
            raise InvalidInput(f"PoWER must keep at least one rollout, not {keep}.")
        super().__init__(len(start.mean), seed)
        self._keep, self._adaptation = keep, adaptation
        self._mean: Array = np.array(start.mean, dtype=float)
        self._axes, self._spread = start.axes()

    def ask(self, context: Context = ()) -> Array:
        step: Array = self._axes @ (self._spread * self._rng.standard_normal(self.size))
        return self._mean + step

    def recommend(self, context: Context = ()) -> Array:
        return self._mean.copy()

    def _update(self) -> None:
        if len(self.trials) < self._keep:
            return
        best = heapq.nlargest(self._keep, self.trials, key=lambda trial: trial.reward)
        rewards = np.array([trial.reward for trial in best])
        weights = softmax(SHARPNESS * rewards / (np.ptp(rewards) or 1.0))
        steps = np.array([trial.parameters for trial in best]) - self._mean
        self._mean = self._mean + weights @ steps
        variance = self._spread**2
        seen = weights @ (steps @ self._axes) ** 2
        self._spread = np.sqrt(variance + self._adaptation * (seen - variance))
