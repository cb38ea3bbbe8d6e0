"""The default learner: model each outcome of each movement, and try the likeliest success."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.experience import Hand, Memory
from primos_ros.experience.beliefs import Knowledge
from primos_ros.experience.search import Span, most_promising
from primos_ros.learning.learners.base import Context, Learner, finite_vector
from primos_ros.tasks.goal import Goal

STALL = 3  # rollouts in a row that miss the goal and do not halve the miss, or bring no gain
PATIENCE = 12  # rollouts and refusals after which even near misses are a stall


class OutcomeLearner(Learner):
    """Gaussian processes over demonstrations and rollouts, one for each outcome of the goal.

    Args:
        span: The movements to search.
        bounds: The lowest and highest α, (c,) each.
        wider: More movements, for when progress stalls. The parameters are then this span's.
        remembered: Rollouts from before this search.
        hand: The robot's, where it is known.

    Attributes:
        knowledge: All that it has been told, which a stopping rule may share.
        widened: Whether it searches `wider`: it has stalled, or knows of such a rollout.
    """

    refines = True

    def __init__(
        self,
        goal: Goal,
        span: Span,
        bounds: tuple[Array, Array],
        *,
        wider: Span | None = None,
        remembered: Sequence[Memory] = (),
        hand: Hand | None = None,
        seed: int = 0,
    ) -> None:
        self._goal, self._bounds, self._seed = goal, bounds, seed
        self._span, self._widest = span, wider or span
        super().__init__(len(self._widest.offsets), seed)
        self.knowledge = Knowledge(span.model, goal, remembered, hand)
        self.widened = any(each.offset is not None for each in remembered)
        self._refused: list[Array] = []
        self._unanswered = 0

    def ask(self, context: Context = ()) -> Array:
        # Seeded by the step, so that a search resumes without asking everything again.
        self._unanswered += 1
        return self._most_promising(context, len(self.trials), len(self._refused), self._unanswered)

    def recommend(self, context: Context = ()) -> Array:
        return self._most_promising(context)

    def tell(
        self,
        parameters: ArrayLike,
        reward: float,
        outcomes: Mapping[str, float] | None = None,
        context: Context = (),
    ) -> None:
        super().tell(parameters, reward, outcomes, context)
        alpha, offset = self._widest.movement(self.trials[-1].parameters)
        self.knowledge.add(Memory(alpha, offset, self.trials[-1].outcomes, _named(context)))
        self.widened |= offset is not None

    def refuse(self, parameters: ArrayLike) -> None:
        self._refused.append(finite_vector(parameters, self.size, "parameters"))
        self._update()

    def _update(self) -> None:
        recent = self.trials[-STALL:]
        rewards = [trial.reward for trial in self.trials]
        if len(recent) < STALL:
            stalled = False
        elif self._goal.optimised:
            stalled = max(rewards[-STALL:]) <= max(rewards[:-STALL], default=-np.inf)
        else:
            missed = not any(self._goal.met_by(trial.outcomes) for trial in recent)
            stalled = missed and rewards[-1] < rewards[-STALL] / 2
        self.widened |= stalled or len(self.trials) + len(self._refused) >= PATIENCE
        self._unanswered = 0

    def _most_promising(self, context: Context, *step: int) -> Array:
        beliefs = self.knowledge.beliefs(_named(context))
        span = self._widest if self.widened else self._span
        rng = np.random.default_rng([self._seed, *step])
        found = most_promising(beliefs, span, self._bounds, rng, refused=self._refused)
        return np.pad(found, (0, self.size - len(found)))


def _named(context: Context) -> dict[str, float]:
    if isinstance(context, Mapping):
        return dict(context)
    return {str(index): float(value) for index, value in enumerate(np.ravel(context))}
