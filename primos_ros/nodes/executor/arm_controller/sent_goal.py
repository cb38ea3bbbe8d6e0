"""One goal at a controller: its answer, its feedback and its result."""

import time
from typing import TYPE_CHECKING, Any

import numpy as np
from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory
from rclpy.task import Future

from primos_ros.arrays import Array
from primos_ros.errors import MotionFailed, NotReady
from primos_ros.motion.watching.following import Report
from primos_ros.motion.watching.history import wrapped
from primos_ros.nodes.common.messages import (
    seconds,
)

if TYPE_CHECKING:
    from primos_ros.nodes.executor.arm_controller.controller import ArmController

ANSWER_SECONDS = 2.0  # a killed server looks ready for 20 s and never answers
_CAUSES = {
    FollowJointTrajectory.Result.PATH_TOLERANCE_VIOLATED: "the arm left the path tolerance",
    FollowJointTrajectory.Result.GOAL_TOLERANCE_VIOLATED: "the arm did not reach the goal in time",
}


class SentGoal:
    """One goal, from the request to its result.

    Attributes:
        reports: The feedback that has not been taken out yet, each with its ROS time of arrival.
        answered_at: The ROS time at which it was accepted or rejected.
        unwanted: Whether we have canceled it.
        standing: For how many seconds the feedback has shown the same command.
        tracking_error: The largest |actual - desired| in any feedback, rad.
    """

    def __init__(
        self, controller: "ArmController", goal: FollowJointTrajectory.Goal, halts: bool
    ) -> None:
        self.controller = controller
        self.reports: list[tuple[Report, float]] = []
        self.answered_at = self.standing = self.tracking_error = 0.0
        self._handle: Any = None
        self._result: Any = None
        self._last_change: Report | None = None
        self.unwanted = self._spoke = False
        self._heard = time.monotonic()
        controller.action.send(goal, self._on_feedback, halts).add_done_callback(self._on_answer)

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
            self.controller.require_ready()  # it may know the reason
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
