"""From α to outcomes such as grams poured, and back."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput, NotFound
from primos_ros.model.outcomes.gaussian_process import (
    GaussianProcess,
    Prediction,
    Term,
    constant,
    linear,
    squared_exponential,
)

MIN_MEASURED = 3
OVERSTEP = 0.5  # how far past the demonstrations' α a solution may lie,
FARTHEST = 3.0  # as long as it stays within this many standard deviations
PROBE = 1e-4
SLOPE_RIDGE = 0.3
AMOUNTS = ("grams", "spilt")  # a trend must not carry these below zero


def outcome_terms(alphas: Array, values: Array) -> list[Term]:
    """The kernel of an outcome with (n,) values at α (n, c), for inputs that begin with α.

    An amount depends mostly on one thing, such as the tilt, but not in proportion. So the last
    term may bend it along its steepest direction, where a few demonstrations lie densely.
    """
    count = alphas.shape[1]
    alpha, centred = slice(count), alphas - alphas.mean(axis=0)
    slopes = np.linalg.solve(centred.T @ centred + SLOPE_RIDGE * np.eye(count), centred.T @ values)
    steepest = slopes / (np.linalg.norm(slopes) or 1.0)
    return [
        Term(constant, 1.0, 0.1),
        Term(linear(alpha), 1.0, 0.7),
        Term(squared_exponential(alpha, np.eye(count) / count**0.5), 0.3, 1.0),
        Term(squared_exponential(alpha, steepest[:, None]), 0.2, 1.0),
    ]


def _regression(alphas: Array, values: Array) -> GaussianProcess:
    return GaussianProcess.fit(alphas, values, outcome_terms(alphas, values))


@dataclass(frozen=True, eq=False)
class Solution:
    """The α for some target outcomes, and what to expect of it.

    Attributes:
        predicted: Every outcome at `alpha`.
        beyond_demonstrations: The target lies outside what the demonstrations achieved, or
            outside what any α like theirs is predicted to give.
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
            name: _regression(alphas[measured], values[measured])
            for name, values in outcomes.items()
            if (measured := np.isfinite(values)).sum() >= MIN_MEASURED
        }

    def predict(self, alpha: Array) -> dict[str, Prediction]:
        """What one more measurement at α (c,) or (m, c) would give, its noise included."""
        predictions = {}
        for name, process in self._processes.items():
            mean, std = process.predict(alpha)
            if name in AMOUNTS:
                mean = np.maximum(mean, min(np.nanmin(self._outcomes[name]), 0.0))
            n = np.isfinite(self._outcomes[name]).sum()
            # The noise is itself estimated, so errors spread like Student's t, not a Gaussian.
            predictions[name] = Prediction(
                mean, np.hypot(std, process.noise) * (n / (n - 2)) ** 0.5
            )
        return predictions

    def solve(self, targets: Mapping[str, float]) -> Solution:
        """The α nearest to the mean movement that is predicted to give the targets.

        Raises:
            InvalidInput: A target is not finite, or its outcome was not measured often enough.
        """
        self._check(targets)
        alpha = self._search(targets)
        predicted = self.predict(alpha)
        sentences, beyond = [], False
        for name, target in targets.items():
            (mean, std), measured = predicted[name], self._outcomes[name]
            sentences.append(f"Expect {name} = {mean:.4g} ± {std:.2g}.")
            low, high = np.nanmin(measured), np.nanmax(measured)
            if not low <= target <= high:
                beyond = True
                sentences.append(
                    f"The target {target:g} is beyond the demonstrations ({low:g} to {high:g}), "
                    "so this is an extrapolation: teach such a movement, or use `primos learn`."
                )
            if abs(mean - target) > 0.1 * std:
                beyond = True
                sentences.append(f"No α like the demonstrations' is predicted to give {target:g}.")
        return Solution(alpha, predicted, beyond, " ".join(sentences))

    def _check(self, targets: Mapping[str, float]) -> None:
        if not targets:
            raise InvalidInput("Name at least one target, such as grams=50.")
        for name, target in targets.items():
            if name not in self._outcomes:
                raise NotFound.among("outcome in this model", name, self._outcomes)
            if name not in self._processes:
                raise InvalidInput(
                    f"Predicting {name!r} takes at least {MIN_MEASURED} demonstrations in which "
                    "it was measured. Measure more, and fit again."
                )
            if not (isinstance(target, Real) and abs(target) < 1e100):
                raise InvalidInput(f"The target for {name!r} must be finite, not {target!r}.")

    def _search(self, targets: Mapping[str, float]) -> Array:
        """Repeatedly step towards the shortest α that meets the linearised targets."""
        count = self._alphas.shape[1]
        least, most = self._alphas.min(axis=0), self._alphas.max(axis=0)
        lower = np.maximum(least - OVERSTEP, np.minimum(least, -FARTHEST))
        upper = np.minimum(most + OVERSTEP, np.maximum(most, FARTHEST))
        spreads = np.array([np.nanstd(self._outcomes[name]) or 1.0 for name in targets])
        goal = np.array(list(targets.values())) / spreads
        probes = PROBE * np.eye(1 + count, count, -1)
        alpha, tried = np.zeros(count), []
        for _ in range(40):
            means = np.stack(
                [self._processes[name].predict(alpha + probes).mean for name in targets]
            )
            means /= spreads[:, None]
            slopes, missing = (means[:, 1:] - means[:, :1]) / PROBE, goal - means[:, 0]
            tried.append((float(np.abs(missing).max()), alpha))
            # A component that presses against its bound stays there; the others make up for it.
            push = missing @ slopes
            free = ~(((alpha <= lower) & (push < 0)) | ((alpha >= upper) & (push > 0)))
            aim = np.linalg.lstsq(slopes * free, missing + slopes * free @ alpha, rcond=1e-4)[0]
            step = (aim - alpha) * free
            if np.abs(step).max() < 1e-4:
                break
            alpha = np.clip(alpha + 0.7 * step / max(1, np.abs(step).max()), lower, upper)
        return min(tried, key=lambda attempt: attempt[0])[1]
