"""The embedded MuJoCo simulator with recorder, fitter and executor."""

from primos_ros.nodes.bringup.actions import describe, must_run
from primos_ros.nodes.bringup.arguments import DISCOVERY_RANGE, SHARED, SIMULATED, robot_source
from primos_ros.nodes.bringup.lab import Lab
from primos_ros.nodes.bringup.own_nodes import own_nodes

ARGUMENTS = SHARED | {
    "gui": ("false", "Open MuJoCo's window, which holds the simulator to real time."),
    "speed": ("1.0", "Multiple of real time. 0 is as fast as possible while an arm moves."),
    "seed": ("0", "Seeds the packing of the pearls."),
    "discovery_range": DISCOVERY_RANGE,
}


def build(launch):
    source = robot_source(launch["robot"])
    lab = Lab.load(source).simulated()
    launch.keep_apart([arm.controller for arm in lab.arms.values()], lab.robot.grippers.values())
    launch.clock = "clock"
    simulator = {
        "robot": source,
        "speed": launch.number("speed"),
        "seed": launch.number("seed", int),
        "viewer": launch.flag("gui"),
        "use_sim_time": False,  # it is the clock
    }
    return [
        *own_nodes(launch, lab),
        launch.node("primos_ros", "simulator", simulator, on_exit=must_run),
    ]


def generate_launch_description():
    return describe(ARGUMENTS, build, SIMULATED)
