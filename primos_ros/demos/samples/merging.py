"""From a raw recording to one timeline for all joints. Files and the recorder share this."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.names import match_names, numbered_in_order
from primos_ros.demos.samples.recording import Recording
from primos_ros.demos.samples.timeline import sample_times
from primos_ros.errors import InvalidInput

STILL_RADIANS = 0.01  # a joint that stays within this does not move
GAP_STEPS = 5  # a gap is this many times the usual step


class Gap(NamedTuple):
    """A stretch without samples: its start and length in s, and the largest jump across it.

    At either end of a recording, where no jump shows, the joint's whole range stands in.
    """

    start: float
    seconds: float
    joint: str
    jump: float

    def __str__(self) -> str:
        return f"no samples of {self.joint} for {self.seconds:.2f} s from {self.start:.2f} s on"


class Samples(NamedTuple):
    """Finite (T, d) positions at strictly increasing (T,) times from 0, with what was missing."""

    times: Array
    positions: Array
    joint_names: tuple[str, ...]
    gaps: list[Gap]


class _Source(NamedTuple):
    """Joints that always arrive together."""

    columns: list[int]
    rows: Array
    times: Array
    positions: Array


def select(recording: Recording, joints: Sequence[str] | None) -> None:
    """Keep only `joints`, which may be patterns; by default all that have values.

    Raises:
        InvalidInput: A joint is missing.
    """
    available = recording.filled_joints()
    if not available:
        raise InvalidInput("It holds no joint positions.")
    if joints and not recording.selected:
        chosen = match_names(joints, available)
    else:
        as_given = recording.exported or (joints and recording.selected)
        chosen = {name: name for name in (available if as_given else numbered_in_order(available))}
        if empty := ", ".join(name for name in recording.joint_names if name not in chosen):
            if joints:
                raise InvalidInput(f"It has no values of {empty}.")
            recording.notes.append(f"Left out, having no values: {empty}.")
    if list(chosen) != list(recording.joint_names):
        columns = {name: column for column, name in enumerate(recording.joint_names)}
        recording.positions = recording.positions.take([columns[name] for name in chosen], axis=1)
    recording.known_units = frozenset(chosen[name] for name in recording.known_units & set(chosen))
    recording.joint_names = list(chosen.values())


def merge(recording: Recording, min_gap: float, *, complete: bool = False) -> Samples:
    """Put all joints on the times of the fullest source, interpolating the rest.

    Args:
        recording: Its notes are added to.
        min_gap: Shorter silences, in s, are not reported.
        complete: Every value is known to be finite.

    Raises:
        InvalidInput: There are too few samples.
    """
    names, values, stamps = tuple(recording.joint_names), recording.positions, recording.stamps
    if complete:
        steps = stamps[1:] - stamps[:-1]
        if steps.min() > 0 and steps.max() <= min(min_gap, 1e3 * steps[-1]):
            return Samples(stamps - stamps[0] if stamps[0] else stamps, values, names, [])
    present = np.isfinite(values)
    together: dict[bytes, list[int]] = {}
    for column in range(len(names)):
        together.setdefault(present[:, column].tobytes(), []).append(column)
    sources = [_source(recording, values, columns) for columns in together.values()]
    main = max(sources, key=lambda source: (len(source.times) > 1, source.positions.size))
    if len(main.times) < 2:
        raise InvalidInput("It has fewer than two samples.")
    if len(sources) > 1:
        recording.notes.append("Joints that some rows lack were interpolated there.")
    times = main.times - main.times[0]
    positions = np.empty((len(times), len(names)))
    gaps = []
    for source in sources:
        own_times = source.times - main.times[0]
        if own_times[0] > times[-1] or own_times[-1] < 0:  # another clock: go by arrival
            own_times = np.interp(np.sort(source.rows), np.sort(main.rows), times)
        for column, series in zip(source.columns, source.positions.T, strict=True):
            positions[:, column] = series if source is main else np.interp(times, own_times, series)
        gaps += _gaps(source._replace(times=own_times), names, times[-1], min_gap)
    return Samples(times, positions, names, sorted(gaps))


def gaps_in(samples: Samples, min_gap: float) -> list[Gap]:
    """The silences in samples that are on one timeline already."""
    times, columns = samples.times - samples.times[0], list(range(len(samples.joint_names)))
    source = _Source(columns, times, times, samples.positions)
    return _gaps(source, samples.joint_names, times[-1], min_gap)


def _source(recording: Recording, values: Array, columns: list[int]) -> _Source:
    rows = np.flatnonzero(np.isfinite(values[:, columns[0]]))
    received = None if recording.received is None else recording.received[rows]
    times = sample_times(recording.stamps[rows], received, recording.notes)
    order = np.argsort(times, kind="stable")
    rows = rows[order]
    return _Source(columns, rows.astype(float), times[order], values[:, columns][rows])


def _gaps(source: _Source, names: Sequence[str], end: float, min_gap: float) -> list[Gap]:
    """Silences, also at either end of a source that starts late or dies early."""
    times = np.concatenate([[0.0], source.times, [end]])
    steps = np.diff(times)
    if len(source.times) < 3 or steps.max() <= min_gap:
        return []
    usual = np.quantile(steps[1:-1], 0.9, method="lower")
    gaps = []
    for index in np.flatnonzero(steps > max(min_gap, GAP_STEPS * usual)):
        inside = 0 < index < len(source.times)
        jumps = np.ptp(source.positions[index - 1 : index + 1] if inside else source.positions, 0)
        joint = names[source.columns[int(jumps.argmax())]]
        gaps.append(Gap(float(times[index]), float(steps[index]), joint, float(jumps.max())))
    return gaps
