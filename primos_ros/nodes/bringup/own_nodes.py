"""What every launch file starts: our nodes, the doctor, and RViz if it is asked for."""

import atexit
from dataclasses import replace
from typing import Any

from launch.actions import LogInfo
from launch_ros.substitutions import ExecutableInPackage

from launch import LaunchContext
from primos_ros.nodes.bringup import node_parameters
from primos_ros.nodes.bringup.actions import SHARE, Launch, must_run
from primos_ros.nodes.bringup.arguments import absolute, chosen_arms, listed, robot_source
from primos_ros.nodes.bringup.lab import Lab
from primos_ros.nodes.bringup.name_clashes import claim

READY_SECONDS = "180"


def own_nodes(launch: Launch, lab: Lab, place: str = "") -> list[Any]:
    """The actions, for those of the lab's arms that `arms:=` names. Set `launch.clock` first.

    Args:
        place: The executor's parameter, which keeps rollouts on stand-in hardware apart.
    """
    lab = lab.with_arms(chosen_arms(launch["arms"], lab.robot.arms))
    if outcomes := listed(launch["outcome_topics"]):
        lab = replace(lab, outcome_topics=tuple(outcomes))
    atexit.register(claim(launch.namespace).close)
    robot = {"robot": robot_source(launch["robot"])}
    store = {"data_dir": absolute(launch["data_dir"])} if launch["data_dir"] else {}
    files = [absolute(launch["parameters"])] if launch["parameters"] else []
    topics = node_parameters.topics(lab)
    executor = {
        **robot,
        **node_parameters.executor_parameters(lab),
        **({"place": place} if place else {}),
        "model": launch["model"],
        "speed_scale": launch.number("speed_scale"),
        **{name: launch.flag(name) for name in ("start_stopped", "require_measured_scene")},
    }

    def node(name: str, parameters: dict[str, Any], **options: Any) -> Any:
        return launch.node("primos_ros", name, parameters, *files, remappings=topics, **options)

    actions = []
    if lab.ros1_master:
        link = robot | node_parameters.link_parameters(lab)
        again = {"respawn": True, "respawn_delay": 1.0}
        actions.append(launch.outlasting_node("primos_ros", "ros1_link", link, *files, **again))
    if lab.serial_scale:
        actions.append(node("scale", lab.serial_scale))
    return [
        *actions,
        node("recorder", store | node_parameters.recorder_parameters(lab)),
        node("fitter", store),
        node("executor", store | executor, on_exit=must_run),
        _doctor(launch),
        *(_view(launch, lab) if launch.flag("rviz") else ()),
    ]


def _doctor(launch: Launch) -> Any:
    """Its last line says whether we are ready, or why not."""

    def failed(event: Any, context: LaunchContext) -> LogInfo | None:
        if event.returncode and not context.is_shutdown:
            return LogInfo(msg="primos_ros is not ready: the doctor failed; see above.")
        return None

    command = [ExecutableInPackage("primos", "primos_ros"), "doctor", "--exit-zero"]
    command += ["--wait", READY_SECONDS, "--namespace", launch.namespace]
    return launch.process("doctor", command, output="screen", on_exit=failed)


def _view(launch: Launch, lab: Lab) -> list[Any]:
    """RViz, on transforms of its own: a lab's may lack `world`, lie anywhere, or be on ROS 1."""
    own = [
        (name, f"view/{name.lstrip('/')}") for name in ("/tf", "/tf_static", "robot_description")
    ]
    transforms = launch.node(
        "robot_state_publisher",
        "robot_state_publisher",
        {"robot_description": lab.robot.urdf},
        name="view_state_publisher",
        remappings=[*own, ("joint_states", lab.joint_states)],
    )
    config = ["-d", str(SHARE / "config" / "primos.rviz")]
    return [transforms, launch.node("rviz2", "rviz2", arguments=config, remappings=own)]
