"""What becomes of the YAML's `ros` section in each way of launching."""

import re
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from support.arms import ARM, crane_file
from support.launching import write_yaml

from primos_ros.errors import InvalidInput, NotReady
from primos_ros.nodes.bringup import node_parameters
from primos_ros.nodes.bringup.arguments import with_arguments
from primos_ros.nodes.bringup.control import MOCK_HARDWARE, Control
from primos_ros.nodes.bringup.lab import Lab
from primos_ros.nodes.bringup.lwr_driver import LWR_HARDWARE, for_lwr_driver
from primos_ros.nodes.bringup.rehearsal import for_rehearsal

ROOT = Path(__file__).parents[3]
ROS = {
    "joint_states": "/lab/states",
    "scale": "/lab/scale",
    "bowl": "/camera/bowl",
    "outcome_topics": ["height"],
    "serial_scale": {"port": "/dev/ttyUSB0", "baud_rate": 9600},
    "ros1_master": "http://127.0.0.1:11311",
    "arms": {
        "right": {"controller": "/r/jtc", "teaching_controller": "/r/free"},
        "left": {"controller": "/l/jtc", "driver_resets_command": True},
    },
}


def lab_with(tmp_path, **settings):
    return Lab.load(write_yaml(tmp_path / "lab.yaml", {"extends": "darias", **settings}))


def arguments(**given):
    return defaultdict(str, {"arms": "all", **given})


def test_the_yamls_names_reach_the_nodes_unless_an_argument_gives_another(tmp_path):
    lab = with_arguments(lab_with(tmp_path, ros=ROS), arguments(scale="g", controllers="left:x"))
    assert dict(node_parameters.topics(lab)) == {
        "joint_states": "/lab/states",
        "scale": "g",
        "bowl": "/camera/bowl",
    }
    wanted = {
        "controllers.right": "/r/jtc",
        "controllers.left": "x",
        "teaching_controllers.right": "/r/free",
        "driver_resets_command.left": True,
        "outcome_topics": ["height"],
        "ros1_link": True,
    }
    assert wanted.items() <= node_parameters.executor_parameters(lab).items()
    assert node_parameters.link_parameters(lab)["master"] == ROS["ros1_master"]
    assert lab.serial_scale == ROS["serial_scale"]


def test_no_name_leads_from_a_rehearsal_or_a_simulator_to_the_labs_devices(tmp_path):
    lab = lab_with(tmp_path, ros=ROS)
    for apart in (lab.simulated(), Control(for_rehearsal(lab), MOCK_HARDWARE, (*lab.arms,)).served):
        assert not apart.ros1_master
        assert not apart.serial_scale
        assert not re.search("/(lab|r|l)/", str(node_parameters.executor_parameters(apart)))
        assert (apart.joint_states, apart.scale) == ("joint_states", "scale")
        assert len({arm.controller for arm in apart.arms.values()}) == 2


def test_the_lwrs_pulling_controller_is_neither_suggested_nor_loaded_nor_rehearsed(tmp_path):
    pulling = "lwr_controllers/GravityCompensation"
    assert pulling not in (ROOT / "config" / "darias.yaml").read_text()
    right = {"teaching_controller": "g", "teaching_type": pulling}
    lab = lab_with(tmp_path, ros={"arms": {"right": right}})
    for load in (Control(lab, LWR_HARDWARE, ("right",)).parameters, lambda: for_rehearsal(lab)):
        with pytest.raises(NotReady, match="pulls the arm upright"):
            load()


def test_the_manuals_yaml_gives_kuka_lwr_ros2_what_it_needs(tmp_path):
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/real-robot.md").read_text(), re.DOTALL)
    (settings,) = [yaml.safe_load(block) for block in blocks if "lwr_a6_joint" in block]
    lab = lab_with(tmp_path, **settings)
    control = Control(for_lwr_driver(lab.with_arms(["right"])), LWR_HARDWARE, ("right",))
    description = control.description()
    given = {each.get("name"): each.text for each in description.findall(".//hardware/param")}
    assert description.find("joint[@name='lwr_a6_joint']/child").get("link") == given["tip"]
    assert int(given["update_rate"]) == lab.update_rate
    with pytest.raises(InvalidInput, match="a port of its own"):
        for_lwr_driver(lab)
    with pytest.raises(InvalidInput, match="joints of arm left to be called lwr_a1_joint"):
        for_lwr_driver(lab.with_arms(["left"]))


def test_a_gripper_is_recorded_with_its_arm_and_gets_a_controller_only_on_a_stand_in(tmp_path):
    lab = Lab.load(str(crane_file(tmp_path)))
    assert node_parameters.recorder_parameters(lab)["joints"] == [*ARM, "finger"]
    mock, real = (Control(lab, plugin, ("arm",)) for plugin in (MOCK_HARDWARE, "maker/Driver"))
    assert mock.parameters()["/**/hand"]["ros__parameters"]["joint"] == "finger"
    commanded = mock.description().findall("ros2_control/joint[command_interface]")
    assert [joint.get("name") for joint in commanded] == [*ARM, "finger"]
    assert "/**/hand" not in real.parameters()
    assert real.description().find("ros2_control/joint[@name='finger']") is None


def test_humble_is_not_asked_for_gazebo_harmonic():
    needs = ElementTree.parse(ROOT / "package.xml").findall("exec_depend")
    conditions = {each.get("condition") for each in needs if "gz" in each.text}
    assert conditions == {"$ROS_DISTRO != humble"}
