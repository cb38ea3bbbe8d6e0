"""When a take begins and ends, told from the arm's movement alone."""

from collections import deque

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.samples.splitting import NEAR_START, REST_RADIANS

MIN_REACH = 0.1  # rad from the first pose; less is a bump, or a hand taking hold
AWAY_FACTOR = 3  # far from its first pose the arm more likely pauses than ends


class TakeWatch:
    """Follows poses. Times are in s on any one clock.

    Args:
        rest_seconds: How long the arm must be still, near its first pose, to end a take.
    """

    def __init__(self, rest_seconds: float) -> None:
        self._rest_seconds = rest_seconds
        self._first: Array | None = None
        self._still: deque[tuple[float, Array]] = deque()
        self._reach = self._distance = 0.0
        self._tilted = False

    def update(self, time: float, pose: Array, *, tilted: bool = False) -> None:
        """Take the arm's pose (d,) in rad, and whether its cup is tilted."""
        self._first = pose if self._first is None else self._first
        self._distance = float(np.linalg.norm(pose - self._first))
        self._reach = max(self._reach, self._distance)
        self._tilted = tilted
        self._still.append((time, pose))
        longest = AWAY_FACTOR * self._rest_seconds
        while len(self._still) > 1 and (
            time - self._still[1][0] > longest
            or np.abs([earlier - pose for _, earlier in self._still]).max() > REST_RADIANS
        ):
            self._still.popleft()

    def interrupt(self) -> None:
        """Say that poses were missed; such a silence is no rest."""
        self._still.clear()

    @property
    def still_seconds(self) -> float:
        """How long the arm has been where it is."""
        return self._still[-1][0] - self._still[0][0] if self._still else 0.0

    @property
    def started(self) -> bool:
        """Whether the arm has left its first pose."""
        return self._reach > MIN_REACH

    @property
    def ended(self) -> bool:
        """Whether it has come to rest since, with the cup upright."""
        away = self._distance > NEAR_START * self._reach
        needed = self._rest_seconds * (AWAY_FACTOR if away else 1)
        return self.started and not self._tilted and self.still_seconds >= needed
