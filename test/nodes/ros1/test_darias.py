"""Darias's script and the probe, on a stand-in for its interface."""

from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from action_msgs.msg import GoalStatus
from support.goals import RawController, point
from support.ros1.lab import ALL_44, DARIAS, RIGHT, Ros1Lab, eventually
from support.ros1.linked import Linked

from primos_ros.errors import Canceled
from primos_ros.nodes.common.local_system import LocalSystem
from primos_ros.nodes.doctor import probe as probing
from primos_ros.nodes.doctor.ros1 import check_link
from primos_ros.nodes.doctor.ros1_names import suggest

pytestmark = pytest.mark.ros1
STATES = "/darias_control/darias/joint_state"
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

    running.lab.end("script")
    running.lab.start_script()
    eventually(lambda: "--probe" in running.not_ready())
