"""Gazebo Harmonic on the standard ros2_control stack, with recorder, fitter and executor."""

import os
import shlex
import uuid

from ament_index_python import get_package_prefix
from launch.actions import Shutdown

from primos_ros.nodes.bringup import gazebo_models as models
from primos_ros.nodes.bringup.actions import describe, must_run, must_succeed, scratch_file
from primos_ros.nodes.bringup.arguments import DISCOVERY_RANGE, SHARED, SIMULATED, robot_source
from primos_ros.nodes.bringup.elements import as_text
from primos_ros.nodes.bringup.lab import Lab
from primos_ros.nodes.bringup.outlast import with_parent
from primos_ros.nodes.bringup.own_nodes import own_nodes

ARGUMENTS = SHARED | {
    "gui": ("false", "Open Gazebo's window."),
    "speed": ("1.0", "Multiple of real time, as far as the computer keeps up."),
    "seed": ("0", "Seeds the packing of the pearls."),
    "partition": ("", "GZ_PARTITION, for gz tools of your own; a fresh one if empty."),
    "discovery_range": DISCOVERY_RANGE,
}


def gazebo(launch, robot):
    """The server alone: started by one `gz sim`, it and the window outlive Ctrl-C."""
    plugins = [
        f"{get_package_prefix('gz_ros2_control')}/lib",
        os.environ.get("GZ_SIM_SYSTEM_PLUGIN_PATH", ""),
    ]
    sdf = models.world(robot, launch.number("speed"), pose_rate=30 if launch.flag("gui") else 10)
    world = scratch_file("world.sdf", as_text(sdf))
    return launch.process(
        "gazebo",
        ["gz", "sim", "-s", "-r", "--physics-engine", models.PHYSICS_ENGINE, world],
        additional_env={"GZ_SIM_SYSTEM_PLUGIN_PATH": os.pathsep.join(filter(None, plugins))},
        output="screen",
        on_exit=must_run,
    )


def window(launch):
    """It can hang while it closes, and has nothing to save."""
    prefix = shlex.join(with_parent("KILL"))
    return launch.process("window", ["gz", "sim", "-g"], prefix=prefix, on_exit=Shutdown())


def build(launch):
    source = robot_source(launch["robot"])
    lab = Lab.load(source).simulated()
    robot = lab.robot
    control = models.gazebo_control(robot)
    launch.keep_apart([arm.controller for arm in control.arms.values()], robot.grippers.values())
    launch.clock = "clock"
    os.environ["GZ_PARTITION"] = launch["partition"] or f"primos_{uuid.uuid4().hex}"
    os.environ.setdefault("GZ_IP", "127.0.0.1")

    controllers = scratch_file("controllers.yaml", control.parameters())
    description = models.gazebo_description(control, controllers, launch.namespace)
    bridged = [
        "/clock@rosgraph_msgs/msg/Clock[gz.msgs.Clock",
        f"{models.POSES_TOPIC}@geometry_msgs/msg/PoseArray[gz.msgs.Pose_V",
    ]
    spawn = ["-world", models.WORLD, "-topic", "robot_description", "-name", "robot"]
    simulator = {"robot": source, "seed": launch.number("seed", int)}

    def spawned(event, context):
        must_succeed(event, context)
        # A window misses the models that appear while it loads.
        return window(launch) if launch.flag("gui") else None

    return [
        *own_nodes(launch, lab, "gazebo"),
        gazebo(launch, robot),
        launch.state_publisher(as_text(description)),
        launch.node("ros_gz_sim", "create", arguments=spawn, on_exit=spawned),
        launch.node(
            "ros_gz_bridge",
            "parameter_bridge",
            arguments=bridged,
            remappings=[(models.POSES_TOPIC, "simulator/poses")],
            on_exit=must_run,
        ),
        *launch.spawners(control, controllers),
        launch.node("primos_ros", "gazebo", simulator, on_exit=must_run),
    ]


def generate_launch_description():
    return describe(ARGUMENTS, build, SIMULATED)
