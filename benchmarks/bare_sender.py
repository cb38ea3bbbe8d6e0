"""The baseline for the executor: an rclpy node that answers each α with 800 unchecked points."""

import sys

import numpy as np
import rclpy
from control_msgs.action import FollowJointTrajectory
from primos_ros.msg import Alpha
from rclpy.action import ActionClient

from primos_ros.model import PriMo
from primos_ros.nodes.common.messages import trajectory_message

model = PriMo.load(sys.argv[1])
rclpy.init()
node = rclpy.create_node("bare")
controller = ActionClient(node, FollowJointTrajectory, "arm_controller/follow_joint_trajectory")


def send(message: Alpha) -> None:
    points = trajectory_message(model.decode(np.array(message.alpha), n_samples=800))
    controller.send_goal_async(FollowJointTrajectory.Goal(trajectory=points))


controller.wait_for_server()
node.create_subscription(Alpha, "bare/alpha", send, 10)
rclpy.spin(node)
