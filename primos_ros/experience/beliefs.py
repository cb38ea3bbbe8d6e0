"""What the evidence says about a goal: which movements meet it, and which are worth a try."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy.special import erfcx, log_ndtr, ndtr

from primos_ros.arrays import Array
from primos_ros.experience.memory import Memory
from primos_ros.experience.regression.evidence import Evidence, Fit
from primos_ros.experience.regression.features import Features
from primos_ros.experience.regression.hand import Hand
from primos_ros.experience.regression.outliers import far_from_all
from primos_ros.model import Prediction, PriMo
from primos_ros.tasks.goal import Condition, Goal, Maximise, Mishap, Near

AIM = 0.3  # of a tolerance: the width of the window that a proposal should hit
MISHAP_AIM = 0.5**0.5  # half the limit, on the scale of mishaps
CAUTION = 3.0  # how much more a limit counts than a gain, for only a sure answer is given
LIKELY = 0.9
TOWARDS = 0.1  # how much a probe cares for its squared miss, in units of the outcome's spread
RANGE = 5.0  # tolerances to either side of a target, within which no value is a surprise


class Beliefs:
    """The regressions of a goal's outcomes. The learner and the stopping rule share them."""

    def __init__(self, evidence: Evidence, goal: Goal, context: Mapping[str, float]) -> None:
        self.evidence, self.goal, self.context = evidence, goal, context

    @cached_property
    def fits(self) -> dict[str, Fit]:
        """For each of the goal's outcomes that was ever measured."""
        fits = {name: self._fit(name, each) for name, each in self.goal.conditions.items()}
        return {name: fit for name, fit in fits.items() if fit}

    @cached_property
    def unexplored(self) -> list[str]:
        """The targets with too few values to steer by: k targets take k slopes, so k + 1 values.

        There are none if the last rollout met the goal all the same.
        """
        goal, last = self.goal, [each.outcomes for each in self.evidence.rollouts[-1:]]
        if any(goal.measured_in(each) and goal.met_by(each) for each in last):
            return []
        known = {name: len(self.fits[name].values) for name in goal.target if name in self.fits}
        return [name for name, count in known.items() if count <= len(goal.target)]

    def doubted(self) -> set[Memory]:
        """The rollouts with a reading that the regressions leave out."""
        return {self.evidence.rollouts[row] for fit in self.fits.values() for row in fit.doubted}

    def last_is_absurd(self) -> bool:
        """Whether a reading of the last rollout lies far beyond all others. It fits nothing."""
        known = [*self.evidence.taught, *self.evidence.rollouts]
        return any(
            far_from_all(
                np.array([each.outcomes[name] for each in known if name in each.outcomes]),
                np.array(self._expected(condition)),
            )[-1]
            for name, condition in self.goal.conditions.items()
            if not isinstance(condition, Mishap)
        )

    def chance(self, features: Features) -> Array:
        """The (m,) probabilities that the mean outcomes keep every target and limit."""
        chance = np.ones(len(features.alpha))
        for name, (process, _, _) in self.fits.items():
            condition = self.goal.conditions[name]
            mean, std = process.at_each_scatter(features)
            low, high = condition.bounds
            below = (high - mean) / std
            if isinstance(condition, Mishap):  # the mean of a square includes the scatter's
                room = 1 - process.scatters**2
                below = (np.sign(room) * np.sqrt(np.abs(room)) - mean) / std
            chance *= (ndtr(below) - ndtr((low - mean) / std)) @ process.odds
        return chance

    def promise(self, features: Features, *, exact: bool = False) -> Array:
        """(m,) logarithms of how much each movement is worth trying, up to a constant.

        That is the chance of meeting the goal well, times the gain to expect where an outcome is
        optimised. With `exact`, being unsure is no excuse for a predicted miss. Otherwise,
        for an `unexplored` target, it is how much the movement would teach.
        """
        promise = np.zeros(len(features.alpha))
        weight = CAUTION if self.goal.optimised else 1.0
        for name, (process, _, _) in self.fits.items():
            condition, (mean, std) = self.goal.conditions[name], process.at(features)
            if isinstance(condition, Maximise):
                promise += self.log_gain(features)
            elif isinstance(condition, Near) and name in self.unexplored and not exact:
                promise += np.log(std) - TOWARDS * ((mean - condition.value) / process.spread) ** 2
            elif isinstance(condition, Near):
                width = np.hypot(std, AIM * condition.tolerance)
                miss = (mean - condition.value) / (AIM * condition.tolerance if exact else width)
                promise -= weight * (miss**2 / 2 + np.log(width / condition.tolerance))
            else:
                low, high = (
                    (-np.inf, MISHAP_AIM) if isinstance(condition, Mishap) else condition.bounds
                )
                room = np.minimum(high - mean, mean - low)
                promise += weight * log_ndtr(room / np.hypot(std, process.scatter() / 2))
        return promise

    def merit(self, features: Features) -> Prediction:
        """The optimised outcome, with the sign that makes more better."""
        name = self.goal.optimised or ""
        condition, (mean, std) = self.goal.conditions[name], self.fits[name].process.at(features)
        return Prediction(getattr(condition, "sign", 1.0) * mean, std)

    def log_gain(self, features: Features) -> Array:
        """(m,) logarithms of the expected improvement on the best movement so far."""
        mean, std = self.merit(features)
        z = ((mean - self._to_beat) / std).clip(-1e4, 30)
        # φ(z) + z Φ(z), written so that it does not underflow far below the best.
        scaled = (2 * np.pi) ** -0.5 + z * erfcx(-z / 2**0.5) / 2
        return np.asarray(np.log(std * scaled.clip(1e-12)) - z**2 / 2)

    @cached_property
    def _to_beat(self) -> float:
        features = self.evidence.features(*self.evidence.known_movements(), self.context)
        merit, allowed = self.merit(features).mean, self.chance(features) >= LIKELY
        return float(merit[allowed].max() if allowed.any() else merit.min())

    def _fit(self, name: str, condition: Condition) -> Fit | None:
        if isinstance(condition, Mishap):
            return self.evidence.fit_mishap(name, condition.limit)
        return self.evidence.fit(name, self._expected(condition))

    @staticmethod
    def _expected(condition: Condition) -> tuple[float, ...]:
        if isinstance(condition, Maximise | Mishap):
            return ()
        reach = RANGE * condition.tolerance
        return condition.value - reach, condition.value + reach


class Knowledge:
    """The rollouts of one search and those before it. A regression is fitted once a rollout."""

    def __init__(
        self, model: PriMo, goal: Goal, remembered: Sequence[Memory] = (), hand: Hand | None = None
    ) -> None:
        self._model, self.goal, self._hand = model, goal, hand
        self.remembered = list(remembered)
        self.tried: list[Memory] = []
        self._evidence: Evidence | None = None

    def add(self, memory: Memory) -> None:
        """Take in one more rollout of this search."""
        self.tried.append(memory)
        self._evidence = None

    def beliefs(self, context: Mapping[str, float]) -> Beliefs:
        """What all of it says about movements in this context."""
        if self._evidence is None:
            rollouts = self.remembered + self.tried
            self._evidence = Evidence(self._model, rollouts, len(self.tried), self._hand)
        return Beliefs(self._evidence, self.goal, context)
