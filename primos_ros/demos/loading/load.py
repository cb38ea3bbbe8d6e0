"""`load_demonstrations`: users' own files in, demonstrations out."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from primos_ros.demos.demonstration import Demonstration
from primos_ros.demos.loading import discovery
from primos_ros.demos.loading.options import ReadOptions, option
from primos_ros.demos.loading.outcome_tables import read_outcomes
from primos_ros.demos.loading.sources import Notes, read_files
from primos_ros.demos.marks import is_decoded
from primos_ros.demos.names import matching
from primos_ros.demos.samples.angles import on_one_turn
from primos_ros.demos.samples.merging import STILL_RADIANS
from primos_ros.demos.samples.splitting import split_takes
from primos_ros.errors import InvalidInput, NotFound
from primos_ros.files import naming

PathLike = str | os.PathLike[str]
Outcomes = Mapping[str, Mapping[str, float]]


class ReadingNote(UserWarning):
    """Something was assumed, repaired or left out while reading."""


def load_demonstrations(
    paths: PathLike | Iterable[PathLike],
    *,
    topic: str | None = None,
    joints: Sequence[str] | None = None,
    outcomes: PathLike | Outcomes | None = None,
    rate: float | None = None,
    time_column: str | None = None,
    time_unit: str | None = None,
    angle_unit: str | None = None,
    max_gap: float | None = None,
    unwrap: bool = True,
    drop_still: bool = False,
    split: bool = False,
    arrays: Sequence[str] | None = None,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    context: Sequence[str] = (),
) -> list[Demonstration]:
    """Read bags, tables, files of arrays, LeRobot's or our own data sets, or folders of them.

    Times come back in s from 0 and positions in rad. Whatever was assumed, repaired or left
    out is told in a `ReadingNote` warning.

    Args:
        paths: A file or folder, or several.
        topic: The joint state topic, where there are several.
        joints: The joints to keep, in this order, by name or by a pattern such as "q*"; for
            columns without names, their names.
        outcomes: A table with a row for each demonstration, or outcomes by demonstration.
            For a folder the default is its outcomes.csv, or FOLDER-outcomes.csv beside it.
        rate: Samples a second, for files without times.
        time_column: The column of times, by name; without a header, by number from 1.
        time_unit: "s", "ms", "us" or "ns", where the file does not say.
        angle_unit: "rad" or "deg", where the file does not say.
        max_gap: Bridge holes of up to so many seconds with a straight line.
        unwrap: Take the leaps of 2π out of joints that turn without end.
        drop_still: Leave out joints that never move.
        split: Cut each recording where the arm rests near its first pose.
        arrays: In a file of many arrays, those of joint positions. They are put side by side,
            and a pattern gives a demonstration for each array that it fits.
        ranges: For joints that go from -100 to 100, the two angles in rad that these stand for.
        context: The columns of the outcomes' table that were known before the movement.

    Raises:
        InvalidInput: A file is missing, damaged or ambiguous; the message names it, and the
            option that settles the question.
    """
    options = ReadOptions(
        topic, joints, rate, time_column, time_unit, angle_unit, max_gap, unwrap, arrays, ranges
    )
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if outcomes is None and len(given) > 1:  # such as pours/*.csv
        outcomes = next(filter(discovery.is_outcomes, given), None)
    table = None if outcomes is None or isinstance(outcomes, Mapping) else Path(outcomes)
    notes = Notes()
    found: list[tuple[Path, Demonstration]] = []
    for path, files in _without_decoded([(p, _files_in(p, table, notes)) for p in given], notes):
        folder = discovery.is_folder_of_recordings(path)
        read = list(read_files(files, options, notes, from_folder=folder))
        if split:
            read = [(file, take) for file, demo in read for take in split_takes(demo)]
        if read and outcomes is None and path.is_dir() and (own := discovery.outcomes_of(path)):
            notes.add([f"Outcomes were read from {own}."])
            labelled = _labelled([demo for _, demo in read], own, notes)
            read = [(file, demo) for (file, _), demo in zip(read, labelled, strict=True)]
        found += read
    if not found:
        raise NotFound(f"There are no demonstrations. {' '.join(notes.sentences())}".strip())
    demos = _in_one_order(_named_apart(found))
    if unwrap and len(demos) > 1:
        demos = on_one_turn(demos)
    if drop_still:
        demos = _without_still_joints(demos, notes)
    if outcomes is not None:
        demos = _labelled(demos, outcomes, notes)
    if context:
        demos = _with_context(demos, context)
    for sentence in notes.sentences():
        warnings.warn(sentence, ReadingNote, stacklevel=2)
    return demos


def _files_in(path: Path, table: Path | None, notes: Notes) -> list[Path]:
    with naming(path):
        if not path.exists():
            raise NotFound("There is no such file or folder.")
        folder = discovery.is_folder_of_recordings(path)
        skipped: list[str] = []
        files = discovery.recordings_in(path, skipped) if folder else [path]
    notes.add(skipped)
    return [file for file in files if not (table and file.resolve() == table.resolve())]


def _without_decoded(
    given: list[tuple[Path, list[Path]]], notes: Notes
) -> list[tuple[Path, list[Path]]]:
    """Leave out the movements that `primos decode` put among the recordings."""
    files = [file for _, files in given for file in files]
    decoded = [file for file in files if len(files) > 1 and is_decoded(file)]
    if len(decoded) == len(files):
        return given
    for file in decoded:
        notes.add(["Not read: it is a decoded movement, not a demonstration."], file.name)
    return [(path, [file for file in files if file not in decoded]) for path, files in given]


def _named_apart(found: list[tuple[Path, Demonstration]]) -> list[Demonstration]:
    """Put the folder before a name that occurs in several."""
    counts = Counter(demo.name for _, demo in found)
    files: dict[str, Path] = {}
    for file, demo in found:
        if counts[demo.name] > 1:
            demo.name = f"{file.resolve().parent.name}/{demo.name}"
        if demo.name in files:
            raise InvalidInput(
                f"{files[demo.name]} and {file} would be the same demonstration. Leave one out, "
                "or rename it."
            )
        files[demo.name] = file
    return [demo for _, demo in found]


def _in_one_order(demos: list[Demonstration]) -> list[Demonstration]:
    """Give all that have the first one's joints its order and spelling."""
    wanted = demos[0].joint_names
    ordered = []
    for demo in demos:
        columns = {joint.casefold(): column for column, joint in enumerate(demo.joint_names)}
        if demo.joint_names != wanted and sorted(columns) == sorted(map(str.casefold, wanted)):
            positions = demo.positions[:, [columns[joint.casefold()] for joint in wanted]]
            demo = demo.with_samples(demo.times, positions, wanted)
        ordered.append(demo)
    return ordered


def _without_still_joints(demos: list[Demonstration], notes: Notes) -> list[Demonstration]:
    moving = {
        joint
        for demo in demos
        for joint, span in zip(demo.joint_names, np.ptp(demo.positions, axis=0), strict=True)
        if span >= STILL_RADIANS
    }
    still = dict.fromkeys(j for demo in demos for j in demo.joint_names if j not in moving)
    if not moving:
        raise InvalidInput(f"No joint moves, so {option('drop_still')} would leave none.")
    if still:
        notes.add([f"Left out, since they never move: {', '.join(still)}."])
    return [demo.with_joints([j for j in demo.joint_names if j in moving]) for demo in demos]


def _labelled(
    demos: list[Demonstration], outcomes: PathLike | Outcomes, notes: Notes
) -> list[Demonstration]:
    names = [demo.name for demo in demos]
    if isinstance(outcomes, Mapping):
        for name in outcomes.keys() - set(names):
            raise NotFound.among("demonstration", name, names)
        given = {demo: {(n, False): v for n, v in own.items()} for demo, own in outcomes.items()}
    else:
        with naming(Path(outcomes)):
            given = read_outcomes(Path(outcomes), names)
    labelled = []
    for demo in demos:
        values = given.get(demo.name, {}).items()
        if not values:
            notes.add(["The table gives no outcomes for it."], demo.name)
        measured = {name: value for (name, is_context), value in values if not is_context}
        known = {name: value for (name, is_context), value in values if is_context}
        labelled.append(demo.with_labels(measured, known))
    return labelled


def _with_context(demos: list[Demonstration], context: Sequence[str]) -> list[Demonstration]:
    """Turn the outcomes that `context` names into context."""
    available = list(dict.fromkeys(name for d in demos for name in [*d.outcomes, *d.context]))
    names = []
    for wanted in [context] if isinstance(context, str) else context:
        if not (found := matching(wanted, available)):
            raise NotFound.among("column of outcomes", wanted, available)
        names += found
    missing = dict.fromkeys(names, np.nan)
    return [
        demo.with_labels(missing, {n: demo.outcomes[n] for n in names if n in demo.outcomes})
        for demo in demos
    ]
