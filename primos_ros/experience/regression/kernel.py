"""How alike the outcomes of two movements are: a sum of terms, each of a size to be fitted."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.experience.regression.features import Features

SLOPE_RIDGE = 0.1
OFFSET_WEIGHT = 0.3  # of a unit of offset, against a unit of α


class Source(IntEnum):
    """Where a measurement comes from. A prediction is for one more recent rollout."""

    DEMONSTRATION = 0
    EARLIER_MODEL = 1
    REMEMBERED = 2
    RECENT = 3


class Term(NamedTuple):
    """One summand, with a log-normal prior on its size.

    Attributes:
        columns: (m, k) what it depends on.
        scale: The prior's median standard deviation, in units of the outcome's spread.
        log_std: The prior's standard deviation of log(scale).
        curved: It is a smooth function of the columns, and not a plane.
    """

    columns: Array
    scale: float
    log_std: float
    curved: bool = False

    def between(self, other: "Term") -> Array:
        """The (m, n) covariances of unit size."""
        products: Array = self.columns @ other.columns.T
        if not self.curved:
            return products
        own, others = (np.square(term.columns).sum(axis=1) / 2 for term in (self, other))
        return np.asarray(np.exp(products - own[:, None] - others))

    def variance(self) -> Array:
        """The (m,) variances of unit size."""
        ones = np.ones(len(self.columns))
        return ones if self.curved else np.einsum("mk,mk->m", self.columns, self.columns)


def terms(features: Features, sources: Array, steepest: Array) -> list[Term]:
    """The kernel at m movements from (m,) sources, with the direction from `steepest_slope`."""
    inputs, tried = _inputs(features), (sources[:, None] > Source.DEMONSTRATION).astype(float)
    # What the hand explains, the joints need not.
    joints = 0.5 if features.hand_at_end.size else 1.0
    return [
        Term(np.ones_like(tried), 1.0, 0.1),
        Term(features.alpha, 0.5 * joints, 1.0),
        Term(features.path, 0.5 * joints, 1.0),
        Term(features.poses, 0.7 * joints, 1.0),
        Term(features.offset, 0.15 * joints, 1.0),
        Term(features.hand_at_end, 0.7, 1.2),
        Term(features.hand_on_way, 0.6, 1.2),
        Term(features.context, 0.7, 1.2),
        Term(inputs, 0.25, 1.0, curved=True),
        # An outcome often depends on one thing, such as a tilt, but not in proportion.
        Term(inputs @ steepest[:, None], 0.2, 1.0, curved=True),
        # What has changed since teaching: a level and a slope that only rollouts share.
        Term(tried, 0.4, 0.5),
        Term(tried * features.alpha, 0.2, 0.5),
        # What has changed of late, without anybody saying so.
        Term((sources[:, None] == Source.RECENT).astype(float), 0.03, 1.5),
    ]


def steepest_slope(features: Features, values: Array) -> Array:
    """The direction in which (m,) values change most, so long that α moves by 1 along it."""
    inputs = _inputs(features)
    inputs = inputs - inputs.mean(axis=0)
    gram = inputs @ inputs.T + SLOPE_RIDGE * np.eye(len(values))
    slopes: Array = inputs.T @ np.linalg.solve(gram, values - values.mean())
    return slopes * math.sqrt(features.alpha.shape[1]) / (float(np.linalg.norm(slopes)) or 1.0)


def _inputs(features: Features) -> Array:
    if features.hand_on_way.size:
        moved = [features.alpha / 2, features.hand_on_way / 2, OFFSET_WEIGHT / 2 * features.offset]
    else:
        moved = [features.alpha, OFFSET_WEIGHT * features.offset]
    return np.hstack([*moved, features.context / 2])
