"""The embedded MuJoCo simulator with recorder, fitter and executor."""

from primos_ros.motion import Robot
from primos_ros.nodes.bringup.actions import describe, must_run
from primos_ros.nodes.bringup.arguments import DISCOVERY_RANGE, SHARED, SIMULATED, robot_source

ARGUMENTS = SHARED | {
    "gui": ("false", "Open MuJoCo's window, which holds the simulator to real time."),
    "speed": ("1.0", "Multiple of real time. 0 is as fast as possible while an arm moves."),
    "seed": ("0", "Seeds the packing of the pearls."),
    "discovery_range": DISCOVERY_RANGE,
}


def build(launch):
    source = robot_source(launch["robot"])
    robot = Robot.load(source)
    launch.keep_apart(arm.controller for arm in robot.arms.values())
    launch.clock = "clock"
    simulator = {
        "robot": source,
        "speed": launch.number("speed"),
        "seed": launch.number("seed", int),
        "viewer": launch.flag("gui"),
        "use_sim_time": False,  # it is the clock
    }
    actions = [
        launch.primos_nodes(require_measured_scene=False),
        launch.node("primos_ros", "simulator", simulator, on_exit=must_run),
    ]
    if launch.flag("rviz"):
        actions.append(launch.state_publisher(robot.urdf))
    return actions


def generate_launch_description():
    return describe(ARGUMENTS, build, SIMULATED)
