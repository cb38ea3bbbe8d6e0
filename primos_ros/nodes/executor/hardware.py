"""The executor's view of the robot: its joint states, its controllers and its clock."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from primos_ros.errors import InvalidInput, MotionFailed, NotFound, NotReady
from primos_ros.motion import Robot
from primos_ros.nodes.common.base import PrimosNode
from primos_ros.nodes.common.waits import Waits
from primos_ros.nodes.executor.arm_controller import ArmController, Tolerances
from primos_ros.nodes.executor.joint_states import JointStates

Result = TypeVar("Result")

GRACE_SECONDS = 0.3  # for an arm to settle, or a driver that has just started to be heard


class Hardware:
    """Declares the parameters that describe the robot's ROS side, and connects to it."""

    def __init__(self, node: PrimosNode, robot: Robot) -> None:
        self.node, self.robot, self.waits = node, robot, Waits(node)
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
                self.waits.notify,
            )
            for name, arm in robot.arms.items()
            if name in arms or not arms
        }
        self._clock_rate, self._clock_reading = 1.0, (node.now(), time.monotonic())

    def poll(self) -> None:
        """Take in joint states, and measure how fast ROS time runs."""
        self.states.poll()
        (last, last_wall), wall = self._clock_reading, time.monotonic()
        if wall - last_wall >= 0.1:
            now = self.node.now()
            # The first message on /clock is a jump from zero, not a rate.
            self._clock_rate = (now - last) / (wall - last_wall) if last else 1.0
            self._clock_reading = (now, wall)

    def lead(self, wall_seconds: float) -> float:
        """A span of ROS time that lasts at least `wall_seconds`."""
        return wall_seconds * max(self._clock_rate, 1.0)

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
        """Raise NotReady unless these joints' controllers and the clock are there."""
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
