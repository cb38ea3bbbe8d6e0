"""`primos decode`: the movement of an α, or the checked waypoints for a robot."""

import argparse
from pathlib import Path
from typing import Any

from primos_ros.cli.output import Output
from primos_ros.demos.export import write_trajectory
from primos_ros.errors import InvalidInput
from primos_ros.model import PriMo


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("--alpha", type=float, nargs="+", required=True, metavar="A")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help="a .csv file or a bag"
    )
    parser.add_argument("--samples", type=int, default=500, metavar="N", help="without --robot")
    parser.add_argument("--robot", help="lwr, darias or a YAML file: write its checked waypoints")
    parser.add_argument(
        "--start",
        type=float,
        nargs="+",
        metavar="RAD",
        help="with --robot, where the arm stands (default: at the movement's start)",
    )


def run(arguments: argparse.Namespace) -> Output:
    """Decode and write."""
    model = PriMo.load(arguments.model)
    refuse_replacing(arguments.model, arguments.output)
    alpha = model.check_alpha(arguments.alpha)
    data: dict[str, Any] = {"model_id": model.id, "alpha": alpha.tolist()}
    notes = []
    if arguments.robot:
        from primos_ros.motion import Planner, Robot

        start = arguments.start or model.movement(alpha).at(0).positions[0]
        plan = Planner(Robot.load(arguments.robot), model).plan(alpha, start)
        trajectory = plan.trajectory
        data["approach_duration"] = plan.approach_duration
        data["movement_slowing"] = plan.movement_slowing
        notes.append(f"The waypoints passed every check for {arguments.robot}.")
        if plan.movement_slowing > 1:
            notes.append(f"Its limits make the movement {plan.movement_slowing:.2f} times as long.")
    elif arguments.start:
        raise InvalidInput("--start plans an approach, which needs --robot.")
    else:
        trajectory = model.decode(alpha, arguments.samples)
        notes.append("No limits were checked; --robot checks them.")
    write_trajectory(trajectory, arguments.output)
    rows, seconds = len(trajectory.times), float(trajectory.times[-1])
    data |= {"output": str(arguments.output), "samples": rows, "duration": seconds}
    data["checked"] = bool(arguments.robot)
    wrote = f"Wrote {rows} rows over {seconds:.2f} s to {arguments.output}."
    return Output(data, " ".join([wrote, *notes]))


def refuse_replacing(model: Path, output: Path) -> None:
    """Raise InvalidInput if `output` is the model that the command reads."""
    if output.exists() and output.samefile(model):
        raise InvalidInput(f"{output} is the model itself. Choose another name for the output.")
