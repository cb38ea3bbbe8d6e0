"""Passes over long recordings at the speed of memory, in blocks that stay in the cache."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from primos_ros.arrays import Array

FOLD = 64  # NumPy reduces a few long rows ten times faster than many short ones
BLOCK_VALUES = 1 << 15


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


def side_by_side(columns: Sequence[Array]) -> Array:
    """As `np.column_stack`, which is three times as slow once the result outgrows the cache."""
    table = np.empty((len(columns[0]), len(columns)))
    rows = max(1, BLOCK_VALUES // len(columns))
    for first in range(0, len(table), rows):
        block = table[first : first + rows].T
        for target, column in zip(block, columns, strict=True):
            target[:] = column[first : first + rows]
    return table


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
    if folded > 4 * FOLD and width and values.flags.c_contiguous:
        few = function.reduce(values[:folded].reshape(-1, FOLD * width)).reshape(FOLD, width)
        values = few if folded == len(values) else np.concatenate([few, values[folded:]])
    return np.asarray(function.reduce(values))
