"""Samples as a file or a topic delivers them, before any cleaning."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput


class NotARecording(InvalidInput):
    """A file of another kind, which a folder of recordings may well hold."""


@dataclass
class Recording:
    """Rows in the order of their arrival.

    Attributes:
        joint_names: The d columns.
        positions: (T, d); NaN where a row says nothing about a joint.
        stamps: (T,) in s, by the sender's clock; they may be zero, repeat or run backwards.
        received: (T,) in s, by the receiver's clock, where that is known.
        part: Its name within a file that holds several.
        known_units: The joints whose unit the file stated; those are in rad already.
        notes: What was assumed or repaired, for the user.
        selected: The reader has applied the `joints` option already.
        exported: This package wrote it from a demonstration, so nothing in it is in doubt.
        may_be_normalised: Its source often holds shares of a range in place of angles.
        outcomes: Those that the file gives; likewise `context`.
    """

    joint_names: Sequence[str]
    positions: Array
    stamps: Array
    received: Array | None = None
    part: str = ""
    known_units: frozenset[str] = frozenset()
    notes: list[str] = field(default_factory=list)
    selected: bool = False
    exported: bool = False
    may_be_normalised: bool = False
    outcomes: Mapping[str, float] = field(default_factory=dict)
    context: Mapping[str, float] = field(default_factory=dict)

    def keep_rows(self, rows: NDArray[Any] | slice) -> None:
        """Leave out all other rows."""
        self.positions, self.stamps = self.positions[rows], self.stamps[rows]
        self.received = None if self.received is None else self.received[rows]

    def split(self, takes: NDArray[Any]) -> list["Recording"]:
        """One recording for each value in `takes`, which has one for each row."""
        takes = takes.ravel()
        starts = [0, *(np.flatnonzero(takes[1:] != takes[:-1]) + 1).tolist(), len(takes)]
        stretches: dict[str, list[slice]] = {}
        for first, last in pairwise(starts if len(takes) else ()):
            name = str(takes[first]).removesuffix(".0")
            stretches.setdefault(name, []).append(slice(first, last))
        parts = []
        for name, rows in stretches.items():
            parts.append(replace(self, part=name, notes=list(self.notes)))
            parts[-1].keep_rows(rows[0] if len(rows) == 1 else np.r_[tuple(rows)])
        return parts or [self]

    def filled_joints(self) -> list[str]:
        """The joints that have a position in some row."""
        if len(self.positions) and np.isfinite(self.positions[0]).all():
            return list(self.joint_names)
        columns = np.flatnonzero(np.isfinite(self.positions).any(axis=0))
        return [self.joint_names[column] for column in columns.tolist()]


class Messages:
    """Collects JointState messages, whose joints and order may change from one to the next."""

    def __init__(self) -> None:
        self.count = 0
        self._times = array("d")
        self._layouts: dict[tuple[str, ...], tuple[array[int], array[float]]] = {}

    def add(
        self, names: Sequence[str], positions: Sequence[float], stamp: float, received: float
    ) -> None:
        """Take one message, unless it lacks a position for each name."""
        if not names or len(positions) != len(names):
            return
        key = tuple(names)
        if key not in self._layouts:
            self._layouts[key] = array("q"), array("d")
        rows, values = self._layouts[key]
        rows.append(self.count)
        values.extend(positions)
        self._times.extend((stamp, received))
        self.count += 1

    def recording(self) -> Recording:
        """All messages as one table."""
        names = _union(self._layouts)
        positions = np.full((self.count, len(names)), np.nan)
        for layout, (rows, values) in self._layouts.items():
            cells = np.ix_(np.asarray(rows), np.array([names[name] for name in layout]))
            positions[cells] = np.reshape(values, (len(rows), len(layout)))
        stamps, received = np.array(self._times).reshape(-1, 2).T
        return Recording(list(names), positions, stamps, received)


def concatenate(parts: Sequence[Recording]) -> Recording:
    """Successive parts of one recording, each with its receive times, as one."""
    names = _union(part.joint_names for part in parts)
    stamps = np.concatenate([part.stamps for part in parts])
    received = np.concatenate([np.asarray(part.received) for part in parts])
    positions = np.full((len(stamps), len(names)), np.nan)
    first = 0
    for part in parts:
        rows = slice(first, first + len(part.stamps))
        positions[rows, [names[name] for name in part.joint_names]] = part.positions
        first = rows.stop
    return Recording(list(names), positions, stamps, received)


def _union(layouts: Iterable[Sequence[str]]) -> dict[str, int]:
    """The column of each joint, in the order of first appearance."""
    names = dict.fromkeys(name for layout in layouts for name in layout)
    return {name: column for column, name in enumerate(names)}
