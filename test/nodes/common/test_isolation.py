"""The demo and the tests cannot reach a robot, whatever the shell has set."""

import json
import os

import pytest
from ament_index_python import get_package_share_path

from primos_ros.nodes.client import Client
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
