"""When to stop: one rule for every learner.

The same movement gives a little more or less each time, so one good rollout may be luck. Every
earlier rollout counts as evidence on the last movement, the more the nearer it was.
"""

import math
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from itertools import takewhile

import numpy as np

from primos_ros.experience import Memory
from primos_ros.experience.beliefs import Beliefs, Knowledge
from primos_ros.learning.checkpoint import Candidate
from primos_ros.model.outcomes.outcome_model import MIN_MEASURED
from primos_ros.model.precision import to_precision
from primos_ros.tasks.goal import Maximise, Near

CONFIDENCE = 0.98  # above the 95% promised, since the regression's assumptions never quite hold
# Where the scatter may exceed a tolerance. If it has a long tail, a run that has not yet met the
# tail underrates both the scatter and its own miss.
NOISY_CONFIDENCE = 0.995
MIN_ROLLOUTS = 2
CONTEXTS = 3  # in a row in which the goal must be met, where the context varies
HOPEFUL = 0.4  # a movement with less chance is not repeated,
PROMISING = 0.7  # nor is one that misses by more of a tolerance,
MAX_REPEATS = 12  # nor one that this many rollouts left in doubt
HOPELESS = 2.5  # tolerances: a movement that missed by more needs no regression
STANDARD_ERRORS = 2.5  # that must fit into a tolerance for a claim
REPEATS_FOR_SCATTER = 4
SMALL_GAIN = 0.02  # of an optimised outcome's spread, unless it has a tolerance


class Verdict(Enum):
    """What to do after a rollout."""

    SEARCH = auto()
    REPEAT = auto()  # the movement is promising: perform it again, or one very like it
    CHECK = auto()  # a reading is in doubt: perform exactly this movement again
    STOP = auto()
    GIVE_UP = auto()  # the scatter puts a tolerance out of reach


class Referee:
    """Judges the last rollout of a search, whatever learner chose it.

    Args:
        budget: The rollouts that the search may take.
        patience: Rollouts without a gain, after which an optimised outcome is at its best.
    """

    def __init__(self, knowledge: Knowledge, budget: int, patience: int = 6) -> None:
        self._knowledge, self._goal = knowledge, knowledge.goal
        self._budget, self._patience = budget, patience

    def verdict(self, *, thorough: bool = True) -> Verdict:
        """What to do next. Unless `thorough`, a clear miss costs no regression."""
        if not (tried := self._knowledge.tried):
            return Verdict.SEARCH
        repeats = repeats_of(tried[-1], tried[::-1], in_a_row=True)
        beliefs = self._knowledge.beliefs(tried[-1].context)
        if not thorough and not self._goal.optimised and self._hopeless(mean_outcomes(repeats)):
            return Verdict.CHECK if not repeats[1:] and beliefs.last_is_absurd() else Verdict.SEARCH
        doubted = beliefs.doubted()
        if tried[-1] in doubted:
            return Verdict.CHECK if len(repeats) == 1 else Verdict.SEARCH
        if self._goal.optimised:
            return Verdict.STOP if self._converged(beliefs) and self.answer() else Verdict.SEARCH
        if self.answer():
            return Verdict.STOP
        if verdict := self._verdict_on_scatter(beliefs, repeats):
            return verdict
        credible = [each for each in repeats if each not in doubted]
        return Verdict.REPEAT if self._promising(beliefs, credible) else Verdict.SEARCH

    def answer(self) -> list[Memory]:
        """The rollouts of the movement that is confirmed to meet the goal; none if none is."""
        knowledge = self._knowledge
        exact = [each for each in knowledge.remembered if not each.carried_over] + knowledge.tried
        if not knowledge.tried or len(exact) < MIN_ROLLOUTS:
            return []
        beliefs = knowledge.beliefs(exact[-1].context)
        if any(len(beliefs.fits[name].values) < MIN_MEASURED for name in self._goal.required):
            return []
        if self._goal.optimised:
            return self._best(beliefs, exact)
        varied = any(not each.same_context(exact[-1]) for each in exact[-CONTEXTS:])
        last = knowledge.tried[-(CONTEXTS if varied else 1) :]
        if varied and len(last) < CONTEXTS:
            return []
        credible = [each for each in knowledge.tried[::-1] if each not in beliefs.doubted()]
        repeats = [repeats_of(each, credible) for each in last]
        sure = beliefs.chance(beliefs.evidence.features_of(last)).min() >= self._confidence(beliefs)
        seen = all(each and self._goal.met_by(mean_outcomes(each)) for each in repeats)
        return repeats[-1] if sure and seen else []

    def on_scatter(self, *, reached: bool) -> str:
        """Sentences on the outcomes that scatter too much for their tolerance; or nothing."""
        if len(self._knowledge.tried) < (MIN_ROLLOUTS if reached else 2 * REPEATS_FOR_SCATTER - 2):
            return ""
        sentences = []
        for name, scatter, tolerance in self._scatters(self._knowledge.beliefs({}), 0.5):
            said = f"Single rollouts scatter by about {to_precision(scatter, scatter)} in {name}"
            needed = _rollouts_needed(scatter, tolerance)
            if reached and scatter > tolerance / 2:
                sentences.append(f"{said}, so only their mean keeps the tolerance.")
            elif not reached and needed > self._budget / 3:
                sentences.append(
                    f"{said}, which puts the tolerance of {tolerance:g} out of reach: confirming "
                    f"it takes {needed} or more at the target. Widen it, or allow more rollouts."
                )
        return " ".join(sentences)

    def _confidence(self, beliefs: Beliefs) -> float:
        noisy = any(scatter > tolerance for _, scatter, tolerance in self._scatters(beliefs, 0.9))
        return NOISY_CONFIDENCE if noisy else CONFIDENCE

    def _best(self, beliefs: Beliefs, exact: list[Memory]) -> list[Memory]:
        goal, doubted = self._goal, beliefs.doubted()
        credible = [m for m in exact if m not in doubted and goal.measured_in(m.outcomes)]
        if not (fitting := [each for each in credible if goal.met_by(each.outcomes)]):
            return []
        features = beliefs.evidence.features(*beliefs.evidence.movements(fitting), beliefs.context)
        sure = beliefs.chance(features) >= CONFIDENCE
        best = int(np.where(sure, beliefs.merit(features).mean, -np.inf).argmax())
        return repeats_of(fitting[best], credible) if sure[best] else []

    def _converged(self, beliefs: Beliefs) -> bool:
        name, tried, doubted = self._goal.optimised or "", self._knowledge.tried, beliefs.doubted()
        condition = self._goal.conditions[name]
        least = beliefs.evidence.model.n_components + self._patience
        if not isinstance(condition, Maximise) or len(self._knowledge.remembered + tried) <= least:
            return False
        merits = [
            condition.sign * each.outcomes[name]
            if name in each.outcomes and each not in doubted and self._goal.met_by(each.outcomes)
            else -math.inf
            for each in beliefs.evidence.rollouts
        ]
        gain = condition.tolerance or SMALL_GAIN * beliefs.fits[name].process.spread
        before, since = merits[: -self._patience], merits[-self._patience :]
        return len(tried) >= self._patience and max(since) <= max(before) + gain

    def _verdict_on_scatter(self, beliefs: Beliefs, repeats: list[Memory]) -> Verdict | None:
        """A regression may take its own misfit for scatter, so true repeats have the last word."""
        tried = self._knowledge.tried
        if len(tried) < REPEATS_FOR_SCATTER + 2 or not tried[-1].same_context(tried[-2]):
            return None
        for name, scatter, tolerance in self._scatters(beliefs, 0.1):
            if _rollouts_needed(scatter, tolerance) <= 2 * self._budget:
                continue
            seen = float(np.std([each.outcomes[name] for each in repeats])) if repeats[1:] else None
            if seen is not None and _rollouts_needed(seen, tolerance) <= self._budget:
                continue
            if len(repeats) >= REPEATS_FOR_SCATTER:
                return Verdict.GIVE_UP
            if repeats[1:] or len(tried) % (REPEATS_FOR_SCATTER + 2) == 0:
                return Verdict.CHECK
        return None

    def _scatters(self, beliefs: Beliefs, quantile: float) -> list[tuple[str, float, float]]:
        return [
            (name, beliefs.fits[name].process.scatter(quantile), condition.tolerance)
            for name, condition in self._goal.conditions.items()
            if isinstance(condition, Near)
        ]

    def _hopeless(self, outcomes: Mapping[str, float]) -> bool:
        conditions = self._goal.conditions.items()
        return any(c.cost(outcomes[name]) > HOPELESS for name, c in conditions if name in outcomes)

    def _promising(self, beliefs: Beliefs, repeats: list[Memory]) -> bool:
        features = beliefs.evidence.features_of(repeats[:1])
        chance = float(beliefs.chance(features)[0])
        if len(repeats) >= MAX_REPEATS or chance < HOPEFUL:
            return False
        return (chance >= CONFIDENCE or self._goal.met_by(mean_outcomes(repeats))) and all(
            condition.cost(beliefs.fits[name].process.at(features).mean[0]) <= PROMISING
            for name, condition in self._goal.conditions.items()
            if isinstance(condition, Near)
        )


def repeats_of(one: Memory, among: Sequence[Memory], in_a_row: bool = False) -> list[Memory]:
    """The rollouts of the same movement in the same context; `in_a_row`, only the first run."""
    movement = Candidate(one.alpha, one.offset)

    def same(other: Memory) -> bool:
        return one.same_context(other) and movement.same_as(Candidate(other.alpha, other.offset))

    return list((takewhile if in_a_row else filter)(same, among))


def mean_outcomes(rollouts: Sequence[Memory]) -> dict[str, float]:
    """Each outcome's mean over the rollouts in which it was measured."""
    names = dict.fromkeys(name for each in rollouts for name in each.outcomes)
    return {
        name: float(np.mean([each.outcomes[name] for each in rollouts if name in each.outcomes]))
        for name in names
    }


def _rollouts_needed(scatter: float, tolerance: float) -> int:
    return math.ceil((STANDARD_ERRORS * scatter / tolerance) ** 2)
