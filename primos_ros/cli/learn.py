"""`primos learn`: search for the movement that meets a goal."""

import argparse
import hashlib
import itertools
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from primos_ros.cli import learning_goal, simulation
from primos_ros.cli.output import Output
from primos_ros.demos.store.data_dir import checked_name
from primos_ros.errors import AlreadyExists, InvalidInput, PrimosError
from primos_ros.experience import SavedMovements
from primos_ros.files import guard_output
from primos_ros.learning import narration
from primos_ros.learning.backend import RolloutBackend
from primos_ros.learning.checkpoint import Checkpoint
from primos_ros.learning.curve import picture_format, plot_curve
from primos_ros.learning.loop import budget_for, learn
from primos_ros.learning.parallel import workers
from primos_ros.learning.record import run_settings
from primos_ros.learning.result import Result
from primos_ros.learning.strategy import LEARNERS, SPACES, Strategy
from primos_ros.model import PriMo
from primos_ros.motion import Robot
from primos_ros.optional import needs_ros
from primos_ros.tasks import Goal, Task

REPORT_SECONDS = 30.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("--model", type=Path, required=True, metavar="FILE", help="the one the executor holds")
    add("--namespace", default="", help="the executor's ROS namespace")
    add(
        "--wait-for-report",
        type=float,
        metavar="S",
        help="wait so long for executor/report to give a missing outcome "
        f"(default: {REPORT_SECONDS:g} on a simulator node; on a robot you are asked instead)",
    )
    learning_goal.add_goal_arguments(parser)
    add = parser.add_argument_group("search").add_argument
    add("--learner", choices=LEARNERS, default="outcome", help="default: %(default)s")
    add(
        "--widen",
        action=argparse.BooleanOptionalAction,
        help="allow movements outside the demonstrations' span "
        "(default: only in simulation, for outcome and groups)",
    )
    add("--space", choices=SPACES, help="search this space from the first rollout on")
    add("--max-rollouts", type=int, metavar="N", help="default: 30, or 25 to maximise or minimise")
    add("--seed", type=int, default=0, metavar="N")
    add("--fresh", action="store_true", help="set this set-up's earlier rollouts aside for good")
    add("--workers", type=int, default=1, metavar="N", help="with --sim: processes for a batch")
    add("--scheduler", metavar="ADDRESS", help="with --sim: run batches on this Dask scheduler")
    files = parser.add_argument_group("files")
    kept, add = files.add_mutually_exclusive_group().add_argument, files.add_argument
    kept(
        "--checkpoint", type=Path, metavar="FILE", help="keep the run here; resume it if it exists"
    )
    kept("--restart", action="store_true", help="begin a new run, and leave an unfinished one")
    add("--save", metavar="NAME", help="keep the answer, for `primos execute --movement NAME`")
    add("--plot", type=Path, metavar="FILE", help="the curve (default: beside the checkpoint)")
    add("--overwrite", action="store_true", help="let --save and --plot replace what is there")
    simulation.add_simulation_arguments(parser)


class _Place(NamedTuple):
    """Where rollouts run, and who knows the outcomes that no sensor gave."""

    backend: RolloutBackend
    goal: Goal
    name: str
    simulated: bool
    on_unfinished: Callable[[int], dict[str, float] | None] | None = None
    report_patience: float = 0.0


def run(arguments: argparse.Namespace) -> Output:
    """Learn, or go on learning. The exit status is 1 unless the goal was reached."""
    _check(arguments)
    model = PriMo.load(arguments.model)
    with (
        (_in_process if arguments.sim else _over_ros)(arguments, model) as place,
        workers(arguments.workers, arguments.scheduler) as executor,
    ):
        backend, goal = place.backend, place.goal
        budget = budget_for(goal, arguments.max_rollouts, arguments.seed)
        usually_wide = place.simulated and arguments.learner in ("outcome", "groups")
        widen = usually_wide if arguments.widen is None else arguments.widen
        strategy = Strategy(arguments.learner, widen, space=arguments.space)
        settings = run_settings(goal, strategy, arguments.seed, place.name, backend.setup)
        checkpoint = arguments.checkpoint or _own_checkpoint(arguments, model, settings)
        if arguments.fresh:
            backend.forget()
        if checkpoint.exists():
            _say(f"Resuming {checkpoint}.")
        else:
            _say(f"Keeping the run in {checkpoint}. It can be resumed after a crash.")
        _say("\n".join(narration.starting_point(model, goal, backend.recall())))
        result = learn(
            backend,
            goal,
            strategy=strategy,
            seed=arguments.seed,
            max_rollouts=budget,
            checkpoint=checkpoint,
            place=place.name,
            on_rollout=lambda number, rollout: _say(narration.progress(goal, number, rollout)),
            on_unfinished=place.on_unfinished,
            report_patience=place.report_patience,
            executor=executor,
        )
        saved = _saved(backend, result, arguments)
    plot = _drawn(result, arguments, arguments.plot or Path(f"{checkpoint}.png"))
    lines = narration.conclusion(result)
    if saved:
        lines.append(f"Saved. `primos execute --movement {saved}` performs it.")
    elif result.offset is not None:
        lines.append("This α needs its offset, which --json gives and --save keeps.")
    lines += [f"Learning curve: {plot}"] if plot else []
    files = {"checkpoint": str(checkpoint), "plot": plot and str(plot), "saved": saved}
    failed = not result.reached or saved != arguments.save
    return Output(result.summary() | files, "\n".join(lines), int(failed))


def _check(arguments: argparse.Namespace) -> None:
    """Refuse before the first rollout what would otherwise fail after the last."""
    simulation.refuse_without_sim(arguments)
    if (arguments.workers != 1 or arguments.scheduler) and not arguments.sim:
        raise InvalidInput("--workers and --scheduler go with --sim.")
    if not (arguments.wait_for_report or 0) >= 0:
        raise InvalidInput("--wait-for-report takes 0 or more seconds.")
    if arguments.fresh and arguments.checkpoint and arguments.checkpoint.exists():
        raise InvalidInput(f"--fresh cannot resume {arguments.checkpoint}. Leave one of them out.")
    if arguments.plot:
        picture_format(arguments.plot)
        if arguments.checkpoint and arguments.plot.resolve() == arguments.checkpoint.resolve():
            raise InvalidInput(f"{arguments.plot} is the checkpoint. Give --plot another name.")
        _guard_plot(arguments, arguments.plot)
    if arguments.save is not None:
        checked_name("movement", arguments.save)
        taken = SavedMovements(simulation.data_dir_of(arguments)).names()
        if arguments.save in taken and not arguments.overwrite:
            raise AlreadyExists(
                f"A movement named {arguments.save!r} exists. Choose another name, or --overwrite."
            )


@contextmanager
def _in_process(arguments: argparse.Namespace, model: PriMo) -> Iterator[_Place]:
    if arguments.robot and not arguments.task:
        learning_goal.require_cup(Robot.load(arguments.robot))
    backend = simulation.sim_backend(arguments, model)
    goal = learning_goal.goal_of(arguments, backend.task)
    if not arguments.task:
        learning_goal.require_cup(backend.planner.robot)
        learning_goal.check_simulated_pour(arguments, goal)
    yield _Place(backend, goal, "simulation", True)


@contextmanager
def _over_ros(arguments: argparse.Namespace, model: PriMo) -> Iterator[_Place]:
    task = simulation.task_of(arguments)
    goal = learning_goal.goal_of(arguments, task)
    if not arguments.task and {*task.outcomes, *task.mishaps}.isdisjoint(goal.required):
        task = Task()  # its outcomes come by topic, `report` or keyboard, and nobody refills a cup
        goal = learning_goal.goal_of(arguments, task)
    with needs_ros("Without --sim, `primos learn`"):
        from primos_ros.nodes.backend import RosBackend
        from primos_ros.nodes.client import Client
        from primos_ros.nodes.common.operator import TerminalOperator

    def ask(number: int) -> dict[str, float] | None:
        _say(f"Rollout {number} was under way at the crash. It counts only if it was complete.")
        operator = backend.operator or TerminalOperator(task)
        typed = {name: operator.measure(name) for name in goal.required}
        return {name: value for name, value in typed.items() if value is not None} or None

    with Client(arguments.namespace) as client:
        patience = arguments.wait_for_report
        backend = RosBackend(model, client, task=task, outcomes=() if patience else goal.required)
        if patience is None:
            patience = 0.0 if backend.operator or arguments.task else REPORT_SECONDS
        name = f"{'simulator' if backend.simulated else 'robot'} in {client.node.get_namespace()}"
        name += f" with {task.name}" if arguments.task else ""
        if patience:
            _say(f"A missing outcome is awaited from executor/report for {patience:g} s.")
        yield _Place(backend, goal, name, backend.simulated, ask, patience)


def _own_checkpoint(arguments: argparse.Namespace, model: PriMo, settings: dict[str, Any]) -> Path:
    """The latest run with these settings if it is unfinished, or else a new file."""
    key = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]
    folder = simulation.data_dir_of(arguments) / "learning"
    paths = (folder / f"{model.id}-{key}-{number}.json" for number in itertools.count(1))
    latest = None
    while (path := next(paths)).exists():
        latest = path
    anew = arguments.restart or arguments.fresh
    return path if anew or not latest or Checkpoint.load(latest, model).reached else latest


def _saved(backend: RolloutBackend, result: Result, arguments: argparse.Namespace) -> str | None:
    if arguments.save is None:
        return None
    if not result.reached or result.best is None:
        _say("Nothing was saved, since the goal was not reached.")
        return None
    try:
        backend.save(arguments.save, *result.best, arguments.overwrite)
    except PrimosError as error:  # no reason to withhold the result
        _say(f"The movement was not saved. {error}")
        return None
    return str(arguments.save)


def _guard_plot(arguments: argparse.Namespace, path: Path) -> None:
    overwrite = arguments.overwrite
    guard_output(path, "learn", kind="plot", overwrite=overwrite, inputs={arguments.model: "model"})


def _drawn(result: Result, arguments: argparse.Namespace, path: Path) -> Path | None:
    try:
        _guard_plot(arguments, path)
        plot_curve(result, path)
    except PrimosError as error:
        _say(f"No learning curve was drawn. {error}")
        return None
    return path


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
