"""Uniform quintic B-splines on [0, 1], which carry the time law and the decoded movement.

SciPy's are as fast, but importing them would double the time of `primos decode` and `primos info`.
"""

from math import comb

import numpy as np

from primos_ros.arrays import Array

DEGREE = 5
_POWERS = np.arange(DEGREE + 1)

# Row p, column k: the coefficient of x**p in the k-th of the splines that cover one interval.
_PIECE = (
    np.array(
        [
            [
                comb(DEGREE, p)
                * sum(
                    (-1) ** (j - k) * comb(DEGREE + 1, j - k) * (DEGREE - j) ** (DEGREE - p)
                    for j in range(k, DEGREE + 1)
                )
                for k in range(DEGREE + 1)
            ]
            for p in range(DEGREE + 1)
        ]
    )
    / 120
)
_DIFFERENTIATE = np.diag(_POWERS[1:], k=1)
_PIECES = np.stack([_PIECE, _DIFFERENTIATE @ _PIECE, _DIFFERENTIATE @ _DIFFERENTIATE @ _PIECE])


def spline_matrices(points: Array, intervals: int) -> Array:
    """The splines and their first two derivatives at (T,) points: (3, T, intervals + 5)."""
    scaled = points * intervals
    first = np.minimum(scaled.astype(np.intp), intervals - 1)
    pieces = _PIECES * np.array([1, intervals, intervals**2])[:, None, None]
    matrices = np.zeros((3, len(points), intervals + DEGREE))
    matrices[:, np.arange(len(points))[:, None], first[:, None] + _POWERS] = (
        np.vander(scaled - first, DEGREE + 1, increasing=True) @ pieces
    )
    return matrices
