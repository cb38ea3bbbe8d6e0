"""darias.launch.py and the executor on the real controller manager, with mock hardware."""

import os
import signal

import numpy as np
import pytest
from support.arms import crane_file, picks
from support.launching import CONTROL, NO_SCENE, Launched, require, write_yaml
from support.rig import Rig, store_model
from support.stack_checks import (
    DARIAS,
    HOME,
    LAB_NAMES,
    LEFT,
    REACH,
    RIGHT,
    WRIST,
    Commanded,
    RigOn,
    active_controllers,
    both_arms_move_together,
    interrupt,
    record_fit_execute,
    use_swings,
)

from primos_ros.errors import NotReady
from primos_ros.nodes.bringup.control import MOCK_HARDWARE

pytestmark = [pytest.mark.ros_stack, pytest.mark.timeout(600)]


@pytest.fixture
def rig(lab):
    yield lab
    use_swings(lab, "both", RIGHT + LEFT, DARIAS.home, np.r_[REACH, -REACH])
    lab.client.call("executor/park")


def test_by_default_nothing_moves_and_a_drawn_scene_keeps_it_stopped(tmp_path):
    require(CONTROL)
    with Launched(tmp_path, "darias", use_mock_hardware="true") as launched:
        assert launched.verdict() == "not ready"
        assert "not ready. Resume is refused. Cup, table and bowl are not" in launched.output()
        rig = Rig(launched)
        state = rig.client.call("executor/describe")
        assert (state.stopped, state.speed_scale) == (True, 0.5)
        with pytest.raises(NotReady, match="table"):
            rig.client.call("executor/resume")
        rig.watch(0.3)
        assert np.abs(rig.track(RIGHT + LEFT)[1] - DARIAS.home).max() < 1e-9
        assert launched.interrupt() == 0
        assert not launched.survivors()


def test_one_mock_arm_under_its_drivers_joint_names_records_fits_and_executes(tmp_path):
    require(CONTROL)
    names = [f"lwr_{axis}_joint" for axis in ("a1", "a2", "e1", "a3", "a4", "a5", "a6")]
    settings = {"joint_names": dict(zip(LEFT, names, strict=True)), "ros": {"update_rate": 100}}
    robot = write_yaml(tmp_path / "robot.yaml", NO_SCENE | settings)
    with Launched(tmp_path, "darias", robot=robot, use_mock_hardware="true", arms="left") as mock:
        rig = Rig(mock.ready())
        record_fit_execute(rig, "left_arm_controller", names, DARIAS.home[7:], -REACH)
        assert "right_arm_controller" not in mock.output()


def test_a_mock_gripper_closes_where_the_demonstrations_did(tmp_path):
    require((*CONTROL, "forward_command_controller"))
    gripper = "grippers: {hand: {controller: hand_controller, joints: [finger]}}"
    robot = crane_file(tmp_path, f"{gripper}\nros: {{update_rate: 100}}")
    store_model(tmp_path / "data", "picks", picks())
    arguments = {"robot": robot, "model": "picks", "require_measured_scene": False}
    with Launched(tmp_path, "darias", use_mock_hardware="true", arms="all", **arguments) as mock:
        rig = Rig(mock.ready())
        rig.wait(lambda: "hand_controller" in active_controllers(rig.client))
        rig.client.call("executor/resume")
        rig.forget()
        rig.client.execute([0.0, 0.0])
        turn, finger, follower = rig.track(["turn", "finger", "finger_2"])[1].T
        carrying = (turn > 0.2) & (turn < 0.6)
        assert finger[carrying].max() < 0.015 < 0.035 < finger[-1]
        assert follower[-1] == pytest.approx(-finger[-1])


def test_it_attaches_to_running_controllers_by_the_names_in_one_yaml(theirs, tmp_path):
    robot = write_yaml(tmp_path / "robot.yaml", NO_SCENE | {"ros": LAB_NAMES})
    with Launched(tmp_path, "darias", beside=theirs.system, robot=robot, arms="right") as attached:
        ours = RigOn(attached.ready(), "/lab/joint_states")
        assert "ros2_control_node" not in attached.output()
        ours.client.call("executor/teach", enable=True)
        ours.client.call("executor/teach", enable=False)
        record_fit_execute(ours, "/lab/right_arm_controller", RIGHT, HOME, REACH)


def test_a_rehearsal_beside_the_live_robot_is_refused(lab, tmp_path):
    arguments = {"use_mock_hardware": "true", "namespace": "lab"}
    with Launched(tmp_path, "darias", beside=lab.system, **arguments) as rehearsal:
        assert rehearsal.process.wait(60) == 1
        assert "would move too" in rehearsal.output()


def test_both_arms_move_together(rig):
    both_arms_move_together(rig)


def assert_braked(rig, commanded):
    rig.assert_still(RIGHT)
    commanded.assert_smooth()
    assert 0.05 < rig.track(RIGHT)[1][-1, 6] - HOME[6] < 1.3  # well before the turn at 1.5


@pytest.mark.parametrize("how", ["cancel", "stop"])
def test_an_interruption_brakes_without_a_velocity_step(rig, how):
    use_swings(rig, "wrist", RIGHT, HOME, 1.5 * WRIST, duration=4.0)
    commanded = Commanded(rig, "right_arm_controller")
    interrupt(rig, how, lambda: commanded.speed() > 0.8)
    assert_braked(rig, commanded)


def test_ctrl_c_of_an_attached_launch_brakes_the_arm(theirs, tmp_path):
    rig = theirs
    robot = write_yaml(tmp_path / "robot.yaml", NO_SCENE | {"ros": LAB_NAMES})
    with Launched(tmp_path, "darias", beside=rig.system, robot=robot, arms="right") as attached:
        ours, commanded = Rig(attached.ready()), Commanded(rig, "right_arm_controller")
        use_swings(ours, "wrist", RIGHT, HOME, 1.5 * WRIST, duration=4.0)
        ours.client.send("executor/execute", alpha=[0.0, 0.0])
        rig.wait(lambda: commanded.speed() > 0.8)
        assert attached.interrupt() == 0
    assert_braked(rig, commanded)


@pytest.mark.parametrize(
    ("send", "number", "hardware"),
    [
        (os.killpg, signal.SIGINT, {"hardware_plugin": MOCK_HARDWARE}),
        (os.killpg, signal.SIGTERM, {"use_mock_hardware": "true", "namespace": "a/b"}),
        (os.kill, signal.SIGTERM, {"hardware_plugin": MOCK_HARDWARE}),
        (os.killpg, signal.SIGHUP, {"use_mock_hardware": "true"}),
    ],
    ids=["ctrl-c", "sigterm to all", "sigterm to the launch", "closed terminal"],
)
def test_our_own_ros2_control_ends_after_the_arm_is_braked(tmp_path, send, number, hardware):
    require(CONTROL)
    robot = write_yaml(tmp_path / "robot.yaml", NO_SCENE | {"ros": {"update_rate": 100}})
    with Launched(tmp_path, "darias", robot=robot, **hardware) as launched:
        rig = Rig(launched.ready())
        use_swings(rig, "wrist", RIGHT, HOME, 1.5 * WRIST, duration=4.0)
        commanded = Commanded(rig, "right_arm_controller")
        rig.client.send("executor/execute", alpha=[0.0, 0.0])
        rig.wait(lambda: commanded.speed() > 0.8)
        send(launched.process.pid, number)
        launched.await_end()
        assert commanded.speed() == 0
        commanded.assert_smooth()
        assert 0.05 < rig.track(RIGHT)[1][-1, 6] - HOME[6] < 1.3  # well before the turn at 1.5
        if number == signal.SIGINT:
            assert launched.process.returncode == 0
            assert "process has died" not in launched.output()
