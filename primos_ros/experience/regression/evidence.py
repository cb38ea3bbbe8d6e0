"""Demonstrations and rollouts as one table, with a regression for each outcome."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.experience.memory import Memory, finite_values
from primos_ros.experience.regression.features import Encoder, Features
from primos_ros.experience.regression.hand import Hand
from primos_ros.experience.regression.kernel import Source
from primos_ros.experience.regression.outliers import without_outliers
from primos_ros.experience.regression.process import (
    Measurements,
    Process,
    ScatterGuess,
    latest_and_spread,
)
from primos_ros.model import PriMo

MAX_ROLLOUTS = 240  # in one regression
MAX_DEMONSTRATIONS = 100
COVERED = 0.3  # of the demonstrations' variation in α
FEW = 5  # values, which cannot tell how much an outcome varies
TAUGHT_SCATTER = 0.4  # a demonstration's, against a rollout's: things may have got worse since
MISHAP_SCATTER = ScatterGuess(0.3, 0.4, unusual=1e-4)


class Fit(NamedTuple):
    """The regression of one outcome.

    Attributes:
        values: Those that it rests on.
        doubted: The indices of the rollouts whose value it left out as not credible.
    """

    process: Process
    values: Array
    doubted: frozenset[int]


class Evidence:
    """What `model`'s demonstrations and some rollouts say. Each regression is fitted once.

    Args:
        rollouts: In order.
        recent: How many of the last ones may share a change that the others do not show.
        hand: The robot's, where it is known. With it, fewer rollouts say as much.
    """

    def __init__(
        self,
        model: PriMo,
        rollouts: Sequence[Memory],
        recent: int,
        hand: Hand | None = None,
    ) -> None:
        self.model, self.rollouts = model, rollouts
        self.taught = demonstrations(model)
        self._first_recent = len(rollouts) - recent
        self._encoder = Encoder(model, [each.context for each in (*self.taught, *rollouts)], hand)
        self._fits: dict[tuple[str, float | None], Fit | None] = {}

    def features(
        self, alphas: Array, offsets: Array | None, context: Mapping[str, float]
    ) -> Features:
        """Of (m, c) α with (m, d·f) offsets, all in one context."""
        return self._encoder(alphas, offsets, [context])

    def features_of(self, memories: Sequence[Memory]) -> Features:
        """Of rollouts, each in its own context."""
        return self._encoder(*self.movements(memories), [each.context for each in memories])

    def movements(self, memories: Sequence[Memory]) -> tuple[Array, Array]:
        """The (m, c) α and (m, d·f) offsets of rollouts."""
        none = np.zeros(self.model.mean_weights.size)
        offsets = [none if each.offset is None else each.offset for each in memories]
        return np.array([each.alpha for each in memories]), np.array(offsets)

    def known_movements(self) -> tuple[Array, Array]:
        """The α and offsets of the demonstrations and of the rollouts that a regression reads."""
        rows = latest_and_spread(len(self.rollouts), MAX_ROLLOUTS)
        return self.movements([*self.taught, *(self.rollouts[row] for row in rows)])

    def fit(self, name: str, expected: Sequence[float] = ()) -> Fit | None:
        """The regression of an outcome, or None if it was never measured.

        Args:
            expected: Values that would be no surprise. They give its size while few are known.
        """
        if (name, None) not in self._fits:
            self._fits[name, None] = self._fit(name, np.array(expected))
        return self._fits[name, None]

    def fit_mishap(self, name: str, limit: float) -> Fit | None:
        """The regression of a mishap on `mishap_scale`, or None if no rollout measured it."""
        if (name, limit) not in self._fits:
            measured, rows = self._measurements(name, taught_default=0.0)
            fit = None
            if rows.max(initial=-1) >= 0:
                values = mishap_scale(measured.values / limit)
                measured = measured._replace(values=values, noisiness=np.maximum(values - 0.5, 1))
                fit = Fit(Process(measured, 1.0, MISHAP_SCATTER), values, frozenset())
            self._fits[name, limit] = fit
        return self._fits[name, limit]

    def _fit(self, name: str, expected: Array) -> Fit | None:
        if not any(name in each.outcomes for each in (*self.taught, *self.rollouts)):
            return None

        def fit(some: Measurements) -> Process:
            values = some.values
            # Movements that lie close together understate how much the outcome varies.
            covered = float(some.features.alpha.var(axis=0).sum()) ** 0.5
            spread = float(values.std()) / float(np.clip(covered / COVERED, 0.1, 1))
            if len(expected) and (len(values) < FEW or not spread):
                spread = max(spread, float(np.abs(expected - values.mean()).max()))
            spread = max(spread, 1e-9 * float(np.abs(values).max())) or 1.0
            step = _resolution(values[some.sources > Source.DEMONSTRATION])
            return Process(some, spread, ScatterGuess(least=0.3 * step / spread))

        measured, rows = self._measurements(name)
        process, kept = without_outliers(measured, expected, fit)
        return Fit(process, measured.values[kept], frozenset(rows[~kept].tolist()) - {-1})

    def _measurements(
        self, name: str, taught_default: float | None = None
    ) -> tuple[Measurements, Array]:
        """Also each one's index among the rollouts, which is -1 for a demonstration."""
        taught = [m for m in self.taught if name in m.outcomes or taught_default is not None]
        taught = [taught[i] for i in latest_and_spread(len(taught), MAX_DEMONSTRATIONS)]
        rows = [row for row, each in enumerate(self.rollouts) if name in each.outcomes]
        rows = [rows[i] for i in latest_and_spread(len(rows), MAX_ROLLOUTS)]
        chosen = [*taught, *(self.rollouts[row] for row in rows)]
        sources = np.array([Source.DEMONSTRATION] * len(taught) + list(map(self._source, rows)))
        values = np.array([each.outcomes.get(name, taught_default) for each in chosen])
        noisiness = np.where(sources == Source.DEMONSTRATION, TAUGHT_SCATTER, 1.0)
        measured = Measurements(self.features_of(chosen), sources, values, noisiness)
        return measured, np.array([-1] * len(taught) + rows)

    def _source(self, row: int) -> Source:
        if self.rollouts[row].carried_over:
            return Source.EARLIER_MODEL
        return Source.RECENT if row >= self._first_recent else Source.REMEMBERED


def mishap_scale(shares: Array) -> Array:
    """Amounts, as shares of their limit, so that 0 stays 0 and 1 stays 1.

    The root evens out the scatter of a count, and the logarithm keeps a huge amount in bounds.
    """
    return np.asarray(np.arcsinh(np.sqrt(shares.clip(0)) / 2) / np.arcsinh(0.5))


def demonstrations(model: PriMo) -> list[Memory]:
    """What was taught, in the form of rollouts."""

    def row(columns: Mapping[str, Array], index: int) -> dict[str, float]:
        return finite_values({name: values[index] for name, values in columns.items()})

    outcomes, contexts = model.outcomes, model.contexts
    return [
        Memory(alpha, None, row(outcomes, index), row(contexts, index))
        for index, alpha in enumerate(model.alphas)
    ]


def _resolution(values: Array) -> float:
    """The step in which the values come, as from a scale that shows whole grams; or 0."""
    distinct = np.unique(values.round(9))
    if not distinct.any():
        return 0.0
    step = float(np.diff(distinct).min()) if len(distinct) > 2 else 1.0
    return step if np.allclose(distinct / step, (distinct / step).round(), 0, 1e-4) else 0.0
