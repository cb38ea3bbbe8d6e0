"""Goals sent to one arm's FollowJointTrajectory controller, and what became of them."""

from primos_ros.motion.watching.following import Tolerances
from primos_ros.nodes.executor.arm_controller.controller import GOAL_TIME, ArmController
from primos_ros.nodes.executor.arm_controller.sent_goal import SentGoal

__all__ = ["GOAL_TIME", "ArmController", "SentGoal", "Tolerances"]
