"""A real action server and joint state publisher that misbehave on request."""

import math
import random
import time

import numpy as np
from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import qos_profile_sensor_data
from rclpy.task import Future
from sensor_msgs.msg import JointState

from primos_ros.motion import Spline
from primos_ros.nodes.common.messages import seconds


class ScriptedController:
    """Runs inside a test's client node. It follows a goal, but ends it only when told to.

    Its joint states are best effort, in a new order each time, and have NaN velocities.
    """

    def __init__(self, node, joint_names, positions, name="arm_controller"):
        self.pose = dict(zip(joint_names, map(float, positions), strict=True))
        self.drift, self._drifted = 0.0, time.perf_counter()  # rad/s, and until when
        self.frozen_stamp = None
        self.goals, self.cancellations = [], 0
        self.permission = Future()  # a goal is accepted once this is done
        self.permission.set_result(None)
        self.feedback = False
        self.received = None  # when the last goal came
        self._node, self._random = node, random.Random(0)
        self._handle = self._outcome = None
        group = ReentrantCallbackGroup()
        self._publisher = node.create_publisher(JointState, "joint_states", qos_profile_sensor_data)
        node.create_timer(0.01, self._publish, group)
        ActionServer(
            node,
            FollowJointTrajectory,
            f"{name}/follow_joint_trajectory",
            self._execute,
            callback_group=group,
            goal_callback=self._judge,
            cancel_callback=self._cancel,
            result_timeout=2,
        )

    @property
    def running(self):
        return self._outcome is not None and not self._outcome.done()

    def arrive(self):
        """Go through the rest of the path at once."""
        for moment in np.linspace(time.perf_counter() - self._began, self._path.times[-1], 20):
            self._move_to(moment)
            self._publish_state()
        self._arrived = True

    def finish(self, arrive=True, error_code=0):
        """Report success, with or without the arm being there."""
        if arrive and not self._arrived:
            self.arrive()
        self._outcome.set_result(error_code)

    async def _judge(self, goal):
        self.received = time.perf_counter()
        self.goals.append(goal)
        await self.permission
        return GoalResponse.ACCEPT

    def _cancel(self, handle):
        self.cancellations += 1
        return CancelResponse.ACCEPT

    async def _execute(self, handle):
        trajectory = handle.request.trajectory
        times = [seconds(point.time_from_start) for point in trajectory.points]
        states = [[p.positions, p.velocities, p.accelerations] for p in trajectory.points]
        self._names, self._path = trajectory.joint_names, Spline(times, *np.swapaxes(states, 0, 1))
        self._arrived = False
        self._handle, self._outcome, self._began = handle, Future(), time.perf_counter()
        error_code = await self._outcome
        if handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.succeed()
        return FollowJointTrajectory.Result(error_code=error_code)

    def _move_to(self, moment):
        self.pose.update(zip(self._names, self._path(moment)[0].tolist(), strict=True))

    def _publish(self):
        if self.running and not self._arrived:
            self._move_to(time.perf_counter() - self._began)
        last, self._drifted = self._drifted, time.perf_counter()
        step = self.drift * (self._drifted - last)
        self.pose = {name: position + step for name, position in self.pose.items()}
        self._publish_state()
        if self.running and self._handle.is_cancel_requested:
            self._outcome.set_result(0)
        elif self.running and self.feedback:
            self._handle.publish_feedback(FollowJointTrajectory.Feedback())

    def _publish_state(self):
        names = self._random.sample(list(self.pose), len(self.pose))
        state = JointState(
            name=names,
            position=[self.pose[name] for name in names],
            velocity=[math.nan] * len(names),
        )
        state.header.stamp = self.frozen_stamp or self._node.get_clock().now().to_msg()
        self._publisher.publish(state)
