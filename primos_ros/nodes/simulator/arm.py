"""One simulated arm's FollowJointTrajectory server."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from control_msgs import msg as control_messages
from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.task import Future

from primos_ros.arrays import Array
from primos_ros.nodes.common.base import RESULT_SECONDS, PrimosNode
from primos_ros.nodes.common.messages import duration_message, floats, time_message
from primos_ros.nodes.simulator.goals import goal_of, result_of
from primos_ros.sim.controller import Ending, Run, rejection
from primos_ros.sim.world import World

FEEDBACK_SECONDS = 0.05


class SimulatedArm:
    """Serves goals for some of a World's joints, and says what to command at each step.

    Attributes:
        active: False rejects goals and aborts the running one, as a deactivated controller does.
        stalled: True keeps the arm where it is, whatever the controller commands.
        scaling: The speed scaling factor: seconds of a trajectory in each second.
        sag: (d,) how far, in rad, each joint stands from its command.
    """

    def __init__(
        self, node: PrimosNode, world: World, controller: str, joint_names: Sequence[str]
    ) -> None:
        self.active, self.stalled = True, False
        self.joint_names = list(joint_names)
        self.columns = np.array([world.joint_names.index(name) for name in joint_names])
        self.scaling, self.sag = 1.0, np.zeros(len(joint_names))
        self._node, self._world = node, world
        self._run: Run | None = None
        self._handle: Any = None
        self._result = Future()
        self._feedback_due = (0.0, 0.0)
        self._target = self._command = self._measured()
        ActionServer(
            node,
            FollowJointTrajectory,
            f"{controller}/follow_joint_trajectory",
            lambda handle: None,  # each goal brings its own, in _begin
            callback_group=node.concurrent,
            goal_callback=self._judge,
            handle_accepted_callback=self._begin,
            cancel_callback=lambda handle: CancelResponse.ACCEPT,
            result_timeout=RESULT_SECONDS,
        )
        if hasattr(control_messages, "SpeedScalingFactor"):  # Humble has none
            node.create_subscription(
                control_messages.SpeedScalingFactor,
                f"{controller}/speed_scaling_input",
                self._scale,
                QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL),
            )

    @property
    def moving(self) -> bool:
        """Whether a goal is being followed, and is not paused."""
        return self._run is not None and self._run.time >= 0 and self.scaling > 0

    def command(self) -> tuple[Array, Array]:
        """The positions and velocities for the end of the world's next step."""
        velocities = np.zeros(len(self.columns))
        if self._run is not None and (ending := self._run.judge(self._measured())):
            self._end(ending)
        if self._run is not None:
            self._run.sample(self._world.time + self._world.timestep, self.scaling)
            self._target, velocities = self._run.positions, self.scaling * self._run.velocities
        # The controller passes NaN on; hardware that is sent it keeps its last command.
        if self.stalled or not np.isfinite(self._target + velocities).all():
            return self._command, np.zeros(len(self.columns))
        self._command = self._target + self.sag
        return self._command, velocities

    def monitor(self) -> None:
        """Serve cancellation and deactivation, and send feedback."""
        if self._run is None:
            return
        if self._handle.is_cancel_requested:
            self._end(Ending.CANCELED)
        elif not self.active:
            self._end(Ending.DEACTIVATED)
        elif self._world.time >= self._feedback_due[0] or time.monotonic() >= self._feedback_due[1]:
            # By the wall clock, as the real one; and by ours, where that runs faster.
            self._feedback_due = (
                self._world.time + FEEDBACK_SECONDS,
                time.monotonic() + FEEDBACK_SECONDS,
            )
            self._publish_feedback(self._run)

    def hold(self) -> None:
        """Abort any goal and stay at the measured pose, as after a reset."""
        if self._run is not None:
            self._end(Ending.DEACTIVATED)
        self._target = self._command = self._measured()

    def _scale(self, message: Any) -> None:
        if message.factor >= 0:
            self.scaling = message.factor

    def _measured(self) -> Array:
        return self._world.positions.take(self.columns)

    def _judge(self, request: FollowJointTrajectory.Goal) -> GoalResponse:
        reason = rejection(goal_of(request), self.joint_names, self._world.time)
        if self.active and reason is None:
            return GoalResponse.ACCEPT
        self._node.get_logger().warning(f"Goal rejected: {reason or 'the controller is inactive'}.")
        return GoalResponse.REJECT

    def _begin(self, handle: Any) -> None:
        if self._run is not None:
            self._end(Ending.PREEMPTED)
        world, result = self._world, Future()
        state = self._measured(), world.velocities[self.columns]
        self._run = Run(goal_of(handle.request), self.joint_names, world.time, *state)
        self._handle, self._result = handle, result

        async def conclude(handle: Any) -> Any:
            ending = await result
            if ending is Ending.REACHED:
                handle.succeed()
            elif ending is Ending.CANCELED:
                handle.canceled()
            else:
                handle.abort()
            return result_of(ending)

        handle.execute(conclude)

    def _end(self, ending: Ending) -> None:
        if ending is not Ending.REACHED:
            self._target = self._measured()
        self._run = None
        self._result.set_result(ending)
        self._node.wake()

    def _publish_feedback(self, run: Run) -> None:
        feedback = FollowJointTrajectory.Feedback(joint_names=self.joint_names)
        feedback.header.stamp = time_message(self._world.time)
        measured = self._measured()
        feedback.desired.positions = floats(run.positions)
        feedback.desired.velocities = floats(run.velocities)
        feedback.desired.time_from_start = duration_message(run.time)
        feedback.actual.time_from_start = duration_message(self._world.time - run.start)
        feedback.actual.positions = floats(measured)
        feedback.actual.velocities = floats(self._world.velocities[self.columns])
        feedback.error.positions = floats(run.positions - measured)
        self._handle.publish_feedback(feedback)
