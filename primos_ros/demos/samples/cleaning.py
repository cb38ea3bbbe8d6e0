"""From a raw recording to a demonstration. A clean one is looked at once and never copied."""

import math

import numpy as np

from primos_ros.demos.channels import is_angle
from primos_ros.demos.demonstration import Demonstration
from primos_ros.demos.loading.options import ReadOptions
from primos_ros.demos.samples import angles, intruders
from primos_ros.demos.samples.extremes import Bounds, largest_steps
from primos_ros.demos.samples.holes import HOLE_SECONDS, bridged
from primos_ros.demos.samples.merging import STILL_RADIANS, Samples, merge, select
from primos_ros.demos.samples.recording import Recording
from primos_ros.errors import InvalidInput

GLANCE_ROWS = 100


def clean(recording: Recording, name: str, options: ReadOptions) -> Demonstration:
    """The demonstration in a file's `recording`, which is used up. Its notes are added to.

    Raises:
        InvalidInput: The unit of the angles is in doubt, or the arm's path is not known.
    """
    select(recording, options.joints)
    angles.to_radians(recording, options)
    samples, fault = repair(recording, HOLE_SECONDS, unwrap=options.unwrap)
    # Degrees and movement last, so a hundred rows show them as well as all would.
    glance = Bounds.of(samples.positions[:: max(1, len(samples.times) // GLANCE_ROWS)].copy())
    if options.angle_unit is None and not recording.exported:
        angles.refuse_degrees(recording, samples.joint_names, glance)
    if fault and not recording.exported:
        raise InvalidInput(fault)
    samples = bridged(samples, options.max_gap, recording.notes)
    still = (glance.high - glance.low).max() < STILL_RADIANS
    if still and np.ptp(Bounds.of(samples.positions), axis=0).max() < STILL_RADIANS:
        recording.notes.append("Nothing moves in this recording.")
    demo = Demonstration.adopt(samples.times, samples.positions, samples.joint_names, name)
    return demo.with_labels(recording.outcomes, recording.context)


def repair(recording: Recording, min_gap: float, *, unwrap: bool = True) -> tuple[Samples, str]:
    """One timeline without intruders and wraps; and why it is still no one movement, or ""."""
    steps = largest_steps(recording.positions).tolist()
    complete = len(recording.stamps) > 1 and math.isfinite(sum(steps))
    angular = [column for column, joint in enumerate(recording.joint_names) if is_angle(joint)]
    step = max((steps[column] for column in angular), default=0) if complete else math.inf
    calm = step <= intruders.LEAP_RADIANS
    if not recording.exported and step > STILL_RADIANS:
        if not calm or intruders.visits_zero(recording.positions, angular):
            intruders.drop_resting_publisher(recording)
        if unwrap and not calm:
            angles.unwrap(recording)
    samples = merge(recording, min_gap, complete=complete)
    return samples, "" if calm else intruders.disagreement(samples, recording.notes)
