"""Settling and taring a scale, for teaching, execution and simulation alike."""

import math
import statistics
from collections import deque

SETTLE_SECONDS = 0.5
SETTLE_GRAMS = 2.0  # one step of the thesis's scale, whose last digit may flicker


class Scale:
    """Turns a stream of readings into settled weights. Times are seconds on any one clock."""

    def __init__(self) -> None:
        self._readings: deque[tuple[float, float]] = deque()
        self._tare: float | None = None

    def add(self, time: float, grams: float) -> None:
        """Take one reading."""
        if self._readings and time < self._readings[-1][0]:
            self._readings.clear()
        if not math.isfinite(grams):
            return
        self._readings.append((time, grams))
        while len(self._readings) > 1 and self._readings[1][0] <= time - SETTLE_SECONDS:
            self._readings.popleft()

    def settled(self, since: float) -> float | None:
        """The weight, once the readings taken from `since` on have been steady; else None."""
        if not self._readings:
            return None
        first, last = self._readings[0][0], self._readings[-1][0]
        if first < since or last - first < SETTLE_SECONDS:
            return None
        grams = [reading for _, reading in self._readings]
        return statistics.median_low(grams) if max(grams) - min(grams) <= SETTLE_GRAMS else None

    def tare(self, since: float) -> bool:
        """Take the settled weight as zero. False, and no tare, if there is none yet."""
        self._tare = self.settled(since)
        return self._tare is not None

    def latest(self) -> tuple[float, float]:
        """The time of the last reading, settled or not, and that reading minus the tare."""
        time, grams = self._readings[-1] if self._readings else (-math.inf, math.nan)
        return time, grams - (math.nan if self._tare is None else self._tare)

    def poured(self, since: float) -> float | None:
        """The settled weight minus the tare; None while either is missing."""
        weight = self.settled(since)
        return None if weight is None or self._tare is None else weight - self._tare
