"""The executor's view of the robot: its joint states, its controllers and its clock."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from primos_ros.errors import InvalidInput, MotionFailed, NotFound, NotReady
from primos_ros.motion import Robot
from primos_ros.motion.watching.following import Tolerances
from primos_ros.nodes.common.base import PrimosNode
from primos_ros.nodes.common.waits import Waits
from primos_ros.nodes.executor.arm_controller import ArmController
from primos_ros.nodes.executor.guard import Guard
from primos_ros.nodes.executor.joint_states import JointStates
from primos_ros.nodes.executor.pace import Pace
from primos_ros.nodes.executor.rivals import OtherExecutors

Result = TypeVar("Result")

GRACE_SECONDS = 0.3  # for an arm to settle, or a driver that has just started to be heard
_REVIEW_SECONDS = 0.1


class Hardware:
    """Declares the parameters that describe the robot's ROS side, and connects to it.

    Attributes:
        failed: Called when a movement has failed, which may have been a collision.
    """

    def __init__(
        self, node: PrimosNode, robot: Robot, guard: Guard, failed: Callable[[], None]
    ) -> None:
        self.node, self.robot, self.guard, self.failed = node, robot, guard, failed
        self.waits, self.pace = Waits(node), Pace(node)
        arms = node.names_parameter("arms", "The arms that may be moved; all if empty.")
        for arm in arms:
            if arm not in robot.arms:
                raise NotFound.among("arm", arm, robot.arms)
        self._others_at_home = node.parameter(
            "unreported_arms_at_home",
            False,
            "Take an arm outside `arms` that publishes no joint states to stand at its home pose.",
        )
        max_age = node.parameter(
            "max_state_age", 0.5, "Wall seconds after which joint states are stale.", (0.05, 10)
        )
        self.max_pause = node.parameter(
            "max_pause", 30.0, "Seconds that speed scaling may hold a movement still.", (0.1, 3600)
        )
        self.states = JointStates(node, max_age)
        self.tolerances = Tolerances(
            node.parameter("path_tolerance", 0.1, "Abort this far off the path, rad.", (1e-3, 1)),
            node.parameter("goal_tolerance", 0.02, "Succeed this near the goal, rad.", (1e-4, 0.2)),
        )
        self.controllers = {
            name: ArmController(
                node,
                node.parameter(
                    f"controllers.{name}", arm.controller, "The arm's trajectory controller."
                ),
                tuple(arm.joint_names),
                self.tolerances,
                self._on_goal_changed,
            )
            for name, arm in robot.arms.items()
            if name in arms or not arms
        }
        # An unwatched arm must be halted before it has used up the room that Nearness leaves.
        simulated = node.get_parameter("use_sim_time").value
        actions = [each.action.name for each in self.controllers.values()]
        guard.start(node.get_namespace(), actions, max_age if simulated else max_age / 2)
        claims = [node.resolve_topic_name(each.name) for each in self.controllers.values()]
        self._executors = [
            OtherExecutors(node, name) for name in (node.get_fully_qualified_name(), *claims)
        ]
        self._review_due = 0.0

    def poll(self) -> None:
        """Take in joint states and the controllers' answers, and keep an eye on the ROS graph."""
        self.guard.beat()
        self.states.poll()
        self.pace.poll()
        for controller in self.controllers.values():
            controller.action.poll()
            if controller.contested():  # our goal would step back to where the arm was
                self._interrupt(controller)
        if time.monotonic() >= self._review_due:
            self._review_due = time.monotonic() + _REVIEW_SECONDS
            for executors in self._executors:
                executors.poll()
            for controller in self.controllers.values():
                controller.survey()
                self._review_held(controller)

    def _on_goal_changed(self) -> None:
        self.guard.expect([goal for arm in self.controllers.values() for goal in arm.on_their_way])
        self.waits.notify()

    def _interrupt(self, controller: ArmController) -> None:
        try:
            controller.interrupt(self.states.steady_pose(controller.joint_names))
        except NotReady:
            controller.action.end_goals(again=True)

    def _review_held(self, controller: ArmController) -> None:
        if controller.held.command:
            try:
                controller.held.review(self.states.steady_pose(controller.joint_names))
            except NotReady:
                controller.held.forget()

    def controllers_for(self, joint_names: Sequence[str]) -> list[ArmController]:
        """The controllers that move these joints.

        Raises:
            InvalidInput: A joint belongs to no arm in `arms`.
        """
        wanted = set(joint_names)
        controllers = [each for each in self.controllers.values() if wanted & set(each.joint_names)]
        if left_over := wanted.difference(*(each.joint_names for each in controllers)):
            raise InvalidInput(
                f"The model moves {min(left_over)}, which is in none of the executor's arms "
                f"({', '.join(self.controllers)}). Use another model, or change `arms`."
            )
        return controllers

    def require_ready(self, joint_names: Sequence[str]) -> None:
        """Raise NotReady unless the clock and these joints' controllers are there, for us alone."""
        self.guard.require_alive()
        for executors in self._executors:
            executors.require_none()
        for controller in self.controllers_for(joint_names):
            controller.require_ready()
        if not self.node.now():
            raise NotReady("use_sim_time is set, but nothing publishes /clock.")

    def watched_joints(self) -> list[str]:
        """The joints whose states are required: the collision check needs every arm."""
        return [
            joint
            for name, arm in self.robot.arms.items()
            if name in self.controllers
            or not self._others_at_home
            or any(map(self.states.has_heard, arm.joint_names))
            for joint in arm.joint_names
        ]

    def resting_pose(self) -> dict[str, float]:
        """The watched joints' positions now; NotReady if they are stale or move."""
        self.states.poll()
        return self.states.resting_pose(self.watched_joints())

    def start_pose(self) -> dict[str, float]:
        """Where the next trajectory must start, so that no command steps.

        That is the command that a controller still holds from our last goal, or else the measured
        pose.

        Raises:
            NotReady: The joint states are stale, or an arm moves.
        """
        self.states.poll()
        pose: dict[str, float] = {}
        watched = self.watched_joints()
        for controller in self.controllers.values():
            self._review_held(controller)
            pose |= controller.held.within(self.tolerances.goal)
        pose |= self.states.resting_pose([name for name in watched if name not in pose])
        return {name: pose[name] for name in watched}

    async def when_passing(
        self, check: Callable[[], Result], grace: float = GRACE_SECONDS
    ) -> Result:
        """The result of `check`, which is given `grace` wall seconds to stop failing."""
        results = []

        def passes() -> bool:
            self.states.poll()
            try:
                results.append(check())
            except (NotReady, MotionFailed):
                return False
            return True

        return results[0] if await self.waits.until(passes, grace) else check()
