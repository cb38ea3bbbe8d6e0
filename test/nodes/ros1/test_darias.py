"""Darias's script and the probe, on a stand-in for its interface."""

import time
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from action_msgs.msg import GoalStatus
from action_msgs.srv import CancelGoal
from control_msgs.action import FollowJointTrajectory
from std_msgs.msg import String
from support.goals import RawController, point
from support.ros1.lab import ALL_44, DARIAS, RIGHT, Ros1Lab, eventually
from support.ros1.linked import Linked

from primos_ros.errors import Canceled
from primos_ros.nodes.common.local_system import LocalSystem
from primos_ros.nodes.doctor import probe as probing
from primos_ros.nodes.doctor.ros1 import check_link
from primos_ros.nodes.doctor.ros1_names import suggest
from primos_ros.nodes.ros1.controller import REJECTED
from primos_ros.nodes.ros1.wire import messages

pytestmark = pytest.mark.ros1
STATES = "/darias_control/darias/joint_state"
ACTION = "right_arm_controller/follow_joint_trajectory"
REST = {"velocities": np.zeros(7), "accelerations": np.zeros(7)}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("darias")
    with Ros1Lab(folder / "lab") as lab, LocalSystem(folder) as system:
        lab.start_darias()
        teaching = {"teaching_controllers.right": "right_arm_kinesthetic"}
        linked = Linked(system, lab, arms=["right"], joint_states=STATES, **teaching)
        eventually(lambda: "--probe" in linked.not_ready())
        linked.arm = RawController(linked, "right_arm_controller", RIGHT)
        yield linked
        assert linked.end_link() == 0


def probe(linked, monkeypatch, consent, flaws=()):
    """The findings by check."""
    linked.lab.peer.ask("setParam", "/fake_arm/flaws", list(flaws))
    monkeypatch.setenv("ROS_DOMAIN_ID", str(linked.system.domain_id))
    operator = SimpleNamespace(confirm=lambda instruction: consent)
    return {each.check: each.level for each in probing.probe(linked.system.namespace, operator)}


def turn(linked, joint, angle, seconds=0.5):
    pose = linked.lab.watch(RIGHT, 0.01)[-1]
    return linked.arm.send(point(seconds, positions=pose + angle * np.eye(7)[joint], **REST))


def test_hand_guiding_works_at_once_and_movements_do_not(running):
    assert not turn(running, 6, 0.01).accepted
    swap = ["right_arm_kinesthetic"], ["right_arm_controller"]
    assert running.switch(activate=swap[0], deactivate=swap[1]).active == [False, True]
    assert running.lab.peer.ask("getParam", "/fake_arm/free") == ["RIGHT_ARM"]
    assert running.switch(activate=swap[1], deactivate=swap[0]).active == [True, False]
    assert running.lab.peer.ask("getParam", "/fake_arm/free") == []


def test_the_doctor_finds_the_names_and_asks_for_the_probe(running):
    ros = yaml.safe_load(suggest(running.lab.master))["ros"]
    assert ros["joint_states"] == STATES
    assert ros["arms"] == {a: {"controller": f"/{a}_arm_controller"} for a in ("right", "left")}
    (note,) = [each for each in check_link(running.client) if each.level != "ok"]
    assert note.level == "note"
    assert "primos doctor --probe" in note.message


def test_without_consent_nothing_moves(running, monkeypatch):
    mark = running.lab.mark()
    with pytest.raises(Canceled, match="has not moved"):
        probe(running, monkeypatch, False)
    assert not np.ptp(running.lab.commands(ALL_44, mark)[1], axis=0).any()


def test_while_it_probes_only_the_wrist_may_move_a_little(running):
    running.lab.peer.ask("setParam", "/right_arm_controller/probe", "running")
    for joint, angle, seconds in ((0, 0.05, 1.0), (6, 0.3, 5.0), (6, 0.1, 0.1)):
        assert not turn(running, joint, angle, seconds).accepted


def test_the_probe_refuses_a_robot_that_cuts_corners_and_ignores_cancel(running, monkeypatch):
    found = probe(running, monkeypatch, True, ["cut corners", "ignore cancel"])
    assert found == {"path": "problem", "stop": "problem"}
    assert not turn(running, 6, 0.01).accepted


def test_the_probe_unlocks_a_robot_that_follows_and_stops(running, monkeypatch):
    mark, before = running.lab.mark(), running.lab.watch(ALL_44, 0.01)[-1]
    assert probe(running, monkeypatch, True) == {"path": "ok", "stop": "ok"}
    commands = running.lab.commands(ALL_44, mark)[1]
    turned = np.eye(44)[ALL_44.index(RIGHT[6])]
    assert np.ptp(commands, axis=0) == pytest.approx(0.1 * turned, abs=1e-3)
    assert commands[-1] == pytest.approx(before, abs=1e-6)

    assert not running.not_ready()
    assert running.arm.ending(turn(running, 0, 0.1)) == (GoalStatus.STATUS_SUCCEEDED, 0)
    assert running.lab.watch(RIGHT, 0.01)[-1, 0] == pytest.approx(DARIAS.home[0] + 0.1)


@pytest.fixture
def unlocked(running):
    running.lab.peer.ask("setParam", "/fake_arm/flaws", [])
    running.lab.peer.ask("setParam", "/right_arm_controller/probe", "passed")
    running.await_link("right_arm_controller")
    return running


def test_a_soft_arm_starts_from_its_last_command(unlocked):
    assert unlocked.arm.ending(turn(unlocked, 6, 0.01, 0.2))[0] == GoalStatus.STATUS_SUCCEEDED
    unlocked.lab.sag({RIGHT[0]: 0.004})
    try:
        unlocked.lab.watch(RIGHT, 0.05)
        mark = unlocked.lab.mark()
        assert unlocked.arm.ending(turn(unlocked, 6, 0.01, 0.2))[0] == GoalStatus.STATUS_SUCCEEDED
    finally:
        unlocked.lab.sag({RIGHT[0]: 0.0})
    assert np.ptp(unlocked.lab.commands(RIGHT, mark)[1][:, 0]) < 1e-9


def test_a_goal_that_the_script_reads_after_its_start_is_refused(unlocked):
    pose = unlocked.lab.watch(RIGHT, 0.01)[-1]
    points = [(1.5, pose + 0.3 * np.eye(7)[6], 0 * pose, 0 * pose)]
    late = messages.trajectory(RIGHT, points, time.time_ns() - 10**9)
    goal = messages.new(messages.GOAL, late, [], [], messages.duration(0))
    name = messages.new(messages.GOAL_ID, messages.header().stamp, "late")
    with (
        unlocked.lab.overhearing(f"/{ACTION}/result") as results,
        unlocked.lab.program(f"/{ACTION}/goal", messages.ACTION_GOAL) as goals,
    ):
        data = messages.encode(messages.new(messages.ACTION_GOAL, messages.header(), name, goal))
        goals.publish(data)
        eventually(lambda: results)
    assert messages.decode(messages.ACTION_RESULT, results[0]).status.status == REJECTED
    assert np.array_equal(unlocked.lab.watch(RIGHT, 0.05)[-1], pose)


def test_a_cancel_that_overtakes_the_answer_halts_the_goal_and_cuts_no_connection(unlocked):
    said, pose = [], unlocked.lab.watch(RIGHT, 0.01)[-1]
    topic = "right_arm_controller/not_ready"
    unlocked.client.node.create_subscription(String, topic, lambda m: said.append(m.data), 100)
    unlocked.wait(lambda: said)
    slow_to_prepare = FollowJointTrajectory.Goal()
    slow_to_prepare.trajectory.joint_names = RIGHT
    slow_to_prepare.trajectory.points = [point(200.0, positions=pose + np.eye(7)[6])]
    with unlocked.lab.overhearing(f"/{ACTION}/goal") as sent:
        answer = unlocked.arm.client.send_goal_async(slow_to_prepare)
        eventually(lambda: sent)
        unlocked.lab.watch(RIGHT, 0.05)  # TCP may take 40 ms to acknowledge it
        assert unlocked.client.ask(CancelGoal, f"{ACTION}/_action/cancel_goal", 30)
    unlocked.result(answer)
    unlocked.await_link("right_arm_controller")
    unlocked.lab.await_rest(RIGHT)
    assert not any("has not connected" in each for each in said)


def test_a_restarted_script_is_locked_again(unlocked):
    unlocked.lab.end("script")
    unlocked.lab.start_script()
    eventually(lambda: "--probe" in unlocked.not_ready())
