"""Hand-guiding on a running executor, with a stand-in for the controller manager and the driver."""

import signal

import numpy as np
import pytest
from primos_ros.srv import Describe
from support.controller_manager import TEACHING, MockManager

from primos_ros.errors import MotionFailed, NotFound, NotReady, Stopped
from primos_ros.nodes.common.local_system import LocalSystem
from primos_ros.nodes.executor.hand_guiding import TRAIL

EXECUTOR = {
    "robot": "darias",
    "max_state_age": 5.0,
    "require_measured_scene": False,
    "driver_resets_command.left": True,
    **TEACHING,
}


class Lab:
    def __init__(self, system):
        self.system, self.client = system, system.client()
        self.manager = MockManager(self.client.node)
        self.right, self.left = self.manager.right, self.manager.left

    def start(self):
        """The client's node is the robot, so it has to spin while the executor starts."""
        self.system.start("executor", **EXECUTOR)
        self.wait(lambda: self.heard(self.client.ask(Describe, "executor/describe", 1.0)))
        return self

    @staticmethod
    def heard(state):
        return state and "joint states" not in state.status.message

    def teaching(self):
        return self.client.call("executor/describe").teaching

    def wait(self, condition):
        assert self.client.wait(condition, 60)

    def teach(self, enable, *arms):
        return self.client.call("executor/teach", enable=enable, arms=arms).status.message

    def guide(self, arm):
        """Turn the wrist by 0.2 rad, and hold it there."""
        goal, arm.speed = arm.pose[-1] + 0.2, 1.0
        self.wait(lambda: arm.pose[-1] > goal)
        arm.speed = 0.0
        self.client.wait(lambda: False, 0.2)

    def end_executor(self, how):
        process = self.system.processes["executor"]
        process.send_signal(how)
        self.wait(lambda: process.poll() is not None)
        return self.system.output("executor")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with LocalSystem(tmp_path_factory.mktemp("data")) as system:
        yield Lab(system).start()


@pytest.fixture
def lab(running):
    yield running
    running.manager.restore()
    running.client.call("executor/resume")


def test_only_the_named_arm_is_freed_and_it_does_not_twitch_back(lab):
    assert "(right)" in lab.teach(True, "right")
    assert (lab.right.free, lab.left.free) == (True, False)
    lab.guide(lab.right)
    lab.wait(lambda: np.abs(lab.right.command - lab.right.pose).max() <= TRAIL)
    with pytest.raises(Stopped, match="hand-guided"):
        lab.client.call("executor/resume")
    lab.left.active = set()  # switched off meanwhile, which must not hold up the other arm
    assert "stiff" in lab.teach(False)
    assert not lab.left.active
    assert lab.right.active == {lab.right.controller}
    assert lab.right.twitch < 1e-9
    assert lab.client.call("executor/describe").stopped
    with pytest.raises(NotFound, match="right, left"):
        lab.teach(True, "third")


def test_the_lwrs_controller_that_pulls_the_arm_upright_is_never_activated(lab):
    lab.left.types[lab.left.teaching] = "lwr_controllers/GravityCompensation"
    with pytest.raises(NotReady, match="pulls the arm upright"):
        lab.teach(True)
    assert lab.manager.switches == 0


@pytest.mark.parametrize("speed", [2.0, 0.08], ids=["pulled", "sinking"])
def test_an_arm_that_runs_away_when_freed_is_made_stiff_at_once(lab, speed):
    start, lab.right.speed = lab.right.pose[-1], -speed
    with pytest.raises(MotionFailed, match=r"ran away: R_WAA .* stiff again"):
        lab.teach(True, "right")
    assert lab.right.active == {lab.right.controller}
    assert start - lab.right.pose[-1] < 0.05 + 0.25 * speed
    assert not lab.teaching()


def test_an_arm_that_runs_away_when_made_stiff_is_freed_again(lab):
    lab.teach(True, "right")
    lab.right.stiff_speed = -1.0
    with pytest.raises(MotionFailed, match="FREE again"):
        lab.teach(False)
    assert lab.right.free
    assert lab.teaching()


def test_without_a_holder_only_an_arm_whose_driver_resets_its_command_is_freed(lab):
    for arm in (lab.right, lab.left):
        del arm.types[arm.holder]
    with pytest.raises(NotReady, match=r"twitch back.*ros\.arms\.right\.driver_resets_command"):
        lab.teach(True, "right")
    assert lab.manager.switches == 0
    lab.teach(True, "left")
    assert lab.left.active == {lab.left.teaching}


def test_a_driver_that_refuses_the_holder_gets_its_trajectory_controller_back(lab):
    lab.right.exclusive = True
    with pytest.raises(NotReady, match="did not start beside a holder"):
        lab.teach(True, "right")
    assert lab.right.active == {lab.right.controller}
    assert not lab.teaching()


def test_a_trajectory_controller_that_would_jump_back_is_refused(lab):
    lab.right.jumps_back = True
    with pytest.raises(NotReady, match="could jump back"):
        lab.teach(True)
    assert lab.manager.switches == 0


def test_urs_freedrive_engages_and_stays_so(lab):
    lab.right.become_ur()
    lab.teach(True, "right")
    assert not lab.client.wait(lambda: not lab.right.free, 1.5)
    lab.teach(False)
    assert lab.right.active == {lab.right.controller}


def test_an_arm_that_the_lab_frees_stops_the_executor_and_is_not_snapped_back(lab):
    lab.right.switch({lab.right.teaching})
    lab.wait(lab.teaching)
    lab.guide(lab.right)
    with pytest.raises(NotReady, match="freed without its holder"):
        lab.teach(False)
    assert lab.right.free


def test_a_restarted_executor_knows_the_arm_is_free_and_stiffens_it_when_it_ends(system):
    lab = Lab(system)
    lab.right.switch({lab.right.teaching, lab.right.holder})  # as a killed executor leaves it
    lab.guide(lab.right)
    lab.start()
    with pytest.raises(Stopped, match="hand-guided"):
        lab.client.call("executor/resume")
    lab.wait(lambda: np.abs(lab.right.command - lab.right.pose).max() <= TRAIL)
    lab.guide(lab.right)
    assert "The arm is stiff." in lab.end_executor(signal.SIGINT)
    assert lab.right.active == {lab.right.controller}
    assert lab.right.twitch < 1e-9


def test_an_executor_that_cannot_stiffen_the_arm_says_so_as_it_ends(system):
    lab = Lab(system).start()
    lab.teach(True, "left")
    lab.manager.refusing = True
    assert "The arm is STILL FREE" in lab.end_executor(signal.SIGTERM)
