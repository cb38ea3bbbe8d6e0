"""From a file's raw recording to a demonstration: angles, wraps and holes."""

import math

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.demonstration import Demonstration
from primos_ros.demos.loading.options import ReadOptions, option
from primos_ros.demos.samples.angles import note_leaps, refuse_degrees, to_radians, unwrap
from primos_ros.demos.samples.merging import STILL_RADIANS, Gap, merge
from primos_ros.demos.samples.recording import Recording
from primos_ros.errors import InvalidInput

HOLE_SECONDS = 0.25  # a hand-guided arm does nothing unforeseen in less
MAX_FILLED_SAMPLES = 10_000


def clean(recording: Recording, name: str, options: ReadOptions) -> Demonstration:
    """The demonstration in `recording`, whose notes are added to.

    Raises:
        InvalidInput: The unit of the angles is in doubt, or the arm moved during a hole.
    """
    if options.angle_unit:
        to_radians(recording, options.angle_unit)
    if options.unwrap:
        unwrap(recording)
    samples = merge(recording, options.joints, HOLE_SECONDS)
    if options.angle_unit is None:
        refuse_degrees(samples, recording.known_units)
    note_leaps(samples, recording.notes)
    times, positions = samples.times, samples.positions
    for gap in samples.gaps:
        _refuse_hole(gap, options.max_gap)
        recording.notes.append(f"There are {gap}; a straight line stands in.")
    if samples.gaps:
        times, positions = _fill(times, positions, samples.gaps)
    if np.ptp(positions, axis=0).max() < STILL_RADIANS:
        recording.notes.append("Nothing moves in this recording.")
    return Demonstration(times, positions, samples.joint_names, name=name)


def _refuse_hole(gap: Gap, max_gap: float | None) -> None:
    if gap.jump > STILL_RADIANS and gap.seconds > (max_gap or 0):
        raise InvalidInput(
            f"It has a hole: {gap}, and the joint does not stand still. To bridge "
            f"the gap with a straight line, allow {math.ceil(gap.seconds * 10 + 0.01) / 10} s with "
            f"{option('max_gap')}."
        )


def _fill(times: Array, positions: Array, gaps: list[Gap]) -> tuple[Array, Array]:
    """Add samples in the gaps, since a fit is free to swing wherever it has none."""
    steps = np.diff(times)
    step = max(float(np.median(steps)), sum(gap.seconds for gap in gaps) / MAX_FILLED_SAMPLES)
    holes = np.flatnonzero(steps >= min(gap.seconds for gap in gaps) - step / 2)
    added = [np.linspace(times[i], times[i + 1], round(steps[i] / step) + 1) for i in holes]
    filled = np.unique(np.concatenate([times, *added]))
    return filled, np.column_stack([np.interp(filled, times, series) for series in positions.T])
