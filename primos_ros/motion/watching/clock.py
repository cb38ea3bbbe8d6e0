"""A controller's own time along a trajectory, which speed scaling slows or stops."""

import math
from bisect import bisect_left

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.motion.curves.interpolation import Spline
from primos_ros.motion.watching.history import wrapped

_GRID = 1e-3  # s
_MATCH = 1e-3  # rad between a command and the curve
_EXACT = 1e-6  # rad
_JITTER = 4e-3  # s by which stamps may be off
_FASTEST = 2.0  # the highest scaling factor that can be followed
_SAME_CLOCK = 0.01  # s; stamps that arrive at best this late are taken to be on our clock


class StampOffset:
    """What to add to another process's stamps to have them on our clock.

    Args:
        shared: Whether both are known to read one clock, as under simulated time.
    """

    def __init__(self, shared: bool) -> None:
        self._shared, self._least = shared, math.inf

    def note(self, stamp: float, now: float) -> None:
        """A message with this stamp has arrived by `now`."""
        self._least = min(self._least, now - stamp)

    @property
    def seconds(self) -> float:
        """The offset, as far as it is known."""
        same = self._shared or 0 <= self._least <= _SAME_CLOCK or math.isinf(self._least)
        return 0.0 if same else self._least


class ControllerClock:
    """Readings of how far along `spline` a controller was, taken from what it commanded.

    Attributes:
        stamps: When each reading was taken, on the controller's ordinary clock.
        times: The trajectory's time then. It may lie before the start or past the end.
    """

    def __init__(self, spline: Spline) -> None:
        self._spline, self._end = spline, float(spline.times[-1])
        self.stamps: list[float] = []
        self.times: list[float] = []
        self._tells_time = True
        self._kinks: list[tuple[float, float]] = []  # where the factor changed between readings
        self._span = (0.0, 0.0)  # the times that fit the last reading

    def read(
        self, stamp: float, age: float, positions: Array, velocities: Array | None, told: float
    ) -> bool:
        """Add a reading. False if it is no newer than the last, or is not on the curve.

        Args:
            age: At most how long the controller has had the trajectory, in s.
            positions: (d,) what it commanded at `stamp`.
            velocities: (d,) if it gives them.
            told: The trajectory's time by its own account; 0 if it gives none. Some give the
                next waypoint's time instead, so it counts only while it fits the positions.
        """
        if self.stamps and stamp <= self.stamps[-1]:
            return False
        latest = _FASTEST * age + 0.1
        if told and self._tells_time:
            misfit = np.abs(wrapped(self._spline(told)[0] - positions)).max()
            self._tells_time = told < 0 or bool(misfit < _EXACT and told <= age + 0.1)
        if told and self._tells_time:
            time, self._span = told, (told, told)
        else:
            expected = age
            if self.stamps:
                elapsed = stamp - self.stamps[-1]
                latest = self._span[1] + _FASTEST * elapsed + _JITTER
                expected = self.times[-1] + elapsed * (1.0 if self.rate is None else self.rate)
            if (span := self._locate(positions, velocities, latest)) is None:
                return False
            # Where the path stands still, every time in that stretch fits.
            self._span = span
            time = max(min(expected, span[1] if span[1] < self._end else math.inf), span[0])
        self.stamps.append(stamp)
        self.times.append(time)
        if len(self.stamps) > 3 and not self.steady:
            self._find_kink()
        return True

    def _find_kink(self) -> None:
        """If the factor changed between the two readings before the last, find the moment."""
        stamps, times = self.stamps[-4:], self.times[-4:]
        before, between, after = np.diff(times) / np.diff(stamps)
        if (between - before) * (after - between) > 0:
            lasted = (stamps[2] - stamps[1]) * (after - between) / (after - before)
            self._kinks.append((stamps[1] + lasted, times[1] + before * lasted))

    def _locate(
        self, positions: Array, velocities: Array | None, latest: float
    ) -> tuple[float, float] | None:
        """The first and last time since the last reading at which the curve is at `positions`."""
        first, last = np.clip([self._span[0] - _GRID, latest], 0, self._end)
        grid = np.linspace(first, last, int((last - first) / _GRID) + 2)
        there, slopes, _ = self._spline(grid)
        apart = wrapped(positions - there)
        steps = (apart * slopes).sum(axis=1) / ((slopes**2).sum(axis=1) + 1e-12)
        grid = np.clip(grid + steps.clip(-_GRID, _GRID), 0, self._end)
        misfit = np.abs(wrapped(positions - self._spline.positions(grid))).max(axis=1)
        if velocities is not None:  # the way back passes through the same positions
            misfit += _MATCH * (slopes @ velocities < -1e-9)
        if not misfit.min() <= _MATCH:
            return None
        fitting = grid[misfit <= misfit.min() + 1e-9]
        return float(fitting.min()), float(fitting.max())

    @property
    def rate(self) -> float | None:
        """The scaling factor between the last readings; None until there are two."""
        if len(self.stamps) < 2:
            return None
        first = max(len(self.stamps) - (3 if self.steady else 2), 0)
        passed, elapsed = self.times[-1] - self.times[first], self.stamps[-1] - self.stamps[first]
        unscaled = abs(passed - elapsed) <= min(_JITTER, 0.1 * elapsed)
        return 1.0 if unscaled else max(passed / elapsed, 0.0)

    @property
    def steady(self) -> bool:
        """Whether the last three readings agree on the scaling factor."""
        if len(self.stamps) < 3:
            return False
        (a, b, c), (x, y, z) = self.stamps[-3:], self.times[-3:]
        return abs(x + (z - x) * (b - a) / (c - a) - y) <= _JITTER / 4

    def mean_rate(self, seconds: float) -> float:
        """The scaling factor over at least the last `seconds`; 1 while the readings span less."""
        first = bisect_left(self.stamps, self.stamps[-1] - seconds) - 1 if self.stamps else -1
        if first < 0:
            return 1.0
        return (self.times[-1] - self.times[first]) / (self.stamps[-1] - self.stamps[first])

    def at(self, stamps: ArrayLike) -> Array:
        """The trajectory's time at these moments. Beyond the readings, at the nearest rate."""
        stamps = np.asarray(stamps, dtype=float)
        first = max(bisect_left(self.stamps, float(stamps.min())) - 1, 0)
        known, times = self.stamps[first:], self.times[first:]
        rate = 1.0 if self.rate is None else self.rate
        early = (times[1] - times[0]) / (known[1] - known[0]) if len(known) > 1 else rate
        before, after = np.minimum(stamps - known[0], 0), np.maximum(stamps - known[-1], 0)
        if kinks := self._kinks[bisect_left(self._kinks, (known[0],)) :]:
            known, times = map(
                list, zip(*sorted([*zip(known, times, strict=True), *kinks]), strict=True)
            )
        return np.asarray(np.interp(stamps, known, times) + early * before + rate * after)

    def slowing(self, begin: float, end: float) -> float:
        """Seconds for each second of the trajectory between these of its times; 1 if unscaled."""
        times, stamps = np.array(self.times), np.array(self.stamps)
        under_way = (times > 0) & (times < self._end)
        times, stamps = np.maximum.accumulate(times[under_way]), stamps[under_way]
        if len(times) < 2 or times[0] == times[-1]:
            return 1.0
        begin, end = max(begin, times[0]), min(end, times[-1])
        if end <= begin:
            begin, end = times[0], times[-1]
        ends = np.interp([begin, end], times, stamps)
        elapsed, passed = float(ends[1] - ends[0]), float(end - begin)
        return 1.0 if elapsed - passed <= max(0.005 * passed, 2 * _JITTER) else elapsed / passed
