"""When to stop: one rule for every learner, which trusts measurements alone.

The same movement pours a few pearls more or less each time, so one good pour may be luck. A
promising movement is repeated until its mean is probably within the goal, or probably not.
"""

from collections.abc import Mapping, Sequence
from enum import Enum, auto

import numpy as np
from scipy.special import stdtr

from primos_ros.learning.goal import Goal

CONFIRMED = 0.9
PROMISING = 0.6
MIN_POURS = 2
MAX_POURS = 5
PRIOR_SCATTER = 0.5  # of the tolerance
PRIOR_POURS = 6  # how many repeats that guess is worth


class Verdict(Enum):
    """What to do after a rollout."""

    SEARCH = auto()
    REPEAT = auto()
    STOP = auto()


def judge(goal: Goal, movements: Sequence[Sequence[Mapping[str, float]]]) -> Verdict:
    """Judge the last of `movements`, each given as the outcomes of its pours.

    The earlier ones only tell how much equal movements scatter.
    """
    pours = movements[-1]
    spills = [pour["spilt"] for pour in pours if "spilt" in pour]
    if spills and np.mean(spills) >= goal.max_spilt:
        return Verdict.SEARCH
    chance = np.prod([_chance_within(goal, name, movements) for name in goal.target])
    if chance >= CONFIRMED and len(pours) >= MIN_POURS:
        return Verdict.STOP
    return Verdict.REPEAT if chance >= PROMISING and len(pours) < MAX_POURS else Verdict.SEARCH


def _chance_within(
    goal: Goal, name: str, movements: Sequence[Sequence[Mapping[str, float]]]
) -> float:
    """Student's t posterior of the last movement's mean, with the scatter pooled over all."""
    values = [np.array([pour[name] for pour in pours]) for pours in movements]
    freedom = PRIOR_POURS + sum(len(pours) - 1 for pours in values)
    squares = PRIOR_POURS * (PRIOR_SCATTER * goal.tolerance) ** 2
    squares += sum(len(pours) * pours.var() for pours in values)
    error = np.sqrt(squares / freedom / len(values[-1]))
    edges = goal.target[name] + np.array([-goal.tolerance, goal.tolerance])
    below, above = stdtr(freedom, (edges - values[-1].mean()) / error)
    return float(above - below)
