"""A lab's set-up as it is rehearsed on mock hardware, which has no gravity and no scale."""

from dataclasses import replace
from typing import Any

from primos_ros.nodes.bringup.control import Control
from primos_ros.nodes.bringup.lab import Lab, LabArm
from primos_ros.nodes.executor.hand_guiding.setup import HOLDER_TYPE, require_harmless

_DYNAMICS = "calculate_dynamics"  # the mock then turns a joint at a commanded speed


def for_rehearsal(lab: Lab) -> Lab:
    """No real scale, no ROS 1, and for gravity compensation a controller that takes speeds.

    An arm whose hardware parameters have calculate_dynamics is set up for the mock as it is.

    Raises:
        NotReady: The lab's teaching controller would be refused on the robot.
    """
    return replace(
        lab,
        arms={n: arm if _by_the_lab(arm) else _guided(n, arm) for n, arm in lab.arms.items()},
        scale=Lab.scale,
        serial_scale={},
        ros1_master="",
        command_interfaces=tuple(dict.fromkeys((*lab.command_interfaces, "velocity"))),
    )


def rehearsal_parameters(lab: Lab, control: Control) -> dict[str, Any]:
    """The controllers through which the rehearsal node is the teacher's hand."""
    return {
        f"teaching_controllers.{name}": arm.teaching_controller
        for name, arm in control.arms.items()
        if not _by_the_lab(lab.arms[name])
    }


def _by_the_lab(arm: LabArm) -> bool:
    return _DYNAMICS in arm.hardware_parameters


def _guided(name: str, arm: LabArm) -> LabArm:
    require_harmless(arm.teaching_controller, arm.teaching_type)
    return LabArm(
        arm.controller,
        arm.teaching_controller or f"{name}_mock_hand",
        HOLDER_TYPE,
        {"interface_name": "velocity"},
        {**arm.hardware_parameters, _DYNAMICS: "true"},
    )
