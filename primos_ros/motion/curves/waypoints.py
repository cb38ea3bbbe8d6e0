"""Few waypoints whose quintic spline follows a curve closely, and changes of pace along it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import UnsafeMotion
from primos_ros.motion.curves.interpolation import Spline

States = tuple[Array, Array, Array]
Curve = Callable[[Array], States]

# Half of the 1e-4 rad that is promised, as the error is only sampled.
TOLERANCE = 5e-5
_PROBES = np.array([0.0, 0.3, 0.5, 0.7])
_MAX_HALVINGS = 6
_SHORTEST_HOLD = 0.01  # s


def fit_waypoints(curve: Curve, times: Array, joint_names: tuple[str, ...]) -> Trajectory:
    """Waypoints of `curve` at `times`, with more where the spline would stray from it.

    Raises:
        UnsafeMotion: The curve is too rough to be followed.
    """
    for _ in range(_MAX_HALVINGS):
        probes = np.append(times[:-1, None] + np.diff(times)[:, None] * _PROBES, times[-1])
        exact = curve(probes)
        positions, velocities, accelerations = (values[:: len(_PROBES)] for values in exact)
        spline = Spline(times, positions, velocities, accelerations)
        errors = np.abs(spline.positions(probes) - exact[0])[:-1].reshape(len(times) - 1, -1)
        coarse = ~(errors.max(axis=1) <= TOLERANCE)
        if not coarse.any():
            return Trajectory(times, positions, velocities, accelerations, joint_names)
        times = np.sort(np.append(times, (times[:-1] + times[1:])[coarse] / 2))
    raise UnsafeMotion("The movement is too rough to follow. Use a smaller α or offset.")


def along(path: Curve, progress: Array, rate: Array, rate_change: Array) -> States:
    """The states of `path` when its parameter has these (T,) values and time derivatives."""
    positions, slopes, bends = path(progress)
    rate, rate_change = rate[:, None], rate_change[:, None]
    return positions, slopes * rate, bends * rate**2 + slopes * rate_change


def ramp_lag(left: Array, duration: float) -> States:
    """Start a clock smoothly: its rate rises from 0 to 1 within `duration` s.

    Args:
        left: (T,) seconds until the clock is at full rate; zero or less once it is.

    Returns:
        How far it is ahead of a clock that meets it then, its rate, and the rate's derivative.
    """
    u = np.clip(left / duration, 0, 1)
    return duration * u**3 * (1 - u / 2), 1 - u**2 * (3 - 2 * u), 6 * u * (1 - u) / duration


def ending_at_rest(trajectory: Trajectory) -> Trajectory:
    """With exact zeros at the end, since the controller rejects a velocity of 1e-6."""
    velocities, accelerations = trajectory.velocities.copy(), trajectory.accelerations.copy()
    velocities[-1] = accelerations[-1] = 0
    return replace(trajectory, velocities=velocities, accelerations=accelerations)


def slowed(trajectory: Trajectory, factor: float) -> Trajectory:
    """The same path, taking `factor` times as long."""
    return replace(
        trajectory,
        times=trajectory.times * factor,
        velocities=trajectory.velocities / factor,
        accelerations=trajectory.accelerations / factor**2,
    )


def prolonged(trajectory: Trajectory, seconds: float) -> Trajectory:
    """Waypoints that end at rest, standing there for `seconds` more if that is over zero."""
    if seconds <= 0:
        return trajectory
    pose = trajectory.positions[[-1, -1]]
    times, still = np.array([0.0, max(seconds, _SHORTEST_HOLD)]), np.zeros_like(pose)
    return joined([trajectory, Trajectory(times, pose, still, still, trajectory.joint_names)])


def joined(parts: Sequence[Trajectory]) -> Trajectory:
    """One after the other, timed in whole nanoseconds. Each starts as the last one ends."""
    first, rest = parts[0], parts[1:]
    starts = np.cumsum([part.times[-1] for part in parts])
    times = [part.times[1:] - part.times[0] + t for part, t in zip(rest, starts, strict=False)]
    return Trajectory(
        np.concatenate([first.times, *times]).round(9),
        np.vstack([first.positions, *(part.positions[1:] for part in rest)]),
        np.vstack([first.velocities, *(part.velocities[1:] for part in rest)]),
        np.vstack([first.accelerations, *(part.accelerations[1:] for part in rest)]),
        first.joint_names,
    )
