"""The one rule for holes: files, the recorder and stored data sets all follow it."""

import math
from collections.abc import Sequence

import numpy as np

from primos_ros.demos.loading.options import option
from primos_ros.demos.samples.merging import STILL_RADIANS, Gap, Samples
from primos_ros.errors import InvalidInput

HOLE_SECONDS = 0.25  # a hand-guided arm does nothing unforeseen in less
MAX_FILLED_SAMPLES = 10_000


def holes(gaps: Sequence[Gap], max_gap: float | None = None) -> list[Gap]:
    """The gaps in which the arm's path is unknown, and which the user has not allowed."""
    allowed = max(HOLE_SECONDS, max_gap or 0)
    return [gap for gap in gaps if gap.jump > STILL_RADIANS and gap.seconds > allowed]


def bridged(samples: Samples, max_gap: float | None, notes: list[str]) -> Samples:
    """Add samples in the gaps, since a fit is free to swing wherever it has none.

    Raises:
        InvalidInput: A gap is a hole.
    """
    times, gaps = samples.times, samples.gaps
    for gap in holes(gaps, max_gap):
        raise InvalidInput(
            f"It has a hole: {gap}, and the joint does not stand still. To bridge "
            f"the gap with a straight line, allow {math.ceil(gap.seconds * 10 + 0.01) / 10} s with "
            f"{option('max_gap')}."
        )
    if not gaps:
        return samples
    notes += [f"There are {gap}; a straight line stands in." for gap in gaps]
    steps = np.diff(times)
    step = max(float(np.median(steps)), sum(gap.seconds for gap in gaps) / MAX_FILLED_SAMPLES)
    empty = np.flatnonzero(steps >= min(gap.seconds for gap in gaps) - step / 2)
    added = [np.linspace(times[i], times[i + 1], round(steps[i] / step) + 1) for i in empty]
    filled = np.unique(np.concatenate([times, *added]))
    positions = [np.interp(filled, times, series) for series in samples.positions.T]
    return samples._replace(times=filled, positions=np.column_stack(positions))
