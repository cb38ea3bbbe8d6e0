"""Goals sent straight to a trajectory controller, past the executor and its checks."""

from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionClient
from trajectory_msgs.msg import JointTrajectoryPoint

from primos_ros.nodes.common.messages import (
    duration_message,
    floats,
    time_message,
    trajectory_message,
)


def point(time, **arrays):
    fields = {name: floats(values) for name, values in arrays.items()}
    return JointTrajectoryPoint(time_from_start=duration_message(time), **fields)


class RawController:
    def __init__(self, rig, name, joint_names):
        self.rig, self.joint_names, self.feedback = rig, list(joint_names), []
        action = f"{name}/follow_joint_trajectory"
        self.client = ActionClient(rig.client.node, FollowJointTrajectory, action)
        rig.wait(self.client.server_is_ready)

    def send(self, *points, names=None, stamp=0.0, **tolerances):
        """The goal's handle, once the controller has answered."""
        goal = FollowJointTrajectory.Goal(**tolerances)
        goal.trajectory.joint_names = self.joint_names if names is None else names
        goal.trajectory.points, goal.trajectory.header.stamp = points, time_message(stamp)
        feedback = self.feedback = []
        return self.rig.result(
            self.client.send_goal_async(goal, lambda message: feedback.append(message.feedback))
        )

    def ending(self, handle, patience=120.0):
        """The goal's status and error code."""
        assert handle.accepted
        future = handle.get_result_async()
        assert self.rig.client.wait(future.done, patience)
        return future.result().status, future.result().result.error_code

    def follow(self, trajectory):
        points = trajectory_message(trajectory).points
        return self.ending(self.send(*points, names=list(trajectory.joint_names)))
