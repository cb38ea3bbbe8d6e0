"""How many basis functions the demonstrations need."""

from collections.abc import Sequence

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.demonstration import Demonstration
from primos_ros.model.basis import Basis
from primos_ros.model.fitting.grippers import gripper_weights, is_worked
from primos_ros.model.fitting.moments import Moments
from primos_ros.model.fitting.preparation import resample

USUAL_N_BASIS, MOST = 20, 80
TOLERATED = 0.02  # of the widest joint's range
LEAST_GAIN = 3.0
WHOLE_STROKE = 0.9


def choose_n_basis(demos: Sequence[Demonstration], trim: bool, grippers: Sequence[str] = ()) -> int:
    """Twenty, doubled while that cures a visible misfit, such as overshoot before a long pause.

    A misfit that doubling hardly reduces is noise, which is better left out. Doubling also
    goes on while a grip is too brief to be reproduced.
    """
    phases = np.linspace(0, 1, 5 * MOST + 1)
    sampled = resample(demos, len(phases), trim, grippers)[0]
    hand = np.isin(demos[0].joint_names, grippers)
    positions = sampled[..., ~hand] if grippers else sampled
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
    while grippers and size < MOST and _misses_a_grip(Basis.narrow(size), sampled[..., hand]):
        size *= 2
    return size


def _misses_a_grip(basis: Basis, channels: Array) -> bool:
    """Whether the basis cuts short the strokes of most takes (n, T, g) that work a gripper."""
    even = np.linspace(0, 1, channels.shape[1])
    fitted = gripper_weights(basis, channels, np.tile(even, (len(channels), 1))) @ basis(even).T
    pairs = zip(np.concatenate(fitted), np.concatenate(channels.swapaxes(1, 2)), strict=True)
    shares = [np.ptp(curve) / np.ptp(taught) for curve, taught in pairs if is_worked(taught)]
    return bool(shares and np.median(shares) < WHOLE_STROKE)
