"""From paths to demonstrations: choosing the reader, and joining the parts of a split bag."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from primos_ros.demos import marks
from primos_ros.demos.demonstration import Demonstration
from primos_ros.demos.loading import discovery
from primos_ros.demos.loading.foreign import refuse_foreign
from primos_ros.demos.loading.options import ReadOptions
from primos_ros.demos.loading.readers import amc, bags
from primos_ros.demos.loading.readers.arrays import hdf5, json_files, lerobot, matlab, npz, parquet
from primos_ros.demos.loading.readers.tables import text
from primos_ros.demos.names import match_names
from primos_ros.demos.samples.cleaning import clean
from primos_ros.demos.samples.holes import HOLE_SECONDS
from primos_ros.demos.samples.recording import NotARecording, Recording, concatenate
from primos_ros.demos.store import demonstration_files
from primos_ros.errors import InvalidInput, MissingDependency
from primos_ros.files import naming

MAX_TEXT_BYTES = 1 << 30
_BINARY_READERS = {
    **dict.fromkeys(discovery.NUMPY, npz.read),
    **dict.fromkeys(discovery.HDF5, hdf5.read),
    **dict.fromkeys(discovery.EXCEL, text.read_workbook),
    ".mat": matlab.read,
    ".parquet": parquet.read,
}
_TEXT_READERS = {**dict.fromkeys(discovery.JSON, json_files.read), ".amc": amc.read}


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
    kinds = {path.suffix.lower() for path in paths}
    waiting: list[tuple[Path, Recording]] = []
    for path in paths:
        if demonstration_files.is_stored(path):
            yield from _cleaned(waiting, options, notes)
            yield from _stored(path, options, notes, from_folder=from_folder)
            continue
        try:
            with naming(path):
                recordings = _read(path, options)
        except (InvalidInput, MissingDependency) as error:
            if not (from_folder and _is_bystander(path.suffix.lower(), error, kinds)):
                raise
            notes.add([f"Not read: {error if isinstance(error, InvalidInput) else path}"])
            continue
        for recording in recordings:
            if not (waiting and _continues(*waiting[-1], path, recording)):
                yield from _cleaned(waiting, options, notes)
            waiting.append((path, recording))
    yield from _cleaned(waiting, options, notes)


def _is_bystander(suffix: str, error: Exception, kinds: set[str]) -> bool:
    """Whether a folder's file that gives no recording was never meant to."""
    documents = (*discovery.JSON, *discovery.EXCEL, ".txt")
    lesser = documents if suffix in documents else (*discovery.GENERAL, ".txt")
    if suffix in discovery.GENERAL and any(kind not in lesser for kind in kinds):
        return True
    return isinstance(error, NotARecording) and suffix in (".txt", ".npz", *discovery.GENERAL)


def _stored(
    path: Path, options: ReadOptions, notes: Notes, *, from_folder: bool
) -> Iterator[tuple[Path, Demonstration]]:
    entry = demonstration_files.read_entry(path)
    if from_folder and entry.excluded:
        notes.add(["Excluded from its data set, and not read."], entry.name)
        return
    own = list(entry.notes)
    demo = demonstration_files.read(path, entry, options.max_gap, own)
    notes.add(own, entry.name)
    chosen = match_names(options.joints, demo.joint_names) if options.joints else demo.joint_names
    yield path, demo.with_joints(list(chosen))


def _read(path: Path, options: ReadOptions) -> list[Recording]:
    suffix = path.suffix.lower()
    if suffix not in _BINARY_READERS and (discovery.is_bag(path) or discovery.is_only_part(path)):
        return bags.read(path.parent if discovery.is_only_part(path) else path, options)
    if path.is_dir():
        return lerobot.read(path, options)
    if suffix == ".parquet" and (folder := discovery.lerobot_around(path)):
        return lerobot.read(folder, options, [path])
    if suffix in _BINARY_READERS:
        try:
            return _BINARY_READERS[suffix](path, options)
        except InvalidInput:
            refuse_foreign(path)
            raise
    refuse_foreign(path)
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InvalidInput(f"A text file may hold at most {MAX_TEXT_BYTES >> 30} GB. Cut it up.")
    if author := marks.author(path):
        return text.read_own(path, options, decoded=author == "decode")
    return _TEXT_READERS.get(suffix, text.read)(path, options)


def _continues(path: Path, recording: Recording, next_path: Path, following: Recording) -> bool:
    """Whether `rosbag record --split` went on in `next_path`: next number, and no break."""
    if recording.received is None or following.received is None or not discovery.is_bag(path):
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
    name = path.stem if path.suffix and not path.is_dir() else path.name
    name = name if name.strip(".") else path.resolve().name
    if len(parts) > 1:
        recording = concatenate([part for _, part in parts])
        recording.notes.append(f"Joined from the {len(parts)} files of a split bag.")
        name = name.rpartition("_")[0]
    if recording.part:
        name = recording.part if recording.exported else f"{name}_{recording.part}"
    parts.clear()
    with naming(f"{path}, {recording.part}" if recording.part else path):
        demo = clean(recording, name, options)
    notes.add(recording.notes, name)
    yield path, demo
