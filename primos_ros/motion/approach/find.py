"""A checked way from where the arm stands to where a movement begins."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import UnsafeMotion
from primos_ros.motion.approach.legs import Legs
from primos_ros.motion.approach.route_search import RouteSearch, reverse
from primos_ros.motion.checks.collision import ClearanceRule
from primos_ros.motion.checks.joint_bounds import check_range, slowing_for, time_factor
from primos_ros.motion.checks.pairs import Pairs
from primos_ros.motion.checks.sweep import Rule, Stance, prove
from primos_ros.motion.checks.tilt import TiltRule
from primos_ros.motion.curves.interpolation import Spline
from primos_ros.motion.curves.waypoints import along, ending_at_rest, joined, slowed
from primos_ros.motion.robot.limits import Limits

# The pace of an approach, unless the limits are lower: nobody has taught this move.
_VELOCITY = 1.0
_ACCELERATION = 2.5
_SHORTEST = 0.1
_ROOM = 0.02  # rad that a curved leg keeps from the margin, as splines overshoot
_MINIMUM_JERK = Spline([0, 1], [[0], [1]], [[0], [0]], [[0], [0]])


class Approach(NamedTuple):
    """Waypoints from rest to rest, and by how much the limits have slowed them."""

    trajectory: Trajectory
    slowing: float


def _timed(leg: Array, joint_names: tuple[str, ...]) -> Trajectory:
    """Waypoints through a leg's (n, d) poses, from rest to rest."""
    times = np.linspace(0, 1, len(leg))
    if len(leg) == 2:
        trajectory = Trajectory(times, leg, np.zeros_like(leg), np.zeros_like(leg), joint_names)
    else:
        path = CubicSpline(times, leg)
        law = (values[:, 0] for values in _MINIMUM_JERK(times))
        states = along(lambda s: (path(s), path(s, 1), path(s, 2)), *law)
        states[0][[0, -1]] = leg[[0, -1]]
        trajectory = ending_at_rest(Trajectory(times, *states, joint_names))
    duration = time_factor(Spline.through(trajectory), _VELOCITY, _ACCELERATION)
    return slowed(trajectory, max(duration, _SHORTEST))


@dataclass
class _Judge:
    """Checks legs, and keeps the waypoints of those that pass. Nothing else gets into a plan."""

    limits: Limits
    lower: Array
    upper: Array
    stance: Stance
    rules: Sequence[Rule]
    passed: dict[bytes, Trajectory] = field(default_factory=dict)
    refusals: list[UnsafeMotion] = field(default_factory=list)

    def safe(self, leg: Array) -> bool:
        if leg.tobytes() not in self.passed:
            trajectory = _timed(leg, self.limits.joint_names)
            spline = Spline.through(trajectory)
            try:
                check_range(spline, 0, self.lower, self.upper, trajectory.joint_names, "approach")
                prove(spline, self.stance, self.rules, "approach")
            except UnsafeMotion as refusal:
                self.refusals.append(refusal.with_traceback(None))
                return False
            self.passed[leg.tobytes()] = trajectory
        return True


def find_approach(
    start: Array,
    goal: Array,
    limits: Limits,
    stance: Stance,
    pairs: Pairs,
    tilt: TiltRule | None,
    further: Sequence[Rule],
    parking: bool,
) -> Approach:
    """A way from `start` to `goal`, each (d,), that passes every check; straight if that does.

    A start within a margin, or with a leaning cup, may be left but not made much worse.

    Raises:
        UnsafeMotion: The start is out of range or in contact, or no route passes.
    """
    _check_start(start, limits)
    ends = stance.body_poses(np.array([start, goal]))
    tilt = tilt and tilt.carrying(ends, parking)
    rules: list[Rule] = [ClearanceRule.between(pairs, ends), *([tilt] if tilt else []), *further]
    lower, upper = limits.lower + limits.margin, limits.upper - limits.margin
    judge = _Judge(limits, np.minimum(lower, start), np.maximum(upper, start), stance, rules)
    aim = np.minimum(lower + _ROOM, start), np.maximum(upper - _ROOM, start)
    search = RouteSearch(Legs(stance, pairs, tilt, *aim), judge.safe)
    leaving, arriving = (
        search.first_safe(search.legs.rightings(pose)) if tilt and tilt.tipped(ends)[k] else []
        for k, pose in enumerate((start, goal))
    )
    carry = search.route(
        leaving[0][-1] if leaving else start, arriving[0][-1] if arriving else goal
    )
    route = [*leaving, *carry, *reverse(arriving)]
    if not carry or not all(map(judge.safe, route)):
        refusal = judge.refusals[0]
        refusal.args = (
            "No safe way from the start pose was found: guide the arm by hand to nearer the "
            f"movement's start. On the plainest way: {refusal}",
        )
        raise refusal
    trajectory = joined([judge.passed[leg.tobytes()] for leg in route])
    slowing = slowing_for(Spline.through(trajectory), limits)
    return Approach(slowed(trajectory, slowing), slowing)


def _check_start(start: Array, limits: Limits) -> None:
    nearest = np.clip(start, limits.lower, limits.upper)
    for joint in np.flatnonzero(nearest != start):
        raise UnsafeMotion(
            f"{limits.joint_names[joint]} stands at {start[joint]:.4g} rad, past its limit of "
            f"{nearest[joint]:.4f} rad. Guide it back by hand, and check the joint states' unit.",
            subject=limits.joint_names[joint],
            time=0.0,
            value=float(start[joint]),
            bound=float(nearest[joint]),
        )
