"""`primos learn`: search for the movement that gives a target outcome."""

import argparse
import hashlib
import itertools
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from primos_ros.cli.outcomes import parse_outcomes
from primos_ros.cli.output import Output
from primos_ros.demos.store.data_dir import default_data_dir
from primos_ros.errors import InvalidInput, MissingDependency, StorageError
from primos_ros.learning.backend import Rollout, RolloutBackend, Status
from primos_ros.learning.checkpoint import Checkpoint
from primos_ros.learning.curve import picture_format, plot_curve
from primos_ros.learning.loop import MAX_ROLLOUTS, learn, run_settings
from primos_ros.learning.pour_goal import MAX_SPILT, Goal
from primos_ros.learning.run import Result
from primos_ros.learning.strategy import LEARNERS, Strategy
from primos_ros.model import PriMo
from primos_ros.optional import needs_ros


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("--model", type=Path, required=True, metavar="FILE", help="the one the executor holds")
    add("--target", nargs="+", required=True, metavar="NAME=VALUE", help="such as grams=120")
    add("--tolerance", type=float, metavar="X", help="the miss allowed (for grams: 10)")
    add("--max-spilt", type=float, default=MAX_SPILT, metavar="G", help="default: %(default)g")
    add("--ask-spilt", action="store_true", help="on a robot: type the grams spilt in each pour")
    add("--learner", choices=LEARNERS, default="outcome", help="default: %(default)s")
    add(
        "--widen",
        action=argparse.BooleanOptionalAction,
        help="allow movements outside the demonstrations' span "
        "(default: only in simulation, for outcome and groups)",
    )
    add("--max-rollouts", type=int, default=MAX_ROLLOUTS, metavar="N", help="default: %(default)s")
    add("--seed", type=int, default=0, metavar="N")
    add("--namespace", default="", help="the executor's ROS namespace")
    kept = parser.add_mutually_exclusive_group().add_argument
    kept(
        "--checkpoint", type=Path, metavar="FILE", help="keep the run here; resume it if it exists"
    )
    kept("--restart", action="store_true", help="begin anew, and leave an unfinished run as it is")
    add("--plot", type=Path, metavar="FILE", help="the curve (default: beside the checkpoint)")
    add = parser.add_argument_group("simulation in this process").add_argument
    add("--sim", action="store_true", help="pour in MuJoCo, without ROS")
    add("--robot", help="a YAML file (default: darias)")
    add("--bowl-offset", type=float, nargs=2, metavar=("X", "Y"), help="move the bowl, in m")
    add("--pearl-friction", type=float, metavar="F", help="as taught: 0.2")


class _Place(NamedTuple):
    """Where rollouts run, and who knows what became of one that a crash cut off."""

    backend: RolloutBackend
    name: str
    simulated: bool
    on_unfinished: Callable[[int], dict[str, float] | None] | None


def run(arguments: argparse.Namespace) -> Output:
    """Learn, or go on learning. The exit status is 1 unless the target was reached."""
    goal = Goal.of(parse_outcomes(arguments.target), arguments.tolerance, arguments.max_spilt)
    model = PriMo.load(arguments.model)
    if arguments.plot:
        picture_format(arguments.plot)
        inputs = filter(None, (arguments.model, arguments.checkpoint))
        if arguments.plot.resolve() in [path.resolve() for path in inputs]:
            raise InvalidInput(f"{arguments.plot} is one of the inputs. Give --plot another name.")
    with (_in_process if arguments.sim else _over_ros)(arguments, model, goal) as place:
        usually_wide = place.simulated and arguments.learner in ("outcome", "groups")
        strategy = Strategy(
            arguments.learner, usually_wide if arguments.widen is None else arguments.widen
        )
        checkpoint = arguments.checkpoint or _own_checkpoint(
            model, run_settings(goal, strategy, arguments.seed, place.name), arguments.restart
        )
        if checkpoint.exists():
            _say(f"Resuming {checkpoint}.")
        else:
            _say(f"Keeping every rollout in {checkpoint}. The same command resumes after a crash.")
        _say_what_was_taught(model, goal)
        result = learn(
            place.backend,
            goal,
            strategy=strategy,
            seed=arguments.seed,
            max_rollouts=arguments.max_rollouts,
            checkpoint=checkpoint,
            place=place.name,
            on_rollout=_show,
            on_unfinished=place.on_unfinished,
        )
    plot = _drawn(result, arguments.plot or Path(f"{checkpoint}.png"))
    data = result.summary() | {"checkpoint": str(checkpoint), "plot": plot and str(plot)}
    return Output(data, _text(result, checkpoint, plot), int(not result.reached))


@contextmanager
def _in_process(arguments: argparse.Namespace, model: PriMo, goal: Goal) -> Iterator[_Place]:
    from primos_ros.learning.backend_sim import SimBackend
    from primos_ros.sim.props import PEARL_COUNT, PEARL_GRAMS

    if others := set(goal.target) - {"grams"}:
        raise InvalidInput(f"The simulation measures grams, not {', '.join(sorted(others))}.")
    if goal.target["grams"] > (held := PEARL_COUNT * PEARL_GRAMS):
        raise InvalidInput(f"The simulated cup holds {held:g} g. Ask for at most that.")
    world = _world_options(arguments)
    yield _Place(SimBackend(model, **world), f"simulation {json.dumps(world)}", True, None)


@contextmanager
def _over_ros(arguments: argparse.Namespace, model: PriMo, goal: Goal) -> Iterator[_Place]:
    if _world_options(arguments):
        raise InvalidInput("--robot, --bowl-offset and --pearl-friction go with --sim.")
    with needs_ros("Without --sim, `primos learn`"):
        from primos_ros.nodes.backend import RosBackend
        from primos_ros.nodes.client import Client
        from primos_ros.nodes.common.operator import TerminalOperator

    wanted = [*goal.bands] if arguments.ask_spilt else [*goal.target]

    def ask(number: int) -> dict[str, float] | None:
        _say(
            f"Rollout {number} was under way at the crash. It counts only if the pour was complete."
        )
        operator = backend.operator or TerminalOperator()
        typed = {name: operator.measure(name) for name in wanted}
        return {name: value for name, value in typed.items() if value is not None} or None

    with Client(arguments.namespace) as client:
        backend = RosBackend(model, client, outcomes=wanted)
        name = f"{'simulator' if backend.simulated else 'robot'} in {client.node.get_namespace()}"
        yield _Place(backend, name, backend.simulated, ask)


def _world_options(arguments: argparse.Namespace) -> dict[str, Any]:
    names = ("robot", "bowl_offset", "pearl_friction")
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def _own_checkpoint(model: PriMo, settings: dict[str, Any], restart: bool) -> Path:
    """The latest run with these settings if it is unfinished, or else a new file."""
    key = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]
    folder = default_data_dir() / "learning"
    paths = (folder / f"{model.id}-{key}-{number}.json" for number in itertools.count(1))
    latest = None
    while (path := next(paths)).exists():
        latest = path
    return latest if latest and not restart and not Checkpoint.load(latest, model).reached else path


def _say_what_was_taught(model: PriMo, goal: Goal) -> None:
    for name, wanted in goal.target.items():
        taught = [value for value in model.outcomes.get(name, ()) if np.isfinite(value)]
        if not taught:
            _say(f"No demonstration has the outcome {name!r}, so the search starts blind.")
        elif not min(taught) <= wanted <= max(taught):
            _say(f"The target lies beyond the demonstrated {min(taught):g} to {max(taught):g}.")


def _drawn(result: Result, path: Path) -> Path | None:
    try:
        plot_curve(result, path)
    except (MissingDependency, StorageError) as error:  # no reason to withhold the result
        _say(f"No learning curve was drawn. {error}")
        return None
    return path


def _show(number: int, rollout: Rollout) -> None:
    if rollout.status is Status.REFUSED:
        _say(f"Refused, and nothing moved: {rollout.reason}")
        return
    outcomes = _listed(rollout.outcomes) if rollout.status is Status.DONE else "interrupted"
    alpha = f"α = {np.round(rollout.alpha, 2).tolist()}{' + offset' * (rollout.offset is not None)}"
    _say(f"Rollout {number}: {outcomes or 'not measured'} at {alpha}. {rollout.reason}".strip())


def _text(result: Result, checkpoint: Path, plot: Path | None) -> str:
    lines = [result.message]
    if result.alpha is not None:
        alpha = " ".join(f"{value:.4f}" for value in result.alpha)
        lead = "α" if result.reached else "The best α tried"
        lines.append(f"{lead} = {alpha} gave {_listed(result.outcomes)} on average.")
    if result.outcomes and "spilt" not in result.outcomes:
        lines.append("Spills were not measured. On a robot, --ask-spilt asks for them.")
    if result.offset is not None:
        lines.append(f"This α needs its offset, which --json and {checkpoint} give.")
    return "\n".join(lines + ([f"Learning curve: {plot}"] if plot else []))


def _listed(outcomes: dict[str, float]) -> str:
    return ", ".join(f"{name}={value:.4g}" for name, value in sorted(outcomes.items()))


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
