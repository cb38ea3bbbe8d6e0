"""The tipping half of a checked pour, travelled to and fro at any pace within the limits."""

import math

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos import Trajectory
from primos_ros.motion import Plan, Planner, Spline
from primos_ros.motion.checks.joint_bounds import check_speeds, slowing_for
from primos_ros.motion.curves.waypoints import (
    States,
    along,
    ending_at_rest,
    fit_waypoints,
    joined,
    ramp_lag,
    slowed,
)
from primos_ros.pouring.following import cup_tilts

_SAMPLES = 400
_RAMP = 0.4  # s, at most, to start and to stop
_WAYPOINT_SECONDS = 0.1
_CREST = math.radians(1)  # before the peak, where the path hardly tips any more


class TippingPath:
    """A plan up to its steepest tilt. A place on it is a time of that plan, in s.

    Attributes:
        start: The place where the movement begins, after the approach.
        steepest: The largest tilt to which it leads, in rad.
    """

    def __init__(self, planner: Planner, plan: Plan) -> None:
        self._spline, self._limits = Spline.through(plan.trajectory), planner.limits
        self.start = plan.approach_duration
        places = np.linspace(self.start, plan.trajectory.times[-1], _SAMPLES)
        tilts = cup_tilts(planner, self._spline.positions(places))
        rising = slice(1 + np.argmax(tilts >= tilts.max() - _CREST))
        self._places, self._tilts = places[rising], np.maximum.accumulate(tilts[rising])
        self.steepest = float(self._tilts[-1])

    def place(self, tilt: float) -> float:
        """Where the cup first leans this far, or the nearer end."""
        return float(np.interp(tilt, self._tilts, self._places))

    def travel(self, first: float, *stops: tuple[float, float]) -> Trajectory:
        """Waypoints from rest at the place `first`, to rest at each of `stops` in turn.

        Args:
            stops: Each a place, and the seconds to take. The limits may add to these, and no
                stretch is travelled faster than in the plan.
        """
        parts = []
        for last, seconds in stops:
            parts.append(self._stretch(first, last, seconds))
            first = last
        trajectory = joined(parts)
        check_speeds(Spline.through(trajectory), self._limits, "dosing")
        return trajectory

    def _stretch(self, first: float, last: float, seconds: float) -> Trajectory:
        ramp = min(_RAMP, max(seconds / 2, abs(last - first)))
        cruise = max(seconds - ramp, ramp, abs(last - first))
        rate = (last - first) / cruise

        def curve(times: Array) -> States:
            ahead, rising, speeding_up = ramp_lag(ramp - times, ramp)
            behind, falling, slowing_down = ramp_lag(times - cruise, ramp)
            places = first + rate * (times - ramp / 2 + ahead - behind)
            changes = rate * (speeding_up - slowing_down)
            return along(self._spline, places, rate * rising * falling, changes)

        times = np.linspace(0, cruise + ramp, 5 + int((cruise + ramp) / _WAYPOINT_SECONDS))
        stretch = ending_at_rest(fit_waypoints(curve, times, self._limits.joint_names))
        return slowed(stretch, slowing_for(Spline.through(stretch), self._limits))
