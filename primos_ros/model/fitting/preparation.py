"""From recordings to movements on one grid: checking, trimming idle ends, and resampling."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.demonstration import Demonstration
from primos_ros.errors import InvalidInput
from primos_ros.model.fitting.grippers import working_times

MAX_DEMONSTRATIONS = 5000
MAX_POSITION = 1e6
STILL = 2e-3  # rad; a standing arm's encoders wander less

PROBES = 200
NOISE = 4.0  # times the sensors' usual error
AT_REST = 0.005  # of the movement's extent
DRIFT = 0.03  # of the movement's extent, and of its top speed
MARGIN = 0.04  # of the moving time: a smooth start takes about this long to leave AT_REST
GRIPPER_MARGIN = 0.15  # of the moving time: the model takes this long to finish a step


def checked(demos: Sequence[Demonstration]) -> list[Demonstration]:
    """The demonstrations, each with a name and with the joints in the first one's order.

    Raises:
        InvalidInput: There are too few or too many, or their joints differ.
    """
    if not 2 <= len(demos) <= MAX_DEMONSTRATIONS:
        raise InvalidInput(
            f"Too {'few' if len(demos) < 2 else 'many'} demonstrations: a model needs at least 2 "
            f"and takes at most {MAX_DEMONSTRATIONS}, but got {len(demos)}. Ten to twenty is usual."
        )
    named = [
        demo if demo.name else _renamed(demo, f"demonstration {number}")
        for number, demo in enumerate(demos, start=1)
    ]
    first = named[0]
    for demo in named:
        if different := set(demo.joint_names) ^ set(first.joint_names):
            raise InvalidInput(
                f"{demo.name!r} and {first.name!r} have different joints: only one of them has "
                f"{', '.join(sorted(different))}. Choose the common ones with --joints."
            )
    return [demo.with_joints(first.joint_names) for demo in named]


def _renamed(demo: Demonstration, name: str) -> Demonstration:
    renamed = copy(demo)
    renamed.name = name
    return renamed


def interpolate(knots: Array, rows: Array, at: Array) -> Array:
    """Linear interpolation of (T, d) rows over rising, possibly repeated, knots."""
    place = np.interp(at, knots, np.arange(len(knots), dtype=float))
    before = np.minimum(place.astype(np.intp), len(knots) - 2)
    start = rows.take(before, axis=0)
    return np.asarray(start + (place - before)[:, None] * (rows.take(before + 1, axis=0) - start))


def lengths(vectors: Array) -> Array:
    """Euclidean lengths along the last axis."""
    return np.asarray(np.sqrt(np.einsum("...d,...d", vectors, vectors)))


def moving_span(demo: Demonstration, grippers: Sequence[str] = ()) -> tuple[float, float]:
    """When the movement begins and ends, in seconds since the first sample.

    Only the ends are idle, so a pause in the middle stays. An end is idle while the arm stays
    at its pose there, or drifts a little from it, and none of the `grippers` moves.

    Raises:
        InvalidInput: Nothing moves.
    """
    if not grippers:
        return _arm_span(demo)
    begin, end = _arm_span(demo.with_joints([j for j in demo.joint_names if j not in grippers]))
    room, moments = GRIPPER_MARGIN * (end - begin), np.array(working_times(demo, grippers))
    begin, end = (moments - room).min(initial=begin), (moments + room).max(initial=end)
    return max(float(begin), 0.0), min(float(end), demo.duration)


def _arm_span(demo: Demonstration) -> tuple[float, float]:
    times = demo.times - demo.times[0]
    begin, end = 0.0, demo.duration
    for _ in range(3):  # a second look, where the first found mostly idle time
        step = (end - begin) / (PROBES - 1)
        poses = interpolate(times, demo.positions, begin + step * np.arange(PROBES))
        # Fourth differences leave nothing of a smooth movement, and √70 times any noise.
        noise = NOISE * float(np.median(lengths(np.diff(poses, 4, axis=0)))) / 70**0.5
        speeds = lengths(poses[4:] - poses[:-4])
        first = _idle_probes(poses, speeds, noise, demo.name)
        last = PROBES - 1 - _idle_probes(poses[::-1], speeds[::-1], noise, demo.name)
        moving = last - first
        if moving > PROBES // 4:
            break
        room = max(moving / 2, 2)
        begin, end = max(begin + (first - room) * step, 0), min(begin + (last + room) * step, end)
    else:
        return begin, end
    first, last = first - MARGIN * moving, last + MARGIN * moving
    return max(begin + first * step, 0.0), min(begin + last * step, demo.duration)


def _idle_probes(poses: Array, speeds: Array, noise: float, name: str) -> float:
    """How many steps pass before the arm sets off."""
    away = lengths(poses - poses[0])
    extent = away.max()
    if extent < STILL:
        raise InvalidInput(
            f"Nothing moves in {name or 'the demonstration'!r}: no joint travels {STILL} rad. "
            "Leave it out, or check that the right joints were recorded."
        )
    farthest = np.maximum.accumulate(away)
    quick = np.argmax(speeds > max(DRIFT * speeds.max(), noise))
    leaves, has_left = np.interp(
        [min(max(AT_REST * extent, noise), DRIFT * extent), DRIFT * extent],
        farthest,
        np.arange(len(away)),
    )
    return float(max(leaves, min(quick, has_left)))


def resample(
    demos: Sequence[Demonstration], samples: int, trim: bool, grippers: Sequence[str] = ()
) -> tuple[Array, Array]:
    """Positions (n, samples, d) at even times, and the durations (n,) that they cover.

    Raises:
        InvalidInput: Nothing moves in one of them, or its values are no joint positions.
    """
    progress = np.linspace(0, 1, samples)
    positions = np.empty((len(demos), samples, len(demos[0].joint_names)))
    durations = np.empty(len(demos))
    for index, demo in enumerate(demos):
        if not np.vdot(demo.positions, demo.positions) < MAX_POSITION**2 * demo.positions.size:
            raise InvalidInput(f"{demo.name!r} has positions beyond {MAX_POSITION:g}. Use radians.")
        begin, end = moving_span(demo, grippers) if trim else (0.0, demo.duration)
        durations[index] = end - begin
        times = demo.times - demo.times[0]
        positions[index] = interpolate(times, demo.positions, begin + (end - begin) * progress)
    return positions, durations


def trimmed(demo: Demonstration, grippers: Sequence[str] = ()) -> Demonstration:
    """The recorded samples that cover the movement, without the idle ends."""
    begin, end = moving_span(demo, grippers)
    times = demo.times - demo.times[0]
    kept = slice(np.searchsorted(times, begin, "right") - 1, np.searchsorted(times, end) + 1)
    return Demonstration(
        times[kept],
        demo.positions[kept],
        demo.joint_names,
        demo.outcomes,
        demo.name,
        context=demo.context,
    )
