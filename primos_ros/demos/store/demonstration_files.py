"""A data set's files: each demonstration is written once, and later labels lie beside it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from primos_ros.demos.demonstration import Demonstration
from primos_ros.demos.numpy_files import open_arrays
from primos_ros.demos.outcomes import checked_outcomes
from primos_ros.errors import InvalidInput, StorageError
from primos_ros.files import atomic_write

KEY = "primos_demonstration"
VERSION = 1


class Entry(NamedTuple):
    """What a listing shows of a stored demonstration, with its present labels."""

    name: str
    joint_names: tuple[str, ...]
    samples: int
    duration: float
    outcomes: dict[str, float]
    excluded: bool
    notes: list[str]


def write(path: Path, demo: Demonstration, notes: Sequence[str], *, excluded: bool) -> None:
    """Store a demonstration in a new file."""
    header = {
        "version": VERSION,
        "joint_names": demo.joint_names,
        "samples": len(demo.times),
        "duration": demo.duration,
        "outcomes": demo.outcomes,
        "excluded": excluded,
        "notes": list(notes),
    }
    arrays: dict[str, Any] = {"times": demo.times, "positions": demo.positions}
    arrays[KEY] = json.dumps(header)
    with atomic_write(path, overwrite=False) as file:
        np.savez(file, **arrays)


def write_labels(path: Path, outcomes: Mapping[str, float], *, excluded: bool) -> None:
    """Set the labels of the demonstration at `path`, which itself stays as it is."""
    labels = {"version": VERSION, "outcomes": checked_outcomes(outcomes), "excluded": excluded}
    with atomic_write(labels_path(path), overwrite=True) as file:
        file.write(json.dumps(labels, indent=2).encode() + b"\n")


def labels_path(path: Path) -> Path:
    """Where the labels of the demonstration at `path` are."""
    return path.with_suffix(".labels.json")


def read_entry(path: Path) -> Entry:
    """Everything but the samples.

    Raises:
        InvalidInput: The file or its labels are damaged, or newer than this package.
    """
    with naming(path), open_arrays(path) as arrays:
        header = checked_version(json.loads(str(arrays[KEY])), VERSION)
        entry = Entry(
            path.stem,
            tuple(header["joint_names"]),
            int(header["samples"]),
            float(header["duration"]),
            *_labels(header),
            list(header["notes"]),
        )
    if not labels_path(path).exists():
        return entry
    with naming(labels_path(path)):
        try:
            text = labels_path(path).read_text(encoding="utf-8-sig")
            outcomes, excluded = _labels(checked_version(json.loads(text), VERSION))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InvalidInput(
                f"It is damaged ({error!r}). Correct it, or delete it to get back the labels "
                "that were recorded."
            ) from error
    return entry._replace(outcomes=outcomes, excluded=excluded)


def read(path: Path) -> Demonstration:
    """The demonstration with its present outcomes."""
    entry = read_entry(path)
    with naming(path), open_arrays(path) as arrays:
        times, positions = arrays["times"], arrays["positions"]
        return Demonstration(times, positions, entry.joint_names, entry.outcomes, entry.name)


def checked_version(header: dict[str, Any], version: int) -> dict[str, Any]:
    """The header, unless a later release wrote it."""
    if header["version"] > version:
        raise InvalidInput(
            f"Its format version {header['version']} is newer than the {version} that this "
            "primos_ros reads. Upgrade primos_ros."
        )
    return header


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Make every failure inside say which file it is about."""
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"{path}: {error}") from error
    except OSError as error:
        raise StorageError(f"Cannot use {path}: {error.strerror or error}.") from error


def _labels(header: Mapping[str, Any]) -> tuple[dict[str, float], bool]:
    if not isinstance(header["excluded"], bool):
        raise TypeError("`excluded` must be true or false")
    return checked_outcomes(header["outcomes"]), header["excluded"]
