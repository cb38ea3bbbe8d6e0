"""`stop` answers for the measured arm: under speed scaling, and whoever else is about."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from control_msgs.action import FollowJointTrajectory
from primos_ros.msg import Status
from rclpy.action import ActionServer, GoalResponse
from support.goals import RawController, point
from support.lwr import JOINTS, LWR, REACH, START, lwr_swings
from support.rig import EXECUTOR, Rig, store_model
from support.scripted_controller import ScriptedController

from primos_ros.nodes.common.local_system import LocalSystem

ARM = {"robot": "lwr", "model": "swing", **EXECUTOR, "max_state_age": 1.0}


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with LocalSystem(tmp_path_factory.mktemp("data")) as system:
        store_model(system.data_dir, "swing", lwr_swings(3.0))
        system.start("simulator", robot="lwr", state_rate=200.0)
        system.start("executor", **ARM, max_pause=2.0)
        rig = Rig(system)
        rig.await_ready()
        yield rig


@pytest.fixture
def rig(nodes):
    nodes.restore()
    return nodes


def swinging(rig):
    """Start a movement, and return its future once the arm is past its approach, and fast."""
    moving = rig.under_way(0.1)
    rig.wait(lambda: rig.states()[-1].position[0] > START[0] + 0.15)
    return moving


def await_refusal(rig, cause):
    rig.wait(lambda: cause in rig.client.call("executor/describe").status.message)
    status = rig.client.execute([0, 0], check=False).status
    assert (status.code, cause in status.message) == (Status.NOT_READY, True)


@pytest.mark.parametrize("factor", [0.3, 0.75])
def test_a_stop_under_speed_scaling_brakes_along_the_path(rig, factor):
    moving = swinging(rig)
    rig.faults(speed_scaling=factor)
    rig.watch(0.2)
    rig.forget()
    rig.client.call("executor/stop")
    assert rig.result(moving).status.code == Status.STOPPED
    times, positions, velocities = rig.track(JOINTS)
    assert np.abs(velocities[-1]).max() < 0.01
    assert (
        np.abs(positions[-1] - START - (positions[-1, 0] - START[0]) / REACH[0] * REACH).max()
        < 0.01
    )
    assert np.abs(np.diff(velocities, axis=0) / np.diff(times)[:, None]).max() < 13
    assert positions[-1, 0] - positions[0, 0] < 0.45 * factor


def test_a_movement_follows_the_slider_through_zero_and_reports_its_true_slowing(rig):
    moving, moments = swinging(rig), []
    for factor, seconds in [(0.0, 1.0), (0.5, 1.0), (1.0, 0.0)]:
        rig.faults(speed_scaling=factor)
        moments.append(rig.track(JOINTS)[0][-1])
        rig.watch(seconds)
    reply = rig.result(moving)
    assert reply.status.code == Status.OK, reply.status.message
    lost = np.diff(moments) @ [1.0, 0.5]
    assert (reply.rollout.movement_slowing - 1) * 3.0 == pytest.approx(lost, rel=0.2)
    assert rig.log()[-1]["movement_slowing"] == reply.rollout.movement_slowing


def test_a_pause_that_lasts_ends_the_movement_for_good(rig):
    moving = swinging(rig)
    rig.faults(speed_scaling=0.0)
    assert "max_pause" in rig.result(moving).status.message
    rig.faults()
    rig.assert_still(JOINTS)


@pytest.mark.parametrize("factor", [0.0, 1.0])
def test_stop_ends_the_goal_of_another_program_even_while_it_is_paused(rig, factor):
    rig.faults(speed_scaling=factor)
    other = RawController(rig, "arm_controller", JOINTS)
    assert other.send(point(5.0, positions=LWR.home + REACH)).accepted
    rig.watch(0.2)
    rig.client.call("executor/stop")
    rig.faults()
    rig.assert_still(JOINTS)
    other.client.destroy()


def test_a_stream_of_stops_does_not_keep_the_first_from_its_answer(rig):
    moving, stops = swinging(rig), []
    timer = rig.client.node.create_timer(
        0.05, lambda: stops.append(rig.client.send("executor/stop"))
    )
    try:
        rig.wait(lambda: any(each.done() for each in stops))
    finally:
        rig.client.node.destroy_timer(timer)
    assert {each.result().status.code for each in stops if each.done()} == {Status.OK}
    assert "may still move" not in rig.result(moving).status.message
    rig.result(stops[-1])


def test_a_stop_reaches_a_controller_whose_process_was_paused(rig):
    moving, simulator = swinging(rig), rig.system.processes["simulator"]
    simulator.send_signal(signal.SIGSTOP)
    try:
        stop = rig.client.send("executor/stop")
        assert not rig.client.wait(stop.done, 2.0)
    finally:
        simulator.send_signal(signal.SIGCONT)
    assert rig.result(stop).status.code == Status.OK
    # A paused process can hold up others' messages, so the stale states may be noticed first.
    status = rig.result(moving).status
    assert status.code == Status.STOPPED or "stale" in status.message
    rig.assert_still(JOINTS)
    assert rig.track(JOINTS)[1][-1, 0] > START[0] + 0.1  # it did not swing back


def creeping(rig):
    """As `swinging`, and so slow from there on that the movement outlasts any test's delays."""
    moving = swinging(rig)
    rig.faults(speed_scaling=0.05)
    return moving


def assert_halts_on_its_way(rig):
    rig.wait(lambda: rig.speed() < 1e-4)
    rig.faults()
    rig.assert_still(JOINTS)
    assert rig.track(JOINTS)[1][-1, 0] > START[0] + 0.1


def test_the_guard_halts_the_arm_while_the_executor_is_paused(rig):
    moving, executor = creeping(rig), rig.system.processes["executor"]
    executor.send_signal(signal.SIGSTOP)
    try:
        assert_halts_on_its_way(rig)
    finally:
        executor.send_signal(signal.SIGCONT)
    assert "did not run" in rig.result(moving).status.message
    assert rig.client.call("executor/describe").stopped


def test_beside_a_second_server_nothing_starts_and_what_runs_is_stopped(rig):
    moving = creeping(rig)
    second = ActionServer(
        rig.client.node,
        FollowJointTrajectory,
        "arm_controller/follow_joint_trajectory",
        lambda handle: None,
        goal_callback=lambda goal: GoalResponse.REJECT,
    )
    try:
        rig.wait(lambda: "More than one" in rig.client.call("executor/describe").status.message)
        rig.client.call("executor/stop")
        assert rig.result(moving).status.code == Status.STOPPED
        assert_halts_on_its_way(rig)
        rig.client.call("executor/resume")
        rig.watch(1.2)  # long enough for a server that is merely listed to be written off
        await_refusal(rig, "More than one server")
    finally:
        second.destroy()


def test_a_second_executor_is_refused_until_it_is_killed(rig):
    command = [sys.executable, "-m", "primos_ros.nodes.executor", *rig.system.ros_arguments]
    command += [
        "-r",
        "__node:=second",
        "-p",
        "robot:=lwr",
        "-p",
        f"data_dir:={rig.system.data_dir}",
    ]
    with subprocess.Popen(command, env=rig.system.environment, stderr=subprocess.DEVNULL) as second:
        try:
            await_refusal(rig, "second executor")
            rig.watch(1.2)
            await_refusal(rig, "second executor")
        finally:
            second.kill()
    assert rig.client.wait(
        lambda: rig.client.call("executor/describe").status.message == "Ready.", 10
    )


def guard_of(rig):
    executor = rig.system.processes["executor"].pid
    return int(Path(f"/proc/{executor}/task/{executor}/children").read_text())


def restart(rig):
    """To our client the killed executor still looks ready, so its first stop is lost."""
    rig.system.start("executor", **ARM, max_pause=2.0)
    rig.client.call("executor/stop", check=False, timeout=30)


def test_the_guard_halts_the_arm_when_the_executor_is_killed(rig):
    creeping(rig)
    rig.system.stop("executor", signal.SIGKILL)
    try:
        assert_halts_on_its_way(rig)
    finally:
        restart(rig)


def test_a_restarted_executor_stops_what_was_left_running_and_needs_its_guard(rig):
    swinging(rig)
    rig.faults(speed_scaling=0.02)
    os.kill(guard_of(rig), signal.SIGKILL)
    rig.system.stop("executor", signal.SIGKILL)
    rig.watch(0.3)
    assert rig.speed() > 1e-4
    restart(rig)
    client = rig.client
    client.call("executor/stop")
    assert_halts_on_its_way(rig)
    os.kill(guard_of(rig), signal.SIGKILL)
    client.call("executor/resume")
    rig.wait(lambda: "guard" in client.call("executor/describe").status.message)
    assert client.execute([0, 0], check=False).status.code == Status.NOT_READY


def test_stop_says_so_if_the_arm_goes_on_or_cannot_be_seen(system):
    system.start("executor", robot="lwr")
    rig = Rig(system)
    unseen = rig.client.call("executor/stop", check=False).status
    assert (unseen.code, "not known whether" in unseen.message) == (Status.MOTION_FAILED, True)
    controller = ScriptedController(rig.client.node, JOINTS, START)
    controller.drift = 0.2
    moving = rig.client.call("executor/stop", check=False).status
    assert (moving.code, "still moves" in moving.message) == (Status.MOTION_FAILED, True)
    assert rig.client.call("executor/describe").stopped
    controller.drift = 0.0
    rig.client.call("executor/stop")


def test_started_bare_the_executor_is_stopped_slow_and_wants_a_measured_scene(system):
    command = [sys.executable, "-m", "primos_ros.nodes.executor", *system.ros_arguments]
    with subprocess.Popen(command, env=system.environment, stderr=subprocess.DEVNULL) as bare:
        try:
            client = system.client()
            state = client.call("executor/describe")
            assert (state.stopped, state.speed_scale) == (True, 0.5)
            assert "Measure yours" in client.call("executor/resume", check=False).status.message
        finally:
            bare.terminate()
