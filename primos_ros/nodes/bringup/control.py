"""A ros2_control setup for a robot: the description with its hardware, and the controllers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from primos_ros.errors import InvalidInput
from primos_ros.motion.robot.grippers import Gripper
from primos_ros.nodes.bringup.elements import tag
from primos_ros.nodes.bringup.grippers import (
    TRAJECTORY_TYPE,
    stand_in_controllers,
    stand_in_grippers,
)
from primos_ros.nodes.bringup.lab import Lab, LabArm
from primos_ros.nodes.executor.hand_guiding.setup import (
    HOLDER_TYPE,
    JUMP_PARAMETER,
    holder_of,
    local_name,
    require_harmless,
)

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
        arms = {name: arm for name, arm in self.lab.arms.items() if name in self.moved}
        names = [
            local_name(name)
            for arm in arms.values()
            for name in (arm.controller, arm.teaching_controller)
        ]

        def own(arm: str, controller: str) -> str:
            name = local_name(controller)  # /left/jtc and /right/jtc must stay apart
            return f"{arm}_{name}" if name and names.count(name) > 1 else name

        return {
            name: replace(
                arm,
                controller=own(name, arm.controller),
                teaching_controller=own(name, arm.teaching_controller),
            )
            for name, arm in arms.items()
        }

    @property
    def served(self) -> Lab:
        """The lab as our nodes see it: the moved arms, under the names of this ros2_control."""
        return replace(
            self.lab,
            arms=self.arms,
            joint_states=Lab.joint_states,
            controller_manager=Lab.controller_manager,
        )

    @property
    def inactive(self) -> list[str]:
        """The controllers that wait for hand-guiding."""
        guided = [arm for arm in self.arms.values() if arm.teaching_controller]
        held = [arm for arm in guided if arm.holder and not arm.driver_resets_command]
        return [arm.teaching_controller for arm in guided] + [holder_of(a.controller) for a in held]

    @property
    def stands_in(self) -> bool:
        """Whether there is no real hardware. A real gripper has a driver of its own."""
        return self.plugin in (MOCK_HARDWARE, GAZEBO_HARDWARE)

    @property
    def grippers(self) -> dict[str, tuple[str, dict[str, Any]]]:
        """Type and parameters of each gripper's controller."""
        return stand_in_controllers(self.lab.robot) if self.stands_in else {}

    def description(self) -> Element:
        """The robot's URDF with one <ros2_control> an arm."""
        lab = self.lab
        home = dict(zip(lab.robot.joint_names, lab.robot.home, strict=True))
        description = ElementTree.fromstring(lab.robot.urdf)
        for stale in description.findall("ros2_control"):  # a vendor's would drive its hardware
            description.remove(stale)
        for name, arm in lab.arms.items():
            parameters = (
                tag("param", value, name=key) for key, value in arm.hardware_parameters.items()
            )
            hardware = tag("hardware", tag("plugin", self.plugin), *parameters)
            joints = (
                self._joint(joint, home[joint], lab.command_interfaces, lab.state_interfaces)
                for joint in lab.robot.arms[name].joint_names
            )
            description.append(tag("ros2_control", hardware, *joints, name=name, type="system"))
        if self.stands_in:
            description.extend(map(self._gripper, stand_in_grippers(lab.robot).items()))
        return description

    def _gripper(self, named: tuple[str, Gripper]) -> Element:
        name, gripper = named
        states = ("position", "velocity")
        joints = [self._joint(j.name, j.home, ("position",), states) for j in gripper.joints]
        homes = {joint.name: joint.home for joint in gripper.joints}
        for joint in self.lab.robot.joints.values():
            if joint.mimic and joint.mimic[0] in homes:
                leader, multiplier, offset = joint.mimic
                joints.append(
                    self._joint(joint.name, multiplier * homes[leader] + offset, (), states)
                )
        hardware = tag("hardware", tag("plugin", self.plugin))
        return tag("ros2_control", hardware, *joints, name=f"{name}_fingers", type="system")

    def _joint(
        self, name: str, home: float, commands: Sequence[str], states: Sequence[str]
    ) -> Element:
        joint = tag("joint", name=name)
        joint.extend(tag("command_interface", name=kind) for kind in commands)
        for kind in states:
            state = tag("state_interface", name=kind)
            # A real joint's position must stay unknown until its driver has measured it.
            if self.stands_in:
                state.append(tag("param", home if kind == "position" else 0, name="initial_value"))
            joint.append(state)
        return joint

    def parameters(self) -> dict[str, Any]:
        """The parameter file of the manager and its controllers, for any namespace.

        Raises:
            InvalidInput: A teaching controller has no type.
            NotReady: Its type is known to move the arm by itself.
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
            manager[arm.controller] = {"type": TRAJECTORY_TYPE}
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
                require_harmless(arm.teaching_controller, arm.teaching_type)
                manager[arm.teaching_controller] = {"type": arm.teaching_type}
                nodes[arm.teaching_controller] = {"joints": list(joints), **arm.teaching_parameters}
            if (holder := holder_of(arm.controller)) in self.inactive:
                manager[holder] = {"type": HOLDER_TYPE}
                nodes[holder] = {"joints": list(joints), "interface_name": "position"}
        for name, (kind, values) in self.grippers.items():
            manager[name], nodes[name] = {"type": kind}, values
        return {f"/**/{name}": {"ros__parameters": values} for name, values in nodes.items()}
