"""Tasks and goals: what is measured of a movement, and what is wanted of it."""

from primos_ros.motion.cartesian import LinkTarget
from primos_ros.tasks.goal import Goal
from primos_ros.tasks.request import Request
from primos_ros.tasks.rig import Rig, Signal
from primos_ros.tasks.sensor import Measurement, OutcomeTopics, Sensor
from primos_ros.tasks.task import Task
from primos_ros.tasks.task_file import TaskFile

__all__ = [
    "Goal",
    "LinkTarget",
    "Measurement",
    "OutcomeTopics",
    "Request",
    "Rig",
    "Sensor",
    "Signal",
    "Task",
    "TaskFile",
]
