"""What decides a movement's outcome, apart from the movement and its context."""

from typing import Any

from primos_ros.experience import setup_name
from primos_ros.motion import Planner
from primos_ros.motion.robot.scene import Bowl
from primos_ros.tasks import Task


def setup_of(place: str, task: Task, planner: Planner, bowl: Bowl | None, **others: Any) -> str:
    """The name under which rollouts count as evidence for one another.

    Args:
        place: Such as "robot" or "gazebo", so that simulated rollouts never count on a robot.
        bowl: As it is configured. Where it stands for one movement is that movement's context.
    """
    robot = planner.robot
    return setup_name(
        where=place,
        task=task.name,
        robot=robot.name,
        cup=robot.cup,
        bowl=bowl,
        speed_scale=planner.speed_scale,
        limits=robot.limits(planner.joint_names),
        **others,
    )
