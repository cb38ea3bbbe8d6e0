"""Rows that do not come from the arm: a second publisher, or a driver without a reading yet."""

import numpy as np
from numpy.typing import NDArray

from primos_ros.arrays import Array
from primos_ros.demos.channels import is_angle
from primos_ros.demos.samples.merging import STILL_RADIANS, Samples
from primos_ros.demos.samples.recording import Recording

LEAP_RADIANS = 0.3
LEAP_SPEED = 25.0  # rad/s
SUDDEN = 3  # times the arm's own step
MANY = 4  # so many sudden changes are no accident


def visits_zero(positions: Array, columns: list[int]) -> bool:
    """Whether these columns are all zero in several stretches of rows. It is quick to tell."""
    rows = np.flatnonzero(positions[:, columns[-1]] == 0)
    if rows.size > 1:
        rows = rows[~positions[rows][:, columns].any(axis=1)]
    return rows.size > 1 and bool((np.diff(rows) > 1).sum() >= MANY / 2 - 1)


def drop_resting_publisher(recording: Recording) -> None:
    """Leave out rows at one fixed pose, usually zeros, to which the positions suddenly jump."""
    columns = [at for at, joint in enumerate(recording.joint_names) if is_angle(joint)]
    present = np.isfinite(recording.positions[:, columns])
    foreign = np.zeros(len(present), dtype=bool)
    # Joints that arrive together are judged together; another arm on the topic has other rows.
    groups = [column.tobytes() for column in present.T]
    for group in dict.fromkeys(groups):
        together = [at for at, each in zip(columns, groups, strict=True) if each == group]
        rows = np.flatnonzero(present[:, groups.index(group)])
        if len(together) > 1 and len(rows) > MANY:
            poses = recording.positions[rows][:, together]
            foreign[rows] |= _foreign(poses, recording.stamps[rows])
    if foreign.any():
        recording.keep_rows(~foreign)
        recording.notes.append(
            "Rows that jump to zeros, or to another fixed pose, were left out: they come from a "
            "second publisher, such as joint_state_publisher, or from a driver without a reading."
        )


def disagreement(samples: Samples, notes: list[str]) -> str:
    """Why the samples are no one movement, or "". A lone leap gets only a note."""
    angular = np.array([is_angle(joint) for joint in samples.joint_names])
    poses = samples.positions * angular
    steps = np.abs(np.diff(poses, axis=0))
    sizes = steps.max(axis=1)
    leaps = np.flatnonzero(sizes > np.maximum(LEAP_RADIANS, LEAP_SPEED * np.diff(samples.times)))
    if not leaps.size:
        return ""
    joint = samples.joint_names[int(steps[leaps[0]].argmax())]
    notes.append(f"{joint} leaps at {samples.times[leaps[0]]:.2f} s, faster than an arm can.")
    returns = np.abs(poses[leaps[1:] + 1] - poses[leaps[:-1]]).max(axis=1) < sizes[leaps[1:]] / 5
    if len(leaps) < max(2 * MANY, len(sizes) / 50) or returns.mean() < 0.8:
        return ""
    return (
        f"{joint} leaps to and fro {len(leaps)} times, as when two publishers disagree about a "
        "joint. Stop one of them, and record again."
    )


def _foreign(poses: Array, stamps: Array) -> NDArray[np.bool_]:
    at_pose = (poses == _fixed_pose(poses)).all(axis=1)
    own = np.flatnonzero(~at_pose)
    if not 2 < len(own) < len(poses):
        return np.zeros(len(poses), dtype=bool)
    edges = np.flatnonzero(at_pose[1:] != at_pose[:-1])
    outside = np.searchsorted(own, edges + at_pose[edges])
    own_steps = np.pad(np.abs(np.diff(poses[own], axis=0)).max(axis=1), 1, mode="edge")
    jumps = np.abs(poses[edges + 1] - poses[edges]).max(axis=1)
    own_step = np.where(at_pose[edges], own_steps[outside + 1], own_steps[outside])
    sudden = jumps > np.maximum(STILL_RADIANS, SUDDEN * own_step)
    seconds = stamps[edges + 1] - stamps[edges]
    sudden &= ~((seconds > jumps) & (seconds < 60))  # at 1 rad/s the arm itself may have gone there
    if sudden.sum() < MANY:
        sudden &= jumps > LEAP_RADIANS
    stretch = np.r_[0, np.cumsum(at_pose[1:] != at_pose[:-1])]
    beside = stretch[np.r_[edges[sudden], edges[sudden] + 1]]
    return np.asarray(at_pose & np.isin(stretch, beside))


def _fixed_pose(poses: Array) -> Array:
    """The one pose in which most leaps end, if there is one; else zeros."""
    ends = poses[1:][np.abs(np.diff(poses, axis=0)).max(axis=1) > LEAP_RADIANS]
    if len(ends) >= 2 * MANY and ends.any(axis=1).all():
        candidates, counts = np.unique(ends, axis=0, return_counts=True)
        if (counts > 0.4 * len(ends)).sum() == 1:
            return np.asarray(candidates[counts.argmax()])
    return np.zeros(poses.shape[1])
