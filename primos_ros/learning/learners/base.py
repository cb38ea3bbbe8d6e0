"""The ask/tell interface, and what the policy-search learners share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput
from primos_ros.model.arguments import finite_numbers

Context: TypeAlias = Mapping[str, float] | ArrayLike


@dataclass(frozen=True, eq=False)
class Trial:
    """One finished rollout as a learner sees it.

    Attributes:
        parameters: (D,) what was executed, which may differ from what was asked.
        reward: Higher is better.
        outcomes: What was measured, by name.
        context: (S,) the situation in which it ran.
    """

    parameters: Array
    reward: float
    outcomes: Mapping[str, float] = field(default_factory=dict)
    context: Array = field(default_factory=lambda: np.zeros(0))


class Learner(ABC):
    """Ask for parameters, try them, tell the result. Several asks may precede their tells.

    A learner's state follows from its seed and the calls made to it, so replaying them restores it.

    Attributes:
        refines: Its next proposal after a good rollout is that movement, corrected a little.
            Other learners would leave it, so a search must repeat it for them.
    """

    refines = False

    def __init__(self, size: int, seed: int) -> None:
        self.size = size
        self.trials: list[Trial] = []
        self._rng = np.random.default_rng(seed)

    @abstractmethod
    def ask(self, context: Context = ()) -> Array:
        """The (D,) parameters to try next. Only contextual learners read `context`."""

    @abstractmethod
    def recommend(self, context: Context = ()) -> Array:
        """The (D,) parameters that the learner holds best, without exploration."""

    def tell(
        self,
        parameters: ArrayLike,
        reward: float,
        outcomes: Mapping[str, float] | None = None,
        context: Context = (),
    ) -> None:
        """Learn from the parameters that were executed.

        Raises:
            InvalidInput: The parameters have another length, or a number is not finite.
        """
        measured = dict(outcomes or {})
        if not all(map(math.isfinite, (reward, *measured.values()))):
            raise InvalidInput(
                f"A learner needs finite results, not reward {reward} and outcomes {measured}. "
                "Leave out a rollout that was not measured."
            )
        executed = finite_vector(parameters, self.size, "parameters")
        self.trials.append(Trial(executed, float(reward), measured, self._context(context)))
        self._update()

    @property
    def asks_ahead(self) -> int:
        """How many proposals can be made before a result could change the next one."""
        return 1

    def refuse(self, parameters: ArrayLike) -> None:  # noqa: B027
        """Note that `parameters` cannot be executed. Sampling learners simply draw again."""

    @abstractmethod
    def _update(self) -> None:
        """Take in the newest of `trials`."""

    def _context(self, context: Context) -> Array:
        return np.zeros(0)


class BatchLearner(Learner):
    """A learner that changes its policy after every `batch` trials."""

    def __init__(self, size: int, seed: int, batch: int) -> None:
        if batch < 3:
            raise InvalidInput(f"A batch needs at least 3 rollouts, not {batch}.")
        super().__init__(size, seed)
        self.batch = batch

    @property
    def asks_ahead(self) -> int:
        return self.batch - len(self.trials) % self.batch

    def _update(self) -> None:
        if len(self.trials) % self.batch == 0:
            batch = self.trials[-self.batch :]
            self._fit(
                np.array([trial.parameters for trial in batch]),
                np.array([trial.reward for trial in batch]),
                np.array([trial.context for trial in batch]),
            )

    @abstractmethod
    def _fit(self, parameters: Array, rewards: Array, contexts: Array) -> None:
        """Update the policy from (n, D) parameters, (n,) rewards and (n, S) contexts."""


@dataclass(frozen=True, eq=False)
class Exploration:
    """Where a search starts: N(mean, factors factorsᵀ + noise² I).

    Attributes:
        mean: (D,).
        noise: Standard deviation of each parameter on its own.
        factors: (D, K) directions in which parameters vary together.
    """

    mean: Array
    noise: float
    factors: Array | None = None

    def __post_init__(self) -> None:
        finite_vector(self.mean, np.size(self.mean), "mean")
        if not 0 < self.noise < math.inf:
            raise InvalidInput(f"The exploration noise must be positive, not {self.noise}.")

    @property
    def covariance(self) -> Array:
        """(D, D)."""
        own = self.noise**2 * np.eye(len(self.mean))
        return own if self.factors is None else own + self.factors @ self.factors.T

    def axes(self) -> tuple[Array, Array]:
        """The (D, D) principal axes as columns, and the (D,) standard deviation along each."""
        variances, axes = np.linalg.eigh(self.covariance)
        return axes, np.sqrt(variances)


def finite_vector(values: ArrayLike, size: int, name: str) -> Array:
    """A (size,) copy of `values`, or InvalidInput."""
    vector = finite_numbers(f"The {name}", values)
    if vector.shape != (size,):
        raise InvalidInput(f"The {name} must have shape ({size},), not {vector.shape}.")
    return vector
