"""Each column's extremes, at the speed of memory. They tell a clean recording from a faulty one."""

from typing import NamedTuple

import numpy as np

from primos_ros.arrays import Array

FOLD = 64  # NumPy reduces a few long rows ten times faster than many short ones
BLOCK_VALUES = 1 << 15  # so many stay in the processor's cache


def largest_steps(positions: Array) -> Array:
    """(d,) the largest change from one row to the next; not finite if a value is not."""
    largest = np.zeros(positions.shape[1])
    rows = max(1, BLOCK_VALUES // (FOLD * max(1, positions.shape[1]))) * FOLD
    with np.errstate(invalid="ignore", over="ignore"):
        for first in range(0, len(positions) - 1, rows):
            block = positions[first : first + rows + 1]
            steps = block[1:] - block[:-1]
            np.maximum(largest, _reduced(np.maximum, np.abs(steps, out=steps)), out=largest)
    return largest


class Bounds(NamedTuple):
    """The (d,) lowest and highest values of the columns."""

    low: Array
    high: Array

    @classmethod
    def of(cls, positions: Array) -> "Bounds":
        """The bounds of at least one row, passing over NaN."""
        return cls(_reduced(np.fmin, positions), _reduced(np.fmax, positions))


def _reduced(function: np.ufunc, values: Array) -> Array:
    folded, width = len(values) // FOLD * FOLD, values.shape[1]
    if folded > FOLD and width and values.flags.c_contiguous:
        few = function.reduce(values[:folded].reshape(-1, FOLD * width)).reshape(FOLD, width)
        values = few if folded == len(values) else np.concatenate([few, values[folded:]])
    return np.asarray(function.reduce(values))
