"""`primos doctor`, against running nodes and on its own."""

import json
import signal
import threading
from xml.etree import ElementTree

import numpy as np
import pytest
from primos_ros.msg import Box
from std_msgs.msg import String
from support.controller_manager import TEACHING, MockManager
from support.launching import NO_SCENE, write_yaml
from support.lwr import JOINTS, LWR, REACH, START, lwr_swings
from support.rig import EXECUTOR, Rig, store_model, swings

from primos_ros.cli.main import main
from primos_ros.model import PriMo
from primos_ros.motion import Planner, Robot
from primos_ros.nodes.doctor.findings import Finding, check_description, check_model, check_pose

AT_HOME = dict(zip(JOINTS, LWR.home, strict=True))


@pytest.fixture
def doctor(system, monkeypatch, capsys):
    """Runs the command, and gives its exit status and its problems by check."""
    monkeypatch.setenv("ROS_DOMAIN_ID", str(system.domain_id))

    def run(*options):
        status = main(["doctor", "--namespace", system.namespace, "--json", *options])
        report = json.loads(capsys.readouterr().out)
        assert report["ready"] == (status == 0)
        found = [each for each in report["findings"] if each["level"] == "problem"]
        return status, {each["check"]: each["message"] for each in found}, report["findings"]

    return run


def test_it_waits_for_a_healthy_system_and_then_notices_lost_joint_states(system, doctor):
    store_model(system.data_dir, "swing", lwr_swings())
    system.start("simulator", robot="lwr")
    system.start("executor", robot="lwr", model="swing", **EXECUTOR)
    system.start("recorder")
    system.start("fitter")
    status, problems, findings = doctor("--wait", "60")
    assert (status, problems) == (0, {})
    said = " ".join(each["message"] for each in findings)
    assert "7 joints" in said
    assert "8 demonstrations" in said
    assert "not what the robot's YAML says" not in said

    shelf = Box(
        name="shelf", xyz=LWR.tool_path(JOINTS, (START + REACH)[None])["arm"][0], size=[0.02] * 3
    )
    rig = Rig(system)
    rig.client.call("executor/set_scene", boxes=[shelf])
    status, problems, findings = doctor()
    assert "shelf" in problems["model"]
    assert any("shelf at (" in each["message"] for each in findings)

    rig.faults(silent_arms=["arm"])
    status, problems, _ = doctor()
    assert status == 1
    assert list(problems) == ["joint states"]
    assert "Start the driver" in problems["joint states"]


def test_it_names_each_fault_of_a_misconfigured_system(system, doctor, tmp_path):
    robot = write_yaml(tmp_path / "r.yaml", {"extends": "lwr", "joint_names": {JOINTS[0]: "base"}})
    system.start("simulator", robot="lwr")
    system.start(
        "executor", robot=robot, require_measured_scene=True, **{"controllers.arm": "typo"}
    )
    system.client()
    status, problems, _ = doctor()
    assert status == 1
    assert "Found 0 fitter nodes" in problems["nodes"]
    assert "No position of base" in problems["joint states"]
    assert "clock:=/clock for a simulator" in problems["clock"]
    assert "Nothing serves" in problems["controller"]
    assert "Resume is refused. Cup, table and bowl are not measured" in problems["scene"]


def test_it_judges_the_executors_scene_and_a_free_arm_and_unsafe_teaching(system, doctor, tmp_path):
    robot = write_yaml(tmp_path / "r.yaml", {"extends": "darias"})
    system.start("executor", robot=robot, require_measured_scene=True, **TEACHING)
    client = system.client()
    write_yaml(tmp_path / "r.yaml", NO_SCENE)  # filled in, but the executor has not read that
    manager = MockManager(client.node)
    manager.right.switch({manager.right.teaching, manager.right.holder})
    del manager.left.types[manager.left.holder]
    client.node.create_publisher(String, "left_arm_controller/_primos_executors", 1)
    examined = threading.Event()
    driver = threading.Thread(target=client.wait, args=(examined.is_set, 120))
    driver.start()
    problems = doctor()[1]
    examined.set()
    driver.join()
    system.stop("executor", signal.SIGKILL)
    assert "are not measured" in problems["scene"]
    assert "launch again" in problems["scene"]
    assert "2 executors claim" in problems["nodes"]
    assert "The arm is FREE" in problems["executor"]
    assert "left_arm_controller_holder is not loaded" in problems["hand-guiding"]


def test_its_last_line_says_why_a_system_is_not_ready(monkeypatch, capsys):
    found = [Finding("scene", "problem", "Measure it."), Finding("model", "note", "None.")]
    monkeypatch.setattr("primos_ros.nodes.doctor.examination.examine", lambda *_: found)
    assert main(["doctor", "--exit-zero"]) == 0
    assert capsys.readouterr().out.endswith("primos_ros is not ready. Measure it.\n")


def test_without_an_executor_it_says_where_it_looked(system, doctor, monkeypatch):
    monkeypatch.setattr("primos_ros.nodes.doctor.examination.DISCOVERY_SECONDS", 0.1)
    status, problems, _ = doctor()
    assert status == 1
    assert f"No executor answers in namespace {system.namespace}" in problems["executor"]


def test_a_pose_in_degrees_is_outside_the_limits():
    (finding,) = check_pose(LWR, dict(zip(JOINTS, np.degrees(LWR.home), strict=True)))
    assert finding.level == "problem"
    assert "right_arm_1_joint is at 34.377 rad" in finding.message


def test_a_driver_with_tighter_limits_or_a_flipped_axis_is_reported():
    assert not list(check_description(LWR, LWR.urdf))
    theirs = ElementTree.fromstring(LWR.urdf)
    theirs.find(f"joint[@name='{JOINTS[0]}']/limit").set("velocity", "1.0")
    theirs.find(f"joint[@name='{JOINTS[1]}']/axis").set("xyz", "0 1 0")
    speed, axis = check_description(LWR, ElementTree.tostring(theirs, encoding="unicode"))
    assert f"velocity limit of 1.000 for {JOINTS[0]}" in speed.message
    assert f"{JOINTS[1]} turns the other way" in axis.message


def test_demonstrations_that_pass_through_the_scene_are_named(tmp_path):
    tip = LWR.tool_path(JOINTS, (START + 1.2 * REACH)[None])["arm"][0]
    shelf = {"boxes": {"shelf": {"xyz": tip.tolist(), "size": [0.02] * 3}}}
    robot = Robot.load(write_yaml(tmp_path / "r.yaml", {"extends": "lwr", "scene": shelf}))
    (finding,) = check_model(Planner(robot, PriMo.fit(lwr_swings(), n_components=2)), AT_HOME)
    assert finding.level == "problem"
    assert "of 8 demonstrations would be refused" in finding.message
    assert "shelf" in finding.message


def test_demonstrations_too_fast_for_the_speed_scale_get_a_note():
    model = PriMo.fit(swings(JOINTS, START, REACH), n_components=2)
    passing, slowed = check_model(Planner(LWR, model, speed_scale=0.3), AT_HOME)
    assert (passing.level, slowed.level) == ("ok", "note")
    assert "Raise speed_scale" in slowed.message
