"""From a raw recording to one timeline for all joints. Files and the recorder share this."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.samples.recording import Recording
from primos_ros.demos.samples.timeline import sample_times
from primos_ros.errors import InvalidInput, NotFound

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


def merge(recording: Recording, joints: Sequence[str] | None, min_gap: float) -> Samples:
    """Put `joints` (default: all) on the times of the fullest source, interpolating the rest.

    Args:
        recording: Its notes are added to.
        joints: The columns of the result.
        min_gap: Shorter silences, in s, are not reported.

    Raises:
        InvalidInput: A joint is missing, or there are too few samples.
    """
    names, values = _select(recording, joints)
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


def match_names(wanted: Sequence[str], available: Sequence[str]) -> list[str]:
    """The available spelling of each wanted joint; case matters only where it must.

    Raises:
        NotFound: One is not available.
    """
    spelling = {name.casefold(): name for name in available} | {name: name for name in available}
    matches = [spelling.get(name) or spelling.get(name.casefold(), "") for name in wanted]
    if "" in matches:
        raise NotFound.among("joint", wanted[matches.index("")], available)
    return matches


def _select(recording: Recording, joints: Sequence[str] | None) -> tuple[tuple[str, ...], Array]:
    available = recording.filled_joints()
    if not available:
        raise InvalidInput("It holds no joint positions.")
    if not joints and len(available) < len(recording.joint_names):
        empty = ", ".join(name for name in recording.joint_names if name not in available)
        recording.notes.append(f"Left out, having no values: {empty}.")
    matches = match_names(joints, available) if joints else _numbered_in_order(available)
    columns = [recording.joint_names.index(name) for name in matches]
    return tuple(joints or matches), recording.positions[:, columns]


def _numbered_in_order(names: Sequence[str]) -> list[str]:
    """Sort names that differ only in a number, since publishers scramble them; keep the rest."""
    stems = [re.sub(r"\d+", "#", name) for name in names]
    keys = {
        name: (stems.index(stem), [int(number) for number in re.findall(r"\d{1,9}", name)])
        for name, stem in zip(names, stems, strict=True)
    }
    return sorted(names, key=keys.__getitem__)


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
