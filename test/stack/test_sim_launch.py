"""sim.launch.py and nodes.launch.py under the real `ros2 launch`."""

import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Float64
from support.arms import crane_file
from support.launching import LAUNCH, Launched, require, write_yaml
from support.lwr import JOINTS, LWR, REACH
from support.rig import Rig
from support.stack_checks import DARIAS, RigOn, record_fit_execute

from primos_ros.demos.store.data_dir import Store
from primos_ros.model import PriMo
from primos_ros.sim.teacher import teach

pytestmark = [pytest.mark.ros_stack, pytest.mark.timeout(600)]


@pytest.fixture(autouse=True)
def _stack():
    require(LAUNCH)


def simulator_alone(folder, **arguments):
    """In the namespace `arm`. Its own executor leaves the controller to ours."""
    elsewhere = {"/**/executor": {"ros__parameters": {"controllers.arm": "unused"}}}
    parameters = write_yaml(folder / "elsewhere.yaml", elsewhere)
    return Launched(folder / "arm", "sim", namespace="arm", parameters=parameters, **arguments)


def test_record_fit_and_execute_then_ctrl_c_leaves_no_process(tmp_path):
    with Launched(tmp_path, "sim", robot="lwr") as launched:
        record_fit_execute(Rig(launched.ready()), "arm_controller", JOINTS, LWR.home, REACH)
        assert launched.interrupt() == 0
        assert not launched.survivors()


def test_a_model_given_at_launch_pours(tmp_path):
    PriMo.fit(teach(DARIAS, 8), n_components=3).save(Store(tmp_path / "data").model_path("007"))
    with Launched(tmp_path, "sim", model="007", speed=0, namespace="one/two") as launched:
        assert "8 demonstrations" in launched.ready().output()
        (grams,) = launched.client().execute(target={"grams": 100}).rollout.outcomes
        assert 50 < grams.value < 150


def test_the_shared_launch_attaches_to_a_controller_by_name(tmp_path):
    names = {
        "controllers": "/arm/arm_controller",
        "joint_states": "/arm/joint_states",
        "clock": "/arm/clock",
    }
    with (
        simulator_alone(tmp_path, robot="lwr") as arm,
        Launched(
            tmp_path / "ours",
            "nodes",
            beside=arm,
            robot="lwr",
            require_measured_scene=False,
            **names,
        ) as ours,
    ):
        rig = RigOn(ours.ready(), "/arm/joint_states")
        assert rig.client.call("executor/describe").stopped
        record_fit_execute(rig, "/arm/arm_controller", JOINTS, LWR.home, REACH)


def test_the_yamls_ros_section_and_rviz_work_in_a_namespace_without_a_world_frame(
    tmp_path, monkeypatch
):
    from tf2_msgs.msg import TFMessage

    require((*LAUNCH, "robot_state_publisher"))
    # RViz needs a display, so a program of that name only says what it was asked to read.
    (index := tmp_path / "share/ament_index/resource_index/packages").mkdir(parents=True)
    (index / "rviz2").touch()
    (rviz := tmp_path / "lib/rviz2/rviz2").parent.mkdir(parents=True)
    rviz.write_text('#!/bin/sh\necho "$@"\n')
    rviz.chmod(0o755)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path), prepend=os.pathsep)
    balance, port = pty.openpty()
    ros = {
        "joint_states": "/arm/joint_states",
        "scale": "/kitchen/grams",
        "bowl": "/camera/bowl",
        "outcome_topics": ["height"],
        "serial_scale": {"port": os.ttyname(port), "protocol": "a&d", "framing": "8N1"},
        "arms": {"arm": {"controller": "/arm/arm_controller"}},
    }
    robot = crane_file(tmp_path, yaml.safe_dump({"ros": ros, "locked": {"finger": 0}}))
    common = {"robot": robot, "require_measured_scene": False}
    ours = {"namespace": "a/b", "clock": "/arm/clock", "rviz": True, **common}
    with (
        simulator_alone(tmp_path, **common) as arm,
        Launched(tmp_path / "ours", "nodes", beside=arm, **ours) as launched,
    ):
        client, frames, grams = launched.ready().client(), set(), []
        node = client.node
        for name in ("/tf:=view/tf", "/tf_static:=view/tf_static", ":=view/robot_description"):
            assert re.search(f"rviz2.*{name}", launched.output())

        def note(message):
            frames.update(
                (each.header.frame_id, each.child_frame_id) for each in message.transforms
            )

        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_subscription(TFMessage, "view/tf", note, 10)
        node.create_subscription(TFMessage, "view/tf_static", note, latched)
        assert client.wait(lambda: {("world", "base"), ("base", "mast")} <= frames, 60)
        for topic in ("/camera/bowl", "/a/b/outcomes/height"):
            assert client.wait(lambda topic=topic: node.count_subscribers(topic), 60)
        node.create_subscription(Float64, "/kitchen/grams", grams.append, 10)
        assert client.wait(lambda: not os.write(balance, b"ST,+00054.50  g\r\n") or grams, 60)
        assert grams[0].data == 54.5
    os.close(balance)
    os.close(port)


def test_a_second_run_under_the_same_names_is_refused(tmp_path):
    with Launched(tmp_path / "first", "sim", robot="lwr") as first:
        first.ready()
        for file, message in [("sim", "would move too"), ("nodes", "already runs")]:
            with Launched(tmp_path / file, file, beside=first, robot="lwr") as second:
                assert second.process.wait(60) == 1
                assert message in second.output()
                assert "process started" not in second.output()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"robot": "nao"}, "There is no robot named 'nao'"),
        ({"arms": "third"}, "There is no arm named 'third'"),
        ({"speed": "fast"}, "speed:=fast is not a valid float"),
        ({"model": "absent"}, "There is no model named 'absent'"),
    ],
)
def test_a_wrong_argument_ends_the_launch_with_its_cause(tmp_path, arguments, message):
    with Launched(tmp_path, "sim", **arguments) as launched:
        assert launched.process.wait(120) == 1
        assert message in launched.output()
        assert not launched.survivors()


@pytest.mark.parametrize(
    "file", sorted(Path(__file__).parents[2].glob("launch/*.py")), ids=lambda file: file.name
)
def test_every_argument_has_a_description(file):
    command = ["ros2", "launch", "primos_ros", file.name, "--show-args"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert len(re.findall(r"^    '\w+':$", shown, re.MULTILINE)) >= 10
    assert "no description given" not in shown
