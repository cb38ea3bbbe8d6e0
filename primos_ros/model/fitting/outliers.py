"""Demonstrations that are far from the rest."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from primos_ros.arrays import Array
from primos_ros.model.fitted import Fitted

FEWEST = 4
DEVIATIONS = 4.0
LEAST_PATH_FACTOR = 3.0
ISOLATION = 3.25  # times the usual distance to the most similar demonstration
LEAST_DISTANCE = 0.01  # rad
LEAST_DURATION_FACTOR = 2.0


def find_outliers(model: Fitted, styles: Sequence[NDArray[np.intp]]) -> list[tuple[str, str]]:
    """Each demonstration that is unusual in its style, by name, with a sentence on why."""
    if len(model.demo_names) < FEWEST:
        return []
    paths = model.demo_weights[:, model.arm] @ model.basis(np.linspace(0, 1, 2 * model.n_basis)).T
    durations, usual_durations = model.taught.durations, np.empty(len(paths))
    for members in styles:
        paths[members] -= np.median(paths[members], axis=0)
        usual_durations[members] = np.median(durations[members])
    rows = paths.reshape(len(paths), -1) / paths[0].size ** 0.5
    distances = np.linalg.norm(rows, axis=1)
    usual_distance = np.median(distances)
    far = _stands_out(distances, max(LEAST_PATH_FACTOR * usual_distance, LEAST_DISTANCE))
    far |= _isolated(rows, distances)
    factors = np.abs(np.log(durations / usual_durations))
    off_pace = _stands_out(factors, np.log(LEAST_DURATION_FACTOR))
    outliers = []
    for index in np.flatnonzero(far | off_pace):
        name = model.demo_names[index]
        finding = (
            f"is {distances[index]:.3f} rad from the median path, the others about "
            f"{usual_distance:.3f}"
            if far[index]
            else f"lasts {durations[index]:.1f} s, the others about {usual_durations[index]:.1f}"
        )
        outliers.append((name, f"{name!r} {finding}. It was kept; leave it out if it was a slip."))
    return outliers


def _isolated(rows: Array, distances: Array) -> NDArray[np.bool_]:
    """Unlike any other, even where the others vary so widely that it is not the farthest by far."""
    squares = distances[:, None] ** 2 + distances**2 - 2 * rows @ rows.T
    np.fill_diagonal(squares, np.inf)
    nearest, usual = np.sqrt(np.maximum(squares.min(axis=1), 0)), float(np.median(distances))
    # The floor keeps repeated takes from making every other one look isolated.
    usual_gap = max(float(np.median(nearest)), usual / 3, LEAST_DISTANCE)
    return np.asarray((nearest > ISOLATION * usual_gap) & (distances > 2 * usual))


def _stands_out(values: Array, least: float) -> NDArray[np.bool_]:
    median = np.median(values)
    spread = 1.4826 * np.median(np.abs(values - median))  # a robust standard deviation
    return np.asarray(values > max(median + DEVIATIONS * spread, least))
