"""A cheap test task for policy search: two planar arms of six unit links follow two targets.

The arms share a base at the origin and point along +y at zero angles. An action is the twelve
relative joint angles in rad; a policy is (12, 11) weights on Gaussian features of the step.
"""

import numpy as np

from primos_ros.arrays import Array
from primos_ros.learning.learners import Exploration

JOINTS = 12
GROUPS = np.arange(JOINTS) // 3
SCALE = 0.3  # rad, the first exploration

_STEPS = np.arange(1, 26)
_BUMPS = np.exp(-0.5 * ((_STEPS[:, None] - np.arange(-3, 28, 3)) / 3) ** 2)
FEATURES = _BUMPS / _BUMPS.sum(axis=1, keepdims=True)

_PHASE = (_STEPS - 1) / 24
_COS, _SIN = np.cos(2 * np.pi * _PHASE), np.sin(2 * np.pi * _PHASE)
_TARGETS = np.stack([_COS - 2.5 + 1j * (3.5 + _SIN), 2 + _PHASE + 1j * (3 + _SIN)], axis=1)


def cost(actions: Array) -> float:
    """The mean distance from hand to target for (25, 12) actions."""
    headings = np.cumsum(actions.reshape(len(_STEPS), 2, -1), axis=2)
    hands = 1j * np.exp(1j * headings).sum(axis=2)
    return float(np.abs(hands - _TARGETS).mean())


def factored_start(n_factors: int, seed: int) -> Exploration:
    """GrouPS's first policy: half of the variance in random factors, half in noise."""
    if n_factors == 0:
        return Exploration(np.zeros(JOINTS), SCALE)
    factors = np.random.default_rng([seed, 1]).standard_normal((JOINTS, n_factors))
    half = SCALE / np.sqrt(2)
    return Exploration(np.zeros(JOINTS), half, factors * half / np.sqrt(n_factors))
