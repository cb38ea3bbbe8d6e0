"""When to stop: one rule for every learner, which trusts measurements alone.

The same movement pours a few pearls more or less each time, so one good pour may be luck. A
promising movement is repeated until its mean is probably within the goal, or too near the edge.
"""

from collections.abc import Mapping, Sequence
from enum import IntEnum

import numpy as np
from scipy.special import stdtr

from primos_ros.learning.goal import SCATTER, Goal

CONFIDENCE = 0.93
MIN_POURS = 2
PROMISING = 0.7  # of the allowed miss: a mean further out is not repeated
PRECISE = 0.27  # of the allowed miss: at this standard error, more repeats are not worth a refill
PRIOR_POURS = 6  # how many repeats the first guess at the scatter is worth


class Verdict(IntEnum):
    """What to do after a rollout. The least favourable of all outcomes' verdicts holds."""

    SEARCH = 0
    REPEAT = 1
    STOP = 2


def judge(goal: Goal, movements: Sequence[Sequence[Mapping[str, float]]]) -> Verdict:
    """Judge the last of `movements`, each given as the outcomes of its pours.

    The earlier ones only tell how much equal movements scatter.
    """
    verdicts = []
    for name, (centre, allowed) in goal.bands.items():
        misses = [
            [(pour[name] - centre) / allowed for pour in pours if name in pour]
            for pours in movements
        ]
        # Larger spills scatter more, and say nothing about the scatter of small ones.
        verdicts += [_verdict(misses[-1:] if name == "spilt" else misses)] if misses[-1] else []
    return min(verdicts)


def _verdict(misses: list[list[float]]) -> Verdict:
    """By Student's t posterior of the last mean, with the scatter pooled. ±1 is allowed."""
    repeated = [pours for pours in misses if len(pours) > 1]
    freedom = PRIOR_POURS + sum(len(pours) - 1 for pours in repeated)
    squares = PRIOR_POURS * SCATTER**2 + sum(len(pours) * np.var(pours) for pours in repeated)
    count, mean = len(misses[-1]), np.mean(misses[-1])
    error = np.sqrt(squares / freedom / count)
    chance = stdtr(freedom, (1 - mean) / error) - stdtr(freedom, (-1 - mean) / error)
    if chance >= CONFIDENCE and count >= MIN_POURS:
        return Verdict.STOP
    return Verdict.REPEAT if abs(mean) <= PROMISING and error > PRECISE else Verdict.SEARCH
