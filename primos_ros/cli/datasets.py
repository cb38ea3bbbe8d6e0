"""`primos datasets`: list the stored data sets; relabel, exclude or include a demonstration."""

import argparse
import math
from pathlib import Path

from primos_ros.cli.outcomes import parse_outcomes
from primos_ros.cli.output import Output
from primos_ros.demos.store.data_dir import Store, default_data_dir
from primos_ros.demos.store.demonstration_files import Entry
from primos_ros.errors import InvalidInput


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("dataset", nargs="?", metavar="DATASET", help="list its demonstrations")
    parser.add_argument("name", nargs="?", metavar="DEMONSTRATION", help="the one to change")
    parser.add_argument(
        "--outcome",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set an outcome, such as grams=54",
    )
    parser.add_argument(
        "--context",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set what was known before the movement, such as bowl_x=0.4",
    )
    parser.add_argument(
        "--unset", action="append", default=[], metavar="NAME", help="mark a value as missing"
    )
    use = parser.add_mutually_exclusive_group().add_argument
    use("--exclude", dest="excluded", action="store_true", default=None, help="keep it out of fits")
    use("--include", dest="excluded", action="store_false", default=None, help="take it back in")
    parser.add_argument(
        "--data-dir",
        type=Path,
        default=default_data_dir(),
        metavar="DIR",
        help="the recorder's data_dir (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> Output:
    """List or change."""
    store = Store(arguments.data_dir)
    if arguments.outcome or arguments.context or arguments.unset or arguments.excluded is not None:
        if not arguments.name:
            raise InvalidInput("Name the data set and the demonstration to change.")
        unset = dict.fromkeys(arguments.unset, math.nan)
        entry = store.relabel(
            arguments.dataset,
            arguments.name,
            outcomes=unset | parse_outcomes(arguments.outcome),
            context=unset | parse_outcomes(arguments.context),
            excluded=arguments.excluded,
        )
        return Output(entry._asdict(), _line(entry))
    if arguments.name:
        entry = store.entry(arguments.dataset, arguments.name)
        return Output(entry._asdict(), _line(entry))
    if arguments.dataset:
        entries, folder = store.entries(arguments.dataset), store.dataset_dir(arguments.dataset)
        return Output(
            {"folder": str(folder), "demonstrations": [entry._asdict() for entry in entries]},
            "\n".join([f"{folder}:", *map(_line, entries)]),
        )
    counts = {dataset: store.count(dataset) for dataset in store.datasets()}
    lines = [
        f"  {name}: {count} demonstration{'s' * (count > 1)}" for name, count in counts.items()
    ]
    return Output(
        {"data_dir": str(store.data_dir), "datasets": counts},
        "\n".join([f"{store.data_dir}:", *(lines or ["  No data sets. Run `primos teach NAME`."])]),
    )


def _line(entry: Entry) -> str:
    labels = [
        f"{name}={value:g}" for name, value in [*entry.outcomes.items(), *entry.context.items()]
    ]
    labels += ["(excluded)"] * entry.excluded
    line = f"  {entry.name} {entry.duration:7.2f} s {entry.samples:7d} samples  {' '.join(labels)}"
    return "\n      ".join([line.rstrip(), *entry.notes, *filter(None, [entry.damage])])
