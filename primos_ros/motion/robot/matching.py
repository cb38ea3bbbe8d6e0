"""The built-in robot that a model belongs to."""

from collections.abc import Sequence

from primos_ros.demos.channels import is_gripper
from primos_ros.errors import InvalidInput
from primos_ros.motion.robot.description import Robot


def robot_with(joint_names: Sequence[str]) -> Robot:
    """The built-in robot that has these joints, or InvalidInput."""
    arm_joints = {name for name in joint_names if not is_gripper(name)}
    for name in ("lwr", "darias"):
        robot = Robot.load(name)
        if arm_joints <= set(robot.joint_names):
            return robot
    raise InvalidInput(
        f"Neither lwr nor darias has the joints {', '.join(joint_names)}. Describe your arm with "
        "`primos robot init FILE.urdf`, and pass that YAML as --robot."
    )
