"""How far an arm is from its path, once its lag and its sensors' noise are set aside."""

from collections import deque

import numpy as np

from primos_ros.arrays import Array
from primos_ros.motion.watching.history import wrapped

# s. An arm that merely lags is on the checked path, however far it is from its command.
MOST_LAG = 0.25
LAGS = np.tile(np.linspace(0, MOST_LAG, 101), 2)
# Each lag is tried twice, since some controllers command what is due one cycle later.
CYCLES_AHEAD = np.repeat([0.0, 1.0], len(LAGS) // 2)
_RECENT = 10  # comparisons


class Deviation:
    """Splits the errors of an arm into one lag in time and an offset from the path.

    The lag is the one that leaves the steadiest offset. Taking the nearest point of the path
    instead would hide a sag that happens to point along it, until the path turns.
    """

    def __init__(self) -> None:
        self._stamps: deque[float] = deque(maxlen=_RECENT)
        self._errors: deque[Array] = deque(maxlen=_RECENT)
        self._roughness = np.zeros(len(LAGS))

    def add(self, stamp: float, measured: Array, commanded: Array) -> None:
        """Compare (d,) measured positions with the (len(LAGS), d) commands for each lag."""
        errors = wrapped(measured - commanded)
        if self._errors:
            self._roughness += ((errors - self._errors[-1]) ** 2).sum(axis=1)
        self._stamps.append(stamp)
        self._errors.append(errors)

    @property
    def lag(self) -> float:
        """In s."""
        return float(LAGS[self._roughness.argmin()])

    @property
    def cycles_ahead(self) -> float:
        """Whether the controller commands what is due one cycle later, as 0 or 1."""
        return float(CYCLES_AHEAD[self._roughness.argmin()])

    def offset(self) -> tuple[Array, Array]:
        """(d,) the offset that noise does not explain in rad, and (d,) its growth in rad/s."""
        best = self._roughness.argmin()
        errors = np.array([each[best] for each in self._errors])
        if len(errors) < 3:
            return np.zeros(errors.shape[1]), np.zeros(errors.shape[1])
        noise = np.sort(np.abs(np.diff(errors, 2, axis=0)), axis=0)[(len(errors) - 3) // 2]
        # The median of three, since a change of the scaling factor spoils one comparison.
        offset = np.sort(errors[-3:], axis=0)[1]
        growth = np.zeros_like(offset)
        if len(errors) >= 7:
            change = _beyond(offset - np.sort(errors[-7:-4], axis=0)[1], 2 * noise)
            growth = np.where(change * offset > 0, change, 0) / (
                self._stamps[-2] - self._stamps[-6]
            )
        return _beyond(offset, noise), growth


def _beyond(values: Array, noise: Array) -> Array:
    return np.asarray(np.copysign(np.maximum(np.abs(values) - noise, 0), values))
