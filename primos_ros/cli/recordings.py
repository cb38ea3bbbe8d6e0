"""The options for reading recordings, which several commands share."""

import argparse
import sys
import warnings
from pathlib import Path

from primos_ros.demos import Demonstration, ReadingNote, load_demonstrations
from primos_ros.demos.loading.options import RADIANS_PER, SECONDS_PER


def add_recording_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare PATH... and the options of `load_demonstrations`."""
    parser.add_argument(
        "paths", type=Path, nargs="+", metavar="PATH", help="recordings, or folders of them"
    )
    add = parser.add_argument_group("reading").add_argument
    add("--outcomes", type=Path, metavar="FILE", help="a table such as `demo,grams`")
    add(
        "--joints",
        nargs="+",
        metavar="NAME",
        help="these joints or patterns, or names for bare columns",
    )
    add("--arrays", nargs="+", metavar="NAME", help="the arrays of joint positions, or patterns")
    add(
        "--context",
        nargs="+",
        default=(),
        metavar="NAME",
        help="columns of --outcomes known before",
    )
    add("--topic", help="the joint state topic, where there are several")
    add("--rate", type=float, metavar="HZ", help="samples a second, for files without times")
    add("--time-column", metavar="NAME", help="the column of times; without a header, its number")
    add("--time-unit", choices=SECONDS_PER, help="where the file does not say")
    add("--angle-unit", choices=RADIANS_PER, help="where the file does not say")
    add(
        "--ranges",
        nargs="+",
        type=_range,
        metavar="JOINT=LOW:HIGH",
        help="the angles in rad for which -100 and 100 stand",
    )
    add("--max-gap", type=float, metavar="S", help="bridge holes up to this long")
    add("--no-unwrap", dest="unwrap", action="store_false", help="keep leaps of 2π")
    add("--drop-still", action="store_true", help="leave out joints that never move")
    add("--split", action="store_true", help="cut where the arm rests near its first pose")


def _range(text: str) -> tuple[str, tuple[float, float]]:
    joint, _, ends = text.rpartition("=")
    try:
        low, high = map(float, ends.split(":"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"write it as in elbow=-1.5:1.7, not {text!r}") from None
    return joint, (low, high)


def load_recordings(arguments: argparse.Namespace) -> list[Demonstration]:
    """The demonstrations; what was assumed in reading them goes to standard error."""
    demos, notes = load_with_notes(arguments)
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)
    return demos


def load_with_notes(arguments: argparse.Namespace) -> tuple[list[Demonstration], list[str]]:
    """The demonstrations, and what was assumed in reading them."""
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
            arrays=arguments.arrays,
            ranges=dict(arguments.ranges or ()),
            context=arguments.context,
        )
    return demos, [str(each.message) for each in caught if each.category is ReadingNote]
