"""`primos execute`: one movement, by the running executor or in the embedded simulator."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from primos_ros.cli.outcomes import parse_outcomes
from primos_ros.cli.output import Output
from primos_ros.errors import InvalidInput
from primos_ros.execution import Rollout
from primos_ros.model import PriMo
from primos_ros.optional import needs_ros
from primos_ros.pouring import Pouring
from primos_ros.tasks import Request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    wish = parser.add_mutually_exclusive_group(required=True)
    wish.add_argument("--alpha", type=float, nargs="+", metavar="A")
    wish.add_argument("--outcome", nargs="+", metavar="NAME=VALUE", help="such as grams=50")
    wish.add_argument("--mean", action="store_true", help="the mean movement, α = 0")
    parser.add_argument("--offset", type=float, nargs="+", metavar="W", help="from `primos learn`")
    parser.add_argument("--dry-run", action="store_true", help="plan and check; move nothing")
    parser.add_argument("--nearest", action="store_true", help="fall back on a feasible α")
    parser.add_argument("--allow-slowing", action="store_true", help="let an outcome be slowed")
    parser.add_argument(
        "--model",
        type=Path,
        metavar="FILE",
        help="the model to simulate, or that the executor must hold",
    )
    parser.add_argument("--namespace", default="", help="the executor's ROS namespace")
    parser.add_argument("--sim", action="store_true", help="simulate in this process, without ROS")
    parser.add_argument(
        "--robot",
        help="with --sim: lwr, darias or a YAML file (default: the one with these joints)",
    )


def run(arguments: argparse.Namespace) -> Output:
    """Execute, and report what happened."""
    target = parse_outcomes(arguments.outcome or ())
    model = PriMo.load(arguments.model) if arguments.model else None
    if arguments.robot and not arguments.sim:
        raise InvalidInput("--robot goes with --sim. A running executor has its own robot.")
    request = Request(
        arguments.alpha or (),
        target,
        offset=arguments.offset,
        nearest=arguments.nearest,
        allow_slowing=arguments.allow_slowing,
    )
    if not arguments.sim:
        rollout = _ask_executor(arguments, model, request)
    elif model is None:
        raise InvalidInput("--sim needs --model FILE.")
    else:
        rollout = _simulate(arguments, model, request)
    data = rollout.checked().reply()
    lines = [
        data["message"],
        f"α = {np.round(data['alpha'], 3).tolist()}: {data['duration']:.1f} s, of which "
        f"{data['approach_duration']:.1f} s approach; slowed by {data['movement_slowing']:.2f}.",
        *(
            f"Expected {name}: {expected['mean']:.1f} ± {expected['std']:.1f}"
            for name, expected in data["predicted"].items()
        ),
        *(f"Measured {name}: {value:g}" for name, value in data["outcomes"].items()),
    ]
    if not arguments.dry_run:
        lines.append(f"Largest tracking error: {data['tracking_error']:.4f} rad.")
    return Output(data, "\n".join(lines))


def _ask_executor(arguments: argparse.Namespace, model: PriMo | None, request: Request) -> Rollout:
    with needs_ros("Without --sim, `primos execute`"):
        from primos_ros.nodes.client import Client

    with Client(arguments.namespace) as client:
        described = client.call("executor/describe", timeout=10)
        client.model_id = model.id if model else described.model_id
        if arguments.mean:
            request = replace(request, alpha=np.zeros(len(described.alpha_lower)))
        return client.perform(request, dry_run=arguments.dry_run)


def _simulate(arguments: argparse.Namespace, model: PriMo, request: Request) -> Rollout:
    from primos_ros.learning.backend_sim import SimBackend

    backend = SimBackend(model, arguments.robot, task=Pouring())
    if arguments.mean:
        request = replace(request, alpha=np.zeros(model.n_components))
    return backend.plan(request)[0] if arguments.dry_run else backend.execute(request)
