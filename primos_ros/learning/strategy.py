"""Choosing a learner by name, and starting it from what was taught and tried."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from primos_ros.arrays import Array
from primos_ros.errors import NotFound
from primos_ros.experience import Hand, Memory
from primos_ros.experience.regression.evidence import demonstrations
from primos_ros.experience.search import Span
from primos_ros.learning.learners import (
    CMAES,
    REPS,
    Exploration,
    GrouPS,
    Learner,
    OutcomeLearner,
    PoWER,
)
from primos_ros.learning.spaces import Alphas, SampledSpace, Weights
from primos_ros.model import PriMo
from primos_ros.tasks.goal import Goal

LEARNERS = ("outcome", "reps", "cmaes", "power", "groups")
SPACES: dict[str, Callable[[PriMo], SampledSpace]] = {
    "alpha": Alphas,
    "weights": Weights,
    "joint-pca": Weights.of_joint_space_pca,
}
CONTEXT_BATCH = 6  # further rollouts in a batch of REPS for each number in the context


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
        space: One of `SPACES`, to search from the first rollout on. It replaces `widen`.
    """

    learner: str = "outcome"
    widen: bool = False
    sampling: Sampling | None = None
    space: str | None = None

    def __post_init__(self) -> None:
        if self.learner not in LEARNERS:
            raise NotFound.among("learner", self.learner, LEARNERS)
        if self.space is not None and self.space not in SPACES:
            raise NotFound.among("space", self.space, SPACES)

    def start(
        self,
        model: PriMo,
        goal: Goal,
        alpha_bounds: tuple[Array, Array],
        *,
        seed: int = 0,
        remembered: Sequence[Memory] = (),
        hand: Hand | None = None,
        context_size: int = 0,
    ) -> tuple[Learner, SampledSpace | Span]:
        """A new learner, and the meaning of its parameters."""
        if self.learner == "outcome":
            span = SPACES[self.space or "alpha"](model).span()
            wider = Span.with_shifts(model) if self.widen and not self.space else None
            learner = OutcomeLearner(
                goal, span, alpha_bounds, wider=wider, remembered=remembered, hand=hand, seed=seed
            )
            return learner, wider or span
        space = SPACES[self.space or ("weights" if self.widen else "alpha")](model)
        spread, noise, batch = self.sampling or SAMPLING[self.learner]
        start = space.exploration(*best_known(model, goal, remembered), spread, noise)
        if self.learner == "reps":
            batch += CONTEXT_BATCH * context_size
            return REPS(start, context_size=context_size, batch=batch, seed=seed), space
        return _SAMPLERS[self.learner](start, space, batch, seed), space


_SAMPLERS: dict[str, Callable[[Exploration, SampledSpace, int, int], Learner]] = {
    "cmaes": lambda start, _, batch, seed: CMAES(start, batch=batch, seed=seed),
    "power": lambda start, _, batch, seed: PoWER(start, keep=batch // 2, seed=seed),
    "groups": lambda start, space, batch, seed: GrouPS.on_primitive(
        start, space.groups(), batch=batch, seed=seed
    ),
}


def best_known(
    model: PriMo, goal: Goal, remembered: Sequence[Memory]
) -> tuple[Array, Array | None]:
    """The best remembered rollout, or else the best demonstration, or else the usual movement."""
    for known in (remembered, demonstrations(model)):
        if judged := [each for each in known if goal.measured_in(each.outcomes)]:
            best = max(judged, key=lambda each: goal.reward(each.outcomes))
            return best.alpha, best.offset
    return model.typical_alpha(), None
