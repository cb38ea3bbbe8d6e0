"""A Gaussian process for one outcome, which knows how little it knows of the scatter."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from primos_ros.arrays import Array
from primos_ros.experience.regression.features import Features, Rows
from primos_ros.experience.regression.kernel import Source, steepest_slope, terms
from primos_ros.model import Prediction
from primos_ros.model.outcomes.gaussian_process import most_probable_scales

MAX_TUNING_ROWS = 70  # the terms' sizes are fitted to so many measurements
SCATTERS = np.geomspace(1e-4, 3, 90)  # the scatters considered, in units of the spread


class Measurements(NamedTuple):
    """n values of one outcome.

    Attributes:
        sources: (n,) each one's Source.
        noisiness: (n,) a factor on the scatter of each.
    """

    features: Features
    sources: Array
    values: Array
    noisiness: Array

    def rows(self, chosen: Rows) -> "Measurements":
        """Some of them."""
        return Measurements(self.features.rows(chosen), *(column[chosen] for column in self[1:]))


class ScatterGuess(NamedTuple):
    """A log-normal prior on the scatter, in units of the spread.

    Attributes:
        least: It cannot be smaller.
        unusual: The density far from the median, as for a task without noise, against the peak's.
    """

    median: float = 0.09
    log_std: float = 0.7
    least: float = 0.0
    unusual: float = 0.003


class Process:
    """The mean outcome of any movement, and the scatter of single rollouts about it.

    Args:
        spread: The size of the outcome's variation, in its own unit.

    Attributes:
        scatters: (S,) standard deviations that one rollout may have.
        odds: (S,) the probability of each, given the measurements.
    """

    def __init__(self, measured: Measurements, spread: float, guess: ScatterGuess) -> None:
        self.spread, self._level = spread, float(measured.values.mean())
        self._steepest = steepest_slope(measured.features, measured.values)
        self._terms = terms(measured.features, measured.sources, self._steepest)
        values = (measured.values - self._level) / spread
        grams = [term.between(term) for term in self._terms]
        priors = [(term.scale, term.log_std) for term in self._terms]
        # These are only near the movement of their α, so they scatter more than a rollout.
        for source in (Source.DEMONSTRATION, Source.EARLIER_MODEL):
            grams.append(np.diag((measured.sources == source).astype(float)))
            priors.append((0.07, 0.9))
        noise = np.diag(measured.noisiness**2)
        sizes = (
            _fitted_scales([*grams, noise], values, [*priors, (guess.median, 1.5 * guess.log_std)])[
                :-1
            ]
            ** 2
        )
        self._sizes = sizes[: len(self._terms)]

        # One eigendecomposition serves every scatter.
        eigenvalues, axes = np.linalg.eigh(
            np.tensordot(sizes, grams, 1) / np.outer(measured.noisiness, measured.noisiness)
        )
        self._axes = axes / measured.noisiness[:, None]
        self._projected = values @ self._axes
        scatters = SCATTERS[SCATTERS.searchsorted(min(guess.least, 1.0)) :]
        self._variances = eigenvalues.clip(0) + scatters[:, None] ** 2
        fit = np.log(self._variances) + self._projected**2 / self._variances
        prior = np.exp(-0.5 * (np.log(scatters / guess.median) / guess.log_std) ** 2)
        self.odds: Array = softmax(np.log(prior + guess.unusual) - fit.sum(axis=1) / 2)
        self.scatters: Array = spread * scatters
        self._usual = self._quantile(0.6)

    def scatter(self, quantile: float = 0.6) -> float:
        """The standard deviation of one rollout; it is smaller with this probability."""
        return float(self.scatters[self._quantile(quantile)])

    def at(self, features: Features) -> Prediction:
        """The (m,) mean outcomes over many rollouts, and their errors."""
        mean, std = self._predict(features, self._variances[[self._usual]])
        return Prediction(mean[:, 0], std[:, 0])

    def at_each_scatter(self, features: Features) -> Prediction:
        """The same, (m, S), were the scatter each of `scatters`."""
        return self._predict(features, self._variances)

    def surprises(self) -> Prediction:
        """How far each measurement lies from what the others predict, and how far it should."""
        weighted = self._axes / self._variances[self._usual]
        precision = np.einsum("ij,ij->i", weighted, self._axes)
        residuals = weighted @ self._projected / precision
        return Prediction(self.spread * residuals, self.spread / np.sqrt(precision))

    def _quantile(self, share: float) -> int:
        return int(self.odds.cumsum().searchsorted(share))

    def _predict(self, features: Features, variances: Array) -> Prediction:
        asked = terms(features, np.full(len(features.alpha), Source.RECENT), self._steepest)
        parts = list(zip(self._sizes, asked, self._terms, strict=True))
        cross = sum(size * new.between(old) for size, new, old in parts) @ self._axes
        prior = self._sizes @ np.array([term.variance() for term in asked])
        variance = prior[:, None] - np.square(cross) @ (1 / variances).T
        mean = cross @ (self._projected / variances).T
        return Prediction(
            self._level + self.spread * mean, self.spread * variance.clip(1e-10) ** 0.5
        )


def latest_and_spread(count: int, most: int) -> NDArray[np.intp]:
    """At most so many of `count` indices: half of them the last ones, the others evenly spaced."""
    if count <= most:
        return np.arange(count)
    first_late = count - most // 2
    spaced = np.linspace(0, first_late - 1, most - most // 2).astype(int)
    return np.append(spaced, np.arange(first_late, count))


def _fitted_scales(grams: list[Array], values: Array, priors: list[tuple[float, float]]) -> Array:
    """The most probable size of each term. One that the data say nothing of keeps its prior's."""
    rows = latest_and_spread(len(values), MAX_TUNING_ROWS)
    chosen = np.stack([gram[np.ix_(rows, rows)] for gram in grams])
    active, (scales, log_stds) = chosen.any(axis=(1, 2)), np.array(priors).T
    scales[active] = most_probable_scales(
        chosen[active], values[rows], np.log(scales[active]), log_stds[active], precision=0.05
    )
    return np.asarray(scales)
