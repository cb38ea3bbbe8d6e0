"""`primos report`: a model as one HTML page."""

import argparse
from contextlib import suppress
from pathlib import Path

from primos_ros.cli.output import Output
from primos_ros.cli.simulation import data_dir_of
from primos_ros.demos.rollout_log import RolloutLog
from primos_ros.demos.store.data_dir import Store
from primos_ros.errors import InvalidInput
from primos_ros.files import atomic_write, guard_output
from primos_ros.model import PriMo
from primos_ros.motion import Robot
from primos_ros.motion.robot.matching import robot_with
from primos_ros.studies.report import report_html


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.html")
    parser.add_argument("--overwrite", action="store_true", help="replace any file of that name")
    parser.add_argument(
        "--robot", help="lwr, darias or a YAML file (default: the one with the model's joints)"
    )
    parser.add_argument(
        "--data-dir", type=Path, metavar="DIR", help="where rollouts are (default: ~/.ros/primos)"
    )


def run(arguments: argparse.Namespace) -> Output:
    """Write the page."""
    model, output = PriMo.load(arguments.model), arguments.output
    inputs, robot_file = {arguments.model: "model"}, arguments.robot or ""
    if robot_file not in ("", "lwr", "darias"):
        robot_file = str(Path(robot_file).absolute())
        inputs[Path(robot_file)] = "robot's YAML"
    guard_output(output, "report", kind="report", overwrite=arguments.overwrite, inputs=inputs)
    robot = Robot.load(arguments.robot) if arguments.robot else None
    with suppress(InvalidInput):
        robot = robot or robot_with(model.joint_names)
    if arguments.data_dir and not arguments.data_dir.expanduser().is_dir():
        raise InvalidInput(f"There is no folder {arguments.data_dir} to read rollouts from.")
    log = RolloutLog(Store(data_dir_of(arguments)).rollout_log_path)
    page = report_html(
        model,
        robot,
        rollouts=log.read() if log.path.is_file() else (),
        model_file=str(arguments.model.absolute()),
        robot_file=robot_file,
    )
    with atomic_write(output, overwrite=True) as file:
        file.write(page.encode())
    shown = f"It shows the robot {robot.name}." if robot else "To see the arm in it, add --robot."
    return Output(
        {"model_id": model.id, "output": str(output), "robot": robot and robot.name},
        f"Wrote {output}. Open it in a browser; it needs no network. {shown}",
    )
