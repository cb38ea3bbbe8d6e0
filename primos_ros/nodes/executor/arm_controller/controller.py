"""One arm's trajectory controller: whether it is ready, and the goals that we send it."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTolerance
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import NotReady
from primos_ros.motion.watching.following import Tolerances
from primos_ros.motion.watching.held import DRIFT, HeldCommand
from primos_ros.motion.watching.history import wrapped
from primos_ros.nodes.common.base import PrimosNode
from primos_ros.nodes.common.inbox import Inbox
from primos_ros.nodes.common.messages import (
    duration_message,
    time_message,
    trajectory_message,
)
from primos_ros.nodes.executor.arm_controller.action import LOST_SECONDS, RUNNING, TrajectoryAction
from primos_ros.nodes.executor.arm_controller.sent_goal import ANSWER_SECONDS, SentGoal

GOAL_TIME = 1.0  # s that the arm may lag at the end; without it a controller can wait forever
_UNCHECKED = -1.0  # as a tolerance
_HOLD_SECONDS = 0.2
_HELD_UP_SECONDS = 0.1
_LINK_SILENT = 0.35  # s; a ROS 1 link repeats `not_ready` ten times a second


class ArmController:
    """The action client for one arm. `changed` is called whenever one of its goals changes.

    Attributes:
        may_run_on: Whether it may follow a trajectory that has no goal, such as one from its topic.
    """

    def __init__(
        self,
        node: PrimosNode,
        name: str,
        joint_names: tuple[str, ...],
        tolerances: Tolerances,
        changed: Callable[[], None],
    ) -> None:
        self.node, self.name, self.joint_names, self.changed = node, name, joint_names, changed
        self.action, self.held = TrajectoryAction(node, name), HeldCommand()
        self._tolerances = tolerances
        self._unanswered: list[SentGoal] = []
        self._last: SentGoal | None = None
        self._not_ready, self.may_run_on = "", False
        self._topic = Inbox.open(node, JointTrajectory, f"{name}/joint_trajectory", depth=1)
        self._publishers, self._overtaken, self._foreign_runs = 0, False, False
        # A rejection gives no reason, so a server that stands in for a controller may say it here.
        self._link, self._link_heard = Inbox.latched(node, String, f"{name}/not_ready"), math.inf

    def require_ready(self) -> None:
        """Raise NotReady unless exactly one action server can be reached."""
        self._hear_link()
        if self._not_ready:
            raise NotReady(self._not_ready)
        if not self.action.client.server_is_ready():
            raise NotReady(
                f"No controller serves {self.action.name}. Start it, or correct the executor's "
                "`controllers` parameters."
            )
        if self.action.orphaned:
            raise NotReady(
                f"A goal of the last executor may still reach {self.name}. Ask again in 5 s."
            )
        if self.action.rivalry.present:
            raise NotReady(
                f"More than one server offers {self.action.name}, so the answer of one could hide "
                "what another does. End the second one, such as a simulator that was left running."
            )

    def _goal(self, trajectory: Trajectory, stamp: float, tolerances: Tolerances) -> Any:
        path, end = (
            [JointTolerance(name=joint, position=bound) for joint in self.joint_names]
            for bound in tolerances
        )
        goal = FollowJointTrajectory.Goal(
            trajectory=trajectory_message(trajectory),
            path_tolerance=path,
            goal_tolerance=end,
            goal_time_tolerance=duration_message(GOAL_TIME),
        )
        goal.trajectory.header.stamp = time_message(stamp)
        return goal

    def goal_to_hold(self, trajectory: Trajectory, stamp: float, bound: float = math.inf) -> Any:
        """A goal whose last waypoint is held wherever the arm is then. `bound` narrows its path."""
        return self._goal(
            trajectory, stamp, Tolerances(min(self._tolerances.path, bound), _UNCHECKED)
        )

    def send(self, trajectory: Trajectory, stamp: float) -> SentGoal:
        """Send waypoints for exactly this arm's joints."""
        return self.send_goal(self._goal(trajectory, stamp, self._tolerances), halts=False)

    def send_goal(self, goal: Any, halts: bool = True) -> SentGoal:
        """Send what `goal_to_hold` has prepared."""
        sent = self._last = SentGoal(self, goal, halts)
        self.action.stop_ending()
        self.held.forget()
        self._overhear_topic()
        self.may_run_on = self._overtaken = self._foreign_runs = False
        self._unanswered = [*(each for each in self._unanswered[-10:] if not each.answered), sent]
        self.changed()
        return sent

    def hold(
        self, command: Mapping[str, float], measured: Mapping[str, float], times: Sequence[float]
    ) -> SentGoal:
        """Send a goal that stands at `command` at these times, for an arm that is at `measured`."""
        here = np.tile([command[name] for name in self.joint_names], (len(times), 1))
        still = Trajectory(np.array(times), here, 0 * here, 0 * here, self.joint_names)
        # If the arm is elsewhere by then, the controller aborts and holds what it measures itself.
        bound = max(abs(wrapped(command[name] - measured[name])) for name in measured) + DRIFT
        return self.send_goal(self.goal_to_hold(still, 0.0, bound))

    def interrupt(self, measured: Mapping[str, float]) -> None:
        """Halt a moving arm. Unlike a cancel, this also ends a trajectory that has no goal."""
        self.hold(measured, measured, [_HOLD_SECONDS])
        for goal in self._unanswered:
            goal.cancel()  # the controller knows better where the arm is by then

    def survey(self) -> None:
        """Look at who else in the ROS graph has to do with this controller."""
        self.action.look_for_rivals()
        self._hear_link()
        # A new publisher may have reached the controller before it knew of us.
        publishers = self.node.count_publishers(self._topic.subscription.topic_name)
        self.may_run_on |= publishers > self._publishers
        self._publishers = publishers
        self._overhear_topic()

    def overtaken(self) -> bool:
        """Whether another program has sent it a trajectory since we did. Updates `may_run_on`."""
        self._overhear_topic()
        status = self.action.foreign_status()
        if status is not None:
            self._overtaken, self._foreign_runs = True, status in RUNNING
        self.may_run_on |= status == GoalStatus.STATUS_SUCCEEDED  # perhaps reported too early
        return self._overtaken

    def contested(self) -> bool:
        """Whether another program moves the arm while a goal of ours is held up on its way."""
        held_up = any(goal.silence > _HELD_UP_SECONDS for goal in self.on_their_way)
        return held_up and self.overtaken() and self._foreign_runs

    @property
    def on_their_way(self) -> list[SentGoal]:
        """Our goals that it has not answered, and may still get."""
        return [g for g in self._unanswered if not g.answered and g.silence < LOST_SECONDS]

    @property
    def link_lost(self) -> bool:
        """Whether a ROS 1 link stood in for it, and has fallen silent."""
        self._hear_link()
        return time.monotonic() - self._link_heard > _LINK_SILENT

    @property
    def running(self) -> bool:
        """Whether a goal of ours is under way, and still wanted."""
        return self._last is not None and not (self._last.ended or self._last.unwanted)

    @property
    def unsettled(self) -> bool:
        """Whether a goal that we gave up may still run."""
        return self._last is not None and self._last.unwanted and not self.goals_ended

    @property
    def goals_ended(self) -> bool:
        """Whether `action.end_goals` has been answered, and no goal of ours can still begin."""
        since = time.monotonic() - self.action.ended_at
        # A controller that has just woken may answer the cancel before it reads an older goal.
        lost = [
            since > ANSWER_SECONDS / 2 and goal.silence > LOST_SECONDS
            for goal in self._unanswered
            if not goal.answered
        ]
        return self.action.absent or (since >= 0 and all(lost))

    def _overhear_topic(self) -> None:
        if list(self._topic.drain()):
            self.may_run_on = self._overtaken = self._foreign_runs = True

    def _hear_link(self) -> None:
        for message in self._link.drain():
            self._not_ready, self._link_heard = message.data, time.monotonic()
