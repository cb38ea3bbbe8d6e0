"""The demo's options, its steps and its story."""

import argparse
import math
import os
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from primos_ros.cli.demo.plot import plot_demo
from primos_ros.cli.demo.without_ros import InProcessLab
from primos_ros.cli.output import Output
from primos_ros.demos import load_demonstrations
from primos_ros.learning.loop import learn
from primos_ros.model import PriMo
from primos_ros.model.summary import summary_text
from primos_ros.motion import Robot
from primos_ros.motion.robot.matching import robot_with
from primos_ros.nodes.common.isolation import confine_to_this_computer
from primos_ros.optional import needs_ros
from primos_ros.tasks import Request

if TYPE_CHECKING:
    from primos_ros.nodes.demo.lab import NodeLab

POURS = 20
# Grams within what the scripted pours cover, how far the bowl is moved in m, and whether to dose.
EXECUTIONS = ((60.0, (0.0, 0.0), False), (100.0, (-0.1, 0.15), False), (140.0, (0.05, -0.12), True))
TARGET = 170.0  # g, beyond it
MAX_ROLLOUTS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument(
        "--replay", type=Path, metavar="PATH", help="record these recordings, not scripted pours"
    )
    parser.add_argument(
        "--robot",
        help="with --replay: lwr, darias or a YAML file (default: the one with these joints)",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("demo-output"),
        metavar="DIR",
        help="each run makes a new folder in here (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> Output:
    """Record, fit, execute and, with scripted pours, learn."""
    recordings = load_demonstrations(arguments.replay) if arguments.replay else None
    if arguments.robot or not recordings:
        robot_name = arguments.robot or "darias"
    else:
        robot_name = robot_with(recordings[0].joint_names).name
    robot = Robot.load(robot_name)
    arguments.output.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=arguments.output))
    source = (
        f"pours replayed from {arguments.replay}" if recordings else "synthetic (scripted) pours"
    )
    columns = (
        TextColumn("{task.description}"),
        BarColumn(),
        TextColumn("{task.completed:.0f}/{task.total:.0f}"),
        TimeElapsedColumn(),
    )
    console = Console(stderr=True, markup=False, highlight=False)
    data: dict[str, Any] = {"robot": robot_name, "synthetic": not recordings, "learning": None}
    console.print(f"A simulated {robot.name} learns from {source}.")

    with (
        closing(_lab(robot, robot_name, folder)) as lab,
        Progress(*columns, console=console) as progress,
    ):
        if recordings:
            data["samples"] = sum(len(demo.times) for demo in recordings)
            losses = progress.track(lab.replay(recordings), len(recordings), description="Record")
            data["samples_lost"] = sum(losses)
        else:
            list(progress.track(lab.teach(POURS), POURS, description="Record"))
        demos, model = lab.fit()
        console.print(summary_text(model.summary()))
        asked = (
            [(Request(lab.encode(demo)), (0.0, 0.0)) for demo in demos]
            if recordings
            else [(Request(target={"grams": g}, dose=dose), moved) for g, moved, dose in EXECUTIONS]
        )
        executions: list[dict[str, Any]] = [
            lab.execute(request, moved).checked().reply()
            | {"target": request.target or None, "bowl_offset": moved, "dosed": request.dose}
            for request, moved in progress.track(asked, description="Execute")
        ]
        if not recordings:
            data["learning"] = _learn(lab, model, progress)

    data |= {
        "demonstrations": len(demos),
        "model": model.summary(),
        "executed": len(executions),
        "max_tracking_error": max(execution["tracking_error"] for execution in executions),
        "executions": executions,
        "folder": str(folder),
        "plot": str(folder / "demo.png"),
    }
    title = f"{len(demos)} {source}, simulated on {robot.name}"
    plot_demo(title, demos, model, executions, data["learning"], Path(data["plot"]))
    return Output(data, _story(data, source))


def _lab(robot: Robot, robot_name: str, folder: Path) -> "InProcessLab | NodeLab":
    if os.environ.get("PRIMOS_WITHOUT_ROS"):
        return InProcessLab(robot, folder)
    confine_to_this_computer()  # before rclpy is imported, which binds the middleware
    with needs_ros("The demo"):
        from primos_ros.nodes.demo.lab import NodeLab
    return NodeLab(robot, robot_name, folder)


def _learn(lab: "InProcessLab | NodeLab", model: PriMo, progress: Progress) -> dict[str, Any]:
    task = progress.add_task(f"Learn {TARGET:g} g", total=MAX_ROLLOUTS)
    result = learn(
        lab.backend(model),
        {"grams": TARGET},
        max_rollouts=MAX_ROLLOUTS,
        on_rollout=lambda number, rollout: progress.update(task, completed=number),
    )
    progress.update(task, total=result.rollouts)
    grams = [rollout.outcomes.get("grams") for rollout in result.history]
    return {"target": TARGET, "grams": grams, "reached": result.reached, "message": result.message}


def _story(data: dict[str, Any], source: str) -> str:
    lost = (
        f", losing {data['samples_lost']} of {data['samples']} samples" if "samples" in data else ""
    )
    lines = [f"Recorded {data['demonstrations']} {source}{lost}."]
    for execution in data["executions"]:
        line = f"α = {np.round(execution['alpha'], 2).tolist()} took {execution['duration']:.1f} s"
        if "grams" in execution["outcomes"]:
            line += f" and poured {execution['outcomes']['grams']:g} g"
        if execution["target"]:
            line += f" (asked for {execution['target']['grams']:g} g)"
        if moved := 100 * math.hypot(*execution["bowl_offset"]):
            line += f", with the bowl moved by {moved:.0f} cm"
        lines.append(f"{line}{', watching the scale' * execution['dosed']}.")
    lines.append(f"The largest tracking error was {data['max_tracking_error']:.4f} rad.")
    if learning := data["learning"]:
        poured = ", ".join("?" if grams is None else f"{grams:g}" for grams in learning["grams"])
        lines.append(f"Learning {TARGET:g} g poured {poured} g. {learning['message']}")
    lines.append(f"The plot is {data['plot']}; the data set and the model are beside it.")
    return "\n".join(lines)
