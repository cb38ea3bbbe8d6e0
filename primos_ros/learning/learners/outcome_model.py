"""The default learner: model what each movement pours and spills, and try the likeliest success."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.special import log_ndtr

from primos_ros.arrays import Array
from primos_ros.learning.goal import Goal
from primos_ros.learning.learners.base import Learner, finite_vector
from primos_ros.model.gaussian_process import GaussianProcess, Term, linear
from primos_ros.model.outcomes import outcome_terms

AIM = 0.4  # of the tolerance: the width of the window that a proposal should hit
ORDINARY = 0.05  # log-probability given up for each squared unit away from the mean movement
REFUSED = 30.0  # the same, for lying nearer to a refused movement than to an executed one
STALL = 3  # movements without progress before widening
SHIFT_BOUND = 3.0
CANDIDATES = 400
SEARCH_RADII = (1.0, 0.5, 0.25, 0.1, 0.04)


class OutcomeLearner(Learner):
    """Gaussian processes over demonstrations and rollouts, one for each outcome and for spills.

    The parameters are α, then `n_shifts` more that stay zero until progress stalls.

    Args:
        goal: What to reach.
        alphas: (n, c) of the demonstrations.
        outcomes: Their (n,) outcomes by name, NaN where missing. Without any it starts cold.
        bounds: The lowest and highest α, (c,) each.
    """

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
        # Nobody keeps a demonstration that spills.
        self._taught_outcomes = {"spilt": np.zeros(len(alphas)), **outcomes}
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

    def _update(self) -> None:
        rewards = [trial.reward for trial in self.trials]
        if len(rewards) > STALL and self.size > self._n_alphas:
            progress = max(rewards[-STALL:]) - max(rewards[:-STALL])
            self.widened |= progress < self._goal.tolerance

    def _most_promising(self, rng: np.random.Generator) -> Array:
        known = np.vstack([self._taught, *(trial.parameters for trial in self.trials)])
        processes = {name: self._fit(name, known) for name in (*self._goal.target, "spilt")}
        free = self.widened | (np.arange(self.size) < self._n_alphas)
        leaders = np.clip(known, *self._bounds)
        for radius in SEARCH_RADII:
            steps = radius * free * rng.standard_normal((CANDIDATES, self.size))
            moved = np.clip(rng.choice(leaders, CANDIDATES) + steps, *self._bounds)
            candidates = np.vstack([leaders, moved])
            leaders = candidates[np.argsort(-self._promise(candidates, processes, known))[:10]]
        return np.array(leaders[0])

    def _fit(self, name: str, known: Array) -> GaussianProcess | None:
        taught = self._taught_outcomes.get(name, np.full(len(self._taught), np.nan))
        values = np.append(taught, [trial.outcomes.get(name, np.nan) for trial in self.trials])
        executed = np.arange(len(values)) >= len(taught)
        measured = np.isfinite(values)
        if not measured.any():
            return None
        inputs, c = np.column_stack([known, executed])[measured], self._n_alphas
        alpha, flag, shifts = linear(slice(c)), linear(slice(-1, None)), linear(slice(c, -1))
        terms = [
            *outcome_terms(c),
            Term(flag, 0.4, 0.5),
            Term(lambda a, b: flag(a, b) * alpha(a, b), 0.2, 0.5),
            Term(shifts, 1.0, 0.5),
        ]
        if name == "spilt":
            return GaussianProcess.fit(
                inputs, np.sqrt(values[measured]), terms, spread=2.0, noise=0.3
            )
        spread = max(float(values[measured].std()), 3 * self._goal.tolerance)
        noise = 0.5 * self._goal.tolerance / spread
        return GaussianProcess.fit(inputs, values[measured], terms, noise=noise, spread=spread)

    def _promise(
        self, candidates: Array, processes: Mapping[str, GaussianProcess | None], known: Array
    ) -> Array:
        inputs = np.column_stack([candidates, np.ones(len(candidates))])
        promise = -ORDINARY * np.sum(candidates**2, axis=1)
        for name, process in processes.items():
            if process is None:
                continue
            mean, std = process.predict(inputs)
            if name == "spilt":
                promise += log_ndtr((np.sqrt(self._goal.max_spilt / 2) - mean) / (std + 0.1))
            else:
                width = np.hypot(std, AIM * self._goal.tolerance)
                promise -= ((mean - self._goal.target[name]) / width) ** 2 / 2 + np.log(width)
        if self._refused:
            nearest = cdist(candidates, self._refused).min(axis=1)
            promise -= REFUSED * (nearest <= cdist(candidates, known).min(axis=1))
        return np.asarray(promise)
