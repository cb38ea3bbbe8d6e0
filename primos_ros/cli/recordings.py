"""The options for reading recordings, which several commands share."""

import argparse
import sys
import warnings
from pathlib import Path

from primos_ros.demos import Demonstration, ReadingNote, discovery, load_demonstrations
from primos_ros.demos.archive import is_model
from primos_ros.demos.options import RADIANS_PER, SECONDS_PER
from primos_ros.errors import InvalidInput


def add_recording_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare PATH... and the options of `load_demonstrations`."""
    parser.add_argument(
        "paths", type=Path, nargs="+", metavar="PATH", help="recordings, or folders of them"
    )
    add = parser.add_argument_group("reading").add_argument
    add("--outcomes", type=Path, metavar="FILE", help="a table such as `demo,grams`")
    add("--joints", nargs="+", metavar="NAME", help="keep these joints, or name bare columns")
    add("--topic", help="the joint state topic, where there are several")
    add("--rate", type=float, metavar="HZ", help="samples a second, for files without times")
    add("--time-column", metavar="NAME", help="the column of times; without a header, its number")
    add("--time-unit", choices=SECONDS_PER, help="where the file does not say")
    add("--angle-unit", choices=RADIANS_PER, help="where the file does not say")
    add("--max-gap", type=float, metavar="S", help="bridge holes up to this long")
    add("--no-unwrap", dest="unwrap", action="store_false", help="keep leaps of 2π")
    add("--drop-still", action="store_true", help="leave out joints that never move")
    add("--split", action="store_true", help="cut where the arm rests near its first pose")


def load_recordings(arguments: argparse.Namespace) -> list[Demonstration]:
    """The demonstrations; what was assumed in reading them goes to standard error."""
    demos, notes = load_with_notes(arguments)
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)
    return demos


def load_with_notes(arguments: argparse.Namespace) -> tuple[list[Demonstration], list[str]]:
    """The demonstrations, and what was assumed in reading them.

    Raises:
        InvalidInput: They cannot be read, or the command's output is one of them.
    """
    if output := vars(arguments).get("output"):
        refuse_replacing_input(arguments, Path(output))
    joints = [name for word in arguments.joints or () for name in word.split(",") if name]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ReadingNote)
        demos = load_demonstrations(
            arguments.paths,
            topic=arguments.topic,
            joints=joints or None,
            outcomes=arguments.outcomes,
            rate=arguments.rate,
            time_column=arguments.time_column,
            time_unit=arguments.time_unit,
            angle_unit=arguments.angle_unit,
            max_gap=arguments.max_gap,
            unwrap=arguments.unwrap,
            drop_still=arguments.drop_still,
            split=arguments.split,
        )
    return demos, [str(each.message) for each in caught if each.category is ReadingNote]


def refuse_replacing_input(arguments: argparse.Namespace, output: Path) -> None:
    """Raise InvalidInput if `output` is a file that the command reads."""
    if not output.is_file() or is_model(output):
        return
    inputs = [arguments.outcomes, *arguments.paths]
    for path in arguments.paths:
        if discovery.is_folder_of_recordings(path):
            inputs += [discovery.outcomes_of(path), *discovery.recordings_in(path, [])]
        elif path.is_dir():
            inputs += path.iterdir()
    if any(path and path.exists() and output.samefile(path) for path in inputs):
        raise InvalidInput(f"{output} is one of the inputs. Choose another name for the output.")
