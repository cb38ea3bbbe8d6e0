"""`primos decode`: the movement of an α, or the checked waypoints for a robot."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.cli.output import Output
from primos_ros.cli.simulation import data_dir_of
from primos_ros.demos.export import write_trajectory
from primos_ros.errors import InvalidInput, NotReady
from primos_ros.model import PriMo

if TYPE_CHECKING:
    from primos_ros.motion import Plan

CAUTIOUS_SPEED = 0.5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("model", type=Path, nargs="?", metavar="MODEL")
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--alpha", type=float, nargs="+", metavar="A")
    which.add_argument("--movement", metavar="NAME", help="one that `primos learn` has saved")
    parser.add_argument("--offset", type=float, nargs="+", metavar="W", help="from `primos learn`")
    parser.add_argument("--data-dir", type=Path, metavar="DIR", help="where it was saved")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help="a .csv file or a bag"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace any file of that name")
    parser.add_argument("--samples", type=int, default=500, metavar="N", help="without --robot")
    parser.add_argument("--robot", help="lwr, darias or a YAML file: write its checked waypoints")
    parser.add_argument(
        "--start",
        type=float,
        nargs="+",
        metavar="RAD",
        help="with --robot, where the arm stands (default: at the movement's start)",
    )
    parser.add_argument(
        "--speed-scale",
        type=float,
        metavar="S",
        help=f"with --robot, the share of rated speed (default: {CAUTIOUS_SPEED:g} for a YAML)",
    )


def run(arguments: argparse.Namespace) -> Output:
    """Decode and write."""
    model, alpha, offset = _movement(arguments)
    data: dict[str, Any] = {"model_id": model.id, "alpha": alpha.tolist()}
    if arguments.robot:
        plan, notes = _plan(arguments, model, alpha, offset)
        trajectory = plan.trajectory
        data["approach_duration"] = plan.approach_duration
        data["movement_slowing"] = plan.movement_slowing
    elif arguments.start or arguments.speed_scale is not None:
        raise InvalidInput("--start and --speed-scale are for a plan, which needs --robot.")
    else:
        trajectory = model.decode(alpha, arguments.samples)
        if offset is not None:
            trajectory = model.movement(alpha, offset).at(trajectory.times)
        notes = ["No limits were checked; --robot checks them."]
    inputs = {arguments.model: "model"} if arguments.model else {}
    write_trajectory(trajectory, arguments.output, overwrite=arguments.overwrite, inputs=inputs)
    rows, seconds = len(trajectory.times), float(trajectory.times[-1])
    data |= {"output": str(arguments.output), "samples": rows, "duration": seconds}
    data["checked"] = bool(arguments.robot)
    wrote = f"Wrote {rows} rows over {seconds:.2f} s to {arguments.output}."
    return Output(data, " ".join([wrote, *notes]))


def _movement(arguments: argparse.Namespace) -> tuple[PriMo, Array, ArrayLike | None]:
    model = PriMo.load(arguments.model) if arguments.model else None
    if not arguments.movement:
        if model is None:
            raise InvalidInput("--alpha needs the model's file: primos decode MODEL --alpha A...")
        return model, model.check_alpha(arguments.alpha), arguments.offset
    if arguments.offset:
        raise InvalidInput("A saved movement has its own offset. Leave --offset out.")
    from primos_ros.experience import SavedMovements

    saved = SavedMovements(data_dir_of(arguments)).load(arguments.movement)
    saved.require_model(model or saved.model)
    return saved.model, saved.alpha, saved.offset


def _plan(
    arguments: argparse.Namespace, model: PriMo, alpha: Array, offset: ArrayLike | None
) -> "tuple[Plan, list[str]]":
    """The waypoints may well be sent to a real robot, so a YAML gets the executor's guards."""
    from primos_ros.execution.performer import strokes_in_words
    from primos_ros.motion import Planner, Robot
    from primos_ros.motion.robot.config import read_config

    config = read_config(arguments.robot)
    robot, built_in = Robot.from_settings(config), arguments.robot in ("lwr", "darias")
    drawn = any(each is not None for each in (robot.cup, robot.scene.table, robot.scene.bowl))
    for_a_lab = config.fields["ros"].value is not None
    if not built_in and not robot.scene_measured and (drawn or for_a_lab):
        raise NotReady(f"The scene is not known. Measure yours. {' '.join(robot.caveats)}")
    speed = arguments.speed_scale
    speed = (1.0 if built_in else CAUTIOUS_SPEED) if speed is None else speed
    planner = Planner(robot, model, speed_scale=speed)
    start = arguments.start or planner.start_of(alpha)
    plan = planner.plan(alpha, start, offset=offset)
    if built_in:
        notes = [f"They are checked for the simulated {robot.name}; a real one needs its own YAML."]
    elif robot.scene_measured:
        notes = [f"The waypoints passed every check for {arguments.robot}.", *robot.caveats]
    else:
        notes = ["They are checked against the arm alone, not its surroundings.", *robot.caveats]
    if plan.movement_slowing > 1:
        notes.append(
            f"At {speed:.0%} of the rated speeds, the movement takes "
            f"{plan.movement_slowing:.2f} times as long."
        )
    if plan.strokes:
        notes.append(f"The file has the arm alone. {strokes_in_words(plan)}")
    return plan, [*notes, *plan.doubts]
