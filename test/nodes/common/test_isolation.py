"""The demo and the tests cannot reach a robot, whatever the shell has set."""

import json
import os
import subprocess
import sys

import pytest
from ament_index_python import get_package_share_path

from primos_ros.errors import NotReady
from primos_ros.nodes.client import Client
from primos_ros.nodes.common.isolation import confine_to_this_computer
from primos_ros.nodes.common.local_system import LocalSystem


def test_a_local_system_is_apart_from_the_shells_robot(system, monkeypatch, tmp_path):
    system.start("simulator", robot="lwr")  # the user's robot
    system.client()
    monkeypatch.setenv("ROS_DOMAIN_ID", str(system.domain_id))
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    monkeypatch.setenv("ROS_STATIC_PEERS", "127.0.0.1")
    monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", str(tmp_path / "lab.xml"))
    with LocalSystem(tmp_path) as ours:
        assert ours.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
        assert not {"ROS_STATIC_PEERS", "FASTRTPS_DEFAULT_PROFILES_FILE"} & set(ours.environment)
        ours.start("simulator", robot="lwr")
        topics = {name for name, _ in ours.client().node.get_topic_names_and_types()}
        assert f"{ours.namespace}/joint_states" in topics
        assert {name for name in topics if not name.startswith(ours.namespace)} <= {
            "/rosout",
            "/parameter_events",
        }
    with Client(system.namespace) as as_the_shell:
        assert as_the_shell.offers("simulator/reset", 30)


def test_the_demos_nodes_start_whatever_middleware_the_shell_asks_for(tmp_path):
    program = """
import sys
from primos_ros.cli.main import main
from primos_ros.nodes.common import isolation

def before_the_first_node():
    import rclpy
    rclpy.init()
    print(rclpy.get_rmw_implementation_identifier())
    raise KeyboardInterrupt

isolation.reserve_domain = before_the_first_node
main(["demo", "-o", sys.argv[1]])
"""
    done = subprocess.run(
        [sys.executable, "-c", program, tmp_path],
        env={**os.environ, "RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, "rmw_fastrtps_cpp\n"), done.stderr


def test_a_rehearsal_keeps_the_shells_middleware_but_none_of_its_routes(monkeypatch):
    routes = ["CYCLONEDDS_URI", "ROS_DISCOVERY_SERVER", "ROS_STATIC_PEERS"]
    shell = dict.fromkeys(routes, "lab") | {"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"}
    monkeypatch.setattr(os, "environ", shell)
    assert confine_to_this_computer(keep_middleware=True) == routes
    assert not set(routes) & set(shell)
    assert shell["RMW_IMPLEMENTATION"] == "rmw_cyclonedds_cpp"
    assert shell["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert "ROS_LOCALHOST_ONLY" not in shell

    shell["ROS_DISTRO"] = "humble"
    confine_to_this_computer(keep_middleware=True)
    assert shell["ROS_LOCALHOST_ONLY"] == "1"

    shell["RMW_IMPLEMENTATION"] = "rmw_zenoh_cpp"
    with pytest.raises(NotReady, match="export RMW_IMPLEMENTATION=rmw_fastrtps_cpp"):
        confine_to_this_computer(keep_middleware=True)


def test_a_dds_profile_in_the_working_folder_is_not_read(tmp_path):
    (tmp_path / "DEFAULT_FASTRTPS_PROFILES.xml").write_text("<profiles><unknown/></profiles>")
    program = "import rclpy; rclpy.init(); rclpy.create_node('any')"

    def complaints(environment):
        command = [sys.executable, "-c", program]
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True)
        return b"XMLPARSER" in done.stdout + done.stderr

    assert not complaints(os.environ)  # which conftest.py has confined
    assert complaints({k: v for k, v in os.environ.items() if not k.startswith("SKIP_DEFAULT")})


def test_follow_joint_trajectory_is_the_type_that_real_controllers_serve():
    description = get_package_share_path("control_msgs") / "action" / "FollowJointTrajectory.json"
    if os.environ.get("ROS_DISTRO", "jazzy") != "jazzy":
        pytest.skip("the hash is Jazzy's")
    hashes = {
        each["type_name"]: each["hash_string"]
        for each in json.loads(description.read_text())["type_hashes"]
    }
    assert hashes["control_msgs/action/FollowJointTrajectory"] == (
        "RIHS01_738ebcb7a2d7cfa42f9f1001cc99ce3a4383d1cfe508015d9be8485e4b1c66f6"
    )
