"""`primos rollouts`: list the rollouts that were kept, or correct one."""

import argparse
from pathlib import Path

from primos_ros.cli.outcomes import parse_outcomes
from primos_ros.cli.output import Output
from primos_ros.demos.rollout_log import RolloutLog
from primos_ros.demos.store.data_dir import Store, default_data_dir
from primos_ros.errors import InvalidInput


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("--data-dir", type=Path, metavar="DIR", help="default: ~/.ros/primos")
    add("--last", type=int, default=20, metavar="N", help="how many to list (default: 20)")
    add(
        "--report",
        nargs="+",
        metavar=("ID", "NAME=VALUE"),
        help="give or correct a rollout's outcomes, as executor/report does",
    )


def run(arguments: argparse.Namespace) -> Output:
    """List the last rollouts in which the arm moved; after --report, only that one."""
    log = RolloutLog(Store(arguments.data_dir or default_data_dir()).rollout_log_path)
    if arguments.last < 1:
        raise InvalidInput(f"--last takes 1 or more, not {arguments.last}.")
    corrected, *words = arguments.report or [None]
    if corrected is not None:
        if not words:
            raise InvalidInput("Give the id and then the outcomes, as in --report ID grams=54.")
        log.report(corrected, parse_outcomes(words))
    moved = [each for each in (log.read() if log.path.exists() else ()) if each["id"]]
    shown = [each for each in moved if corrected in (None, each["id"])][-arguments.last :]
    lines = [
        f"{each['id']}  {str(each.get('time'))[:19]}  {each.get('result')}  "
        + " ".join(f"{name}={value}" for name, value in each["outcomes"].items())
        for each in shown
    ]
    lines.append(f"{len(shown)} of the {len(moved)} rollouts in {log.path}.")
    return Output({"log": str(log.path), "count": len(moved), "rollouts": shown}, "\n".join(lines))
