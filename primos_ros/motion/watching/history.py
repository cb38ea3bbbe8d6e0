"""The last seconds of measured joint positions, and what they say about rest."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from primos_ros.arrays import Array

Angles = TypeVar("Angles", float, Array)

SPEED_WINDOW = 0.04  # s of samples, at least, that give a speed
_KEPT = 4096  # samples
_CLOCK_RESTART = 0.5  # s; a stamp that falls back by less is a message out of order
_LONGEST_CYCLE = 0.0105  # s
_NOISE_BAND = 7.0  # standard deviations between the extremes of a joint at rest
_MOST_NOISE = 2e-3  # rad; what is rougher than this is taken to be movement


def wrapped(difference: Angles) -> Angles:
    """A difference of angles, the short way round. Drivers report endless joints within ±π."""
    short: Angles = difference - math.tau * np.rint(difference / math.tau)
    return short


class _Stream:
    """The samples of joints that are reported together. Each row is a time and the positions."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self.columns = {name: 1 + n for n, name in enumerate(names)}
        self.velocities: Sequence[float] = ()
        self.heard = -math.inf
        self._rows, self.count = np.empty((2 * _KEPT, 1 + len(names))), 0

    @property
    def rows(self) -> Array:
        return self._rows[: self.count]

    def append(self, time: float, positions: Sequence[float]) -> None:
        if self.count == len(self._rows):
            self._rows[:_KEPT], self.count = self._rows[_KEPT:], _KEPT
        self._rows[self.count, 0], self._rows[self.count, 1:] = time, positions
        self.count += 1

    def since(self, time: float) -> Array:
        """The rows after `time`, and the one before them."""
        return self.rows[max(self.rows[:, 0].searchsorted(time, "right") - 1, 0) :]


class JointHistory:
    """Samples by joint name, from any number of publishers. `max_age` s of silence end a run."""

    def __init__(self, max_age: float) -> None:
        self.max_age = max_age
        self._streams: dict[frozenset[str], _Stream] = {}
        self._stream_of: dict[str, _Stream] = {}

    @property
    def names(self) -> list[str]:
        """The joints that were ever reported."""
        return list(self._stream_of)

    def add(
        self,
        names: Sequence[str],
        positions: Sequence[float],
        velocities: Sequence[float],
        time: float,
        heard: float,
    ) -> None:
        """Take in a sample that was stamped `time` and arrived at the wall time `heard`."""
        if len(velocities) != len(names):
            velocities = [math.nan] * len(names)
        known: Sequence[str] = names
        if not math.isfinite(sum(positions)):
            known = [name for name, q in zip(names, positions, strict=True) if math.isfinite(q)]
        key = frozenset(known)
        if (stream := self._streams.get(key)) is None:
            stream = self._streams[key] = _Stream(list(dict.fromkeys(known)))
        if stream.count:
            step, stale = time - stream.rows[-1, 0], heard - stream.heard > self.max_age
            # A driver that repeats its last stamp has lost the arm.
            if step == 0 or (-_CLOCK_RESTART < step < 0 and not stale):
                return
            if step < 0 or stale:
                stream.count = 0
        if names != stream.names:
            order = [names.index(name) for name in stream.names]
            positions, velocities = [positions[n] for n in order], [velocities[n] for n in order]
        stream.append(time, positions)
        stream.velocities, stream.heard = velocities, heard
        self._stream_of.update(dict.fromkeys(stream.names, stream))

    def latest(self, name: str) -> tuple[float, float] | None:
        """A joint's last position and the wall time at which it arrived, if it was ever heard."""
        if (stream := self._stream_of.get(name)) is None:
            return None
        return float(stream.rows[-1, stream.columns[name]]), stream.heard

    def last_time(self, names: Iterable[str]) -> float:
        """The time up to which all these joints are known."""
        return min(float(stream.rows[-1, 0]) for stream in self._grouped(names))

    def cycle(self, names: Sequence[str]) -> float | None:
        """The time between samples, if it is short enough to be a controller's period."""
        gaps = np.sort(np.diff(self._stream_of[names[0]].rows[-30:, 0]))
        usual = float(gaps[len(gaps) // 2]) if len(gaps) else math.inf
        return usual if usual <= _LONGEST_CYCLE else None

    def track(self, names: Sequence[str], since: float) -> tuple[Array, Array]:
        """(n,) times and (n, d) positions after `since`, and the sample before them."""
        first, *others = groups = self._grouped(names)
        rows = first.since(since)
        if not others:
            return rows[:, 0].copy(), rows[:, [first.columns[name] for name in names]]
        times, columns = rows[:, 0], {}
        times = times[: max(times.searchsorted(self.last_time(names), "right"), 1)].copy()
        for stream, members in groups.items():
            rows = stream.since(times[0])
            for name in members:
                columns[name] = np.interp(
                    times, rows[:, 0], np.unwrap(rows[:, stream.columns[name]])
                )
        return times, np.column_stack([columns[name] for name in names])

    def speeds(self, names: Iterable[str], window: float) -> dict[str, float]:
        """How fast each joint moved over the last `window` s beyond its noise, in rad/s.

        It is infinite for a joint that has been heard too briefly to tell.
        """
        speeds: dict[str, float] = {}
        for stream, members in self._grouped(names).items():
            rows = stream.since(stream.rows[-1, 0] - window)
            span, positions = rows[-1, 0] - rows[0, 0], wrapped(rows[:, 1:] - rows[-1, 1:])
            travel = np.ptp(positions, axis=0)
            if len(rows) > 4 and travel.any():
                # Second differences hold the noise and hardly any of a smooth movement.
                rough = np.sort(np.abs(np.diff(positions, 2, axis=0)), axis=0)
                noise = np.minimum(0.6 * rough[len(rough) // 2], _MOST_NOISE)
                travel = np.maximum(travel - _NOISE_BAND * noise, 0)
            observed = travel / span if span >= SPEED_WINDOW - 1e-9 else travel + np.inf
            speeds |= {name: float(observed[stream.columns[name] - 1]) for name in members}
        return speeds

    def reported_speed(self, name: str) -> float:
        """The speed that the driver gives. It may give none, NaN or constant zeros."""
        stream = self._stream_of[name]
        velocity = stream.velocities[stream.columns[name] - 1]
        return 0.0 if math.isnan(velocity) else abs(velocity)

    def steady_pose(self, names: Iterable[str]) -> dict[str, float]:
        """The positions of joints that hardly move, with their noise averaged out."""
        pose: dict[str, float] = {}
        for stream, members in self._grouped(names).items():
            rows = stream.since(stream.rows[-1, 0] - SPEED_WINDOW)
            mean = rows[-1] + wrapped(rows - rows[-1]).mean(axis=0)
            pose |= {name: float(mean[stream.columns[name]]) for name in members}
        return pose

    def _grouped(self, names: Iterable[str]) -> dict[_Stream, list[str]]:
        groups: dict[_Stream, list[str]] = {}
        for name in names:
            groups.setdefault(self._stream_of[name], []).append(name)
        return groups
