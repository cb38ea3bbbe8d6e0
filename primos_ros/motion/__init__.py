"""Robots, and the planner that turns α into checked waypoints."""

from primos_ros.motion.braking import brake
from primos_ros.motion.interpolation import Spline
from primos_ros.motion.limits import Limits
from primos_ros.motion.planner import Plan, Planner
from primos_ros.motion.robot import Arm, Robot

__all__ = ["Arm", "Limits", "Plan", "Planner", "Robot", "Spline", "brake"]
