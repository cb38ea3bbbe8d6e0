"""From α to outcomes such as grams poured, and back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput, NotFound
from primos_ros.model.context import Contexts
from primos_ros.model.outcomes.gaussian_process import (
    GaussianProcess,
    Prediction,
    Term,
    constant,
    linear,
    squared_exponential,
)
from primos_ros.model.outcomes.search import most_ordinary
from primos_ros.model.precision import with_error
from primos_ros.model.styles.style import Style

MIN_MEASURED = 3
OVERSTEP = 0.5  # how far past the demonstrations' α a solution may lie,
FARTHEST = 3.0  # as long as it stays within this many standard deviations
MISS = 0.02  # of an outcome's spread: a style that misses by more must be much likelier
SLOPE_RIDGE = 0.3
MASSES = ("grams", "spilt")


def outcome_terms(alphas: Array, values: Array) -> list[Term]:
    """The kernel of an outcome with (n,) values at α (n, c), for inputs that begin with α.

    An amount depends mostly on one thing, such as the tilt, but not in proportion. So the last
    term may bend it along its steepest direction, where a few demonstrations lie densely.
    """
    count = alphas.shape[1]
    alpha, steepest = slice(count), steepest_direction(alphas, values)
    return [
        Term(constant, 1.0, 0.1),
        Term(linear(alpha), 1.0, 0.7),
        Term(squared_exponential(alpha, np.eye(count) / count**0.5), 0.3, 1.0),
        Term(squared_exponential(alpha, steepest[:, None]), 0.2, 1.0),
    ]


def steepest_direction(alphas: Array, values: Array) -> Array:
    """The (c,) unit vector along which (n,) values rise fastest over α (n, c)."""
    centred, ridge = alphas - alphas.mean(axis=0), SLOPE_RIDGE * np.eye(alphas.shape[1])
    slopes = np.linalg.solve(centred.T @ centred + ridge, centred.T @ values)
    return np.asarray(slopes / (np.linalg.norm(slopes) or 1.0))


def floor_of(name: str, values: Array) -> float:
    """The least that a trend may predict for an outcome that was measured as (n,) values.

    An outcome that piles up at zero, as a count does, stops there. One that merely stayed positive
    may be a coordinate, which does not; only its name tells a mass from that.
    """
    least = float(np.nanmin(values))
    piles_up = least == 0 and np.sum(values == 0) > 1
    return min(least, 0.0) if piles_up or name in MASSES else -np.inf


def _regression(alphas: Array, values: Array) -> GaussianProcess:
    return GaussianProcess.fit(alphas, values, outcome_terms(alphas, values))


@dataclass(frozen=True, eq=False)
class Solution:
    """The α for some target outcomes, and what to expect of it.

    Attributes:
        predicted: Every outcome at `alpha`.
        beyond_demonstrations: The target or the context lies outside those of the
            demonstrations, or the target outside what any α like theirs is predicted to give.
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
        contexts: What was known before each; by default nothing.
    """

    def __init__(
        self, alphas: Array, outcomes: Mapping[str, Array], contexts: Contexts | None = None
    ) -> None:
        self._alphas = alphas
        self._outcomes = outcomes
        self._contexts = contexts or Contexts(alphas, {})
        inputs = np.hstack([alphas, self._contexts.table])
        self._processes = {
            name: _regression(inputs[measured], values[measured])
            for name, values in outcomes.items()
            if (measured := np.isfinite(values)).sum() >= MIN_MEASURED
        }

    def predict(
        self, alpha: Array, context: Mapping[str, float] | None = None
    ) -> dict[str, Prediction]:
        """What one more measurement at α (c,) or (m, c) would give, its noise included."""
        predictions, inputs = {}, self._inputs(alpha, context or {})
        for name, process in self._processes.items():
            mean, std = process.predict(inputs)
            mean = np.maximum(mean, floor_of(name, self._outcomes[name]))
            n = np.isfinite(self._outcomes[name]).sum()
            # The noise is itself estimated, so errors spread like Student's t, not a Gaussian.
            predictions[name] = Prediction(
                mean, np.hypot(std, process.noise) * (n / (n - 2)) ** 0.5
            )
        return predictions

    def solve(
        self, targets: Mapping[str, float], context: Mapping[str, float], styles: Sequence[Style]
    ) -> Solution:
        """The most ordinary α within a style that is predicted to give the targets.

        Raises:
            InvalidInput: A target is not finite, or its outcome was not measured often enough.
        """
        self._check(targets)
        alpha = self._search(targets, context, styles)
        predicted = self.predict(alpha, context)
        sentences = self._contexts.beyond(context)
        beyond = bool(sentences)
        for name, target in targets.items():
            (mean, std), measured = predicted[name], self._outcomes[name]
            sentences.append(f"Expect {name} = {with_error(float(mean), float(std))}.")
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

    def numbers(self) -> dict[str, Any]:
        """All that it takes to repeat `predict` elsewhere, ready for JSON."""
        inputs, outcomes = np.hstack([self._alphas, self._contexts.table]), []
        for name, process in self._processes.items():
            measured = np.isfinite(self._outcomes[name])
            values = self._outcomes[name][measured]
            floor = floor_of(name, values)
            own = {
                "name": name,
                "steepest": steepest_direction(inputs[measured], values).tolist(),
                "floor": floor if np.isfinite(floor) else None,
                "range": [values.min(), values.max()],
                "spread": values.std(),
            }
            outcomes.append(process.numbers() | own)
        return {"outcomes": outcomes, **self._contexts.numbers()}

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

    def _search(
        self, targets: Mapping[str, float], context: Mapping[str, float], styles: Sequence[Style]
    ) -> Array:
        """Solve within each style, and take the likeliest of those that meet the targets."""
        spreads = np.array([np.nanstd(self._outcomes[name]) or 1.0 for name in targets])
        goal = np.array(list(targets.values())) / spreads

        def means(alphas: Array) -> Array:
            inputs = self._inputs(alphas, context)
            columns = [self._processes[name].predict(inputs).mean for name in targets]
            return np.asarray(np.column_stack(columns) / spreads)

        found = []
        priors = self._contexts.conditioned(styles, context)
        for style, (prior, odds) in zip(styles, priors, strict=True):
            own = self._alphas[style.members]
            least, most = own.min(axis=0), own.max(axis=0)
            lower = np.maximum(least - OVERSTEP, np.minimum(least, -FARTHEST))
            upper = np.minimum(most + OVERSTEP, np.maximum(most, FARTHEST))
            alpha = most_ordinary(means, goal, prior, (lower, upper))
            miss = np.sum((means(alpha[None]) - goal) ** 2) / MISS**2
            found.append((miss / 2 - odds - prior.log_density(alpha), alpha))
        return min(found, key=lambda solution: solution[0])[1]

    def _inputs(self, alpha: Array, context: Mapping[str, float]) -> Array:
        return np.concatenate([alpha, self._contexts.standardised(alpha, context)], axis=-1)
