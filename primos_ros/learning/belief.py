"""What demonstrations and rollouts together say about the outcomes of any movement."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from primos_ros.arrays import Array
from primos_ros.learning.pour_goal import Goal
from primos_ros.model.outcomes.gaussian_process import GaussianProcess, Prediction, Term, linear
from primos_ros.model.outcomes.outcome_model import outcome_terms

SCATTER = 0.5  # of the allowed miss: the first guess at how much equal movements differ
SPILL_SCATTER = 0.3
SCATTER_LOG_STD = 0.4  # of its logarithm: a few rollouts can outweigh the guess


@dataclass(frozen=True, eq=False)
class Belief:
    """One outcome as a miss: 0 is ideal, and ±1 is the most that the goal allows.

    Spills count by their root, which evens out the scatter of a count of pearls.
    """

    _process: GaussianProcess

    def at(self, movements: Array) -> Prediction:
        """The mean miss over many rollouts of movements (m, D)."""
        return self._process.predict(np.column_stack([movements, np.zeros(len(movements))]))

    @property
    def scatter(self) -> float:
        """The standard deviation of one rollout about that mean."""
        return float(self._process.scales[-1])


@dataclass(frozen=True, eq=False)
class Prior:
    """What was taught.

    Attributes:
        alphas: (n, c).
        outcomes: Their (n,) outcomes by name, NaN where missing.
    """

    goal: Goal
    alphas: Array
    outcomes: Mapping[str, Array]

    def given(self, movements: Array, results: Sequence[Mapping[str, float]]) -> dict[str, Belief]:
        """A belief for each of the goal's outcomes that was ever measured.

        Args:
            movements: (m, D) rollouts: α, then any offsets from it in units of about 0.05 rad.
            results: Their outcomes.
        """
        n, c = self.alphas.shape
        taught = np.pad(self.alphas, [(0, 0), (0, movements.shape[1] - c)])
        # The last column numbers the demonstrations below 0 and the rollouts above.
        numbers = np.r_[-n:0, 1 : len(movements) + 1]
        inputs = np.column_stack([np.vstack([taught, movements]), numbers])
        beliefs = {}
        for name in self.goal.bands:
            misses = self._misses(name, results)
            if (measured := np.isfinite(misses)).any():
                beliefs[name] = _belief(name, inputs[measured], misses[measured], c)
        return beliefs

    def _misses(self, name: str, results: Sequence[Mapping[str, float]]) -> Array:
        taught = self.outcomes.get(name, np.full(len(self.alphas), np.nan))
        tried = [result.get(name, np.nan) for result in results]
        ideal, allowed = self.goal.bands[name]
        if name == "spilt":
            # Nobody keeps a demonstration that spills, so one that was not weighed spilt nothing.
            return np.asarray(np.sqrt(np.append(np.nan_to_num(taught), tried).clip(0) / allowed))
        return np.asarray((np.append(taught, tried) - ideal) / allowed)


def _belief(name: str, inputs: Array, misses: Array, c: int) -> Belief:
    spread = 1.0 if name == "spilt" else max(float(misses.std()), 3.0)
    scatter = (SPILL_SCATTER if name == "spilt" else SCATTER) / spread
    alpha = linear(slice(c))
    terms = [
        *outcome_terms(inputs[:, :c], misses),
        # What has changed since teaching: a level and a slope that only rollouts share.
        Term(_both_rollouts, 0.4, 0.5),
        Term(lambda a, b: _both_rollouts(a, b) * alpha(a, b), 0.2, 0.5),
        Term(linear(slice(c, -1)), 1.0, 0.5),
        # A demonstration is only near the movement of its α, so it scatters more than a rollout.
        Term(lambda a, b: _same(a, b) * (a[..., -1] < 0), scatter, 0.7),
        Term(lambda a, b: _same(a, b) * (a[..., -1] > 0), scatter, SCATTER_LOG_STD),
    ]
    return Belief(
        GaussianProcess.fit(inputs, misses, terms, noise=1e-3, noise_log_std=0.1, spread=spread)
    )


def _both_rollouts(a: Array, b: Array) -> Array:
    return np.asarray((a[..., -1] >= 0) & (b[..., -1] >= 0), dtype=float)


def _same(a: Array, b: Array) -> Array:
    return np.asarray(a[..., -1] == b[..., -1], dtype=float)
