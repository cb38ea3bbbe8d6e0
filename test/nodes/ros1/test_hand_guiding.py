"""The executor frees and stiffens the arms of a ROS 1 robot."""

import signal

import numpy as np
import pytest
from support.ros1.lab import REAL_DRIVER, RIGHT, eventually, real_only
from support.ros1.linked import GUIDING, executing

from primos_ros.errors import MotionFailed, NotReady, Stopped
from primos_ros.nodes.doctor.ros1 import check_link

pytestmark = pytest.mark.ros1
WRIST = RIGHT[6]
STIFF = {"right_arm_controller", "left_arm_controller"}
RIGHT_FREE = {"right_guiding", "left_arm_controller"}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with executing(tmp_path_factory.mktemp("guiding"), ros1_link=True, **GUIDING) as linked:
        yield linked


@pytest.fixture
def linked(running):
    eventually(lambda: not running.client.call("executor/resume", check=False).status.code)
    await_rest(running)
    yield running
    running.lab.pull({WRIST: 0.0})
    running.lab.sag({WRIST: 0.0})
    await_rest(running)
    teach(running, False)


def await_rest(linked):
    linked.watch(0.3)


def teach(linked, enable, *arms):
    return linked.client.call("executor/teach", enable=enable, arms=arms).status.message


def guide(linked):
    """Turn the wrist by 0.2 rad, hold it there, and return its angle."""
    angle = linked.lab.watch([WRIST], 0.01)[-1, 0] + 0.2
    eventually(lambda: linked.lab.move({WRIST: angle}) or linked.lab.watch([WRIST], 0)[0] == angle)
    await_rest(linked)
    return angle


def test_only_the_named_arm_is_freed_and_it_does_not_twitch_back(linked):
    assert "(right)" in teach(linked, True, "right")
    assert linked.lab.active() == RIGHT_FREE
    angle, mark = guide(linked), linked.lab.mark()
    with pytest.raises(Stopped, match="hand-guided"):
        linked.client.call("executor/resume")
    assert "stiff" in teach(linked, False)
    assert linked.lab.active() == STIFF
    assert linked.lab.commands([WRIST], mark)[1] == pytest.approx(angle, abs=1e-9)
    assert linked.client.call("executor/describe").stopped


@pytest.mark.parametrize("speed", [1.0, pytest.param(0.08, marks=real_only)])
def test_an_arm_that_runs_away_when_freed_is_made_stiff_at_once(linked, speed):
    linked.lab.pull({WRIST: -speed})
    mark = linked.lab.mark()
    with pytest.raises(MotionFailed, match=rf"ran away: {WRIST} .* stiff again"):
        teach(linked, True, "right")
    assert linked.lab.active() == STIFF
    seconds = 0.25 if REAL_DRIVER else 1.0  # the stand-in also runs on computers that are busy
    assert np.ptp(linked.lab.commands([WRIST], mark)[1]) < 0.05 + seconds * speed


@real_only
def test_an_arm_that_runs_away_when_made_stiff_is_freed_again(linked):
    teach(linked, True, "right")
    future = linked.client.send("executor/teach", enable=False)
    linked.wait(lambda: linked.lab.active() == STIFF)
    linked.lab.sag({WRIST: 0.15})
    assert "FREE again" in linked.result(future).status.message
    assert linked.lab.active() == RIGHT_FREE


@pytest.mark.skipif(bool(REAL_DRIVER), reason="only the stand-in loads a controller of any type")
def test_the_lwrs_controller_that_pulls_the_arm_upright_is_never_activated(linked):
    kind = linked.lab.peer.ask("getParam", "/left_guiding/type")
    linked.lab.load("left_guiding", type="lwr_controllers/GravityCompensation")
    try:
        with pytest.raises(NotReady, match="pulls the arm upright"):
            teach(linked, True)
        assert linked.lab.active() == STIFF
        (problem,) = [each for each in check_link(linked.client) if each.level == "problem"]
        assert "pulls the arm upright" in problem.message
    finally:
        linked.lab.load("left_guiding", type=kind)


def test_an_arm_that_the_lab_frees_stops_the_executor(linked):
    linked.lab.switch(["right_guiding"], ["right_arm_controller"])
    linked.wait(lambda: linked.client.call("executor/describe").teaching)
    assert linked.client.call("executor/describe").stopped


@real_only
def test_a_restarted_executor_knows_the_arm_is_free_and_stiffens_it_when_it_ends(linked):
    teach(linked, True, "right")
    linked.restart_executor()
    with pytest.raises(Stopped, match="hand-guided"):
        linked.client.call("executor/resume")
    angle, mark = guide(linked), linked.lab.mark()
    linked.system.stop("executor", signal.SIGINT)
    said, active = linked.system.output("executor"), linked.lab.active()
    linked.restart_executor()
    assert ("The arm is stiff." in said, active) == (True, STIFF)
    assert linked.lab.commands([WRIST], mark)[1] == pytest.approx(angle, abs=1e-9)


@real_only
def test_a_free_arm_is_still_known_and_made_stiff_after_the_link_was_killed(linked):
    teach(linked, True, "right")
    linked.end_link(signal.SIGKILL)
    linked.start_link()
    eventually(lambda: linked.switch() and linked.switch().names)
    linked.await_link()
    assert linked.client.call("executor/describe").teaching
    await_rest(linked)
    assert "stiff" in teach(linked, False)
    assert linked.lab.active() == STIFF


@real_only
def test_a_free_arm_is_made_stiff_without_the_master(linked):
    teach(linked, True, "right")
    linked.lab.end("master")
    eventually(lambda: "ROS 1 master" in linked.not_ready())
    assert "stiff" in teach(linked, False)
    assert linked.switch().active == [True, False] * 2
