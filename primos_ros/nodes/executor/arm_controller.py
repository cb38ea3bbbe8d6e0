"""Goals sent to one arm's FollowJointTrajectory controller, and what became of them."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTolerance
from rclpy.action import ActionClient
from rclpy.task import Future

from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import MotionFailed, NotReady
from primos_ros.nodes.common.base import PrimosNode
from primos_ros.nodes.common.messages import duration_message, time_message, trajectory_message

ANSWER_SECONDS = 2.0  # a killed server looks ready for 20 s and never answers
GOAL_TIME = 1.0  # s that the arm may lag at the end; without it a controller can wait forever
_CAUSES = {
    FollowJointTrajectory.Result.PATH_TOLERANCE_VIOLATED: "the arm left the path tolerance",
    FollowJointTrajectory.Result.GOAL_TOLERANCE_VIOLATED: "the arm did not reach the goal in time",
}


@dataclass(frozen=True)
class Tolerances:
    """How far, in rad, any joint may be from the path and from the goal."""

    path: float
    goal: float


class ArmController:
    """The action client for one arm. `changed` is called whenever one of its goals changes."""

    def __init__(
        self,
        node: PrimosNode,
        name: str,
        joint_names: tuple[str, ...],
        tolerances: Tolerances,
        changed: Callable[[], None],
    ) -> None:
        self.node, self.name, self.joint_names, self.changed = node, name, joint_names, changed
        action = f"{name}/follow_joint_trajectory"
        self._action = node.resolve_topic_name(action)
        self.client = ActionClient(
            node, FollowJointTrajectory, action, callback_group=node.concurrent
        )
        self._settings = {
            "path_tolerance": [
                JointTolerance(name=j, position=tolerances.path) for j in joint_names
            ],
            "goal_tolerance": [
                JointTolerance(name=j, position=tolerances.goal) for j in joint_names
            ],
            "goal_time_tolerance": duration_message(GOAL_TIME),
        }

    def require_ready(self) -> None:
        """Raise NotReady unless the action server can be reached."""
        if not self.client.server_is_ready():
            raise NotReady(
                f"No controller serves {self._action}. Start it, or correct the executor's "
                "`controllers` parameters."
            )

    def send(self, trajectory: Trajectory, stamp: float) -> "SentGoal":
        """Send waypoints for exactly this arm's joints."""
        goal = FollowJointTrajectory.Goal(
            trajectory=trajectory_message(trajectory), **self._settings
        )
        goal.trajectory.header.stamp = time_message(stamp)
        return SentGoal(self, goal)


class SentGoal:
    """One goal, from the request to its result.

    Attributes:
        feedback: The newest feedback, which arrived at ROS time `feedback_arrival`.
        tracking_error: The largest |actual - desired| in any feedback, rad.
    """

    def __init__(self, controller: ArmController, goal: FollowJointTrajectory.Goal) -> None:
        self.controller = controller
        self.feedback: Any = None
        self.feedback_arrival = self.tracking_error = 0.0
        self._handle: Any = None
        self._result: Any = None
        self._unwanted = False
        self._heard = time.monotonic()
        controller.client.send_goal_async(goal, self._on_feedback).add_done_callback(
            self._on_answer
        )

    @property
    def accepted(self) -> bool:
        """Whether the controller has said yes."""
        return self._handle is not None and bool(self._handle.accepted)

    @property
    def ended(self) -> bool:
        """Whether the controller has rejected or finished it."""
        return self._result is not None or (self._handle is not None and not self.accepted)

    @property
    def silence(self) -> float:
        """Wall seconds since the request, or since the controller last spoke of it."""
        return time.monotonic() - self._heard

    def cancel(self) -> None:
        """Cancel now, or the moment that a late acceptance arrives."""
        self._unwanted = True
        if self.accepted and not self.ended:
            self._handle.cancel_goal_async()

    def succeeded(self) -> bool:
        """True once it has succeeded, False while it runs.

        Raises:
            NotReady: The controller rejected it or never answered.
            MotionFailed: It ended otherwise, or the controller fell silent.
        """
        name = self.controller.name
        if self._result is not None:
            status, result = self._result.status, self._result.result
            if status == GoalStatus.STATUS_SUCCEEDED and result.error_code == 0:
                return True
            cause = _CAUSES.get(result.error_code, "it was canceled, replaced or deactivated")
            raise MotionFailed(
                f"Controller {name} ended the movement: {cause} (status {status}, code "
                f"{result.error_code}, {result.error_string!r}). Check the arm, then park it."
            )
        if self.ended:
            raise NotReady(f"Controller {name} rejected the goal. Is it active, with these joints?")
        if self.silence > ANSWER_SECONDS and self._handle is None:
            raise NotReady(f"Controller {name} does not answer. Restart it and ask again.")
        if self.silence > ANSWER_SECONDS and self.feedback is not None:
            raise MotionFailed(f"Lost controller {name} in mid-movement. Restart it, then park.")
        return False

    def _on_answer(self, future: Future) -> None:
        self._handle, self._heard = future.result(), time.monotonic()
        if self.accepted:
            self._handle.get_result_async().add_done_callback(self._on_result)
            if self._unwanted:
                self.cancel()
        self.controller.changed()

    def _on_result(self, future: Future) -> None:
        self._result = future.result()
        self.controller.changed()

    def _on_feedback(self, message: Any) -> None:
        self.feedback, self._heard = message.feedback, time.monotonic()
        self.feedback_arrival = self.controller.node.now()
        pairs = zip(self.feedback.actual.positions, self.feedback.desired.positions, strict=False)
        self.tracking_error = max([self.tracking_error, *(abs(a - d) for a, d in pairs)])
