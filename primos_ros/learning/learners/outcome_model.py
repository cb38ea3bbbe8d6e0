"""The default learner: model what each movement pours and spills, and try the likeliest success."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.special import log_ndtr

from primos_ros.arrays import Array
from primos_ros.learning.belief import Belief, Prior
from primos_ros.learning.learners.base import Learner, finite_vector
from primos_ros.learning.pour_goal import Goal

AIM = 0.4  # of the tolerance: the width of the window that a proposal should hit
SPILL_AIM = 0.5**0.5  # half the limit, as a `Belief` counts spills
ORDINARY = 0.05  # log-probability given up for each squared unit away from the mean movement
STALL = 3  # rollouts in a row that miss the goal and come no nearer
PATIENCE = 15  # rollouts and refusals after which even near misses are a stall
SHIFT_BOUND = 3.0
CANDIDATES = 300
LEADERS = 10
SEARCH_RADII = (1.0, 0.5, 0.25, 0.1, 0.04)


class OutcomeLearner(Learner):
    """Gaussian processes over demonstrations and rollouts, one for each outcome and for spills.

    The parameters are α, then `n_shifts` more that stay zero until progress stalls.

    Args:
        goal: What to reach.
        alphas: (n, c) of the demonstrations.
        outcomes: Their (n,) outcomes by name, NaN where missing. Without any it starts cold.
        bounds: The lowest and highest α, (c,) each.

    Attributes:
        widened: Whether it uses the shifts: it has stalled, or was told of a shifted rollout.
    """

    refines = True

    def __init__(
        self,
        goal: Goal,
        alphas: Array,
        outcomes: Mapping[str, Array],
        bounds: tuple[Array, Array],
        *,
        n_shifts: int = 0,
        seed: int = 0,
    ) -> None:
        self._n_alphas = alphas.shape[1]
        super().__init__(self._n_alphas + n_shifts, seed)
        self._goal, self._seed = goal, seed
        self._taught = np.pad(alphas, [(0, 0), (0, n_shifts)])
        self._prior = Prior(goal, alphas, outcomes)
        shifts = np.full(n_shifts, SHIFT_BOUND)
        self._bounds = np.append(bounds[0], -shifts), np.append(bounds[1], shifts)
        self._refused: list[Array] = []
        self.widened = False

    def ask(self, context: ArrayLike = ()) -> Array:
        return self._most_promising(self._rng)

    def recommend(self, context: ArrayLike = ()) -> Array:
        return self._most_promising(np.random.default_rng(self._seed))

    def refuse(self, parameters: ArrayLike) -> None:
        self._refused.append(finite_vector(parameters, self.size, "parameters"))
        self._update()

    def _update(self) -> None:
        earlier, recent = self.trials[:-STALL], self.trials[-STALL:]
        best_before = max((trial.reward for trial in earlier), default=-np.inf)
        stalled = bool(earlier) and not any(
            self._goal.met_by(trial.outcomes) or trial.reward > best_before + self._goal.tolerance
            for trial in recent
        )
        shifted = any(trial.parameters[self._n_alphas :].any() for trial in recent)
        self.widened |= stalled or shifted or len(self.trials) + len(self._refused) >= PATIENCE

    def _most_promising(self, rng: np.random.Generator) -> Array:
        free = self.size if self.widened else self._n_alphas
        lower, upper = (bound[:free] for bound in self._bounds)
        known = np.vstack([self._taught, *(trial.parameters for trial in self.trials)])[:, :free]
        tried = known[len(self._taught) :]
        beliefs = self._prior.given(tried, [trial.outcomes for trial in self.trials])
        leaders = known.clip(lower, upper)
        for radius in SEARCH_RADII:
            steps = radius * rng.standard_normal((CANDIDATES, free))
            moved = (rng.choice(leaders, CANDIDATES) + steps).clip(lower, upper)
            candidates = np.vstack([leaders, moved])
            promise = self._promise(candidates, beliefs) + self._feasibility(candidates, known)
            leaders = candidates[np.argsort(-promise)[:LEADERS]]
        return np.pad(leaders[0], (0, self.size - free))

    def _promise(self, candidates: Array, beliefs: Mapping[str, Belief]) -> Array:
        """The log-probability of meeting the goal, up to a constant."""
        promise: Array = -ORDINARY * np.sum(candidates**2, axis=1)
        for name, belief in beliefs.items():
            mean, std = belief.at(candidates)
            if name == "spilt":
                promise += log_ndtr((SPILL_AIM - mean) / np.hypot(std, belief.scatter / 2))
            else:
                width = np.hypot(std, AIM)
                promise -= (mean / width) ** 2 / 2 + np.log(width)
        return promise

    def _feasibility(self, candidates: Array, known: Array) -> Array:
        """Rules out what lies nearer to a refused movement than to a performed one."""
        if not self._refused:
            return np.zeros(len(candidates))
        refused = cdist(candidates, np.array(self._refused)[:, : known.shape[1]]).min(axis=1)
        return np.where(refused <= cdist(candidates, known).min(axis=1), -np.inf, 0.0)
