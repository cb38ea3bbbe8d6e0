"""Come to rest along the path, since cancelling a goal stops the arm with a jerk."""

from functools import partial

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import UnsafeMotion
from primos_ros.motion.interpolation import Spline
from primos_ros.motion.joint_checks import check_speeds
from primos_ros.motion.limits import Limits
from primos_ros.motion.waypoints import States, along, ending_at_rest, fit_waypoints, ramp_lag

_SHORTEST = 0.1
_LONGEST = 3.0
_GROWTH = 1.25
# A shorter segment would amplify the rounding of its times into its acceleration.
_SHORTEST_SEGMENT = 2e-3


def brake(trajectory: Trajectory, time: float, limits: Limits) -> Trajectory | None:
    """`trajectory` up to `time`, then slowing to rest along its path as soon as `limits` allow.

    The result is on the same time axis. If the trajectory itself comes to rest sooner than
    braking could, it is returned as it is.

    Returns:
        None if no braking of up to 3 s keeps within the limits.
    """
    limits, spline = limits.select(trajectory.joint_names), Spline.through(trajectory)
    first, last = trajectory.times[[0, -1]]
    time = round(max(float(time), float(first)), 9)
    duration = max(_SHORTEST, float(np.max(np.abs(spline(time)[1]) / limits.acceleration)))
    while duration <= _LONGEST:
        if time + duration >= last:
            return None if trajectory.velocities[-1].any() else trajectory
        times = time + np.linspace(0, duration, 5)
        try:
            slowing = partial(_slowing, spline, time, duration)
            tail = ending_at_rest(fit_waypoints(slowing, times, trajectory.joint_names))
            check_speeds(Spline.through(tail), limits, "braking")
        except UnsafeMotion:
            duration *= _GROWTH
            continue
        kept = trajectory.times < time - _SHORTEST_SEGMENT
        return Trajectory(
            np.concatenate([trajectory.times[kept], tail.times.round(9)]),
            np.vstack([trajectory.positions[kept], tail.positions]),
            np.vstack([trajectory.velocities[kept], tail.velocities]),
            np.vstack([trajectory.accelerations[kept], tail.accelerations]),
            trajectory.joint_names,
        )
    return None


def _slowing(spline: Spline, begin: float, duration: float, times: Array) -> States:
    behind, rate, slowing_down = ramp_lag(times - begin, duration)
    return along(spline, times - behind, rate, -slowing_down)
