"""How long a movement takes, and how its phase advances, as functions of α."""

from dataclasses import dataclass

import numpy as np

from primos_ros.arrays import Array
from primos_ros.model.splines import DEGREE, spline_matrices

PACE_INTERVALS = 8
N_PACES = PACE_INTERVALS + DEGREE - 1
BEYOND = 0.4  # so no α strays from the demonstrated duration or pace by more than half again


def pace_ramps(progress: Array) -> Array:
    """(N_PACES, T) smooth ramps that rise from 0 one after another and sum to `progress`."""
    splines = spline_matrices(np.append(0.0, progress), PACE_INTERVALS)[0]
    ramps = np.cumsum(splines[:, :0:-1], axis=1)[:, ::-1]
    return np.ascontiguousarray((ramps[1:] - ramps[0]).T / PACE_INTERVALS)


def warp(log_paces: Array, ramps: Array) -> Array:
    """The phase at the ramps' progress, which must end at 1: (..., N_PACES) to (..., T).

    It rises strictly from 0 to 1 whatever the paces are, and evenly where they are equal.
    """
    phases = np.exp(log_paces) @ ramps
    return np.asarray(phases / phases[..., -1:])


@dataclass(frozen=True, eq=False)
class Timing:
    """The logarithms of duration and paces: linear in α as far as taught, then levelling off.

    Attributes:
        mean: (1 + N_PACES,) the duration in s first.
        slopes: (c, 1 + N_PACES).
        reach: (1 + N_PACES,) how far the demonstrations' α take each from its mean.
    """

    mean: Array
    slopes: Array
    reach: Array

    @classmethod
    def within(cls, alphas: Array, table: Array) -> "Timing":
        """The timing with the mean and then the slopes in `table`, linear over α (n, c)."""
        return cls(table[0], table[1:], np.abs(alphas @ table[1:]).max(axis=0))

    def __call__(self, alpha: Array) -> Array:
        """(..., c) to (..., 1 + N_PACES)."""
        change = alpha @ self.slopes
        taught = np.minimum(np.maximum(change, -self.reach), self.reach)
        return np.asarray(self.mean + taught + BEYOND * np.tanh((change - taught) / BEYOND))
