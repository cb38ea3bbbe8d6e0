"""When to stop: one rule for every learner.

The same movement pours a few pearls more or less each time, so one good pour may be luck. Every
earlier pour counts as evidence on the last movement, the more the nearer it was.
"""

from collections.abc import Mapping
from enum import IntEnum

import numpy as np
from scipy.special import stdtr

from primos_ros.learning.belief import Prior
from primos_ros.learning.checkpoint import Candidate
from primos_ros.learning.pour_goal import Goal
from primos_ros.learning.spaces import JOINT_SHIFT
from primos_ros.model import PriMo

CONFIDENCE = 0.93
MIN_POURS = 2
PROMISING = 0.7  # of the allowed miss: a movement further out is not repeated
PRECISE = 0.27  # of the allowed miss: at this standard error, more repeats are not worth a refill
PRIOR_FREEDOM = 6  # the scatter is itself a guess, so errors spread like Student's t


class Verdict(IntEnum):
    """What to do after a rollout. The least favourable of all outcomes' verdicts holds."""

    SEARCH = 0
    REPEAT = 1
    STOP = 2


class Referee:
    """Judges each measured rollout of one run, whatever learner chose it."""

    def __init__(self, goal: Goal, model: PriMo) -> None:
        self._prior = Prior(goal, model.alphas, model.outcomes)
        self._no_offset = np.zeros(model.mean_weights.size)
        self._movements = np.empty((0, model.n_components + model.mean_weights.size))
        self._results: list[Mapping[str, float]] = []

    def judge(self, movement: Candidate, outcomes: Mapping[str, float]) -> Verdict:
        """Take in a rollout, and say how likely its movement is to meet the goal on average."""
        offset = self._no_offset if movement.offset is None else movement.offset / JOINT_SHIFT
        self._movements = np.vstack([self._movements, np.append(movement.alpha, offset)])
        self._results.append(outcomes)
        verdicts = []
        for name, belief in self._prior.given(self._movements, self._results).items():
            if name in outcomes:
                (miss,), (error,) = belief.at(self._movements[-1:])
                if name == "spilt":  # the root of the mean spill, to which rare large ones add
                    miss = np.hypot(max(miss, 0.0), belief.scatter)
                verdicts.append(self._verdict(miss, error, one_sided=name == "spilt"))
        return min(verdicts)

    def _verdict(self, miss: float, error: float, one_sided: bool) -> Verdict:
        pours = len(self._results)
        freedom = PRIOR_FREEDOM + pours - 1
        too_little = 0.0 if one_sided else stdtr(freedom, (-1 - miss) / error)
        chance = stdtr(freedom, (1 - miss) / error) - too_little
        if chance >= CONFIDENCE:
            return Verdict.STOP if pours >= MIN_POURS else Verdict.REPEAT
        return Verdict.REPEAT if abs(miss) <= PROMISING and error > PRECISE else Verdict.SEARCH
