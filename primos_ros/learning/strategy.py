"""Choosing a learner by name, and starting it from a model's demonstrations."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from primos_ros.errors import NotFound
from primos_ros.learning.backend import RolloutBackend
from primos_ros.learning.learners import (
    CMAES,
    REPS,
    Exploration,
    GrouPS,
    Learner,
    OutcomeLearner,
    PoWER,
)
from primos_ros.learning.pour_goal import Goal
from primos_ros.learning.spaces import AlphaAndShifts, Alphas, SampledSpace, SearchSpace, Weights
from primos_ros.model import PriMo

SAMPLERS: dict[str, Callable[[Exploration, SampledSpace, int, int], Learner]] = {
    "reps": lambda start, _, batch, seed: REPS(start, batch=batch, seed=seed),
    "cmaes": lambda start, _, batch, seed: CMAES(start, batch=batch, seed=seed),
    "power": lambda start, _, batch, seed: PoWER(start, keep=batch // 2, seed=seed),
    "groups": lambda start, space, batch, seed: GrouPS.on_primitive(
        start, space.groups(), batch=batch, seed=seed
    ),
}
LEARNERS = ("outcome", *SAMPLERS)


class Sampling(NamedTuple):
    """How a sampling learner explores.

    Attributes:
        spread: The first standard deviation of α.
        noise: The first noise on each weight, as a share of the demonstrations' RMS deviation.
        batch: Rollouts per update. PoWER updates after each, and keeps half as many.
    """

    spread: float
    noise: float
    batch: int


SAMPLING = {
    "reps": Sampling(0.6, 0.5, 4),
    "cmaes": Sampling(0.6, 0.1, 8),
    "power": Sampling(1.0, 0.1, 4),
    "groups": Sampling(1.0, 0.6, 10),  # a small batch prunes its factors, leaving only the noise
}


@dataclass(frozen=True)
class Strategy:
    """Which learner searches which movements.

    Attributes:
        learner: One of `LEARNERS`.
        widen: Allow movements outside the demonstrations' span. The outcome learner shifts
            joints once it stalls; the others search all weights instead of α.
        sampling: Replaces a sampling learner's entry in `SAMPLING`.
    """

    learner: str = "outcome"
    widen: bool = False
    sampling: Sampling | None = None

    def __post_init__(self) -> None:
        if self.learner not in LEARNERS:
            raise NotFound.among("learner", self.learner, LEARNERS)

    def start(self, backend: RolloutBackend, goal: Goal, seed: int) -> tuple[Learner, SearchSpace]:
        """A new learner, and the meaning of its parameters."""
        model = backend.model
        if self.learner == "outcome":
            n_shifts = len(model.joint_names) if self.widen else 0
            learner = OutcomeLearner(
                goal,
                model.alphas,
                model.outcomes,
                backend.alpha_bounds,
                n_shifts=n_shifts,
                seed=seed,
            )
            return learner, AlphaAndShifts(model) if n_shifts else Alphas(model)
        space = Weights(model) if self.widen else Alphas(model)
        spread, noise, batch = self.sampling or SAMPLING[self.learner]
        start = space.exploration(_best_demonstration(model, goal), spread, noise)
        return SAMPLERS[self.learner](start, space, batch, seed), space


def _best_demonstration(model: PriMo, goal: Goal) -> int | None:
    unknown = np.full(len(model.alphas), np.nan)
    misses = [model.outcomes.get(name, unknown) - wanted for name, wanted in goal.target.items()]
    miss = np.abs(misses).sum(axis=0)
    return int(np.nanargmin(miss)) if np.isfinite(miss).any() else None
