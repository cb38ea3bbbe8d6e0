"""Hansen's CMA-ES, from the `cma` library, behind our interface."""

import numpy as np

from primos_ros.arrays import Array
from primos_ros.learning.learners.base import BatchLearner, Context, Exploration
from primos_ros.optional import needs


class CMAES(BatchLearner):
    """CMA-ES in coordinates where the first policy, `start`, is a standard normal.

    Args:
        batch: The population size.
    """

    def __init__(self, start: Exploration, *, batch: int = 10, seed: int = 0) -> None:
        with needs("cma", "CMA-ES"):
            import cma

        super().__init__(len(start.mean), seed, batch)
        self._origin = np.array(start.mean, dtype=float)
        self._axes, self._spread = start.axes()
        self._strategy = cma.CMAEvolutionStrategy(
            np.zeros(self.size),
            1.0,
            {
                "popsize": batch,
                # Our own generator: by default the library seeds and draws from NumPy's global one.
                "randn": lambda *shape: self._rng.standard_normal(shape),
                "seed": np.nan,
                # Both of these expect a whole population to be asked at once and told unchanged.
                "CMA_mirrors": 0,
                "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA,
                "verbose": -9,
            },
        )

    def ask(self, context: Context = ()) -> Array:
        return self._parameters(self._strategy.ask(1)[0])

    def recommend(self, context: Context = ()) -> Array:
        return self._parameters(self._strategy.mean)

    def _parameters(self, standard: Array) -> Array:
        return np.asarray(self._origin + self._axes @ (self._spread * standard))

    def _fit(self, parameters: Array, rewards: Array, contexts: Array) -> None:
        self.ask()  # the library refuses a generation for which nothing was asked
        standard = (parameters - self._origin) @ self._axes / self._spread
        self._strategy.tell(list(standard), list(-rewards), check_points=True)
