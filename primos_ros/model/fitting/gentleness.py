"""Keeping the model's movements as gentle as the demonstrations were.

Imperfect alignment leaves ripples in a path, and a quick pace turns them into jolts that nobody
taught. The fit smooths both a little where it must, and gives what is still too hasty more time.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.model.basis import Basis
from primos_ros.model.fitting.moments import Moments
from primos_ros.model.movement import sample_evenly
from primos_ros.model.space import Space
from primos_ros.model.timing import Timing

# Both are factors on the fastest pace that was taught.
JOLTING = 1.25  # above it, the fit smooths
ALLOWED_SPEED_RATIO = 1.1  # above it, the fit slows
ROUNDS = 20


class Smoothing(NamedTuple):
    """Penalties on the third differences of weights and on the differences of log paces."""

    path: float
    pace: float

    def of_weights(self, weights: Array, gram: Array) -> Array:
        """Smoothed weights (..., f) of a basis whose Gram matrix is `gram`."""
        jerks = np.diff(np.eye(len(gram)), 3, axis=0)
        return weights @ gram @ np.linalg.inv(gram + self.path / len(gram) * jerks.T @ jerks)


# The path comes first, since smoothing the pace costs more accuracy.
SMOOTHINGS = [
    Smoothing(0.0, 0.0),
    Smoothing(0.002, 0.0),
    Smoothing(0.02, 0.02),
]


def taught_peaks(basis: Basis, positions: Array, durations: Array) -> Array:
    """The highest speed and acceleration in movements (n, N, d), without their noise."""
    phases = np.linspace(0, 1, positions.shape[1])
    weights = Moments.on_grid(basis(phases), positions).weights(0.0)
    return np.array(
        [
            np.abs(weights @ basis(phases, order).T / durations[:, None, None] ** order).max()
            for order in (1, 2)
        ]
    )


def speed_ratios(space: Space, alphas: Array, peaks: Array) -> Array:
    """The (n,) factors of slowing that bring the movements of α (n, c) to `taught_peaks`."""
    moves = sample_evenly(*space.splines(alphas, space.weights(alphas)), len(space.travelled), ())
    speeds = np.abs(moves.velocities).max(axis=(1, 2)) / peaks[0]
    accelerations = np.abs(moves.accelerations).max(axis=(1, 2)) / peaks[1]
    return np.asarray(np.maximum(speeds, np.sqrt(accelerations)))


def slowed(space: Space, alphas: Array, ratios: Array) -> Space:
    """The space with longer durations around those α (n, c) that exceed ALLOWED_SPEED_RATIO."""
    inputs = np.column_stack([np.ones(len(alphas)), alphas])
    # Column i is the change of mean and slopes that slows movement i and least disturbs the rest.
    changes = np.linalg.pinv(inputs)
    changes /= np.einsum("nc,cn->n", inputs, changes)
    needed, change = np.log(ratios / ALLOWED_SPEED_RATIO), np.zeros(len(changes))
    for _ in range(ROUNDS):
        lacking = needed - inputs @ change
        change += max(lacking.max(), 0) * changes[:, lacking.argmax()]
    table = np.vstack([space.timing.mean, space.timing.slopes])
    table[:, 0] += change
    return replace(space, timing=Timing.within(alphas, table))
