"""The default learner: model what each movement pours and spills, and try the likeliest success."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.special import log_ndtr

from primos_ros.arrays import Array
from primos_ros.learning.goal import SCATTER, Goal
from primos_ros.learning.learners.base import Learner, finite_vector
from primos_ros.model.gaussian_process import GaussianProcess, Term, linear
from primos_ros.model.outcomes import outcome_terms

AIM = 0.4  # of the tolerance: the width of the window that a proposal should hit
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
        # Nobody keeps a demonstration that spills, so one that was not weighed spilt nothing.
        spills = np.nan_to_num(outcomes.get("spilt", np.zeros(len(alphas))))
        self._taught_outcomes = {**outcomes, "spilt": spills}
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
        fitted = {name: self._fit(name, known) for name in self._goal.bands}
        processes = {name: process for name, process in fitted.items() if process}
        leaders = known.clip(lower, upper)
        for radius in SEARCH_RADII:
            steps = radius * rng.standard_normal((CANDIDATES, free))
            moved = (rng.choice(leaders, CANDIDATES) + steps).clip(lower, upper)
            candidates = np.vstack([leaders, moved])
            promise = self._promise(candidates, processes) + self._feasibility(candidates, known)
            leaders = candidates[np.argsort(-promise)[:LEADERS]]
        return np.pad(leaders[0], (0, self.size - free))

    def _fit(self, name: str, known: Array) -> GaussianProcess | None:
        """One outcome over the parameters and a last column that is 1 for rollouts."""
        taught = self._taught_outcomes.get(name, np.full(len(self._taught), np.nan))
        values = np.append(taught, [trial.outcomes.get(name, np.nan) for trial in self.trials])
        is_rollout, measured = np.arange(len(values)) >= len(taught), np.isfinite(values)
        if not measured.any():
            return None
        inputs, values = np.column_stack([known, is_rollout])[measured], values[measured]
        c = self._n_alphas
        alpha, shifts, rollout = linear(slice(c)), linear(slice(c, -1)), linear(slice(-1, None))
        terms = [
            *outcome_terms(c),
            # What has changed since teaching: a level and a slope that only rollouts share.
            Term(rollout, 0.4, 0.5),
            Term(lambda a, b: rollout(a, b) * alpha(a, b), 0.2, 0.5),
            Term(shifts, 1.0, 0.5),
        ]
        if name == "spilt":
            return GaussianProcess.fit(inputs, self._spill_level(values), terms, spread=1.0)
        spread = max(float(values.std()), 3 * self._goal.tolerance)
        noise = SCATTER * self._goal.tolerance / spread
        return GaussianProcess.fit(inputs, values, terms, noise=noise, spread=spread)

    def _spill_level(self, spilt: Array | float) -> Array:
        """1 at the limit. The root evens out the scatter of a count of pearls."""
        return np.asarray(np.sqrt(np.maximum(spilt, 0) / self._goal.max_spilt))

    def _promise(self, candidates: Array, processes: Mapping[str, GaussianProcess]) -> Array:
        """The log-probability of meeting the goal, up to a constant."""
        inputs = np.column_stack([candidates, np.ones(len(candidates))])
        promise: Array = -ORDINARY * np.sum(candidates**2, axis=1)
        for name, process in processes.items():
            mean, std = process.predict(inputs)
            if name == "spilt":
                room = self._spill_level(self._goal.max_spilt / 2) - mean
                promise += log_ndtr(room / np.hypot(std, process.noise / 2))
            else:
                width = np.hypot(std, AIM * self._goal.tolerance)
                promise -= ((mean - self._goal.target[name]) / width) ** 2 / 2 + np.log(width)
        return promise

    def _feasibility(self, candidates: Array, known: Array) -> Array:
        """Rules out what lies nearer to a refused movement than to a performed one."""
        if not self._refused:
            return np.zeros(len(candidates))
        refused = cdist(candidates, np.array(self._refused)[:, : known.shape[1]]).min(axis=1)
        return np.where(refused <= cdist(candidates, known).min(axis=1), -np.inf, 0.0)
