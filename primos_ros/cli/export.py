"""`primos export`: recordings, or a stored data set, as CSV files, bags or for LeRobot."""

import argparse
from pathlib import Path

from primos_ros.cli.output import Output
from primos_ros.cli.recordings import add_recording_arguments, load_recordings
from primos_ros.demos.export import FORMATS, LEROBOT_FORMATS, write_demonstrations


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add_recording_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--format",
        choices=[*FORMATS, *LEROBOT_FORMATS],
        default="csv",
        help="ros2 is a bag's folder; lerobot is its format 3 (default: csv)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace files of the same name")


def run(arguments: argparse.Namespace) -> Output:
    """Write one file or bag for each demonstration, and their outcomes."""
    demos = load_recordings(arguments)
    paths = write_demonstrations(
        demos, arguments.output, arguments.format, overwrite=arguments.overwrite
    )
    return Output(
        {"demonstrations": len(demos), "files": list(map(str, paths))},
        f"Wrote {len(demos)} demonstration{'s' * (len(demos) > 1)} to {arguments.output}",
    )
