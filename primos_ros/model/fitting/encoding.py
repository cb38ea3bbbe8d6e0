"""From a demonstration to its α, when the demonstration must be aligned first."""

import numpy as np

from primos_ros.arrays import Array
from primos_ros.model.fitting.alignment import align_with, emphasis_of
from primos_ros.model.fitting.preparation import lengths
from primos_ros.model.space import Space
from primos_ros.model.timing import pace_ramps

ON_TIME = 0.45  # what an error against time counts, beside the same error of path
DURATION = 0.1  # what the distance covered in an error of duration counts
ROUNDS = 4
PROBE = 1e-4


def speed_of(mean: Array) -> float:
    """The root mean square speed of a path (N, d), in rad per unit of phase."""
    return float(np.sqrt(np.mean(lengths(np.diff(mean, axis=0)) ** 2)) * (len(mean) - 1))


def encode_aligned(space: Space, curves: Array, positions: Array, durations: Array) -> Array:
    """The (n, c) α whose movements are nearest: above all in path, and then in timing.

    Args:
        space: The movements to choose from.
        curves: (n, T, d + 1) from `by_travel`.
        positions: (n, N, d), the same demonstrations at even times.
        durations: (n,) in s.
    """
    count, samples = len(space.directions), positions.shape[1]
    even = np.linspace(0, 1, samples)
    features, ramps = space.basis(even), pace_ramps(even)
    mean, directions = features @ space.mean.T, features @ space.directions.swapaxes(1, 2)
    emphasis = emphasis_of(space.travelled)
    paths = align_with(np.ascontiguousarray(curves[..., :-1]), mean, directions, space.travelled)
    weighted = (directions * emphasis[:, None]).reshape(count, -1)
    path_matrix = weighted @ directions.reshape(count, -1).T
    path_matrix += 1e-9 * np.trace(path_matrix) * np.eye(count) + 1e-18 * np.eye(count)
    path_pulls = (paths - mean).reshape(len(paths), -1) @ weighted.T
    per_log_duration = DURATION * speed_of(mean) * samples**0.5
    probes = PROBE * np.eye(1 + count, count, -1)

    alphas = np.zeros((len(paths), count))
    for alpha, pull, target, duration in zip(alphas, path_pulls, positions, durations, strict=True):
        for _ in range(ROUNDS):
            near = alpha + probes
            errors = np.column_stack(
                [
                    ON_TIME * (space.positions(near, ramps) - target).reshape(1 + count, -1),
                    per_log_duration * (space.timing(near)[:, 0] - np.log(duration)),
                ]
            )
            slopes = (errors[1:] - errors[0]) / PROBE
            gradient = path_matrix @ alpha - pull + slopes @ errors[0]
            alpha -= np.linalg.solve(path_matrix + slopes @ slopes.T, gradient)
    return alphas
