"""From α and the arm's pose to waypoints that have passed every check."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput, UnsafeMotion
from primos_ros.model import Movement, PriMo
from primos_ros.model.arguments import finite_numbers
from primos_ros.motion.approach.find import Approach, find_approach
from primos_ros.motion.arguments import check_bounds, check_offset, check_start
from primos_ros.motion.channels import Channels
from primos_ros.motion.checks.collision import ClearanceRule
from primos_ros.motion.checks.joint_bounds import check_range, check_speeds, slowing_for
from primos_ros.motion.checks.pairs import Pairs
from primos_ros.motion.checks.sweep import Rule, Stance, prove
from primos_ros.motion.checks.tilt import TiltRule
from primos_ros.motion.curves.easing import eased
from primos_ros.motion.curves.interpolation import Indices, Spline
from primos_ros.motion.curves.waypoints import slowed
from primos_ros.motion.doubts import model_doubts
from primos_ros.motion.gripping import Stroke, travels
from primos_ros.motion.nearest import pulled_back, within_joint_limits
from primos_ros.motion.plan import CheckedMovement, Plan, assembled
from primos_ros.motion.robot.description import Robot
from primos_ros.motion.robot.scene import Scene
from primos_ros.motion.turns import whole_turns

ALPHA_LIMIT = 3.0  # standard deviations of the demonstrations
_GRIPPER_SAMPLES = 400

# From the robot and the places of the planned joints among its joints; None if it does not apply.
RuleFactory = Callable[[Robot, Indices], Rule | None]


class _Setting(NamedTuple):
    """All that decides whether a movement is feasible, but for its α."""

    start: Array
    stance: Stance
    offset: Array | None
    allow_slowing: bool


class Planner:
    """Plans one model's movements for one robot.

    Args:
        joint_map: The robot's name for each of the model's joints that is named differently.
        speed_scale: The share of the velocity and acceleration limits to use, from 0.01 to 1.
        rules: Further conditions on the approach and the movement. Limits, collisions and the
            tilt of a cup are always checked.

    Attributes:
        joint_names: The d planned joints of arms: the robot's names, in the model's order.
        rows: (d,) their places among the model's joints, as in its weights.
        limits: Theirs, scaled.
        alpha_bounds: Lower and upper, each (c,): ±3, widened to hold every demonstration.
        doubts: A sentence if the model looks as if it was taught on another arm.

    Raises:
        InvalidInput: The model moves a joint or a gripper that the robot lacks.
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
        channels = Channels.match(robot, model, joint_map or {})
        self.joint_names, self.rows = channels.joint_names, channels.rows
        driven = list(robot.gripper_joints)
        self._grippers = {driven.index(each.joint.name): each for each in channels.grippers}
        self.limits = robot.limits(self.joint_names).scaled(speed_scale)
        self.alpha_bounds: tuple[Array, Array] = (
            np.minimum(-ALPHA_LIMIT, model.alphas.min(axis=0) - 0.1),
            np.maximum(ALPHA_LIMIT, model.alphas.max(axis=0) + 0.1),
        )
        self._columns = np.array([robot.joint_names.index(name) for name in self.joint_names])
        self._pairs = Pairs(robot, self._columns, list(self._grippers))
        self._factories = tuple(rules)
        self._make_rules()
        self.doubts = tuple(model_doubts(robot, model, channels, self._pairs, self.stance()))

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
        return self._pairs.near(within, poses)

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
            others: Where the robot's remaining joints and its grippers stand; at home by default.
            allow_slowing: Whether a movement that is too fast is slowed, or else refused.
            nearest: Whether an α that would be refused is replaced by a feasible one nearby.

        Raises:
            InvalidInput: An argument has the wrong length or is not finite.
            UnsafeMotion: α is out of bounds or between styles, or the arm would break a limit,
                collide or spill.
        """
        alpha, start = self.model.check_alpha(alpha), check_start(start, self.joint_names)
        offset = None if offset is None else check_offset(offset, self.model)
        setting = _Setting(start, self.stance(others), offset, allow_slowing)
        try:
            movement = self._movement(alpha, setting)
        except UnsafeMotion as refusal:
            found = self._nearest(alpha, setting) if nearest else None
            if found is None:
                advice = ": no feasible one is near" if nearest else ", or ask for the nearest"
                refusal.args = (f"{refusal} Choose another α{advice}.",)
                raise
            alpha, movement = found, self._movement(found, setting)
        goal = movement.trajectory.positions[0]
        approach = self._approach(start, goal, setting.stance, parking=False)
        return self._plan(approach, movement, alpha)

    def plan_park(self, start: ArrayLike, *, others: Mapping[str, float] | None = None) -> Plan:
        """Right a tilted cup where it is, and go to the start of the typical movement.

        Grippers stay as they are. The arguments and refusals are those of `plan`.
        """
        start, alpha = check_start(start, self.joint_names), self.model.typical_alpha()
        goal = self.start_of(alpha, near=start)
        approach = self._approach(start, goal, self.stance(others), parking=True)
        return self._plan(approach, None, alpha)

    def start_of(self, alpha: ArrayLike, near: Array | None = None) -> Array:
        """(d,) where the movement of α begins, within the limits.

        Endless joints are on the turn nearest to the pose `near`, which is home by default.
        """
        near = self.robot.home[self._columns] if near is None else near
        limits, movement = self.limits, self._arms(self.model.movement(alpha), near)
        pose: Array = movement.at([0.0]).positions[0]
        return pose.clip(limits.lower + limits.margin, limits.upper - limits.margin)

    def _arms(self, movement: Movement, start: Array) -> Movement:
        """The planned joints of a model's movement, endless ones on the turn of `start`."""
        arms = Movement(movement.coefficients[:, self.rows], movement.duration, self.joint_names)
        return replace(arms, coefficients=arms.coefficients + whole_turns(arms, start, self.limits))

    def _approach(self, start: Array, goal: Array, stance: Stance, parking: bool) -> Approach:
        return find_approach(
            start, goal, self.limits, stance, self._pairs, self._tilt, self._further, parking
        )

    def _plan(self, approach: Approach, movement: CheckedMovement | None, alpha: Array) -> Plan:
        plan = assembled(approach, movement, alpha, self.doubts)
        # Slowing and rounding the times keep the path, but not its derivatives.
        check_speeds(Spline.through(plan.trajectory), self.limits, "trajectory")
        return plan

    def _movement(self, alpha: Array, setting: _Setting) -> CheckedMovement:
        check_bounds(alpha, *self.alpha_bounds)
        if gap := self.model.gap_at(alpha):
            raise UnsafeMotion(gap, subject="alpha", time=0.0)
        limits, stance = self.limits, setting.stance
        movement = self.model.movement(alpha, setting.offset)
        trajectory, clock = eased(self._arms(movement, setting.start), limits)
        spline = Spline.through(trajectory)
        lower, upper = limits.lower + limits.margin, limits.upper - limits.margin
        check_range(spline, 0, lower, upper, self.joint_names, "movement")
        if not setting.allow_slowing:
            check_speeds(spline, limits, "movement", self._speed_advice())
        strokes: list[Stroke] = []
        for place, channel in self._grippers.items():
            times = np.linspace(0, trajectory.times[-1], _GRIPPER_SAMPLES)
            values = movement.at(clock(times)[0]).positions[:, channel.row]
            own = channel.strokes(times, values, movement.duration, float(stance.openings[place]))
            stance = replace(stance, travels=(*stance.travels, *travels(place, own)))
            strokes += own
        prove(spline, stance, self._rules, "movement")
        slowing = slowing_for(spline, limits) if setting.allow_slowing else 1.0
        strokes = [stroke.retimed(slowing, 0) for stroke in strokes]
        return CheckedMovement(slowed(trajectory, slowing), slowing, strokes)

    def _speed_advice(self) -> str:
        slow = "Allow slowing (`--allow-slowing`, or `allow_slowing` in a request)"
        if self.speed_scale < 1:
            return f"{slow}, or raise `speed_scale` from {self.speed_scale:g}."
        return f"{slow}; `speed_scale` is at its highest already."

    def _nearest(self, alpha: Array, setting: _Setting) -> Array | None:
        def feasible(candidate: Array) -> bool:
            try:
                self._movement(candidate, setting)
            except UnsafeMotion:
                return False
            return True

        # Far outside the bounds only the direction matters, and the solver would lose precision.
        bounds, model = self.alpha_bounds, self.model
        alpha = alpha.clip(10 * bounds[0], 10 * bounds[1])
        usual = model.movement(model.style_of(alpha).distribution.mean)
        turned = self._arms(usual, setting.start)
        turns, own = turned.coefficients[0] - usual.coefficients[0, self.rows], self.limits
        limits = replace(own, lower=own.lower - turns, upper=own.upper - turns)
        wanted = within_joint_limits(model, alpha, setting.offset, self.rows, limits, bounds)
        if wanted is None or feasible(wanted):
            return wanted
        return pulled_back(wanted, model, feasible)

    def stance(self, others: Mapping[str, float] | None = None) -> Stance:
        """The robot with its remaining joints standing at `others`, or else at home."""
        robot, given = self.robot, others or {}
        openings = [given.get(name, joint.home) for name, joint in robot.gripper_joints.items()]
        positions = [*robot.pose(others), *openings]
        pose = finite_numbers("A position of the robot's other joints", positions)
        arms = len(robot.joint_names)
        return Stance(robot.kinematics, self._columns, pose[:arms], pose[arms:])
