"""Learning on any rollout backend, with a checkpoint that survives a crash."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from primos_ros.errors import InvalidInput
from primos_ros.learning.backend import Rollout, RolloutBackend, Status
from primos_ros.learning.checkpoint import Attempt, Candidate, Checkpoint
from primos_ros.learning.pour_goal import Goal
from primos_ros.learning.run import LearningRun, Result
from primos_ros.learning.strategy import Strategy
from primos_ros.model import PriMo

MAX_ROLLOUTS = 30
MAX_REFUSED = 50  # in a row
MAX_UNMEASURED = 3  # in a row


def learn(
    backend: RolloutBackend,
    target: Goal | Mapping[str, float],
    *,
    strategy: Strategy | None = None,
    seed: int = 0,
    max_rollouts: int = MAX_ROLLOUTS,
    checkpoint: str | os.PathLike[str] | None = None,
    place: str = "",
    on_rollout: Callable[[int, Rollout], None] | None = None,
    on_unfinished: Callable[[int], Mapping[str, float] | None] | None = None,
) -> Result:
    """Search until a movement is confirmed to reach `target`, such as {"grams": 120}.

    Args:
        strategy: By default the outcome learner, on α alone.
        seed: Decides the learner's draws and, in simulation, the packings.
        max_rollouts: Give up after so many, those in the checkpoint included.
        checkpoint: A file that is written before and after each rollout, and resumed if it exists.
        place: Names where rollouts run, so that a simulated run is not resumed on a robot.
        on_rollout: Called with each rollout's number, from 1; also for resumed and refused ones.
        on_unfinished: Called with the number of a rollout that a crash cut off. It returns the
            outcomes if the pour was completed, or None. Without it, that rollout is run again.

    Raises:
        InvalidInput: A bad argument, or a checkpoint that is damaged or has other settings.
        ModelMismatch: The checkpoint belongs to another model.
    """
    goal = target if isinstance(target, Goal) else Goal.of(target)
    strategy = strategy or Strategy()
    if max_rollouts < 1 or seed < 0:
        raise InvalidInput("Allow at least one rollout, and give a seed of 0 or more.")
    record = _open(checkpoint, backend.model, run_settings(goal, strategy, seed, place))
    search = LearningRun(*strategy.start(backend, goal, seed), goal)

    def save() -> None:
        if checkpoint is not None:
            record.reached = search.reached
            record.save(checkpoint)

    def take(attempt: Attempt, *, new: bool) -> bool:
        number = len(search.history) + 1
        if new:
            record.attempts.append(attempt)
            record.pending = None
            save()
        taught = search.record(attempt)
        if on_rollout:
            on_rollout(number, attempt.rollout)
        return taught

    for attempt in record.attempts:
        search.propose()  # moves the learner's generator on, as the first time
        take(attempt, new=False)
    if record.pending and on_unfinished:
        search.propose()
        take(_settled(record.pending, on_unfinished(len(search.history) + 1)), new=True)
    save()  # an unwritable checkpoint must show before the first refill

    why_ended = "Allow more rollouts to go on, or teach pours nearer to the target."
    refused = unmeasured = 0
    while not search.reached and len(search.history) < max_rollouts:
        movement = search.propose()
        if not refused:  # a refusal leaves the cup full
            backend.reset(packing(seed, len(search.history)))
        record.pending = movement
        save()
        rollout = backend.run(*movement)
        taught = take(Attempt(movement, rollout), new=True)
        refused = refused + 1 if rollout.status is Status.REFUSED else 0
        unmeasured = 0 if taught else unmeasured + (not refused)
        if refused == MAX_REFUSED:
            why_ended = f"{refused} movements in a row were refused. The last: {rollout.reason}"
            break
        if unmeasured == MAX_UNMEASURED:
            why_ended = (
                f"{unmeasured} rollouts in a row gave no {' or '.join(goal.target)}. "
                f"Check the scale and the arm, then resume. {rollout.reason}".strip()
            )
            break
    save()
    return search.result(why_ended)


def run_settings(goal: Goal, strategy: Strategy, seed: int, place: str) -> dict[str, Any]:
    """What must be equal for a run to resume, as JSON gives it back."""
    settings = {**asdict(goal), **asdict(strategy), "seed": seed, "place": place}
    return dict(json.loads(json.dumps(settings)))


def packing(seed: int, rollout: int) -> int:
    """The seed of one rollout's pearls. It is over 2³⁰, so small seeds are packings never seen."""
    return int(np.random.default_rng([seed, rollout]).integers(2**30, 2**31))


def _open(
    path: str | os.PathLike[str] | None, model: PriMo, settings: dict[str, Any]
) -> Checkpoint:
    if path is None or not Path(path).exists():
        return Checkpoint(model.id, settings)
    record = Checkpoint.load(path, model)
    for name, value in settings.items():
        if record.settings.get(name) != value:
            raise InvalidInput(
                f"{path} is a run with {name} {record.settings.get(name)!r}, not {value!r}. "
                "Resume it with its own settings, or name another checkpoint."
            )
    return record


def _settled(movement: Candidate, outcomes: Mapping[str, float] | None) -> Attempt:
    if outcomes is None:
        return Attempt(movement, Rollout(Status.INTERRUPTED, *movement, reason="It was cut off."))
    reason = "Its outcome was given on resuming."
    return Attempt(movement, Rollout(Status.DONE, *movement, dict(outcomes), reason))
