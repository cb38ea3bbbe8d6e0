"""Readings that nothing else supports, such as those of a sensor that was bumped.

A reading that a repeat bears out is never left out, however unexpected it is.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from primos_ros.arrays import Array
from primos_ros.experience.regression.kernel import Source
from primos_ros.experience.regression.process import Measurements, Process

FAR = 3.0  # times the range of all other values
SUSPECT, INCREDIBLE = 2.0, 6.0  # standard deviations, with and without the reading in the fit
LARGE = 0.75  # of the outcome's spread: a smaller surprise does no harm
MAX_REFITS = 3


def far_from_all(values: Array, expected: Array) -> NDArray[np.bool_]:
    """Which of n values in order lie far beyond the others and the `expected` ones, and alone."""
    pool = np.append(values, expected)
    order = np.argsort(-np.abs(values - np.median(pool)))
    far = np.zeros(len(values), dtype=bool)
    for count in range(1, min(max(len(values) // 5, 1), len(pool) - 3) + 1):
        rest = np.append(values[order[count:]], expected)
        nearest = values[order[count - 1]]
        if max(nearest - rest.max(), rest.min() - nearest) > FAR * np.ptp(rest):
            far[order[:count]] = True
    repeated = far[1:] & far[:-1] & (np.abs(np.diff(values)) < np.abs(values - np.median(pool))[1:])
    far &= ~np.append(repeated, False) & ~np.append(False, repeated)
    return far


def without_outliers(
    measured: Measurements, expected: Array, fit: Callable[[Measurements], Process]
) -> tuple[Process, NDArray[np.bool_]]:
    """A fit to the credible measurements, and which those are."""
    kept = ~far_from_all(measured.values, expected)
    process = fit(measured.rows(kept))
    harmless = np.ptp(expected) / 4 if len(expected) else 0.0
    for _ in range(MAX_REFITS):
        residuals, errors = process.surprises()
        tried = measured.sources[kept] > Source.DEMONSTRATION
        # Of two rollouts that disagree, nobody can say which is right.
        large = max(LARGE * process.spread * (1 if tried.sum() > 2 else 2), harmless)
        surprise = np.abs(residuals) / errors * (np.abs(residuals) > large) * tried
        if kept.sum() < 4 or surprise.max() < SUSPECT:
            break
        row = np.flatnonzero(kept)[surprise.argmax()]
        others = kept & (np.arange(len(kept)) != row)
        without = fit(measured.rows(others))
        (mean,), (std,) = without.at(measured.features.rows(np.array([row])))
        if abs(measured.values[row] - mean) < INCREDIBLE * np.hypot(std, without.scatter(0.9)):
            break
        process, kept = without, others
    return process, kept
