"""From α to outcomes such as grams poured, and back."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput, NotFound
from primos_ros.model.gaussian_process import (
    GaussianProcess,
    Prediction,
    Term,
    constant,
    linear,
    squared_exponential,
)

MIN_MEASURED = 3


def outcome_terms(n_components: int) -> list[Term]:
    """The kernel of an outcome over inputs whose first columns are α."""
    alpha = slice(n_components)
    return [
        Term(constant, 1.0, 0.1),
        Term(linear(alpha), 1.0, 0.7),
        Term(squared_exponential(alpha, n_components**0.5), 0.3, 1.0),
    ]


@dataclass(frozen=True, eq=False)
class Solution:
    """The α for some target outcomes, and what to expect of it.

    Attributes:
        predicted: Every outcome at `alpha`.
        beyond_demonstrations: The target lies outside what the demonstrations achieved.
        message: The same in words.
    """

    alpha: Array
    predicted: dict[str, Prediction]
    beyond_demonstrations: bool
    message: str


class OutcomeModel:
    """One Gaussian process for each outcome that was measured often enough.

    Args:
        alphas: (n, c).
        outcomes: (n,) values by name, NaN where missing.
    """

    def __init__(self, alphas: Array, outcomes: Mapping[str, Array]) -> None:
        self._alphas = alphas
        self._outcomes = outcomes
        self._processes = {
            name: GaussianProcess.fit(
                alphas[measured], values[measured], outcome_terms(alphas.shape[1])
            )
            for name, values in outcomes.items()
            if (measured := np.isfinite(values)).sum() >= MIN_MEASURED
        }

    def predict(self, alpha: Array) -> dict[str, Prediction]:
        """What one more measurement at α (c,) or (m, c) would give, its noise included."""
        predictions = {}
        for name, process in self._processes.items():
            mean, std = process.predict(alpha)
            predictions[name] = Prediction(mean, np.hypot(std, process.noise))
        return predictions

    def solve(self, targets: Mapping[str, float]) -> Solution:
        """The most ordinary α that is predicted to give the targets."""
        for name in targets:
            if name not in self._processes:
                raise NotFound.among("predictable outcome", name, self._processes)
        goal = np.array(list(targets.values()), dtype=float)
        if not goal.size or not np.isfinite(goal).all():
            raise InvalidInput("Give at least one target, and only finite ones.")
        alpha = np.zeros(self._alphas.shape[1])
        for _ in range(30):
            probes = alpha + np.vstack([np.zeros_like(alpha), 1e-4 * np.eye(len(alpha))])
            means = np.stack([self._processes[name].predict(probes).mean for name in targets])
            slopes = (means[:, 1:] - means[:, :1]) / 1e-4
            step = np.linalg.pinv(slopes) @ (goal - means[:, 0] + slopes @ alpha) - alpha
            alpha = np.clip(alpha + 0.5 * step, -4, 4)
        beyond = any(
            not np.nanmin(self._outcomes[name]) <= value <= np.nanmax(self._outcomes[name])
            for name, value in targets.items()
        )
        message = "The target is beyond the demonstrations." if beyond else "Found."
        return Solution(alpha, self.predict(alpha), beyond, message)
