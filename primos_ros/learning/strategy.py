"""Choosing a learner by name, and starting it from a model's demonstrations."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from primos_ros.errors import NotFound
from primos_ros.learning.backend import RolloutBackend
from primos_ros.learning.goal import Goal
from primos_ros.learning.learners import CMAES, REPS, GrouPS, Learner, OutcomeLearner, PoWER
from primos_ros.learning.spaces import AlphaAndShifts, Alphas, SearchSpace, Weights
from primos_ros.model import PriMo

SAMPLERS: dict[str, Callable[..., Learner]] = {
    "reps": REPS,
    "cmaes": CMAES,
    "power": PoWER,
    "groups": GrouPS.on_primitive,
}
LEARNERS = ("outcome", *SAMPLERS)


@dataclass(frozen=True)
class Strategy:
    """Which learner searches which movements.

    Attributes:
        learner: One of `LEARNERS`.
        widen: Allow movements outside the demonstrations' span. The outcome learner shifts
            joints once it stalls; the others search all weights instead of α.
        spread: A sampling learner's first standard deviation of α.
        noise: Its first noise on each weight, as a share of the demonstrations' RMS deviation.
        options: Further arguments for a sampling learner's class.
    """

    learner: str = "outcome"
    widen: bool = False
    spread: float = 0.5
    noise: float = 0.2
    options: Mapping[str, Any] = field(default_factory=dict)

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
        start = space.exploration(_best_demonstration(model, goal), self.spread, self.noise)
        groups = {"groups": space.groups()} if self.learner == "groups" else {}
        return SAMPLERS[self.learner](start, seed=seed, **groups, **self.options), space


def _best_demonstration(model: PriMo, goal: Goal) -> int | None:
    unknown = np.full(len(model.alphas), np.nan)
    misses = [model.outcomes.get(name, unknown) - wanted for name, wanted in goal.target.items()]
    miss = np.abs(misses).sum(axis=0)
    return int(np.nanargmin(miss)) if np.isfinite(miss).any() else None
