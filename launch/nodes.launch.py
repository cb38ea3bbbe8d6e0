"""Recorder, fitter and executor, for an arm whose controller and joint states are running.

    ros2 launch primos_ros nodes.launch.py robot:=panda.yaml controllers:=panda_arm_controller

The other launch files include this one.
"""

import atexit

from launch.actions import LogInfo
from launch_ros.substitutions import ExecutableInPackage

from primos_ros.motion import Robot
from primos_ros.nodes.bringup.actions import OWN_TRANSFORMS, SHARE, describe, must_run
from primos_ros.nodes.bringup.arguments import SHARED, absolute, by_arm, chosen_arms, robot_source
from primos_ros.nodes.bringup.name_clashes import claim

ARGUMENTS = SHARED | {
    "controllers": ("", "Trajectory controllers as ARM:NAME,...; the robot's own if empty."),
    "teaching_controllers": ("", "Gravity-compensation controllers as ARM:NAME,..."),
    "controller_manager": ("controller_manager", "The manager that switches for hand-guiding."),
    "joint_states": ("joint_states", "The topic of the joint states."),
    "scale": ("scale", "The topic of the scale: std_msgs/Float64, in grams."),
    "clock": ("", "The topic of simulated time, such as /clock; the wall clock if empty."),
    "require_measured_scene": ("true", "Refuse resume until the YAML gives table, bowl and cup."),
    "unreported_arms_at_home": ("false", "Take an unused arm without joint states to be at home."),
}
READY_SECONDS = "180"


def announce(event, context):
    if context.is_shutdown:
        return None
    if event.returncode:
        return LogInfo(msg="primos_ros is not ready: fix the above, then ask `primos doctor`.")
    return LogInfo(msg="primos_ros is ready.")


def build(launch):
    source = robot_source(launch["robot"])
    robot = Robot.load(source)
    arms = chosen_arms(launch["arms"], robot.arms)
    atexit.register(claim(launch.namespace).close)
    launch.clock = launch["clock"]

    store = {"data_dir": absolute(launch["data_dir"])} if launch["data_dir"] else {}
    files = [absolute(launch["parameters"])] if launch["parameters"] else []
    executor = {
        "robot": source,
        "arms": list(arms),
        "model": launch["model"],
        "speed_scale": launch.number("speed_scale"),
        "controller_manager": launch["controller_manager"],
    }
    for name in ("start_stopped", "require_measured_scene", "unreported_arms_at_home"):
        executor[name] = launch.flag(name)
    for kind in ("controllers", "teaching_controllers"):
        executor |= {f"{kind}.{arm}": name for arm, name in by_arm(launch[kind], arms).items()}
    recorder = {"joints": [joint for arm in arms for joint in robot.arms[arm].joint_names]}
    topics = [(name, launch[name]) for name in ("joint_states", "scale")]

    def primos_node(name, parameters, **options):
        parameters = {**store, **parameters}
        return launch.node("primos_ros", name, parameters, *files, remappings=topics, **options)

    doctor = [ExecutableInPackage("primos", "primos_ros"), "doctor", "--wait", READY_SECONDS]
    actions = [
        primos_node("recorder", recorder),
        primos_node("fitter", {}),
        primos_node("executor", executor, on_exit=must_run),
        launch.process(
            "doctor", [*doctor, "--namespace", launch.namespace], output="screen", on_exit=announce
        ),
    ]
    if launch.flag("rviz"):
        view = ["-d", str(SHARE / "config" / "primos.rviz")]
        actions.append(launch.node("rviz2", "rviz2", arguments=view, remappings=OWN_TRANSFORMS))
    return actions


def generate_launch_description():
    return describe(ARGUMENTS, build)
