"""`primos decode`: the movement of an α, or the checked waypoints for a robot."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from primos_ros.cli.output import Output
from primos_ros.demos.export import write_trajectory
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
    trajectory = model.decode(arguments.alpha, arguments.samples)
    data: dict[str, Any] = {"model_id": model.id, "alpha": arguments.alpha}
    if arguments.robot:
        from primos_ros.motion import Planner, Robot

        start = np.array(arguments.start) if arguments.start else trajectory.positions[0]
        plan = Planner(Robot.load(arguments.robot), model).plan(np.array(arguments.alpha), start)
        trajectory = plan.trajectory
    write_trajectory(trajectory, arguments.output)
    data |= {"samples": len(trajectory.times), "duration": float(trajectory.times[-1])}
    return Output(data, f"Wrote {data['samples']} rows to {arguments.output}")
