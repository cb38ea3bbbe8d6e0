"""A ros2_control setup for a robot: the description with its hardware, and the controllers."""

from dataclasses import dataclass, replace
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from primos_ros.errors import InvalidInput
from primos_ros.nodes.bringup.elements import tag
from primos_ros.nodes.bringup.lab import Lab, LabArm
from primos_ros.nodes.executor.hand_guiding import HOLDER_TYPE, JUMP_PARAMETER, holder_of

MOCK_HARDWARE = "mock_components/GenericSystem"
GAZEBO_HARDWARE = "gz_ros2_control/GazeboSimSystem"
BROADCASTER = "joint_state_broadcaster"


@dataclass(frozen=True)
class Control:
    """Each of `lab.arms` gets the hardware `plugin`; those in `moved` get controllers too."""

    lab: Lab
    plugin: str
    moved: tuple[str, ...]

    @property
    def arms(self) -> dict[str, LabArm]:
        """The moved arms. Their controllers live beside our manager, whatever a lab's prefix."""
        return {
            name: replace(
                arm,
                controller=arm.controller.rpartition("/")[2],
                teaching_controller=arm.teaching_controller.rpartition("/")[2],
            )
            for name, arm in self.lab.arms.items()
            if name in self.moved
        }

    @property
    def inactive(self) -> list[str]:
        """The controllers that wait for hand-guiding."""
        guided = [arm for arm in self.arms.values() if arm.teaching_controller]
        holders = [holder_of(arm.controller) for arm in guided if arm.holder]
        return [*(arm.teaching_controller for arm in guided), *holders]

    def description(self) -> Element:
        """The robot's URDF with one <ros2_control> an arm."""
        description = ElementTree.fromstring(self.lab.robot.urdf)
        for stale in description.findall("ros2_control"):  # a vendor's would drive its hardware
            description.remove(stale)
        for name, arm in self.lab.arms.items():
            parameters = (
                tag("param", value, name=key) for key, value in arm.hardware_parameters.items()
            )
            hardware = tag("hardware", tag("plugin", self.plugin), *parameters)
            joints = map(self._joint, self.lab.robot.arms[name].joint_names)
            description.append(tag("ros2_control", hardware, *joints, name=name, type="system"))
        return description

    def _joint(self, name: str) -> Element:
        lab = self.lab
        home = lab.robot.home[lab.robot.joint_names.index(name)]
        joint = tag("joint", name=name)
        joint.extend(tag("command_interface", name=kind) for kind in lab.command_interfaces)
        for kind in lab.state_interfaces:
            state = tag("state_interface", name=kind)
            # A real joint's position must stay unknown until its driver has measured it.
            if self.plugin in (MOCK_HARDWARE, GAZEBO_HARDWARE):
                state.append(tag("param", home if kind == "position" else 0, name="initial_value"))
            joint.append(state)
        return joint

    def parameters(self) -> dict[str, Any]:
        """The parameter file of the manager and its controllers, for any namespace.

        Raises:
            InvalidInput: A teaching controller has no type.
        """
        lab = self.lab
        manager: dict[str, Any] = {
            "update_rate": lab.update_rate,
            # Older gz_ros2_control sets this only after the manager has chosen its clock.
            "use_sim_time": self.plugin == GAZEBO_HARDWARE,
            BROADCASTER: {"type": "joint_state_broadcaster/JointStateBroadcaster"},
        }
        nodes = {"controller_manager": manager}
        for name, arm in self.arms.items():
            joints = lab.robot.arms[name].joint_names
            manager[arm.controller] = {
                "type": "joint_trajectory_controller/JointTrajectoryController"
            }
            nodes[arm.controller] = {
                "joints": list(joints),
                "command_interfaces": ["position"],
                "state_interfaces": [
                    kind for kind in ("position", "velocity") if kind in lab.state_interfaces
                ],
                JUMP_PARAMETER: False,
            }
            if arm.teaching_controller:
                if not arm.teaching_type:
                    raise InvalidInput(
                        f"To load {arm.teaching_controller}, give ros.arms.{name}.teaching_type "
                        "in the robot's YAML."
                    )
                manager[arm.teaching_controller] = {"type": arm.teaching_type}
                nodes[arm.teaching_controller] = {"joints": list(joints), **arm.teaching_parameters}
            if (holder := holder_of(arm.controller)) in self.inactive:
                manager[holder] = {"type": HOLDER_TYPE}
                nodes[holder] = {"joints": list(joints), "interface_name": "position"}
        return {f"/**/{name}": {"ros__parameters": values} for name, values in nodes.items()}
