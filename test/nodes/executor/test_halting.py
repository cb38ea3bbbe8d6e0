"""Stopping and failing in mid-movement, against the simulator in real time."""

import signal

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from primos_ros.action import Run
from primos_ros.msg import Alpha, Result, Status
from rclpy.action import ActionClient
from support.lwr import JOINTS, LWR, REACH, START, lwr_swings
from support.rig import EXECUTOR, Rig, store_model, swings

from primos_ros.motion.watching.history import SPEED_WINDOW
from primos_ros.nodes.common.local_system import LocalSystem

SECONDS = 3.0


def start(system, speed=1.0):
    store_model(system.data_dir, "swing", lwr_swings(SECONDS))
    system.start("simulator", robot="lwr", state_rate=200.0, speed=speed)
    system.start("executor", robot="lwr", model="swing", **{**EXECUTOR, "max_state_age": 0.5})
    rig = Rig(system)
    rig.await_ready()
    return rig


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with LocalSystem(tmp_path_factory.mktemp("data")) as system:
        yield start(system)


@pytest.fixture
def rig(nodes):
    nodes.restore()
    return nodes


def swinging(rig):
    """Wait until the arm is past its approach, and fast."""
    rig.wait(lambda: rig.states() and rig.states()[-1].position[0] > START[0] + 0.15)


def assert_braked_along_the_path(rig):
    rig.watch(0.1)
    times, positions, velocities = rig.track(JOINTS)
    assert np.abs(velocities[-1]).max() < 0.01
    assert START[0] + 0.15 < positions[-1, 0] < START[0] + 0.9 * REACH[0]
    share = (positions[-1, 0] - START[0]) / REACH[0]
    assert np.abs(positions[-1] - START - share * REACH).max() < 0.01
    # A plain cancel gives several times the limit of 10 rad/s² here.
    assert np.abs(np.diff(velocities, axis=0) / np.diff(times)[:, None]).max() < 13


def test_stop_brakes_along_the_path_and_holds_until_resume(rig):
    moving = rig.under_way(0.1)
    swinging(rig)
    rig.client.call("executor/stop")
    assert rig.result(moving).status.code == Status.STOPPED
    assert_braked_along_the_path(rig)
    assert rig.log()[-1]["result"] == "STOPPED"
    assert rig.client.execute([0, 0], check=False).status.code == Status.STOPPED
    assert rig.client.call("executor/park", check=False).status.code == Status.STOPPED
    rig.client.call("executor/resume")
    rig.assert_still(JOINTS)
    rig.client.call("executor/park")
    assert np.abs(rig.track(JOINTS)[1][-1] - START).max() < 0.02


def test_canceling_the_action_brakes_and_needs_no_resume(rig):
    action, stages = ActionClient(rig.client.node, Run, "executor/run"), []
    rig.wait(action.server_is_ready)
    goal = rig.result(
        action.send_goal_async(Run.Goal(alpha=[0.0, 0.0]), lambda m: stages.append(m.feedback))
    )
    swinging(rig)
    goal.cancel_goal_async()
    ended = rig.result(goal.get_result_async())
    assert (ended.status, ended.result.status.code) == (GoalStatus.STATUS_CANCELED, Status.CANCELED)
    assert_braked_along_the_path(rig)
    assert {"approach", "movement"} <= {each.stage for each in stages}
    assert 0 < stages[-1].progress < 1
    assert not rig.client.call("executor/describe").stopped


def test_interrupting_our_client_cancels_its_movement(rig):
    def interrupt(stage, progress):
        if rig.states()[-1].position[0] > START[0] + 0.15:
            raise KeyboardInterrupt

    rig.watch(0.01)
    with pytest.raises(KeyboardInterrupt):
        rig.client.execute([0, 0], on_progress=interrupt)
    assert_braked_along_the_path(rig)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_brakes_the_arm_before_the_executor_exits(system, number):
    rig = start(system, speed=0.5)
    moving = rig.under_way(0.1)
    swinging(rig)
    assert system.stop("executor", number) == 0
    assert "shutting down" in rig.result(moving).status.message
    assert_braked_along_the_path(rig)


def test_requests_during_a_movement_are_refused_and_never_run_later(rig):
    results, node = [], rig.client.node
    node.create_subscription(Result, "executor/result", results.append, 100)
    publisher = node.create_publisher(Alpha, "executor/alpha", 10)
    rig.wait(publisher.get_subscription_count)
    logged, moving = len(rig.log()), rig.under_way(0.1)
    for _ in range(5):  # the same target, ten times a second
        publisher.publish(Alpha(alpha=[0.0, 0.0]))
        rig.watch(0.1)
    assert rig.client.execute([0, 0], check=False).status.code == Status.BUSY
    assert rig.client.call("executor/park", check=False).status.code == Status.BUSY
    assert rig.result(moving).status.code == Status.OK
    rig.assert_still(JOINTS)
    assert [each.status.code for each in results] == [Status.BUSY] * 6 + [Status.OK]
    assert len(rig.log()) == logged + 1


def test_a_model_replaced_in_mid_movement_does_not_affect_it(rig):
    old = rig.client.call("executor/describe").model_id
    moving = rig.under_way(0.1)
    store_model(rig.system.data_dir, "swing", lwr_swings(SECONDS)[:4])
    assert rig.client.load_model("swing") != old
    assert (rig.result(moving).status.code, moving.result().rollout.model_id) == (Status.OK, old)
    assert rig.track(JOINTS)[1][:, 0].max() == pytest.approx(START[0] + REACH[0], abs=0.02)
    store_model(rig.system.data_dir, "swing", lwr_swings(SECONDS))
    rig.client.load_model("swing")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("inactive_arms", "deactivated"),
        ("stalled_arms", "path tolerance"),
        ("silent_arms", "stale"),
        ("frozen_arms", "frozen"),
    ],
)
def test_a_fault_in_mid_movement_ends_the_request_and_nothing_moves_until_resume(rig, fault, cause):
    moving = rig.under_way(0.1)
    rig.faults(**{fault: list(LWR.arms)})
    status = rig.result(moving).status
    assert status.code == Status.MOTION_FAILED
    assert cause in status.message
    rig.faults()
    rig.watch(0.3)
    assert rig.client.call("executor/park", check=False).status.code == Status.STOPPED
    rig.assert_still(JOINTS)
    rig.client.call("executor/resume")
    rig.client.call("executor/park")


@pytest.mark.parametrize(
    ("fault", "cause"), [("inactive_arms", "active"), ("silent_arms", "stale")]
)
def test_a_fault_before_the_movement_refuses_it(rig, fault, cause):
    rig.faults(**{fault: list(LWR.arms)})
    if fault == "silent_arms":
        rig.wait(lambda: cause in rig.client.call("executor/describe").status.message)
    status = rig.client.execute([0, 0], check=False).status
    assert status.code == Status.NOT_READY
    assert cause in status.message
    rig.faults()
    rig.assert_still(JOINTS)


def test_a_killed_robot_ends_the_request_and_a_restarted_one_is_used(system):
    rig = start(system)
    moving = rig.under_way(0.1)
    system.stop("simulator", signal.SIGKILL)
    assert rig.result(moving).status.code == Status.MOTION_FAILED
    system.start("simulator", robot="lwr", speed=0.0)  # its clock begins again at zero
    rig.client.call("executor/resume")
    rig.await_ready()

    def performed():  # the dead server still looks ready, and may be sent the first goal
        rig.client.call("executor/resume")
        return rig.client.execute([0, 0], check=False).status.code == Status.OK

    rig.wait(performed)


def test_braking_is_not_cut_short_in_a_simulator_that_crawls(system):
    rig = start(system, speed=0.05)
    store_model(system.data_dir, "near", swings(JOINTS, LWR.home, REACH, duration=2.0))
    rig.client.load_model("near")
    rig.watch(SPEED_WINDOW)  # only then can the executor tell that the arm rests
    rig.under_way(1.0)
    rig.client.call("executor/stop")
    rig.watch(0.05)
    times, _, velocities = rig.track(JOINTS)
    assert np.abs(velocities[-1]).max() < 0.01
    assert np.abs(np.diff(velocities, axis=0) / np.diff(times)[:, None]).max() < 13
