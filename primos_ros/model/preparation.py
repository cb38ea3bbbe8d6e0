"""From recordings to movements on one grid: trimming idle ends, and resampling."""

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.demonstration import Demonstration


def interpolate(knots: Array, rows: Array, at: Array) -> Array:
    """Linear interpolation of (T, d) rows over rising, possibly repeated, knots."""
    place = np.interp(at, knots, np.arange(len(knots), dtype=float))
    before = np.minimum(place.astype(np.intp), len(knots) - 2)
    start = rows.take(before, axis=0)
    return np.asarray(start + (place - before)[:, None] * (rows.take(before + 1, axis=0) - start))


def resample(demo: Demonstration, span: tuple[float, float], samples: int) -> Array:
    """(samples, d) positions at even times over `span`, in seconds since the first sample."""
    return interpolate(demo.times - demo.times[0], demo.positions, np.linspace(*span, samples))


def moving_span(demo: Demonstration) -> tuple[float, float]:
    """When the movement begins and ends, in seconds since the first sample."""
    positions = resample(demo, (0, demo.duration), 400)
    extent = np.linalg.norm(np.ptp(positions, axis=0))
    begin = np.argmax(np.linalg.norm(positions - positions[0], axis=1) > 0.005 * extent)
    end = np.argmax(np.linalg.norm(positions[::-1] - positions[-1], axis=1) > 0.005 * extent)
    return max(begin - 8, 0) / 399 * demo.duration, min(407 - end, 399) / 399 * demo.duration
