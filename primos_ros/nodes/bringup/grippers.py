"""A robot's grippers at launch: what is recorded of them, and their stand-ins on ros2_control."""

from typing import Any

from primos_ros.motion import Robot
from primos_ros.motion.robot.grippers import Gripper

TRAJECTORY_TYPE = "joint_trajectory_controller/JointTrajectoryController"
_COMMAND_TYPE = "position_controllers/GripperActionController"
_COMMAND_ACTION = "/gripper_cmd"


def recorded_joints(robot: Robot, arm: str) -> list[str]:
    """An arm's joints, and those of the grippers that it carries."""
    own = robot.arms[arm].joint_names
    above = {joint.child: joint for joint in robot.joints.values()}

    def carried(name: str) -> bool:
        joint = robot.joints.get(name)
        if joint is None:  # the description does not say
            return len(robot.arms) == 1
        while joint is not None and joint.name not in own:
            joint = above.get(joint.parent)
        return joint is not None

    return [*own, *filter(carried, robot.gripper_joints)]


def stand_in_controllers(robot: Robot) -> dict[str, tuple[str, dict[str, Any]]]:
    """Type and parameters, by name, of a controller for each gripper that ros2_control can be."""
    controllers: dict[str, tuple[str, dict[str, Any]]] = {}
    for gripper in stand_in_grippers(robot).values():
        names = [joint.name for joint in gripper.joints]
        if gripper.controller:
            interfaces = {"command_interfaces": ["position"], "state_interfaces": ["position"]}
            controllers[gripper.controller] = TRAJECTORY_TYPE, {"joints": names, **interfaces}
        else:
            parameters = {"joint": names[0], "allow_stalling": True}
            controllers[gripper.action.removesuffix(_COMMAND_ACTION)] = _COMMAND_TYPE, parameters
    return controllers


def stand_in_grippers(robot: Robot) -> dict[str, Gripper]:
    """Those with joints in the description, and an action that a controller here would serve."""
    return {
        name: gripper
        for name, gripper in robot.grippers.items()
        if all(joint.name in robot.joints for joint in gripper.joints)
        and "/" not in (gripper.controller or gripper.action.removesuffix(_COMMAND_ACTION))
        and (gripper.controller or gripper.action.endswith(_COMMAND_ACTION))
    }
