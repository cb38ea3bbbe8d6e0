"""Group factor policy search (GrouPS): Luck et al., Sparse Latent Space Policy Search (2016)."""

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput
from primos_ros.learning.learners.base import BatchLearner, Context, Exploration
from primos_ros.learning.learners.group_factors import Gamma, GroupFactorFit, Priors

SWEEPS = 10
VAGUE = 1e-3
REVIVAL = 0.1  # of the noise, added to the factors before a fit: a pruned one would stay zero


class GrouPS(BatchLearner):
    """Explores Θ = M + W Z + E: K factors shared by groups of rows, and noise for each group.

    The action at step t is Θ φ_t, and the parameters are Θ, (D, J), flattened.

    Args:
        start: The first policy of one column of Θ. Without factors, K = 0.
        groups: (D,) a label for each row, such as its joint or limb.
        features: (T, J) φ_t.
        redraw: Draw Z and E anew at every step, as published. The parameters then hold one Θ for
            each step, (T, D, J) flattened.
        batch: Rollouts per update.
        keep: How many of them are fitted.
        inflation: Factor on the exploration's variance after each fit. By default 1.1, or 1.01
            with `redraw`, where selection narrows the noise so little that 1.1 diverges.
        damped: The old noise level counts as much as the batch.
        rotate: Turn the factors to sparse axes. It makes them readable; learning does not need it.

    Attributes:
        mean: (D, J) M.
        factors: (D, K) W.
        precision: (G,) τ, the inverse noise variance of each group, in the labels' sorted order.

    Raises:
        InvalidInput: A feature vector is zero, or the sizes disagree.
    """

    def __init__(
        self,
        start: Exploration,
        groups: ArrayLike,
        features: ArrayLike,
        *,
        redraw: bool = False,
        batch: int = 30,
        keep: int = 10,
        inflation: float | None = None,
        damped: bool = False,
        rotate: bool = False,
        seed: int = 0,
    ) -> None:
        self._features = np.array(features, dtype=float, ndmin=2)
        self._norms = np.linalg.norm(self._features, axis=1, keepdims=True)
        if not np.all(np.isfinite(self._norms) & (self._norms > 0)):
            raise InvalidInput("Every step needs a finite feature vector that is not zero.")
        rows, (steps, columns) = len(start.mean), self._features.shape
        if np.shape(groups) != (rows,):
            raise InvalidInput(f"Give one group for each of {rows} rows, not {np.shape(groups)}.")
        if not 1 <= keep <= batch:
            raise InvalidInput(f"Cannot keep {keep} rollouts of a batch of {batch}.")
        self._draws = steps if redraw else 1
        super().__init__(self._draws * rows * columns, seed, batch)
        labels, self._group = np.unique(groups, return_inverse=True)
        self._inflation = inflation or (1.01 if redraw else 1.1)
        self._damped, self._rotate = damped, rotate
        self.mean: Array = np.outer(start.mean, np.ones(columns))
        self.factors = np.zeros((rows, 0)) if start.factors is None else start.factors.copy()
        self.precision: Array = np.full(len(labels), start.noise**-2)

        # One Θ for a whole rollout gives J independent observations of a row, not T.
        ranked = np.log(keep + 0.5) - np.log(np.arange(1, keep + 1))
        per_rollout = ranked * ranked.sum() / (ranked @ ranked)
        self._sample_weights = np.repeat(per_rollout, steps) * (1 if redraw else columns / steps)
        self._keep = keep

    @classmethod
    def on_primitive(
        cls, start: Exploration, groups: ArrayLike, *, batch: int = 10, seed: int = 0
    ) -> "GrouPS":
        """GrouPS on a primitive's flat weights, one sample a rollout, without inflation."""
        return cls(
            start, groups, 1.0, batch=batch, keep=batch // 2, inflation=1, damped=True, seed=seed
        )

    def ask(self, context: Context = ()) -> Array:
        (rows, n_factors), columns = self.factors.shape, self.mean.shape[1]
        latents = self._rng.standard_normal((self._draws, n_factors, columns))
        noise = self._rng.standard_normal((self._draws, rows, columns))
        noise /= np.sqrt(self.precision[self._group, None])
        return np.asarray(self.mean + self.factors @ latents + noise).ravel()

    def recommend(self, context: Context = ()) -> Array:
        return np.tile(self.mean.ravel(), self._draws)

    def actions(self, parameters: Array) -> Array:
        """The (T, D) actions of a rollout with these parameters."""
        policies = parameters.reshape(self._draws, *self.mean.shape)
        return np.asarray(policies @ self._features[:, :, None])[:, :, 0]

    def _fit(self, parameters: Array, rewards: Array, contexts: Array) -> None:
        best = parameters[np.argsort(-rewards, kind="stable")[: self._keep]]
        variance = float(np.mean(1 / self.precision[self._group]))
        jitter = REVIVAL * np.sqrt(variance) * self._rng.standard_normal(self.factors.shape)
        factors = self.factors + jitter
        observations = self._sample_weights.sum() * np.bincount(self._group)
        shape = observations / 2 if self._damped else VAGUE
        fit = GroupFactorFit(
            np.vstack([self.actions(rollout) / self._norms for rollout in best]),
            np.tile(self._features / self._norms, (self._keep, 1)),
            self._sample_weights,
            self._group,
            self.mean,
            factors,
            self.precision,
            Priors(
                mean_variance=100 * (variance + float(np.sum(factors**2)) / len(factors)),
                sparsity=Gamma(VAGUE, VAGUE * variance),
                precision=Gamma(shape, shape / self.precision),
            ),
        )
        fit.run(SWEEPS, rotate=self._rotate)
        self.mean = fit.mean
        self.factors = np.sqrt(self._inflation) * fit.factors
        self.precision = fit.precision.mean / self._inflation
