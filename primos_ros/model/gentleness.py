"""Keeping the model's movements as gentle as the demonstrations were.

Imperfect alignment leaves ripples in a path, and a quick pace turns them into jolts that nobody
taught. The fit smooths both, but only as much as that takes.
"""

from typing import NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.model.basis import Basis
from primos_ros.model.moments import Moments
from primos_ros.model.movement import sample_evenly
from primos_ros.model.space import Space

ALLOWED_HASTE = 1.25  # a pace this much above the fastest that was taught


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
    Smoothing(0.01, 0.01),
    Smoothing(0.02, 0.1),
    Smoothing(0.02, 1.0),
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


def is_gentle(space: Space, alphas: Array, peaks: Array) -> bool:
    """Whether a little slowing would bring the movements of α (n, c) under `taught_peaks`."""
    moves = sample_evenly(*space.splines(alphas, space.weights(alphas)), len(space.travelled), ())
    speed, acceleration = np.abs(moves.velocities).max(), np.abs(moves.accelerations).max()
    return bool(speed <= ALLOWED_HASTE * peaks[0] and acceleration <= ALLOWED_HASTE**2 * peaks[1])
