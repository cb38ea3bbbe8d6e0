"""Robots, and the planner that turns α into checked waypoints."""

from primos_ros.motion.checks.sweep import Rule
from primos_ros.motion.curves.braking import brake
from primos_ros.motion.curves.interpolation import Spline
from primos_ros.motion.gripping import Stroke
from primos_ros.motion.plan import Plan
from primos_ros.motion.planner import Planner, RuleFactory
from primos_ros.motion.robot.description import Arm, Robot
from primos_ros.motion.robot.limits import Limits

__all__ = [
    "Arm",
    "Limits",
    "Plan",
    "Planner",
    "Robot",
    "Rule",
    "RuleFactory",
    "Spline",
    "Stroke",
    "brake",
]
