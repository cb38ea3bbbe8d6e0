"""`primos execute`: one movement, by the running executor or in the embedded simulator."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from primos_ros.cli.outcomes import parse_outcomes
from primos_ros.cli.output import Output
from primos_ros.cli.simulation import (
    add_simulation_arguments,
    data_dir_of,
    refuse_without_sim,
    sim_backend,
)
from primos_ros.errors import Canceled, InvalidInput
from primos_ros.execution import Rollout
from primos_ros.experience import SavedMovements
from primos_ros.model import PriMo
from primos_ros.model.precision import with_error
from primos_ros.optional import needs_ros
from primos_ros.tasks import LinkTarget, Request, TaskFile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--alpha", type=float, nargs="+", metavar="A")
    which.add_argument("--outcome", nargs="+", metavar="NAME=VALUE", help="such as grams=50")
    which.add_argument("--mean", action="store_true", help="the typical movement")
    which.add_argument("--movement", metavar="NAME", help="one that `primos learn` has saved")
    parser.add_argument("--offset", type=float, nargs="+", metavar="W", help="from `primos learn`")
    parser.add_argument(
        "--context", nargs="+", metavar="NAME=VALUE", help="what is known before the movement"
    )
    parser.add_argument(
        "--via",
        nargs=5,
        action="append",
        metavar=("LINK", "PHASE", "X", "Y", "Z"),
        help="bend the movement so that a link, or `cup`, is there at that phase (0 to 1)",
    )
    parser.add_argument("--dose", action="store_true", help="watch the scale while pouring")
    parser.add_argument("--dry-run", action="store_true", help="plan and check; move nothing")
    parser.add_argument("--nearest", action="store_true", help="fall back on a feasible α")
    parser.add_argument("--allow-slowing", action="store_true", help="let an outcome be slowed")
    parser.add_argument("--fresh", action="store_true", help="leave earlier rollouts out")
    parser.add_argument(
        "--seed", type=int, metavar="N", help="for the task's reset, and simulated pearls"
    )
    parser.add_argument(
        "--model",
        type=Path,
        metavar="FILE",
        help="the model to simulate, or that the executor must hold",
    )
    parser.add_argument("--namespace", default="", help="the executor's ROS namespace")
    add_simulation_arguments(parser)


def run(arguments: argparse.Namespace) -> Output:
    """Execute, and report what happened."""
    refuse_without_sim(arguments)
    request = Request(
        arguments.alpha or (),
        parse_outcomes(arguments.outcome or ()),
        arguments.movement or "",
        arguments.offset,
        parse_outcomes(arguments.context or ()),
        [_via_point(*words) for words in arguments.via or ()],
        nearest=arguments.nearest,
        allow_slowing=arguments.allow_slowing,
        dose=arguments.dose,
        fresh=arguments.fresh,
    )
    model = PriMo.load(arguments.model) if arguments.model else None
    rollout = (_simulate if arguments.sim else _ask_executor)(arguments, model, request).checked()
    data = rollout.reply()
    del data["status"], data["reason"]  # the exit status and the message say it
    return Output(data, _story(rollout, arguments.dry_run))


def _via_point(link: str, *numbers: str) -> LinkTarget:
    try:
        phase, *position = map(float, numbers)
    except ValueError as error:
        raise InvalidInput(
            f"--via takes a link and four numbers, not {' '.join(numbers)}."
        ) from error
    return LinkTarget(link, phase, position)


def _story(rollout: Rollout, dry_run: bool) -> str:
    earlier = f", from {rollout.rollouts_used} earlier rollouts" if rollout.rollouts_used else ""
    lines = [
        rollout.message,
        f"α = {np.round(rollout.alpha, 3).tolist()}: {rollout.duration:.1f} s, of which "
        f"{rollout.approach_duration:.1f} s approach; slowed by {rollout.slowing:.2f}.",
    ]
    if rollout.context:
        known = (f"{name} = {value:.4g}" for name, value in rollout.context.items())
        lines.append(f"Context: {', '.join(known)}")
    for name, (mean, std) in rollout.predicted.items():
        lines.append(f"Expected {name}: {with_error(float(mean), float(std))}{earlier}")
    lines += [f"Measured {name}: {value:g}" for name, value in rollout.outcomes.items()]
    if not dry_run:
        lines.append(f"Largest tracking error: {rollout.tracking_error:.4f} rad.")
    return "\n".join(lines)


def _ask_executor(arguments: argparse.Namespace, model: PriMo | None, request: Request) -> Rollout:
    with needs_ros("Without --sim, `primos execute`"):
        from primos_ros.nodes.backend import measure_here
        from primos_ros.nodes.client import Client

    task = TaskFile(arguments.task) if arguments.task else None
    with Client(arguments.namespace) as client:
        described = client.call("executor/describe", timeout=10)
        client.model_id = model.id if model else described.model_id
        if arguments.mean:
            request = replace(request, alpha=list(described.typical_alpha))
        if task is not None:
            context = {**task.reset(arguments.seed), **request.context}
            request = replace(request, context=context, task_file=task.name)
        planned = client.perform(request, dry_run=True)
        if arguments.dry_run:
            return planned
        _raise_doubts(planned.doubts)
        rollout = client.perform(request)
        return rollout if task is None else measure_here(client, task, rollout)


def _raise_doubts(doubts: list[str]) -> None:
    """Say them before the arm moves, and let a person at the terminal decide."""
    if doubts:
        print(*doubts, sep="\n", file=sys.stderr, flush=True)
        if sys.stdin.isatty():
            from primos_ros.nodes.common.console import Console

            if Console().ask("Move all the same? Type y for yes.") not in ("y", "yes"):
                raise Canceled("Nothing has moved.")


def _simulate(arguments: argparse.Namespace, model: PriMo | None, request: Request) -> Rollout:
    if model is None and request.movement:
        model = SavedMovements(data_dir_of(arguments)).load(request.movement).model
    if model is None:
        raise InvalidInput("--sim needs --model FILE.")
    backend, seed = sim_backend(arguments, model), arguments.seed or 0
    context = backend.task.reset(seed) if arguments.dry_run else backend.reset(seed)
    request = replace(request, context={**context, **request.context})
    if arguments.mean:
        request = replace(request, alpha=model.typical_alpha(request.context))
    rollout = backend.plan(request)[0] if arguments.dry_run else backend.execute(request)
    rollout.message = f"{rollout.message} {backend.planner.robot.simulation_note}".strip()
    return rollout
