"""One controller's FollowJointTrajectory action, with however many servers it turns out to have."""

import math
import os
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionClient
from rclpy.qos import QoSProfile, ReliabilityPolicy
from unique_identifier_msgs.msg import UUID

from primos_ros.nodes.common.base import PrimosNode
from primos_ros.nodes.common.inbox import Inbox
from primos_ros.nodes.common.messages import seconds
from primos_ros.nodes.common.rclpy_private import send_request, take_responses, unschedule
from primos_ros.nodes.executor.rivals import Rivalry

# A request to a busy process can be dropped, and the middleware may take seconds to send it again.
REPEAT_SECONDS = 0.1
LOST_SECONDS = 5.0  # by then the middleware would have sent a dropped request again
DISCOVERY_SECONDS = 3.0
ORPHANS = "_primos_orphans"  # a topic below the action; a publisher stands for a goal on its way
_REMEMBERED = 100  # requests
# A goal's id begins with its kind, and goes on with the mark of the executor that sent it.
_MOVES, _HALTS = b"pr-go", b"pr-no"
RUNNING = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING)
_RECENT_SECONDS = 60.0  # since a goal began
# Reliable delivery would hold back new feedback until a dropped message is sent again.
_NEWEST = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)


class TrajectoryAction:
    """Sends goals, ends everybody's goals, and counts the servers that answer.

    Attributes:
        name: The action's full name.
        ended_at: The wall time at which every server had answered the last `end_goals`.
        marks_goals: Whether they are an executor's, which a stopped executor cancels.
    """

    def __init__(self, node: PrimosNode, controller: str) -> None:
        self._node, self._created = node, time.monotonic()
        self.name = node.resolve_topic_name(f"{controller}/follow_joint_trajectory")
        self.client = ActionClient(
            node,
            FollowJointTrajectory,
            self.name,
            callback_group=node.concurrent,
            feedback_sub_qos_profile=_NEWEST,
        )
        self._cancels = node.create_client(CancelGoal, f"{self.name}/_action/cancel_goal")
        unschedule(self._cancels)
        self._statuses = Inbox.latched(node, GoalStatusArray, f"{self.name}/_action/status")
        self.marks_goals, self._mark = True, os.urandom(4)
        self._foreign_status: int | None = None
        self._halted = False  # since `end_goals`, with no goal of ours after it
        self.rivalry, self.ended_at = Rivalry(), math.inf
        self._answers: Counter[int] = Counter()
        self._ending: list[int] = []  # the requests of an `end_goals` that is not yet answered
        self._repeat_due, self._answered_twice = 0.0, False

    @property
    def absent(self) -> bool:
        """Whether there is no server, though there has been time to discover one."""
        discovered = time.monotonic() - self._created > DISCOVERY_SECONDS
        return discovered and not self._cancels.service_is_ready()

    @property
    def orphaned(self) -> bool:
        """Whether the guard of an executor that has gone says that its goal may still arrive."""
        return bool(self._node.count_publishers(f"{self.name}/{ORPHANS}"))

    def send(self, goal: Any, on_feedback: Callable[[Any], None], halts: bool) -> Any:
        """Returns the future of the server's answer."""
        mark = (_HALTS if halts else _MOVES) + self._mark if self.marks_goals else b""
        marked = UUID(uuid=list(mark + os.urandom(16 - len(mark))))
        return self.client.send_goal_async(goal, on_feedback, marked)

    def end_goals(self, *, again: bool = False) -> None:
        """Cancel every goal, whoever sent it. `poll` repeats that until it is answered.

        Args:
            again: Let the answer to the last call stand, or repeated stops would never end.
        """
        if again and self._halted:
            send_request(self._cancels, CancelGoal.Request())
            return
        self._ending, self.ended_at, self._halted = [], math.inf, True
        self._cancel_all()

    def stop_ending(self) -> None:
        """Let a new goal live."""
        self._ending, self._halted = [], False

    def poll(self) -> None:
        """Take in answers, and ask again where one is missing."""
        if not self._ending:
            if self._halted:
                self._hear_statuses()
            return
        self._take_answers()
        if max(self._answers[number] for number in self._ending) > self.rivalry.present:
            self._ending, self.ended_at = [], time.monotonic()
        elif time.monotonic() >= self._repeat_due:
            self._cancel_all()

    def look_for_rivals(self) -> None:
        """Where several servers are listed, see how many answer a request that cancels nothing."""
        listed = self._node.count_publishers(f"{self.name}/_action/status")
        if listed > 1:
            self._take_answers()
            request = CancelGoal.Request()
            request.goal_info.goal_id.uuid = list(os.urandom(16))
            send_request(self._cancels, request)
        self.rivalry.update(listed, self._answered_twice)
        self._answered_twice = False

    def foreign_status(self) -> int | None:
        """That of the latest goal, if there is news and it is another's recent movement."""
        self._hear_statuses()
        status, self._foreign_status = self._foreign_status, None
        return status

    def _hear_statuses(self) -> None:
        if not (lists := [each.status_list for each in self._statuses.drain() if each.status_list]):
            return
        latest = max(lists[-1], key=lambda goal: seconds(goal.goal_info.stamp))
        name = bytes(latest.goal_info.goal_id.uuid)
        ours = name.startswith((_MOVES + self._mark, _HALTS + self._mark))
        recent = self._node.now() - seconds(latest.goal_info.stamp) <= _RECENT_SECONDS
        foreign = recent and not ours and not name.startswith(_HALTS)
        self._foreign_status = int(latest.status) if foreign else None
        # What a killed executor had sent can still arrive after a stop.
        left_over = not ours and name.startswith((_MOVES, _HALTS)) and latest.status in RUNNING
        if left_over and self._halted and not self._ending:
            self.end_goals()

    def _cancel_all(self) -> None:
        self._repeat_due = time.monotonic() + REPEAT_SECONDS
        # A zero id and a zero stamp stand for all goals.
        self._ending = [
            *self._ending[-_REMEMBERED:],
            send_request(self._cancels, CancelGoal.Request()),
        ]

    def _take_answers(self) -> None:
        for number, answer in take_responses(self._cancels):
            if number in self._ending and answer.return_code == answer.ERROR_REJECTED:
                continue
            self._answers[number] += 1
            self._answered_twice |= self._answers[number] > 1
            self._answers.pop(number - _REMEMBERED, None)
