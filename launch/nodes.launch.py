"""Recorder, fitter and executor, for an arm whose controller and joint states are running.

    ros2 launch primos_ros nodes.launch.py robot:=panda.yaml controllers:=panda_arm_controller

Names come from the `ros` section of the robot's YAML, unless an argument gives another.
"""

from primos_ros.nodes.bringup.actions import describe
from primos_ros.nodes.bringup.arguments import SHARED, robot_source, with_arguments
from primos_ros.nodes.bringup.lab import Lab
from primos_ros.nodes.bringup.own_nodes import own_nodes

ARGUMENTS = SHARED | {
    "controllers": ("", "Trajectory controllers as ARM:NAME,..."),
    "teaching_controllers": ("", "Gravity-compensation controllers as ARM:NAME,..."),
    "controller_manager": ("", "The manager that switches for hand-guiding."),
    "joint_states": ("", "The topic of the joint states."),
    "scale": ("", "The topic of the scale: std_msgs/Float64, in grams."),
    "bowl": ("", "The topic of the bowl's place: geometry_msgs/PoseStamped."),
    "clock": ("", "The topic of simulated time, such as /clock; the wall clock if empty."),
    "unreported_arms_at_home": ("", "true takes an unused arm without joint states to be at home."),
}


def build(launch):
    launch.clock = launch["clock"]
    lab = Lab.load(robot_source(launch["robot"]))
    return own_nodes(launch, with_arguments(lab, launch.values))


def generate_launch_description():
    return describe(ARGUMENTS, build)
