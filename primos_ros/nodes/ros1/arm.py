"""One arm's FollowJointTrajectory server in ROS 2, in front of its ROS 1 controller."""

import math
import time
from collections.abc import Callable
from typing import Any

from control_msgs.action import FollowJointTrajectory
from rclpy.action import CancelResponse, GoalResponse
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from primos_ros.errors import NotReady, PrimosError
from primos_ros.nodes.common.base import RESULT_SECONDS, PrimosNode
from primos_ros.nodes.common.messages import duration_message, floats, time_message
from primos_ros.nodes.common.rclpy_private import CancelAllServer
from primos_ros.nodes.common.waits import Waits
from primos_ros.nodes.ros1.command import State
from primos_ros.nodes.ros1.controller import (
    ABORTED,
    INVALID_GOAL,
    SUCCEEDED,
    Controller,
    Goal,
    Result,
)
from primos_ros.nodes.ros1.guard import Guard
from primos_ros.nodes.simulator.goals import goal_of

ANSWER_SECONDS = 1.0
FEEDBACK_SECONDS = 0.03  # at least, between two
RECENT_SECONDS = 0.03  # states come fifty times a second by default
ANNOUNCE_SECONDS = 0.1  # silence then shows that the link has died
_REPLACED = "Another goal replaced it, or ROS 1's controller was stopped."


class LinkedArm:
    """A goal is accepted here only once ROS 1's controller has accepted it.

    Args:
        obstacle: Says why the link as a whole takes no goal now; empty if it does.
        sent: Called as soon as a goal has left.

    Attributes:
        braking_until: The link itself brakes until this monotonic time.
    """

    def __init__(
        self,
        node: PrimosNode,
        waits: Waits,
        name: str,
        controller: Controller,
        guard: Guard,
        obstacle: Callable[[], str],
        sent: Callable[[], None],
    ) -> None:
        self.controller, self._guard, self.braking_until = controller, guard, -math.inf
        self._node, self._waits, self._obstacle, self._sent = node, waits, obstacle, sent
        self._goals: dict[int, Goal] = {}  # by the identity of their ROS 2 request
        self._announced, self._announce_due = "", 0.0
        self._all_cancelled = -math.inf
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._not_ready = node.create_publisher(String, f"{name}/not_ready", latched)
        server = CancelAllServer(
            node,
            FollowJointTrajectory,
            f"{name}/follow_joint_trajectory",
            self._follow,
            callback_group=node.concurrent,
            goal_callback=self._forward,
            cancel_callback=self._cancel,
            result_timeout=RESULT_SECONDS,
        )
        server.on_cancel_all = self._cancel_all

    @property
    def not_ready(self) -> str:
        """Why a movement would be refused; empty if none would."""
        return self._obstacle() or self.controller.problem or self.controller.notice

    @property
    def _braking(self) -> bool:
        """Whether the link or its guard brakes along the path. A cancel would only add a jerk."""
        return time.monotonic() < max(self.braking_until, self._guard.braking_until)

    def announce(self) -> None:
        """Publish `not_ready`, since a rejection in ROS 2 gives no reason."""
        if (reason := self.not_ready) != self._announced or time.monotonic() > self._announce_due:
            self._announced, self._announce_due = reason, time.monotonic() + ANNOUNCE_SECONDS
            self._not_ready.publish(String(data=reason))

    async def _forward(self, request: FollowJointTrajectory.Goal) -> GoalResponse:
        controller = self.controller
        try:
            self._require_ready()
            if not controller.goals:  # braking cannot wait
                await self._await_cycle()
            goal = controller.send(goal_of(request))
        except PrimosError as error:
            self._node.get_logger().warning(str(error))
            return GoalResponse.REJECT
        self._sent()
        if not await self._waits.until(lambda: goal.accepted or goal.result, ANSWER_SECONDS):
            self._hold_unanswered()
        if goal.accepted:
            self._goals[id(request)] = goal
            return GoalResponse.ACCEPT
        words = (goal.result and goal.result.text) or "Is it running, with these joints?"
        self._node.get_logger().warning(f"{controller.name} did not take the goal. {words}")
        return GoalResponse.REJECT

    def _require_ready(self) -> None:
        if reason := self._obstacle() or self.controller.problem:
            raise NotReady(reason)
        if self._braking:
            raise NotReady("The goal is rejected: the link is braking the arm.")

    async def _await_cycle(self) -> None:
        """A driver that hangs would skip the lost time when it goes on, also in a new goal."""
        controller, asked = self.controller, time.monotonic()

        def cycling() -> bool:
            controller.awaited, state = True, controller.command.state
            return state is not None and state.heard > asked - RECENT_SECONDS

        if not await self._waits.until(cycling, ANSWER_SECONDS):
            raise NotReady(f"The goal is rejected: {controller.name} is stopped, or hangs.")
        if self._all_cancelled > asked:
            raise NotReady("The goal is rejected: it was cancelled before it could be sent.")
        self._require_ready()

    async def _follow(self, handle: Any) -> FollowJointTrajectory.Result:
        goal, command = self._goals[id(handle.request)], self.controller.command
        due, deadline = time.monotonic(), math.inf

        def ended() -> bool:
            nonlocal due, deadline
            now, state = time.monotonic(), command.state
            if goal.result is None and handle.is_cancel_requested:
                deadline = min(deadline, now + ANSWER_SECONDS)
                if now > deadline:
                    self._hold_unanswered()
            if goal.result is None and state is not None and state.heard > due:
                due = state.heard + FEEDBACK_SECONDS
                handle.publish_feedback(self._feedback(goal, state))
            return goal.result is not None

        await self._waits.until(ended, math.inf)
        del self._goals[id(handle.request)]
        status, code, text = goal.result or Result(ABORTED, INVALID_GOAL, "")
        if status == SUCCEEDED:
            handle.succeed()
        elif status != ABORTED and handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
            if not code:
                code, text = INVALID_GOAL, text or self._obstacle() or _REPLACED
        return FollowJointTrajectory.Result(error_code=code, error_string=text)

    def _feedback(self, goal: Goal, state: State) -> FollowJointTrajectory.Feedback:
        """From the controller's state: Indigo sends no feedback, and no release a usable time."""
        stamp = (state.stamp + (self.controller.command.clock.offset or 0)) * 1e-9
        feedback = FollowJointTrajectory.Feedback(joint_names=state.joint_names)
        feedback.header.stamp = time_message(stamp)
        for ours, theirs in ((feedback.desired, state.desired), (feedback.actual, state.actual)):
            ours.positions, ours.velocities = floats(theirs.positions), floats(theirs.velocities)
            ours.time_from_start = duration_message(stamp - goal.course.start)
        feedback.error.positions = floats(state.desired.positions - state.actual.positions)
        return feedback

    def _cancel(self, handle: Any) -> CancelResponse:
        goal = self._goals.get(id(handle.request))
        if goal is not None and goal.result is None:
            self.controller.cancel(goal.id)
        return CancelResponse.ACCEPT

    def _cancel_all(self) -> None:
        self._all_cancelled = time.monotonic()
        if not self._braking:
            self.controller.cancel_all()

    def _hold_unanswered(self) -> None:
        text = f"ROS 1's controller {self.controller.name} does not answer."
        self.controller.hold(Result(ABORTED, INVALID_GOAL, text), answering=False)
        self.announce()
