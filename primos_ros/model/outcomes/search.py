"""The most ordinary α that is predicted to give some outcomes."""

from collections.abc import Callable

import numpy as np

from primos_ros.arrays import Array
from primos_ros.model.distribution import Distribution

PROBE = 1e-4
EXACTLY = 1e-3  # how closely the goal is to be met, in its units
ROUNDS = 40


def most_ordinary(
    means: Callable[[Array], Array], goal: Array, prior: Distribution, bounds: tuple[Array, Array]
) -> Array:
    """The likeliest α under `prior` that meets the goal, or else the one that comes closest.

    Args:
        means: The predictions (m, k) for α (m, c), in units that make a difference of 1 large.
        goal: (k,) in the same units.
        prior: The result lies in its region,
        bounds: and between these, each (c,).
    """
    region, precision = prior.region.within(*bounds), np.linalg.inv(prior.covariance)
    probes = PROBE * np.eye(1 + len(prior.mean), len(prior.mean), -1)
    alpha, tried = region.nearest(prior.mean, prior.covariance), []
    # Far away only the direction matters, and the solver would lose precision.
    goal = goal.clip(*(means(alpha[None])[0] + reach for reach in (-100, 100)))
    for _ in range(ROUNDS):
        near = means(alpha + probes)
        slopes, missing = (near[1:] - near[0]) / PROBE, goal - near[0]
        tried.append((float(np.abs(missing).max()), alpha))
        covariance = np.linalg.inv(precision + slopes @ slopes.T / EXACTLY**2)
        pull = slopes @ (missing + (alpha - prior.mean) @ slopes) / EXACTLY**2
        step = region.nearest(prior.mean + covariance @ pull, covariance) - alpha
        if np.abs(step).max() < 1e-4:
            break
        alpha = alpha + 0.7 * step / max(1, np.abs(step).max())
    return min(tried, key=lambda attempt: attempt[0])[1]
