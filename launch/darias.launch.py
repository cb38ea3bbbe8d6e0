"""The real Darias. Nothing moves at launch; see docs/real-robot.md before the first run.

By default this attaches to running controllers, under the names in the robot's YAML. With
hardware_plugin:= or use_mock_hardware:=true it brings up ros2_control itself.
"""

from dataclasses import replace

from primos_ros.nodes.bringup.actions import SHARE, describe, scratch_file
from primos_ros.nodes.bringup.arguments import DISCOVERY_RANGE, SHARED, chosen_arms, robot_source
from primos_ros.nodes.bringup.control import MOCK_HARDWARE, Control
from primos_ros.nodes.bringup.elements import as_text
from primos_ros.nodes.bringup.lab import Lab
from primos_ros.nodes.bringup.name_clashes import refuse_other_robot

ARGUMENTS = SHARED | {
    "robot": (str(SHARE / "config" / "darias.yaml"), "Your copy of config/darias.yaml."),
    "arms": ("both", "The arms that may move: right, left or both."),
    "hardware_plugin": ("", "A ros2_control plugin to bring up; attach to the lab's if empty."),
    "use_mock_hardware": ("false", "Bring up ros2_control with mock hardware, to rehearse."),
    "discovery_range": DISCOVERY_RANGE,
}


def primos_nodes(launch, lab, arms, **names):
    return launch.primos_nodes(
        controllers=",".join(f"{name}:{arm.controller}" for name, arm in arms.items()),
        teaching_controllers=",".join(
            f"{name}:{arm.teaching_controller}" for name, arm in arms.items()
        ),
        scale=lab.scale,
        unreported_arms_at_home=lab.unreported_arms_at_home,
        **names,
    )


def build(launch):
    lab = Lab.load(robot_source(launch["robot"]))
    moved = chosen_arms(launch["arms"], lab.arms)
    arms = {name: lab.arms[name] for name in moved}
    if launch.flag("use_mock_hardware"):
        control = Control(lab, MOCK_HARDWARE, moved)
        launch.keep_apart(arm.controller for arm in control.arms.values())
    elif launch["hardware_plugin"]:
        # The driver of an arm that was not asked for stays off.
        control = Control(replace(lab, arms=arms), launch["hardware_plugin"], moved)
        refuse_other_robot(launch.namespace, (arm.controller for arm in control.arms.values()))
    else:
        names = {"joint_states": lab.joint_states, "controller_manager": lab.controller_manager}
        return [primos_nodes(launch, lab, arms, **names)]

    controllers = scratch_file("controllers.yaml", control.parameters())
    return [
        launch.controller_manager(controllers),
        primos_nodes(launch, lab, control.arms),
        launch.state_publisher(as_text(control.description())),
        *launch.spawners(control, controllers),
    ]


def generate_launch_description():
    return describe(ARGUMENTS, build)
