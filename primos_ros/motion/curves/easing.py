"""Start and end a movement at rest, keeping its path and the timing of its middle."""

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.model import Movement
from primos_ros.motion.curves.waypoints import (
    Curve,
    States,
    along,
    ending_at_rest,
    fit_waypoints,
    ramp_lag,
)
from primos_ros.motion.robot.limits import Limits

_INTERVALS = 48
_GENTLEST_RAMP = 0.25  # s; a shorter one would be felt as a knock.
_LONGEST_SHARE = 1 / 6  # of the movement, at each end


def _eased_intervals(speeds: Array, accelerations: Array, step: float, limits: Limits) -> int:
    """How many intervals from one end a ramp must span to stay within the limits."""
    counts = np.arange(1, max(1, int(_LONGEST_SHARE * (len(speeds) - 1))) + 1)
    durations = 2 * step * counts
    peaks = np.maximum.accumulate(accelerations)[counts]
    peaks = peaks + 1.5 * np.maximum.accumulate(speeds)[counts] / durations[:, None]
    demand = np.maximum((peaks / limits.acceleration).max(axis=1), _GENTLEST_RAMP / durations)
    return int(counts[np.argmin(np.maximum(demand, 1))])


def eased(movement: Movement, limits: Limits) -> tuple[Trajectory, Curve]:
    """Waypoints for `movement` from rest to rest, under the joint names of `limits`.

    At each end a stretch of its time is travelled in twice that time. Between the two stretches
    the movement keeps its own pace.

    Returns:
        The waypoints, and the movement's own time, with its derivatives, as a function of theirs.
    """

    def path(times: Array) -> States:
        states = movement.at(times)
        return states.positions, states.velocities, states.accelerations

    # With a fine basis, start from enough waypoints that no wiggle hides between the probes.
    intervals = len(movement.knots) - 1
    knots = np.linspace(0, movement.duration, min(intervals, max(_INTERVALS, intervals // 4)) + 1)
    _, speeds, accelerations = np.abs(path(knots))
    first = _eased_intervals(speeds, accelerations, knots[1], limits)
    last = _eased_intervals(speeds[::-1], accelerations[::-1], knots[1], limits)
    rise, fall = 2 * knots[first], 2 * knots[last]
    middle = knots[first : len(knots) - last] + rise / 2

    def clock(times: Array) -> States:
        ahead, rising, speeding_up = ramp_lag(rise - times, rise)
        behind, falling, slowing_down = ramp_lag(times - middle[-1], fall)
        return times - rise / 2 + ahead - behind, rising * falling, speeding_up - slowing_down

    start = np.linspace(0, rise, 2 * first + 2)
    end = middle[-1] + np.linspace(0, fall, 2 * last + 2)
    times = np.concatenate([start, middle[1:-1], end])
    waypoints = fit_waypoints(lambda t: along(path, *clock(t)), times, limits.joint_names)
    return ending_at_rest(waypoints), clock
