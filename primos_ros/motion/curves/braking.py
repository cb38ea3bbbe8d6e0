"""Come to rest along the path, since cancelling a goal stops the arm with a jerk."""

from dataclasses import replace
from functools import partial

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import UnsafeMotion
from primos_ros.motion.checks.joint_bounds import check_speeds
from primos_ros.motion.curves.interpolation import Spline
from primos_ros.motion.curves.waypoints import (
    States,
    along,
    ending_at_rest,
    fit_waypoints,
    ramp_lag,
    slowed,
)
from primos_ros.motion.robot.limits import Limits

_SHORTEST = 0.1
_LONGEST = 2.0
_GROWTH = 1.25
# A shorter segment would amplify the rounding of its times into its acceleration.
_SHORTEST_SEGMENT = 2e-3


def brake(trajectory: Trajectory, time: float, limits: Limits) -> Trajectory | None:
    """`trajectory` up to `time`, then slowing to rest along its path as soon as `limits` allow.

    The result is on the same time axis. Where the trajectory comes to rest by itself sooner than
    braking could, it is cut off there; if that is its end, it is returned as it is.

    Returns:
        None if the arm cannot be at rest within 2 s.
    """
    limits, spline = limits.select(trajectory.joint_names), Spline.through(trajectory)
    times, names = trajectory.times, trajectory.joint_names
    states = trajectory.positions, trajectory.velocities, trajectory.accelerations
    # Just after a waypoint, begin a little later: leaving the waypoint out would bend the curve.
    earliest = times[times < time].max(initial=-np.inf) + _SHORTEST_SEGMENT
    time = round(float(max(time, times[0], earliest)), 9)
    resting = ~(states[1].any(axis=1) | states[2].any(axis=1))
    rest = times[resting & (times >= min(time, times[-1])) & (times > times[0])].min(initial=np.inf)
    duration = max(_SHORTEST, float(np.max(np.abs(spline(time)[1]) / limits.acceleration)))
    while duration <= min(_LONGEST, rest - time, 2 * (times[-1] - time)):
        try:
            slowing = partial(_slowing, spline, time, duration)
            tail = ending_at_rest(fit_waypoints(slowing, time + np.linspace(0, duration, 5), names))
            check_speeds(Spline.through(tail), limits, "braking")
        except UnsafeMotion:
            duration *= _GROWTH
            continue
        kept = times < time - 1e-9
        return Trajectory(
            np.concatenate([times[kept], tail.times.round(9)]),
            np.vstack([states[0][kept], tail.positions]),
            np.vstack([states[1][kept], tail.velocities]),
            np.vstack([states[2][kept], tail.accelerations]),
            names,
        )
    if rest - time > _LONGEST:
        return None
    kept = times <= rest
    cut = Trajectory(times[kept], states[0][kept], states[1][kept], states[2][kept], names)
    return trajectory if kept.all() else cut


def brake_scaled(
    trajectory: Trajectory, time: float, scaling: float, limits: Limits
) -> Trajectory | None:
    """`brake`, for a controller that runs through trajectories at `scaling` times their speed.

    The stop takes about as many real seconds as at full speed, and is gentler by that factor.
    """
    gentler = replace(limits, acceleration=scaling * limits.acceleration)
    braking = brake(slowed(trajectory, 1 / scaling), time / scaling, gentler)
    return None if braking is None else slowed(braking, scaling)


def remainder(trajectory: Trajectory, time: float) -> Trajectory:
    """The same curve from `time` on, on the same time axis. From its end on, that is one point."""
    later = trajectory.times > time + _SHORTEST_SEGMENT / 10
    states = trajectory.positions, trajectory.velocities, trajectory.accelerations
    first = Spline.through(trajectory)(time if later.any() else np.inf)
    positions, velocities, accelerations = (
        np.vstack([state, rest[later]]) for state, rest in zip(first, states, strict=True)
    )
    times = np.append(time, trajectory.times[later])
    return Trajectory(times, positions, velocities, accelerations, trajectory.joint_names)


def _slowing(spline: Spline, begin: float, duration: float, times: Array) -> States:
    behind, rate, slowing_down = ramp_lag(times - begin, duration)
    return along(spline, times - behind, rate, -slowing_down)
