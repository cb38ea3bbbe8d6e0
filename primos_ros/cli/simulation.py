"""The options that `execute` and `learn` share: the task, and the simulator in this process."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from primos_ros.errors import InvalidInput

if TYPE_CHECKING:
    from primos_ros.learning.backend_sim import SimBackend
    from primos_ros.model import PriMo
    from primos_ros.tasks import Task

_WORLD = ("bowl_offset", "pearl_friction", "fill", "scale_lag")


def add_simulation_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare --task, --sim and what goes with it."""
    parser.add_argument(
        "--task", type=Path, metavar="FILE.py", help="your own task, instead of pouring"
    )
    group = parser.add_argument_group("simulation")
    group.add_argument("--sim", action="store_true", help="simulate in this process, without ROS")
    group.add_argument(
        "--robot", help="lwr, darias or a YAML file (default: the one with the model's joints)"
    )
    group.add_argument(
        "--bowl-offset",
        type=float,
        nargs="+",
        metavar="M",
        help="move the bowl by X Y, or by X Y Z, in metres",
    )
    group.add_argument("--pearl-friction", type=float, metavar="F", help="default: 0.2")
    group.add_argument("--fill", type=float, metavar="GRAMS", help="in the cup (default: 200)")
    group.add_argument(
        "--scale-lag", type=float, metavar="S", help="how late the scale reads (default: 0.3)"
    )
    group.add_argument(
        "--data-dir",
        type=Path,
        metavar="DIR",
        help="where rollouts and saved movements are kept (default: ~/.ros/primos)",
    )


def refuse_without_sim(arguments: argparse.Namespace) -> None:
    """Raise InvalidInput for a simulator's option that would be ignored."""
    for name in ("robot", "data_dir", *_WORLD):
        if not arguments.sim and getattr(arguments, name) is not None:
            raise InvalidInput(
                f"--{name.replace('_', '-')} goes with --sim. A running executor has its own "
                "robot, scene and folder."
            )


def task_of(arguments: argparse.Namespace) -> "Task":
    """The task file, or else pouring."""
    from primos_ros.pouring import Pouring
    from primos_ros.tasks import TaskFile

    return TaskFile(arguments.task) if arguments.task else Pouring()


def data_dir_of(arguments: argparse.Namespace) -> Path:
    """Where a simulation keeps its rollouts."""
    from primos_ros.demos.store.data_dir import default_data_dir

    return Path(arguments.data_dir or default_data_dir())


def sim_backend(arguments: argparse.Namespace, model: "PriMo") -> "SimBackend":
    """The simulation that the options describe."""
    from primos_ros.learning.backend_sim import SimBackend

    given = {name: value for name in _WORLD if (value := getattr(arguments, name)) is not None}
    return SimBackend(
        model, arguments.robot, task=task_of(arguments), data_dir=data_dir_of(arguments), **given
    )
