"""How many basis functions the demonstrations need."""

from collections.abc import Sequence

import numpy as np

from primos_ros.demos.demonstration import Demonstration
from primos_ros.model.basis import Basis
from primos_ros.model.fitting.moments import Moments
from primos_ros.model.fitting.preparation import resample

USUAL_N_BASIS, MOST = 20, 80
TOLERATED = 0.02  # of the widest joint's range
LEAST_GAIN = 3.0


def choose_n_basis(demos: Sequence[Demonstration], trim: bool) -> int:
    """Twenty, doubled while that cures a visible misfit, such as overshoot before a long pause.

    A misfit that doubling hardly reduces is noise, which is better left out.
    """
    phases = np.linspace(0, 1, 5 * MOST + 1)
    positions = resample(demos, len(phases), trim)[0]
    ranges = np.ptp(positions, axis=1).max(axis=1) + 1e-12

    def misfit(size: int) -> float:
        features = Basis.narrow(size)(phases)
        fitted = features @ Moments.on_grid(features, positions).weights(0.0).swapaxes(1, 2)
        return float(np.median(np.abs(fitted - positions).max(axis=(1, 2)) / ranges))

    size = USUAL_N_BASIS
    while size < MOST and (error := misfit(size)) > TOLERATED:
        if error < LEAST_GAIN * misfit(2 * size):
            break
        size *= 2
    return size
