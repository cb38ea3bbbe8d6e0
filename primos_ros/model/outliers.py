"""Demonstrations that are far from the rest."""

import numpy as np
from numpy.typing import NDArray

from primos_ros.arrays import Array
from primos_ros.model.basis import Basis
from primos_ros.model.taught import Taught

FEWEST = 4
DEVIATIONS = 4.0
LEAST_PATH_FACTOR = 3.0
LEAST_DISTANCE = 0.01  # rad
LEAST_DURATION_FACTOR = 2.0


def find_outliers(taught: Taught, basis: Basis) -> list[tuple[str, str]]:
    """The name of each unusual demonstration, and a sentence on what is unusual about it."""
    if len(taught.names) < FEWEST:
        return []
    paths = taught.weights @ basis(np.linspace(0, 1, 2 * basis.size)).T
    distances = np.sqrt(np.mean((paths - np.median(paths, axis=0)) ** 2, axis=(1, 2)))
    usual_distance, usual_duration = np.median(distances), np.median(taught.durations)
    far = _stands_out(distances, max(LEAST_PATH_FACTOR * usual_distance, LEAST_DISTANCE))
    factors = np.abs(np.log(taught.durations / usual_duration))
    off_pace = _stands_out(factors, np.log(LEAST_DURATION_FACTOR))
    outliers = []
    for index in np.flatnonzero(far | off_pace):
        name = taught.names[index]
        finding = (
            f"is {distances[index]:.3f} rad from the median path, the others about "
            f"{usual_distance:.3f}"
            if far[index]
            else f"lasts {taught.durations[index]:.1f} s, the others about {usual_duration:.1f}"
        )
        outliers.append((name, f"{name!r} {finding}. It was kept; leave it out if it was a slip."))
    return outliers


def _stands_out(values: Array, least: float) -> NDArray[np.bool_]:
    median = np.median(values)
    spread = 1.4826 * np.median(np.abs(values - median))  # a robust standard deviation
    return np.asarray(values > max(median + DEVIATIONS * spread, least))
