"""A data set's files: each demonstration is written once, and later labels lie beside it."""

import json
import math
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from primos_ros.demos.demonstration import Demonstration
from primos_ros.demos.numpy_files import open_arrays
from primos_ros.demos.samples.holes import HOLE_SECONDS, bridged
from primos_ros.demos.samples.merging import Samples, gaps_in
from primos_ros.demos.store import labels
from primos_ros.demos.store.labels import Labels
from primos_ros.demos.store.versions import checked_version
from primos_ros.errors import InvalidInput, PrimosError
from primos_ros.files import atomic_write, naming

KEY = "primos_demonstration"
VERSION = 2


class Entry(NamedTuple):
    """What a listing shows of a stored demonstration, with its present labels.

    `damage` says why the demonstration cannot be read; it is "" if it can.
    """

    name: str
    joint_names: tuple[str, ...]
    samples: int
    duration: float
    outcomes: dict[str, float]
    context: dict[str, float]
    excluded: bool
    notes: list[str]
    damage: str = ""


def write(path: Path, demo: Demonstration, notes: Sequence[str], *, excluded: bool) -> None:
    """Store a demonstration in a new file."""
    header = {
        "version": VERSION,
        "joint_names": demo.joint_names,
        "samples": len(demo.times),
        "duration": demo.duration,
        **Labels(demo.outcomes, demo.context, excluded)._asdict(),
        "notes": list(notes),
    }
    arrays: dict[str, Any] = {"times": demo.times, "positions": demo.positions}
    arrays[KEY] = json.dumps(header)
    with atomic_write(path, overwrite=False) as file:
        np.savez(file, **arrays)


def is_stored(path: Path) -> bool:
    """Whether it is a stored demonstration, or what is left of one."""
    if path.suffix != ".npz":
        return False
    with suppress(InvalidInput), naming(path), open_arrays(path) as arrays:
        if KEY in arrays:
            return True
    named = re.fullmatch(r"demo_\d{4}", path.stem) is not None
    return path.with_suffix(labels.SUFFIX).exists() or (named and KEY.encode() in path.read_bytes())


def read_entry(path: Path) -> Entry:
    """Everything but the samples. A damaged file has an entry too, so that it can be excluded."""
    entry = Entry(path.stem, (), 0, 0.0, {}, {}, False, [])
    try:
        with naming(path), open_arrays(path) as arrays:
            header = _header(arrays)
            size = tuple(header["joint_names"]), int(header["samples"]), float(header["duration"])
            entry = Entry(path.stem, *size, *Labels.of(header), list(header["notes"]))
    except PrimosError as error:
        entry = entry._replace(damage=str(error))
    try:
        if later := labels.read(path):
            entry = entry._replace(**later._asdict())
    except PrimosError as error:
        entry = entry._replace(damage=entry.damage or str(error), excluded=False)
    return entry


def relabel(
    path: Path, outcomes: Mapping[str, float], context: Mapping[str, float], excluded: bool | None
) -> None:
    """Change the labels. Damaged ones are set aside, and the recorded ones take their place."""
    try:
        labels.read(path)
    except InvalidInput:
        with naming(path):
            damaged = path.with_suffix(labels.SUFFIX)
            damaged.rename(f"{damaged}.{os.urandom(2).hex()}.damaged")
    entry = read_entry(path)
    excluded = entry.excluded if excluded is None else excluded
    labels.write(
        path, Labels({**entry.outcomes, **outcomes}, {**entry.context, **context}, excluded)
    )


def read(
    path: Path, entry: Entry, max_gap: float | None = None, notes: list[str] | None = None
) -> Demonstration:
    """The demonstration of `entry`, with its present labels and its gaps bridged.

    Raises:
        InvalidInput: It is damaged, or has a hole that neither `max_gap` nor the user allowed.
    """
    try:
        if entry.damage:
            raise InvalidInput(entry.damage)
        with naming(path), open_arrays(path) as arrays:
            demo = Demonstration(arrays["times"], arrays["positions"], entry.joint_names)
            samples = Samples(demo.times, demo.positions, demo.joint_names, [])
            if gaps := gaps_in(samples, HOLE_SECONDS):
                # Whoever includes a take that was stored excluded has been told of its holes.
                allowed = math.inf if _header(arrays)["excluded"] else max_gap
                samples = bridged(
                    samples._replace(gaps=gaps), allowed, [] if notes is None else notes
                )
    except InvalidInput as error:
        raise InvalidInput(
            f"{error} To go on without it, run `primos datasets {path.resolve().parent.name} "
            f"{entry.name} --exclude`."
        ) from error
    return Demonstration.adopt(*samples[:3], entry.name).with_labels(entry.outcomes, entry.context)


def _header(arrays: Mapping[str, Any]) -> dict[str, Any]:
    return checked_version(json.loads(str(arrays[KEY])), VERSION)
