"""One run of one learner, and many of them with their results kept in a folder."""

import json
from collections.abc import Iterable
from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scenes import BUDGETS, TASKS

from primos_ros.experience import Hand
from primos_ros.files import atomic_write
from primos_ros.learning import Goal, Sampling, SimBackend, Status, Strategy, learn
from primos_ros.learning.checkpoint import Attempt, Candidate
from primos_ros.learning.loop import episode_seed
from primos_ros.learning.run import LearningRun

CHECKS = 5  # rollouts with unseen seeds that test a movement; they are not counted
CLAIM_CHECKS = 16
MAX_REFUSED = 200


class Case(NamedTuple):
    """A learner's space is "default" for α with joint shifts once it stalls."""

    task: str
    learner: str
    space: str
    seed: int
    sampling: Sampling | None = None
    stops_itself: bool = False

    @property
    def file_name(self) -> str:
        parts = [*self[:4], *(self.sampling or ()), *["claim"] * self.stops_itself]
        return "_".join(map(str, parts)) + ".json"

    @property
    def strategy(self) -> Strategy:
        space = None if self.space == "default" else self.space
        return Strategy(self.learner, True, self.sampling, space)


def mean_outcomes(
    backend: SimBackend, goal: Goal, movement: Candidate, seeds: range, hopeless: float = np.inf
) -> dict:
    """Over episodes that no learner saw, until the mean misses by `hopeless` tolerances."""
    seen = []
    for seed in seeds:
        backend.reset(seed)
        seen.append(backend.run(*movement).outcomes)
        mean = {name: np.mean([each.get(name, np.inf) for each in seen]) for name in seen[0]}
        if len(seen) > 1 and any(c.cost(mean[n]) > hopeless for n, c in goal.conditions.items()):
            break
    return mean


def until_solved(case: Case) -> dict:
    """Rollouts until one meets the goal with a movement that also meets it on average."""
    backend, goal = TASKS[case.task](case.seed)
    budget, model = BUDGETS[case.task], backend.model
    run = LearningRun(
        model,
        goal,
        case.strategy,
        backend.alpha_bounds,
        budget=budget,
        seed=case.seed,
        hand=Hand.of(backend.planner),
    )
    first_factors = getattr(run.learner, "factors", None)
    solved = None
    while not solved and len(run.history) < budget and run.refused < MAX_REFUSED:
        context = backend.reset(episode_seed(case.seed, len(run.history)))
        movement = run.draw(context)
        attempt = Attempt(movement, backend.run(*movement))
        if run.record(attempt) and goal.met_by(attempt.rollout.outcomes):
            seeds = range(CHECKS * len(run.history), CHECKS * (len(run.history) + 1))
            if goal.met_by(mean_outcomes(backend, goal, attempt.executed, seeds, hopeless=2.5)):
                solved = len(run.history)
    done = [each.outcomes for each in run.history if each.status is Status.DONE]
    result = {"solved": solved, "refused": run.refused, "costs": [-goal.reward(o) for o in done]}
    if case.learner == "groups" and case.space == "weights":
        shape = len(model.joint_names), model.n_basis, -1
        both = np.square([first_factors.reshape(shape), run.learner.factors.reshape(shape)])
        result |= {"joints": model.joint_names, "factors": np.sqrt(both.mean(axis=2)).tolist()}
    return result


def until_claimed(case: Case) -> dict:
    """A run as `primos learn` makes it, and whether its claim is true."""
    backend, goal = TASKS[case.task](case.seed)
    budget = BUDGETS[case.task]
    result = learn(backend, goal, strategy=case.strategy, seed=case.seed, max_rollouts=budget)
    if not result.reached:
        return {"solved": None}
    mean = mean_outcomes(backend, goal, result.best, range(CLAIM_CHECKS))
    return {"solved": result.rollouts, "true": goal.met_by(mean), "mean": mean, **goal.target}


def perform(case: Case) -> dict:
    return (until_claimed if case.stops_itself else until_solved)(case)


def results(cases: Iterable[Case], folder: Path, executor: Executor | None) -> dict[Case, dict]:
    """Performs the cases that the folder lacks, so an interrupted study goes on where it was."""
    paths = {case: folder / case.file_name for case in cases}
    missing = [case for case, path in paths.items() if not path.exists()]
    for case, result in zip(
        missing, (executor.map if executor else map)(perform, missing), strict=True
    ):
        with atomic_write(paths[case], overwrite=True) as file:
            file.write(json.dumps(result).encode())
    return {case: json.loads(path.read_bytes()) for case, path in paths.items()}
