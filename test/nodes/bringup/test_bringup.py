"""What the launch files hand to ros2_control and Gazebo, checked without either."""

import ast
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pinocchio
import pytest
import yaml
from support.launching import write_yaml

from primos_ros.errors import AlreadyExists, InvalidInput
from primos_ros.motion import Robot
from primos_ros.nodes.bringup import gazebo_models
from primos_ros.nodes.bringup.arguments import by_arm, chosen_arms
from primos_ros.nodes.bringup.control import MOCK_HARDWARE, Control
from primos_ros.nodes.bringup.elements import as_text
from primos_ros.nodes.bringup.lab import Lab
from primos_ros.nodes.bringup.name_clashes import claim, refuse_other_robot
from primos_ros.nodes.executor.hand_guiding import JUMP_PARAMETER
from primos_ros.sim import props

ROOT = Path(__file__).parents[3]
TEMPLATE = ROOT / "config" / "darias.yaml"
DARIAS = Robot.load("darias")


def lab_with(tmp_path, **settings):
    return Lab.load(write_yaml(tmp_path / "lab.yaml", {"extends": "darias", **settings}))


@pytest.fixture(params=["gazebo lwr", "gazebo darias", "mock", "renamed"])
def setup(request, tmp_path):
    if request.param.startswith("gazebo"):
        control = gazebo_models.gazebo_control(Robot.load(request.param.split()[1]))
        return control, gazebo_models.gazebo_description(control, "controllers.yaml", "/")
    lab = Lab.load(str(TEMPLATE))
    if request.param == "renamed":
        lab = lab_with(tmp_path, joint_names={"R_SFE": "lwr_a1_joint", "L_EB": "elbow"})
    control = Control(lab, MOCK_HARDWARE, tuple(lab.arms))
    return control, control.description()


def test_joint_names_agree_across_description_hardware_controllers_and_yaml(setup):
    control, description = setup
    robot = control.lab.robot
    model = pinocchio.buildModelFromXML(as_text(description))
    assert set(model.names[1:]) == set(robot.joint_names)
    parameters = yaml.safe_load(yaml.safe_dump(control.parameters()))
    for name, arm in robot.arms.items():
        hardware = description.findall(f"ros2_control[@name='{name}']/joint")
        controller = parameters[f"/**/{arm.controller}"]["ros__parameters"]
        assert [joint.get("name") for joint in hardware] == controller["joints"]
        assert controller["joints"] == list(arm.joint_names)
        assert controller[JUMP_PARAMETER] is False
        assert arm.controller in parameters["/**/controller_manager"]["ros__parameters"]


def test_the_manager_is_on_simulated_time_exactly_in_gazebo(setup):
    control, description = setup
    manager = control.parameters()["/**/controller_manager"]["ros__parameters"]
    assert manager["use_sim_time"] == (description.find("gazebo/plugin") is not None)


def test_simulated_hardware_starts_at_home(setup):
    control, description = setup
    starts = description.findall("ros2_control/joint/state_interface[@name='position']/param")
    np.testing.assert_array_equal([float(start.text) for start in starts], control.lab.robot.home)


def test_gazebos_darias_has_the_kinematics_of_the_published_description(shared_data):
    control = gazebo_models.gazebo_control(DARIAS)
    ours = as_text(gazebo_models.gazebo_description(control, "controllers.yaml", "/"))
    models = [
        pinocchio.buildModelFromXML(text)
        for text in (ours, (shared_data / "darias.urdf").read_text())
    ]
    for q in np.random.default_rng(0).uniform(-2, 2, (20, 14)):
        origins = []
        for model in models:
            data, pose = model.createData(), pinocchio.neutral(model)
            joints = [model.getJointId(name) for name in DARIAS.joint_names]
            pose[[model.joints[joint].idx_q for joint in joints]] = q
            pinocchio.forwardKinematics(model, data, pose)
            origins.append([data.oMi[joint].translation.copy() for joint in joints])
        assert np.linalg.norm(np.subtract(*origins), axis=1).max() < 1e-3


def test_a_real_driver_gets_its_parameters_and_no_invented_pose(tmp_path):
    driver = {"hardware_parameters": {"port": 49939, "name": "a<b"}}
    lab = lab_with(tmp_path, ros={"arms": {"right": driver}})
    text = as_text(Control(lab, "lwr_hw/LWRSystemHardware", ("right",)).description())
    hardware = ElementTree.fromstring(text).find("ros2_control[@name='right']/hardware")
    assert hardware.findtext("plugin") == "lwr_hw/LWRSystemHardware"
    assert {p.get("name"): p.text for p in hardware.iter("param")} == {
        "port": "49939",
        "name": "a<b",
    }
    assert "initial_value" not in text


def test_our_own_controllers_never_take_the_labs_absolute_names(tmp_path):
    lab = lab_with(tmp_path, ros={"arms": {"right": {"controller": "/lab/right"}}})
    assert lab.arms["right"].controller == "/lab/right"
    assert Control(lab, MOCK_HARDWARE, ("right",)).arms["right"].controller == "right"


def test_the_template_is_unmeasured_until_its_examples_are_filled_in(tmp_path):
    assert not Lab.load(str(TEMPLATE)).robot.scene_measured
    filled = tmp_path / "filled.yaml"
    filled.write_text(re.sub(r"(?m)^( *)# ( *[a-z_]+:)", r"\1\2", TEMPLATE.read_text()))
    lab = Lab.load(str(filled))
    assert lab.robot.scene_measured
    parameters = Control(lab, MOCK_HARDWARE, ("right",)).parameters()
    teaching = parameters["/**/right_gravity_compensation"]["ros__parameters"]
    assert teaching["joints"][0] == "lwr_a1_joint"


def test_a_guided_arm_gets_a_holder_of_its_positions_unless_it_declines(tmp_path):
    right = {"teaching_controller": "r", "teaching_type": "gravity"}
    left = {"teaching_controller": "l", "teaching_type": "gravity", "holder": False}
    lab = lab_with(tmp_path, ros={"arms": {"right": right, "left": left}})
    control = Control(lab, MOCK_HARDWARE, ("right", "left"))
    assert control.inactive == ["r", "l", "right_arm_controller_holder"]
    assert control.parameters()["/**/right_arm_controller_holder"]["ros__parameters"] == {
        "joints": list(DARIAS.arms["right"].joint_names),
        "interface_name": "position",
    }
    assert "/**/left_arm_controller_holder" not in control.parameters()


@pytest.mark.parametrize(
    ("ros", "message"),
    [
        ({"joint_state": "x"}, "ros.joint_state is unknown. Valid here: joint_states"),
        ({"arms": {"third": {}}}, "ros.arms.third is unknown. Valid here: right, left"),
        ({"arms": {"left": {"controller": 3}}}, "ros.arms.left.controller must be a name"),
        ({"arms": {"left": {"controller": "a, b"}}}, "ros.arms.left.controller is no ROS name"),
        ({"arms": {"left": {"hardware_parameters": {"ip": []}}}}, "ip must be a number, a word"),
        ({"arms": {"left": {"teaching_controller": "g"}}}, "give ros.arms.left.teaching_type"),
        ({"unreported_arms_at_home": "no"}, "must be true or false"),
        ({"arms": {"left": {"holder": "no"}}}, "ros.arms.left.holder must be true or false"),
        ({"arms": {"left": {"driver_resets_command": 1}}}, "driver_resets_command must be true"),
        ({"ros1_master": "robot-pc"}, "ros.ros1_master must be the lab's ROS_MASTER_URI"),
        ({"serial_scale": {"baud_rate": 9600}}, "ros.serial_scale.port is missing"),
        ({"outcome_topics": ["a b"]}, "ros.outcome_topics.0 is no ROS name"),
        ({"update_rate": 0}, "ros.update_rate must be from 10"),
        ({"command_interfaces": ["effort"]}, "must include position"),
    ],
)
def test_a_wrong_ros_section_is_refused_by_its_key(tmp_path, ros, message):
    with pytest.raises(InvalidInput, match=message):
        Control(lab_with(tmp_path, ros=ros), MOCK_HARDWARE, ("right", "left")).parameters()


def test_gazebo_has_the_embedded_simulators_pearls_and_downloads_nothing():
    world, scene = gazebo_models.world(DARIAS, 1.0, 10), gazebo_models.scene_model(DARIAS.scene)
    pearls = world.findall("world/model/link/collision/geometry/sphere/radius")
    assert [float(radius.text) for radius in pearls] == [props.PEARL_RADIUS] * props.PEARL_COUNT
    assert len(scene.findall("model/link/collision")) == len(DARIAS.scene.obstacles)
    assert world.find(f"world/model[@name='{gazebo_models.SCENE}']") is not None
    assert world.find(".//uri") is scene.find(".//uri") is None
    centres = gazebo_models.pearl_centres(DARIAS, DARIAS.home, np.random.default_rng(1))
    assert set(centres) <= {model.get("name") for model in world.iter("model")}
    cup = DARIAS.kinematics.cup_pose(DARIAS.home)
    assert props.inside(DARIAS.cup, (list(centres.values()) - cup[:3, 3]) @ cup[:3, :3]).all()


def test_arms_and_their_controllers_are_read_from_launch_arguments():
    arms = ("right", "left")
    assert chosen_arms("both", arms) == chosen_arms("left, right", arms) == arms
    assert by_arm("right:/lab/a,left:", arms) == {"right": "/lab/a", "left": ""}
    assert by_arm("scaled", ("arm",)) == {"arm": "scaled"}
    with pytest.raises(InvalidInput, match="no arm named ''"):
        chosen_arms("", arms)
    with pytest.raises(InvalidInput, match="ARM:NAME, with one of right, left"):
        by_arm("scaled", arms)


def test_a_namespace_is_held_by_one_run_at_a_time():
    with claim("/a"), claim("/b"), pytest.raises(AlreadyExists, match="its own namespace"):
        claim("a/")
    claim("/a").close()


def test_a_simulator_does_not_start_beside_a_controller_of_its_name(system, monkeypatch):
    system.start("simulator", robot="lwr")
    system.client()
    monkeypatch.setenv("ROS_DOMAIN_ID", str(system.domain_id))
    with pytest.raises(AlreadyExists, match="would move too"):
        refuse_other_robot(system.namespace, ["arm_controller"])
    refuse_other_robot("/elsewhere", ["arm_controller"])


def test_package_xml_declares_every_ros_package_that_is_imported_or_launched():
    manifest = ElementTree.parse(ROOT / "package.xml").getroot()
    declared = {each.text for each in manifest if each.tag in ("depend", "exec_depend")}
    declared |= {name.removeprefix("python3-") for name in declared}
    used = set()
    for file in [*ROOT.glob("launch/*.py"), *ROOT.glob("primos_ros/nodes/**/*.py")]:
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                used |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                used.add(node.module.partition(".")[0])
        used |= set(re.findall(r'(?:\.node\(\s*|package=)"(\w+)"', file.read_text()))
    assert {"launch_ros", "ros_gz_bridge", "rclpy"} <= used
    declared.add("rosbags")  # rosdep has no key for it, so the README installs it with pip
    assert used - declared - sys.stdlib_module_names == {"primos_ros"}
