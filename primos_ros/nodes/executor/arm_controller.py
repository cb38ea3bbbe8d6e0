"""Goals sent to one arm's FollowJointTrajectory controller, and what became of them."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTolerance
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.task import Future
from std_msgs.msg import String

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import MotionFailed, NotReady
from primos_ros.motion.watching.following import Report, Tolerances
from primos_ros.motion.watching.held import HeldCommand
from primos_ros.motion.watching.history import wrapped
from primos_ros.nodes.common.base import PrimosNode
from primos_ros.nodes.common.messages import (
    duration_message,
    seconds,
    time_message,
    trajectory_message,
)
from primos_ros.nodes.executor.trajectory_action import TrajectoryAction

__all__ = ["GOAL_TIME", "ArmController", "SentGoal", "Tolerances"]

ANSWER_SECONDS = 2.0  # a killed server looks ready for 20 s and never answers
GOAL_TIME = 1.0  # s that the arm may lag at the end; without it a controller can wait forever
_UNCHECKED = -1.0  # as a tolerance
_LOST_SECONDS = 5.0  # by then the middleware would have sent a dropped request again
_CAUSES = {
    FollowJointTrajectory.Result.PATH_TOLERANCE_VIOLATED: "the arm left the path tolerance",
    FollowJointTrajectory.Result.GOAL_TOLERANCE_VIOLATED: "the arm did not reach the goal in time",
}


class ArmController:
    """The action client for one arm. `changed` is called whenever one of its goals changes.

    Attributes:
        topic_used: Whether a program may have sent it a trajectory by topic since our last goal.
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
        self._not_ready, self.topic_used = "", False
        self._topic = node.resolve_topic_name(f"{name}/joint_trajectory")
        # A rejection gives no reason, so a server that stands in for a controller may say it here.
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_subscription(String, f"{name}/not_ready", self._on_not_ready, latched)

    def require_ready(self) -> None:
        """Raise NotReady unless exactly one action server can be reached."""
        if self._not_ready:
            raise NotReady(self._not_ready)
        if not self.action.client.server_is_ready():
            raise NotReady(
                f"No controller serves {self.action.name}. Start it, or correct the executor's "
                "`controllers` parameters."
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

    def send(self, trajectory: Trajectory, stamp: float) -> "SentGoal":
        """Send waypoints for exactly this arm's joints."""
        return self.send_goal(self._goal(trajectory, stamp, self._tolerances))

    def send_goal(self, goal: Any) -> "SentGoal":
        """Send what `goal_to_hold` has prepared."""
        sent = self._last = SentGoal(self, goal)
        self.action.stop_ending()
        self.held.forget()
        self.topic_used = False
        self._unanswered = [*(each for each in self._unanswered[-10:] if not each.answered), sent]
        return sent

    def survey(self) -> None:
        """Look at who else in the ROS graph has to do with this controller."""
        self.action.look_for_rivals()
        self.topic_used |= self.node.count_publishers(self._topic) > 0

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
            since > ANSWER_SECONDS / 2 and goal.silence > _LOST_SECONDS
            for goal in self._unanswered
            if not goal.answered
        ]
        return self.action.absent or (since >= 0 and all(lost))

    def _on_not_ready(self, message: String) -> None:
        self._not_ready = message.data


class SentGoal:
    """One goal, from the request to its result.

    Attributes:
        reports: The feedback that has not been taken out yet, each with its ROS time of arrival.
        answered_at: The ROS time at which it was accepted or rejected.
        unwanted: Whether we have canceled it.
        standing: For how many seconds the feedback has shown the same command.
        tracking_error: The largest |actual - desired| in any feedback, rad.
    """

    def __init__(self, controller: ArmController, goal: FollowJointTrajectory.Goal) -> None:
        self.controller = controller
        self.reports: list[tuple[Report, float]] = []
        self.answered_at = self.standing = self.tracking_error = 0.0
        self._handle: Any = None
        self._result: Any = None
        self._last_change: Report | None = None
        self.unwanted = self._spoke = False
        self._heard = time.monotonic()
        controller.action.client.send_goal_async(goal, self._on_feedback).add_done_callback(
            self._on_answer
        )

    @property
    def answered(self) -> bool:
        """Whether the controller has said yes or no."""
        return self._handle is not None

    @property
    def reached(self) -> bool:
        """Whether the controller has reported success."""
        return bool(
            self._result is not None
            and self._result.status == GoalStatus.STATUS_SUCCEEDED
            and self._result.result.error_code == 0
        )

    @property
    def accepted(self) -> bool:
        """Whether the controller has said yes."""
        return self.answered and bool(self._handle.accepted)

    @property
    def ended(self) -> bool:
        """Whether the controller has rejected or finished it."""
        return self._result is not None or (self.answered and not self.accepted)

    @property
    def silence(self) -> float:
        """Wall seconds since the request, or since the controller last spoke of it."""
        return time.monotonic() - self._heard

    def cancel(self) -> None:
        """End the controller's goals now, and again if this one is accepted late."""
        self.unwanted = True
        self.controller.action.end_goals()

    def succeeded(self) -> bool:
        """True once it has succeeded, False while it runs.

        Raises:
            NotReady: The controller rejected it or never answered.
            MotionFailed: It ended otherwise, or the controller fell silent.
        """
        name = self.controller.name
        if self.reached:
            return True
        if self._result is not None:
            status, result = self._result.status, self._result.result
            cause = _CAUSES.get(result.error_code, "it was canceled, replaced or deactivated")
            raise MotionFailed(
                f"Controller {name} ended the movement: {cause} (status {status}, code "
                f"{result.error_code}, {result.error_string!r})."
            )
        if self.ended:
            raise NotReady(f"Controller {name} rejected the goal. Is it active, with these joints?")
        if self.silence > ANSWER_SECONDS and not self.answered:
            raise NotReady(f"Controller {name} does not answer. Restart it.")
        if self.silence > ANSWER_SECONDS and self._spoke:
            raise MotionFailed(f"Lost controller {name} in mid-movement. Restart it.")
        return False

    def _on_answer(self, future: Future) -> None:
        self._handle, self._heard = future.result(), time.monotonic()
        self.answered_at = self.controller.node.now()
        if self.accepted:
            self._handle.get_result_async().add_done_callback(self._on_result)
            if self.unwanted:
                self.cancel()
        self.controller.changed()

    def _on_result(self, future: Future) -> None:
        self._result = future.result()
        self.controller.changed()

    def _on_feedback(self, message: Any) -> None:
        self._spoke, self._heard = True, time.monotonic()
        if (report := _report(message.feedback, self.controller.joint_names)) is None:
            return
        self.reports.append((report, self.controller.node.now()))
        if self._last_change is None or (report.desired != self._last_change.desired).any():
            self._last_change = report
        self.standing = report.stamp - self._last_change.stamp
        if report.actual is not None:
            error = float(np.abs(wrapped(report.actual - report.desired)).max())
            self.tracking_error = max(self.tracking_error, error)
        self.controller.changed()


def _report(feedback: Any, joint_names: tuple[str, ...]) -> Report | None:
    """None unless the feedback says when it commanded what."""
    names, stamp = list(feedback.joint_names), seconds(feedback.header.stamp)
    if not stamp or not set(joint_names) <= set(names):
        return None
    order = [names.index(name) for name in joint_names]

    def ordered(values: Any) -> Array | None:
        given = np.array(values)
        return given[order] if len(given) == len(names) and np.isfinite(given).all() else None

    desired, told = ordered(feedback.desired.positions), seconds(feedback.desired.time_from_start)
    if desired is None:
        return None
    velocities, actual = ordered(feedback.desired.velocities), ordered(feedback.actual.positions)
    return Report(stamp, desired, velocities, actual, told)
