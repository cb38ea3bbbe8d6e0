"""The real Darias. Nothing moves at launch; see docs/real-robot.md before the first run.

By default this attaches to running controllers, on ROS 2 or ROS 1, under the names in the robot's
YAML. With hardware_plugin:= or use_mock_hardware:=true it brings up ros2_control itself.
"""

from primos_ros.errors import InvalidInput
from primos_ros.nodes.bringup.actions import SHARE, describe, scratch_file
from primos_ros.nodes.bringup.arguments import DISCOVERY_RANGE, SHARED, chosen_arms, robot_source
from primos_ros.nodes.bringup.control import MOCK_HARDWARE, Control
from primos_ros.nodes.bringup.elements import as_text
from primos_ros.nodes.bringup.lab import Lab
from primos_ros.nodes.bringup.lwr_driver import LWR_HARDWARE, for_lwr_driver
from primos_ros.nodes.bringup.name_clashes import refuse_other_robot
from primos_ros.nodes.bringup.own_nodes import own_nodes
from primos_ros.nodes.bringup.rehearsal import for_rehearsal, rehearsal_parameters

ARGUMENTS = SHARED | {
    "robot": (str(SHARE / "config" / "darias.yaml"), "Your copy of config/darias.yaml."),
    "arms": ("both", "The arms that may move: right, left or both."),
    "hardware_plugin": ("", "A ros2_control plugin to bring up; attach to the lab's if empty."),
    "use_mock_hardware": ("false", "Bring up ros2_control with mock hardware, to rehearse."),
    "discovery_range": DISCOVERY_RANGE,
}


def ros2_control(launch, control):
    controllers = scratch_file("controllers.yaml", control.parameters())
    place = "mock" if control.plugin == MOCK_HARDWARE else ""
    return [
        launch.controller_manager(controllers),
        *own_nodes(launch, control.served, place),
        launch.state_publisher(as_text(control.description())),
        *launch.spawners(control, controllers),
    ]


def build(launch):
    source = robot_source(launch["robot"])
    lab = Lab.load(source)
    moved = chosen_arms(launch["arms"], lab.arms)
    if launch.flag("use_mock_hardware"):
        control = Control(for_rehearsal(lab), MOCK_HARDWARE, moved)
        launch.keep_apart(
            [arm.controller for arm in control.arms.values()], lab.robot.grippers.values()
        )
        rehearsal = {"robot": source, **rehearsal_parameters(lab, control)}
        return [*ros2_control(launch, control), launch.node("primos_ros", "rehearsal", rehearsal)]
    if not launch["hardware_plugin"]:
        return own_nodes(launch, lab)
    if lab.ros1_master:
        raise InvalidInput("Give hardware_plugin:= or the YAML's ros.ros1_master, not both.")
    # The driver of an arm that was not asked for stays off.
    lab, plugin = lab.with_arms(moved), launch["hardware_plugin"]
    control = Control(for_lwr_driver(lab) if plugin == LWR_HARDWARE else lab, plugin, moved)
    refuse_other_robot(launch.namespace, (arm.controller for arm in control.arms.values()))
    return ros2_control(launch, control)


def generate_launch_description():
    return describe(ARGUMENTS, build)
