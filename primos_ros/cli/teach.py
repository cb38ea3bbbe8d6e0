"""`primos teach`: guided recording on a robot, or the scripted teacher in the simulator."""

import argparse
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from primos_ros.cli.outcomes import parse_outcomes
from primos_ros.cli.output import Output
from primos_ros.demos.export import write_demonstrations
from primos_ros.demos.store.data_dir import checked_name
from primos_ros.errors import InvalidInput
from primos_ros.optional import needs_ros

SIMULATED_TAKES = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("dataset", nargs="?", metavar="DATASET", help="the recorder's data set to add to")
    add("--takes", type=int, metavar="N", help="end after keeping so many (with --sim: 20)")
    add("--robot", help="lwr, darias or a YAML file (default: the executor's; with --sim: darias)")
    add("--namespace", default="", help="of the nodes")
    add("--countdown", type=float, metavar="S", help="arm and keep each take after S s, hands-free")
    add("--rest", type=float, default=1.5, metavar="S", help="rest that ends a take (default: 1.5)")
    add(
        "--context",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=VALUE",
        help="what is known before each take, such as target_height=0.3",
    )
    add("--end", action="store_true", help="only make a free arm stiff again")
    which = parser.add_mutually_exclusive_group().add_argument
    which("--arm", help="free and record only this arm of the robot")
    which("--joints", nargs="+", default=[], metavar="NAME", help="record only these joints")
    add = parser.add_argument_group("scripted teacher").add_argument
    add("--sim", action="store_true", help="synthetic pours in MuJoCo, without ROS")
    add("-o", "--output", type=Path, metavar="DIR", help="for the CSV files and their outcomes")
    add("--seed", type=int, default=0, metavar="N")
    add("--overwrite", action="store_true", help="replace files of the same name")


def run(arguments: argparse.Namespace) -> Output:
    """Teach."""
    for name in ("takes", "countdown", "rest"):
        if (value := getattr(arguments, name)) is not None and not 0 < value < 1e6:
            raise InvalidInput(f"--{name} must be a positive number, not {value}.")
    if arguments.sim != (arguments.output is not None):
        raise InvalidInput(
            "--sim and -o DIR go together; on a robot the recorder stores the takes."
        )
    if arguments.sim and (arguments.context or arguments.end):
        raise InvalidInput("--context and --end are for a robot; they do not go with --sim.")
    if arguments.end:
        return _end(arguments)
    if not arguments.sim and not arguments.dataset:
        raise InvalidInput("Name the data set, as in `primos teach pours`.")
    return _scripted(arguments) if arguments.sim else _guided(arguments)


def _scripted(arguments: argparse.Namespace) -> Output:
    from primos_ros.motion import Robot
    from primos_ros.sim.teacher import teach

    takes = arguments.takes or SIMULATED_TAKES
    print(f"Simulating {takes} pours ...", file=sys.stderr)
    demos = teach(Robot.load(arguments.robot or "darias"), takes, arguments.seed)
    write_demonstrations(demos, arguments.output, overwrite=arguments.overwrite)
    return _summary({demo.name: demo.outcomes for demo in demos}, arguments.output, synthetic=True)


def _guided(arguments: argparse.Namespace) -> Output:
    dataset = checked_name("data set", arguments.dataset)
    with needs_ros("Without --sim, `primos teach`"):
        from primos_ros.nodes.client import Client
        from primos_ros.nodes.teaching.session import Lesson, Teaching

    lesson = Lesson(
        dataset,
        arguments.joints,
        arguments.arm,
        arguments.robot,
        arguments.takes,
        arguments.countdown,
        arguments.rest,
        parse_outcomes(arguments.context),
    )
    with Client(arguments.namespace) as client:
        teaching = Teaching(client, lesson)
        with suppress(KeyboardInterrupt):
            teaching.run()
    return _summary(teaching.kept, teaching.folder, synthetic=False)


def _end(arguments: argparse.Namespace) -> Output:
    with needs_ros("`primos teach --end`"):
        from primos_ros.nodes.client import Client

    with Client(arguments.namespace) as client:
        message = client.call("executor/teach", enable=False).status.message
    return Output({"message": message}, message)


def _summary(kept: dict[str, dict[str, float]], folder: Path, *, synthetic: bool) -> Output:
    grams = [outcomes["grams"] for outcomes in kept.values() if "grams" in outcomes]
    amounts = f" of {min(grams):g} to {max(grams):g} g" if grams else ""
    count = f"{len(kept)} {'synthetic ' * synthetic}demonstration{'s' * (len(kept) != 1)}"
    step = f"\nNext: primos fit {shlex.quote(str(folder))} -o model.npz" if kept else ""
    return Output(
        {
            "demonstrations": len(kept),
            "outcomes": kept,
            "folder": str(folder),
            "synthetic": synthetic,
        },
        f"Kept {count}{amounts} in {folder}.{step}",
    )
