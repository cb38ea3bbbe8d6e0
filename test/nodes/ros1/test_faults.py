"""The executor on a ROS 1 robot, while one part or another fails in mid-movement."""

import re
import signal
from contextlib import contextmanager

import numpy as np
import pytest
from primos_ros.msg import Status
from support.launching import NO_SCENE, write_yaml
from support.rig import store_model, swings
from support.ros1.lab import DARIAS, LEFT, RIGHT, eventually, real_only
from support.ros1.linked import (
    curve_of,
    distance_from_path,
    error_from_plan,
    executing,
    peak_acceleration,
)

from primos_ros.nodes.common.messages import seconds
from primos_ros.nodes.ros1.wire import messages

pytestmark = pytest.mark.ros1
BOTH = RIGHT + LEFT
REACH = np.array([0.3, 0.0, 0.0, 0.1, 0.0, 0.0, 0.6])
DURATION = 5.0  # leaves a busy computer seconds to interrupt it
ONE_AND_BOTH = [pytest.param("one", marks=real_only), "both"]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder, mirrored = tmp_path_factory.mktemp("faults"), np.r_[REACH, -REACH]
    store_model(folder, "one", swings(RIGHT, DARIAS.home[:7], REACH, DURATION))
    store_model(folder, "long", swings(RIGHT, DARIAS.home[:7], REACH, 30))
    store_model(folder, "both", swings(BOTH, DARIAS.home, mirrored, DURATION))
    store_model(folder, "brief", swings(BOTH, DARIAS.home, mirrored, 2.0))
    with executing(folder, write_yaml(folder / "robot.yaml", NO_SCENE)) as linked:
        yield linked


def begun(linked, model, speed=0.25):
    """A movement that is under way: its plan, the log's mark before it, and its future.

    Two arms have 0.2 s for their common start. A busy computer may miss it, and is then refused.
    """
    for _ in range(4):
        plan, mark = linked.prepare(model), linked.lab.mark()
        linked.forget()
        future = linked.client.send("executor/execute", alpha=[0.0, 0.0])
        linked.wait(lambda future=future: linked.speed() > speed or future.done())
        said = future.result().status.message if future.done() else ""
        if len(plan.joint_names) < len(BOTH) or not re.search("common start|rejected", said):
            return plan, mark, future
    pytest.fail(said)


@contextmanager
def interrupted(linked, model, speed=0.25, acceleration=10.0):
    """The block runs early in a swing, and is given its future. The arm must then halt early."""
    plan, mark, future = begun(linked, model, speed)
    assert not future.done(), future.result().status.message
    eventually(lambda: linked.lab.watch(RIGHT, 0.01)[-1, 6] > DARIAS.home[6] + 0.02)
    yield future
    linked.lab.await_rest(BOTH)
    times, commands = linked.lab.commands(plan.joint_names, mark)
    assert abs(commands[-1, 6] - commands[0, 6]) > 0.02  # a whole swing would end where it began
    off, peak = off_path(plan, commands), peak_acceleration(times, commands)
    print(f"{off:.1e} rad off the path, at most {peak:.1f} rad/s²")
    assert off < 1e-4
    assert peak < acceleration


def off_path(plan, commands):
    return distance_from_path(curve_of(plan), seconds(plan.points[-1].time_from_start), commands)


def failure(linked, future):
    status = linked.result(future).status
    assert status.code == Status.MOTION_FAILED, status.message
    print(status.message)
    return status.message


def description(linked):
    return linked.client.call("executor/describe").status.message


@pytest.mark.parametrize("model", [pytest.param("one", marks=real_only), "brief"])
def test_the_command_is_the_plan(running, model):
    plan, mark, future = begun(running, model)
    assert running.result(future).status.code == Status.OK, future.result().status.message
    assert error_from_plan(curve_of(plan), *running.lab.commands(plan.joint_names, mark)) < 1e-4


@pytest.mark.parametrize("model", ONE_AND_BOTH)
def test_a_stop_stays_on_the_path_within_the_limits(running, model):
    with interrupted(running, model) as future:
        running.client.call("executor/stop")
        assert np.ptp(running.lab.watch(BOTH, 0.2), axis=0).max() < 1e-3
        assert running.result(future).status.code == Status.STOPPED


def test_a_stalled_arm_is_halted_and_nothing_moves_until_resume(running):
    running.prepare("one")
    future = running.under_way(speed=0.1)
    running.lab.stall(RIGHT)
    mark = running.lab.mark()
    try:
        failure(running, future)
        running.lab.await_rest(RIGHT)
    finally:
        running.lab.stall(RIGHT, False)
    assert np.ptp(running.lab.commands(RIGHT, mark)[1], axis=0).max() < 0.3
    assert running.client.call("executor/park", check=False).status.code == Status.STOPPED


def test_frozen_joint_states_end_the_movement_and_stop_does_not_trust_them(running):
    running.prepare("one")
    running.lab.freeze(RIGHT)
    try:
        status = running.client.execute([0.0, 0.0], check=False).status
        assert (status.code, "frozen" in status.message) == (Status.MOTION_FAILED, True)
        assert "frozen" in running.client.call("executor/stop", check=False).status.message
        running.lab.await_rest(RIGHT)
    finally:
        running.lab.freeze(RIGHT, False)
    assert 0.01 < running.lab.watch(RIGHT, 0.01)[-1, 6] - DARIAS.home[6] < REACH[6] / 2


def test_a_killed_link_is_braked_for_and_the_next_replays_nothing(running):
    with interrupted(running, "both") as future:
        running.end_link(signal.SIGKILL)
        try:
            assert "ROS 1 link has died or hangs" in failure(running, future)
        finally:
            running.start_link()
        running.await_link()
    # ROS lists the killed one for 20 s, and an executor that was busy takes it for a second server.
    servers = "right_arm_controller/follow_joint_trajectory/_action/status"
    eventually(lambda: running.client.node.count_publishers(servers) == 1)


def test_a_link_that_hangs_is_braked_for(running):
    with interrupted(running, "long", speed=0.02) as future, running.paused("link"):
        running.lab.await_rest(RIGHT)
        assert "ROS 1 link has died or hangs" in failure(running, future)


@real_only
@pytest.mark.parametrize("pause", [0.55, 0.65, 3.0])
def test_by_default_a_link_that_hangs_is_named_and_braked_for_within_a_second(tmp_path, pause):
    """A link that wakes while its guard brakes must not cut that short."""
    store_model(tmp_path, "wave", swings(RIGHT, DARIAS.home[:7], REACH, DURATION))
    robot = write_yaml(tmp_path / "robot.yaml", NO_SCENE)
    with executing(tmp_path, robot, max_state_age=0.5) as linked:
        linked.prepare("wave")
        future = linked.under_way(0.25)
        with linked.paused("link"):
            mark = linked.lab.mark()
            linked.client.wait(lambda: False, pause)
        said = linked.result(future).status.message
        linked.lab.await_rest(RIGHT)
        times, commands = linked.lab.commands(RIGHT, mark)
    moved = times[np.flatnonzero(np.diff(commands, axis=0).any(axis=1))[-1]]
    print(f"At rest after {moved:.2f} s. {said}")
    assert "ROS 1 link" in said
    assert moved < 1.0
    assert peak_acceleration(times, commands) < 10.0


@real_only
def test_a_link_that_is_ended_brakes_first(running):
    with interrupted(running, "one") as future:
        assert running.end_link() == 0
        running.start_link()
        assert "link is shutting down" in failure(running, future)
        running.await_link()


@real_only
def test_an_executor_that_is_ended_brakes_first(running):
    with interrupted(running, "one"):
        running.restart_executor(signal.SIGTERM)


@real_only
def test_the_movement_of_an_executor_that_was_killed_is_ended_by_its_guard(running):
    with interrupted(running, "long", speed=0.02, acceleration=np.inf):  # it cancels
        running.system.stop("executor", signal.SIGKILL)
        running.lab.await_rest(RIGHT)
        running.restart_executor()


@real_only
def test_stop_ends_the_trajectory_of_another_ros1_program(running):
    running.prepare("one")
    far = [(20.0, DARIAS.home[:7] + REACH, 0 * REACH, 0 * REACH)]
    with running.lab.program("/right_arm_controller/command", messages.TRAJECTORY) as commands:
        commands.publish(messages.encode(messages.trajectory(RIGHT, far)))
        eventually(lambda: running.lab.watch(RIGHT, 0.05)[-1, 6] > DARIAS.home[6] + 0.001)
        running.client.call("executor/stop")
        assert np.ptp(running.lab.watch(RIGHT, 0.5), axis=0).max() == 0


def stop_while_paused(linked, name, future):
    with linked.paused(name):
        stop = linked.client.send("executor/stop")
        assert not linked.client.wait(stop.done, 2.0)
    assert linked.result(stop).status.code == Status.OK
    assert np.ptp(linked.lab.watch(RIGHT, 1.0), axis=0).max() == 0
    assert linked.result(future).status.code != Status.OK


@real_only
@pytest.mark.parametrize(("name", "acceleration"), [("link", 10.0), ("executor", np.inf)])
def test_a_stop_that_met_a_paused_node_still_ends_on_the_path(running, name, acceleration):
    """The link's guard brakes. The executor's cancels, which stops the command at once."""
    with interrupted(running, "long", 0.02, acceleration) as future:
        stop_while_paused(running, name, future)


@real_only
def test_a_paused_driver_skips_no_more_than_the_time_it_lost_and_is_then_held(running):
    """Its loop may run before it reads our hold, so the link cannot prevent that step."""
    plan, mark = running.prepare("one"), running.lab.mark()
    stop_while_paused(running, "driver", running.under_way(speed=0.25))
    times, commands = running.lab.commands(plan.joint_names, mark)
    woke = np.diff(times).argmax() + 1
    moved = np.flatnonzero(np.diff(commands, axis=0).any(axis=1))[-1] + 1
    skip = np.abs(commands[woke] - commands[woke - 1]).max()
    ran_on = max(times[moved] - times[woke], 0)
    print(f"It skipped {skip:.3f} rad, and ran on for {ran_on:.3f} s.")
    fastest = np.abs([point.velocities for point in plan.points]).max()
    assert off_path(plan, commands[:woke]) < 1e-4
    assert np.ptp(commands[woke - 1 :], axis=0).max() < fastest * (times[woke] - times[woke - 1])
    assert ran_on < 0.2


@real_only
@pytest.mark.parametrize("name", ["driver", "link"])
def test_a_goal_that_waited_for_a_paused_process_moves_nothing(running, name):
    running.prepare("one")
    mark = running.lab.mark()
    with running.paused(name):
        running.await_silence()
        future = running.client.send("executor/execute", alpha=[0.0, 0.0])
        running.client.wait(lambda: False, 2.5)
    assert running.result(future).status.code != Status.OK
    running.lab.watch(RIGHT, 3.0)
    assert np.ptp(running.lab.commands(RIGHT, mark)[1], axis=0).max() == 0


@real_only
def test_a_soft_arm_is_moved_and_braked_without_a_step(running):
    running.lab.sag({RIGHT[0]: -0.008})
    try:
        running.prepare("one")
        mark = running.lab.mark()
        running.client.execute([0.0, 0.0])
        running.under_way(speed=0.25)
        running.client.call("executor/stop")
        assert peak_acceleration(*running.lab.commands(RIGHT, mark)) < 10.0
    finally:
        running.lab.sag({RIGHT[0]: 0.0})


@real_only
def test_a_second_link_is_refused(running):
    running.prepare("one")
    first = running.link
    running.start_link()
    eventually(lambda: "More than one server" in description(running))
    assert running.client.execute([0.0, 0.0], check=False).status.code == Status.NOT_READY
    running.end_link()
    running.link = first


@real_only
def test_beside_a_second_ros1_server_the_arm_is_halted_and_nothing_starts(running):
    running.prepare("long")
    future = running.under_way(speed=0.02)
    with running.lab.program(
        "/right_arm_controller/follow_joint_trajectory/status", messages.STATUSES
    ):
        assert "Several ROS 1 nodes serve" in failure(running, future)
        assert np.ptp(running.lab.watch(RIGHT, 0.5), axis=0).max() == 0
        running.client.call("executor/resume")
        refusal = running.client.execute([0.0, 0.0], check=False).status
        assert (refusal.code, "Several ROS 1" in refusal.message) == (Status.NOT_READY, True)


@real_only
def test_a_controller_that_is_stopped_is_named(running):
    running.prepare("one")
    future = running.under_way(speed=0.25)
    running.lab.switch(stop=["right_arm_controller"])
    try:
        assert "ROS 1's controller was stopped" in failure(running, future)
    finally:
        running.lab.switch(start=["right_arm_controller"])
    assert np.ptp(running.lab.watch(RIGHT, 0.5), axis=0).max() == 0


def test_a_killed_driver_is_named_and_its_successor_is_sent_nothing(running):
    running.prepare("one")
    future = running.under_way(speed=0.25)
    running.lab.end("driver")
    try:
        assert "No connection to ROS 1's controller" in failure(running, future)
    finally:
        running.lab.start_driver(clock="wall")
    running.await_link()
    assert np.array_equal(running.lab.watch(BOTH, 0.3)[-1], DARIAS.home)
    status = running.result(begun(running, "brief")[2]).status  # on the new driver's clock
    assert status.code == Status.OK, status.message


def test_a_lost_master_halts_and_refuses_until_it_is_back(running):
    with interrupted(running, "both") as future:
        running.lab.end("master")
        assert "ROS 1 master" in failure(running, future)
        assert running.switch().active == [True, False] * 2  # a free arm could be stiffened
        running.client.call("executor/resume", check=False)
        refusal = running.client.execute([0.0, 0.0], check=False).status
        assert refusal.code == Status.NOT_READY
        assert "ROS 1 master" in refusal.message
        running.lab.start_master()
        running.await_link()
