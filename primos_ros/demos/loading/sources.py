"""From paths to demonstrations: choosing the reader, and joining the parts of a split bag."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from primos_ros.demos.demonstration import Demonstration
from primos_ros.demos.loading import discovery
from primos_ros.demos.loading.options import ReadOptions
from primos_ros.demos.loading.readers import amc, arrays, bags
from primos_ros.demos.loading.readers.tables import text
from primos_ros.demos.names import match_names
from primos_ros.demos.numpy_files import holds_model, open_arrays
from primos_ros.demos.samples.cleaning import clean
from primos_ros.demos.samples.holes import HOLE_SECONDS
from primos_ros.demos.samples.recording import NotARecording, Recording, concatenate
from primos_ros.demos.store import demonstration_files
from primos_ros.errors import InvalidInput
from primos_ros.files import naming

MAX_TEXT_BYTES = 1 << 30


class Notes(dict[str, list[str]]):
    """What was assumed or repaired, each with the demonstrations that it is about."""

    def add(self, texts: Sequence[str], about: str = "") -> None:
        """Note each text once for `about`."""
        for note in dict.fromkeys(texts):
            self.setdefault(note, []).append(about)

    def sentences(self) -> list[str]:
        """One line for each note, however many demonstrations share it."""
        lines = []
        for note, names in self.items():
            subject = (
                ", ".join(names) if len(names) < 4 else f"{names[0]} and {len(names) - 1} more"
            )
            lines.append(f"{subject}: {note}" if names[0] else note)
        return lines


def read_files(
    paths: Sequence[Path], options: ReadOptions, notes: Notes, *, from_folder: bool
) -> Iterator[tuple[Path, Demonstration]]:
    """The demonstrations in the files. A folder's notes, models and exclusions are passed over."""
    waiting: list[tuple[Path, Recording]] = []
    for path in paths:
        if demonstration_files.is_stored(path):
            entry = demonstration_files.read_entry(path)
            if from_folder and entry.excluded:
                notes.add(["Excluded from its data set, and not read."], entry.name)
                continue
            notes.add(entry.notes, entry.name)
            yield from _cleaned(waiting, options, notes)
            own: list[str] = []
            yield (
                path,
                _with_joints(demonstration_files.read(path, entry, options.max_gap, own), options),
            )
            notes.add(own, entry.name)
            continue
        try:
            with naming(path):
                recordings = _read(path, options)
        except NotARecording as error:
            if not from_folder or path.suffix.lower() not in (".txt", ".npz"):
                raise
            notes.add([f"Not read: {error}"])
            continue
        for recording in recordings:
            if not (waiting and _continues(*waiting[-1], path, recording)):
                yield from _cleaned(waiting, options, notes)
            waiting.append((path, recording))
    yield from _cleaned(waiting, options, notes)


def _with_joints(demo: Demonstration, options: ReadOptions) -> Demonstration:
    return (
        demo.with_joints(list(match_names(options.joints, demo.joint_names)))
        if options.joints
        else demo
    )


def _read(path: Path, options: ReadOptions) -> list[Recording]:
    suffix = path.suffix.lower()
    if discovery.is_bag(path) or discovery.is_only_part(path):
        return bags.read(path.parent if discovery.is_only_part(path) else path, options)
    if suffix in discovery.ARRAYS:
        with open_arrays(path) as content:
            if holds_model(content):
                raise NotARecording("It is a model, not a recording.")
            loaded = {key: value for key, value in content.items() if hasattr(value, "dtype")}
        return arrays.read(loaded, options)
    if suffix == ".zstd":
        raise InvalidInput("It is part of a compressed bag. Give the bag's folder.")
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InvalidInput(f"A text file may hold at most {MAX_TEXT_BYTES >> 30} GB. Cut it up.")
    return amc.read(path, options) if suffix == ".amc" else text.read(path, options)


def _continues(path: Path, recording: Recording, next_path: Path, following: Recording) -> bool:
    """Whether `rosbag record --split` went on in `next_path`: next number, and no break."""
    if not discovery.is_bag(path) or recording.received is None or following.received is None:
        return False
    first, second = (re.fullmatch(r"(.*)_(\d+)", each.stem) for each in (path, next_path))
    if not (first and second and path.is_file() and int(second[2]) == int(first[2]) + 1):
        return False
    pause = np.min(following.received, initial=np.inf) - np.max(recording.received, initial=0)
    return bool(0 <= pause < HOLE_SECONDS)


def _cleaned(
    parts: list[tuple[Path, Recording]], options: ReadOptions, notes: Notes
) -> Iterator[tuple[Path, Demonstration]]:
    """The demonstration in `parts`, if there are any; they are taken out of the list."""
    if not parts:
        return
    path, recording = parts[0]
    name = path.resolve().name if path.is_dir() else path.stem
    if len(parts) > 1:
        recording = concatenate([part for _, part in parts])
        recording.notes.append(f"Joined from the {len(parts)} files of a split bag.")
        name = name.rpartition("_")[0]
    name = f"{name}_{recording.part}" if recording.part else name
    parts.clear()
    with naming(path):
        demo = clean(recording, name, options)
    notes.add(recording.notes, name)
    yield path, demo
