"""What the launch files tell our nodes of a lab. This file imports no ROS."""

from typing import Any

from primos_ros.nodes.bringup.grippers import recorded_joints
from primos_ros.nodes.bringup.lab import Lab


def topics(lab: Lab) -> list[tuple[str, str]]:
    """The remappings of recorder, executor and scale."""
    return [("joint_states", lab.joint_states), ("scale", lab.scale), ("bowl", lab.bowl)]


def recorder_parameters(lab: Lab) -> dict[str, Any]:
    """It records the arms that may move, with their grippers."""
    return {"joints": [joint for arm in lab.arms for joint in recorded_joints(lab.robot, arm)]}


def executor_parameters(lab: Lab) -> dict[str, Any]:
    """Those that the YAML's `ros` section decides."""
    return {
        **_controllers(lab),
        **{f"driver_resets_command.{n}": arm.driver_resets_command for n, arm in lab.arms.items()},
        "controller_manager": lab.controller_manager,
        "ros1_link": bool(lab.ros1_master),
        "unreported_arms_at_home": lab.unreported_arms_at_home,
        "outcome_topics": list(lab.outcome_topics) or [""],  # ROS has no empty list
    }


def link_parameters(lab: Lab) -> dict[str, Any]:
    """The ROS 1 link offers each of these names on ROS 2 too."""
    names = {"master": lab.ros1_master, "joint_states": lab.joint_states, "scale": lab.scale}
    return names | _controllers(lab)


def _controllers(lab: Lab) -> dict[str, Any]:
    parameters: dict[str, Any] = {"arms": list(lab.arms)}
    for name, arm in lab.arms.items():
        parameters[f"controllers.{name}"] = arm.controller
        parameters[f"teaching_controllers.{name}"] = arm.teaching_controller
    return parameters
