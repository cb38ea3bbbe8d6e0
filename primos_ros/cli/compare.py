"""`primos compare`: PriMo against the baselines, as tables and plots."""

import argparse
import itertools
import sys
from functools import partial
from pathlib import Path

from primos_ros.cli.output import Output
from primos_ros.cli.recordings import add_recording_arguments, load_recordings
from primos_ros.errors import InvalidInput, MissingDependency
from primos_ros.files import atomic_write, guard_output, signature
from primos_ros.studies.comparison import compare
from primos_ros.studies.tables import CSV_COLUMNS, grid_csv, markdown

SIGNED = ("summary.md", "heat_maps.png", "parameters.png", "bands.png")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add_recording_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="default: a new folder `comparison`"
    )
    parser.add_argument("--components", type=int, metavar="N", help="for the models (default: 3)")
    parser.add_argument("--overwrite", action="store_true", help="replace any files in the way")


def run(arguments: argparse.Namespace) -> Output:
    """Compare, and write the tables and plots."""
    folder = arguments.output or _unused_folder()
    _check_folder(folder, arguments.paths + ([arguments.outcomes] if arguments.outcomes else []))
    guard = partial(guard_output, command="compare", overwrite=arguments.overwrite)
    guard(folder / "errors.csv", is_own=_is_own_table)
    for name in SIGNED:
        guard(folder / name)
    comparison = compare(
        load_recordings(arguments), arguments.components, lambda step: print(step, file=sys.stderr)
    )
    text = markdown(comparison)
    signed = f"{text}\n\n<!-- {signature('compare')} -->\n"
    files = {"summary.md": signed.encode(), "errors.csv": grid_csv(comparison).encode()}
    try:
        from primos_ros.studies.plots import pictures

        files |= pictures(comparison)
    except MissingDependency as error:
        print(f"Note: only the tables are written. {error}", file=sys.stderr)
    for name, content in files.items():
        with atomic_write(folder / name, overwrite=True) as file:
            file.write(content)
    return Output(
        {**comparison.summary(), "files": [str(folder / name) for name in files]},
        f"{text}\n\nWrote {', '.join(files)} to {folder}",
    )


def _is_own_table(path: Path) -> bool:
    header = ",".join(CSV_COLUMNS).encode() + b"\n"
    with path.open("rb") as file:
        return file.read(len(header)) == header


def _unused_folder() -> Path:
    names = itertools.chain(["comparison"], (f"comparison-{n}" for n in itertools.count(2)))
    return next(path for path in map(Path, names) if not path.exists())


def _check_folder(folder: Path, inputs: list[Path]) -> None:
    if folder.is_file():
        raise InvalidInput(f"{folder} is a file. The tables and plots need a folder.")
    # A table among the recordings could replace one, or be taken for one later.
    if folder.resolve() in {(path if path.is_dir() else path.parent).resolve() for path in inputs}:
        raise InvalidInput(f"{folder} holds the inputs. Choose another folder for the results.")
