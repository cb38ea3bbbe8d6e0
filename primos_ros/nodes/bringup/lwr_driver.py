"""What kuka-lwr-ros2's hardware plugin asks of a description. This was read from its source."""

from dataclasses import replace

from primos_ros.errors import InvalidInput
from primos_ros.nodes.bringup.lab import Lab

LWR_HARDWARE = "lwr_hw/LWRSystemHardware"
_AXES = ("a1", "a2", "e1", "a3", "a4", "a5", "a6")  # from the base to the flange
_DEFAULTS = {"name": "lwr", "port": "49939"}


def for_lwr_driver(lab: Lab) -> Lab:
    """The lab, with the hardware parameters that our description needs filled in.

    Raises:
        InvalidInput: The driver would not find the joints, or two arms share a port.
    """
    ports = {(_DEFAULTS | arm.hardware_parameters)["port"] for arm in lab.arms.values()}
    if len(ports) < len(lab.arms):
        raise InvalidInput("Give each arm a port of its own under its hardware_parameters.")
    arms = {
        name: replace(arm, hardware_parameters=_parameters(lab, name))
        for name, arm in lab.arms.items()
    }
    return replace(lab, arms=arms)


def _parameters(lab: Lab, arm: str) -> dict[str, str]:
    given, joints = lab.arms[arm].hardware_parameters, lab.robot.arms[arm].joint_names
    name = (_DEFAULTS | given)["name"]
    wanted = tuple(f"{name}_{axis}_joint" for axis in _AXES)
    if joints != wanted:
        raise InvalidInput(
            f"With the hardware parameter name: {name}, {LWR_HARDWARE} needs the joints of arm "
            f"{arm} to be called {', '.join(wanted)}, from the base on. They are "
            f"{', '.join(joints)}. Rename them under `joint_names` in the robot's YAML."
        )
    flange = lab.robot.joints[joints[-1]].child
    # Its default tip is no link of ours, and it compares the FRI cycle only with a rate given here.
    return {"tip": flange, "update_rate": str(lab.update_rate), **given}
