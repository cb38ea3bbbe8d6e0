"""From α and the arm's pose to waypoints that have passed every check."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import InvalidInput, UnsafeMotion
from primos_ros.model import PriMo
from primos_ros.model.arguments import finite_numbers
from primos_ros.motion.approach.find import Approach, find_approach
from primos_ros.motion.arguments import check_bounds, check_offset, check_start, robot_names
from primos_ros.motion.checks.collision import ClearanceRule
from primos_ros.motion.checks.joint_bounds import check_range, check_speeds, slowing_for
from primos_ros.motion.checks.pairs import Pairs
from primos_ros.motion.checks.sweep import Rule, Stance, prove
from primos_ros.motion.checks.tilt import TiltRule
from primos_ros.motion.curves.easing import eased
from primos_ros.motion.curves.interpolation import Indices, Spline
from primos_ros.motion.curves.waypoints import joined, slowed
from primos_ros.motion.nearest import pulled_back, within_joint_limits
from primos_ros.motion.robot.description import Robot
from primos_ros.motion.robot.scene import Scene

ALPHA_LIMIT = 3.0  # standard deviations of the demonstrations

# From the robot and the places of the planned joints among its joints; None if it does not apply.
RuleFactory = Callable[[Robot, Indices], Rule | None]


@dataclass(frozen=True, eq=False)
class Plan:
    """Checked waypoints: an approach from the start pose, then the movement.

    Attributes:
        trajectory: Under the robot's joint names; from rest at time 0 to rest.
        alpha: (c,) the α that is executed.
        approach_duration: When the movement begins, in s.
        approach_slowing: By how much the limits have stretched the approach; at least 1.
        movement_slowing: The same for the movement.
    """

    trajectory: Trajectory
    alpha: Array
    approach_duration: float
    approach_slowing: float
    movement_slowing: float


class Planner:
    """Plans one model's movements for one robot.

    Args:
        joint_map: The robot's name for each of the model's joints that is named differently.
        speed_scale: The share of the velocity and acceleration limits to use, from 0.01 to 1.
        rules: Further conditions on the approach and the movement. Limits, collisions and the
            tilt of a cup are always checked.

    Attributes:
        joint_names: The d planned joints: the robot's names, in the model's order.
        rows: (d,) their places among the model's joints, as in its weights.
        limits: Theirs, scaled.
        alpha_bounds: Lower and upper, each (c,): ±3, widened to hold every demonstration.

    Raises:
        InvalidInput: The model's joints are not the robot's.
    """

    def __init__(
        self,
        robot: Robot,
        model: PriMo,
        *,
        joint_map: Mapping[str, str] | None = None,
        speed_scale: float = 1.0,
        rules: Sequence[RuleFactory] = (),
    ) -> None:
        if not 0.01 <= speed_scale <= 1:
            raise InvalidInput(f"speed_scale must be from 0.01 to 1, not {speed_scale}.")
        self.robot, self.model, self.speed_scale = robot, model, speed_scale
        self.joint_names = robot_names(robot, model, joint_map or {})
        self.rows = np.arange(len(self.joint_names))
        self.limits = robot.limits(self.joint_names).scaled(speed_scale)
        self.alpha_bounds: tuple[Array, Array] = (
            np.minimum(-ALPHA_LIMIT, model.alphas.min(axis=0) - 0.1),
            np.maximum(ALPHA_LIMIT, model.alphas.max(axis=0) + 0.1),
        )
        self._columns = np.array([robot.joint_names.index(name) for name in self.joint_names])
        self._pairs = Pairs(robot, self._columns)
        self._factories = tuple(rules)
        self._make_rules()

    def with_scene(self, scene: Scene) -> "Planner":
        """The same planner among other obstacles; much quicker than making a new one."""
        planner = copy(self)
        planner.robot = replace(self.robot, scene=scene)
        planner._pairs = self._pairs.with_scene(scene)
        planner._make_rules()
        return planner

    def _make_rules(self) -> None:
        self._tilt = TiltRule.for_movements(self.robot, self._columns)
        made = (make(self.robot, self._columns) for make in self._factories)
        self._further = [rule for rule in made if rule is not None]
        self._rules: list[Rule] = [ClearanceRule.full(self._pairs)]
        self._rules += [self._tilt, *self._further] if self._tilt else self._further

    def distances(
        self,
        positions: ArrayLike,
        *,
        others: Mapping[str, float] | None = None,
        within: float | None = None,
    ) -> dict[tuple[str, str], float]:
        """The checked pairs of links and obstacles that are near at one pose, the nearest first.

        Args:
            positions: (d,) in rad.
            others: As for `plan`.
            within: What counts as near, in m; by default the scene's clearance.

        Returns:
            For the names of each such pair its distance in m, which is zero or less on contact.
        """
        within = self._pairs.clearance if within is None else within
        poses = self.stance(others).body_poses(check_start(positions, self.joint_names)[None])
        gaps = self._pairs.gaps(within, poses)
        near: dict[tuple[str, str], float] = {}
        for n in sorted(np.flatnonzero(gaps.widths < within), key=gaps.widths.item):
            near.setdefault(self._pairs.names(gaps.pairs[n]), float(gaps.widths[n]))
        return near

    def plan(
        self,
        alpha: ArrayLike,
        start: ArrayLike,
        *,
        offset: ArrayLike | None = None,
        others: Mapping[str, float] | None = None,
        allow_slowing: bool = True,
        nearest: bool = False,
    ) -> Plan:
        """Approach the movement of `alpha` from `start`, and perform it.

        Args:
            alpha: (c,).
            start: (d,) in rad, where the arm rests.
            offset: (d, f) or (d·f,), added to the weights of α.
            others: Where the robot's remaining joints stand; at home by default.
            allow_slowing: Whether a movement that is too fast is slowed, or else refused.
            nearest: Whether an α that would be refused is replaced by a feasible one nearby.

        Raises:
            InvalidInput: An argument has the wrong length or is not finite.
            UnsafeMotion: α is out of bounds, or the arm would break a limit, collide or spill.
        """
        alpha, start = self.model.check_alpha(alpha), check_start(start, self.joint_names)
        offset = None if offset is None else check_offset(offset, self.model)
        stance = self.stance(others)
        try:
            movement, slowing = self._movement(alpha, offset, stance, allow_slowing)
        except UnsafeMotion as refusal:
            found = self._nearest(alpha, offset, stance, allow_slowing) if nearest else None
            if found is None:
                advice = ": no feasible one is near" if nearest else ", or ask for the nearest"
                refusal.args = (f"{refusal} Choose another α{advice}.",)
                raise
            alpha = found
            movement, slowing = self._movement(alpha, offset, stance, allow_slowing)
        approach = self._approach(start, movement.positions[0], stance, parking=False)
        return self._plan(approach, [movement], alpha, slowing)

    def plan_park(self, start: ArrayLike, *, others: Mapping[str, float] | None = None) -> Plan:
        """Right a tilted cup where it is, and go to the start of the mean movement.

        The arguments and refusals are those of `plan`.
        """
        start, alpha = check_start(start, self.joint_names), np.zeros(self.model.n_components)
        room = self.limits.margin
        goal = self.model.movement(alpha).at([0.0]).positions[0]
        goal = goal.clip(self.limits.lower + room, self.limits.upper - room)
        approach = self._approach(start, goal, self.stance(others), parking=True)
        return self._plan(approach, [], alpha, 1.0)

    def _approach(self, start: Array, goal: Array, stance: Stance, parking: bool) -> Approach:
        return find_approach(
            start, goal, self.limits, stance, self._pairs, self._tilt, self._further, parking
        )

    def _plan(
        self, approach: Approach, movement: list[Trajectory], alpha: Array, slowing: float
    ) -> Plan:
        trajectory = joined([approach.trajectory, *movement])
        # Slowing and rounding the times keep the path, but not its derivatives.
        check_speeds(Spline.through(trajectory), self.limits, "trajectory")
        begins = float(trajectory.times[len(approach.trajectory.times) - 1])
        return Plan(trajectory, alpha, begins, approach.slowing, slowing)

    def _movement(
        self, alpha: Array, offset: Array | None, stance: Stance, allow_slowing: bool
    ) -> tuple[Trajectory, float]:
        """The checked waypoints of the movement alone, and by how much they were slowed."""
        check_bounds(alpha, *self.alpha_bounds)
        limits = self.limits
        trajectory = eased(self.model.movement(alpha, offset), limits)
        spline = Spline.through(trajectory)
        lower, upper = limits.lower + limits.margin, limits.upper - limits.margin
        check_range(spline, 0, lower, upper, self.joint_names, "movement")
        if not allow_slowing:
            check_speeds(spline, limits, "movement", self._speed_advice())
        prove(spline, stance, self._rules, "movement")
        slowing = slowing_for(spline, limits) if allow_slowing else 1.0
        return slowed(trajectory, slowing), slowing

    def _speed_advice(self) -> str:
        slow = "Allow slowing (`--allow-slowing`, or `allow_slowing` in a request)"
        if self.speed_scale < 1:
            return f"{slow}, or raise `speed_scale` from {self.speed_scale:g}."
        return f"{slow}; `speed_scale` is at its highest already."

    def _nearest(
        self, alpha: Array, offset: Array | None, stance: Stance, allow_slowing: bool
    ) -> Array | None:
        def feasible(candidate: Array) -> bool:
            try:
                self._movement(candidate, offset, stance, allow_slowing)
            except UnsafeMotion:
                return False
            return True

        # Far outside the bounds only the direction matters, and the solver would lose precision.
        alpha = alpha.clip(10 * self.alpha_bounds[0], 10 * self.alpha_bounds[1])
        wanted = within_joint_limits(self.model, alpha, offset, self.limits, self.alpha_bounds)
        if wanted is None or feasible(wanted):
            return wanted
        return pulled_back(wanted, self.model.alphas, feasible)

    def stance(self, others: Mapping[str, float] | None = None) -> Stance:
        """The robot with its remaining joints standing at `others`, or else at home."""
        pose = finite_numbers("A position of the robot's other joints", self.robot.pose(others))
        return Stance(self.robot.kinematics, self._columns, pose)
