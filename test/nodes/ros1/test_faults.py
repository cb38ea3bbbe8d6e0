"""The executor on a ROS 1 robot, while one part or another fails in mid-movement."""

import signal
from contextlib import contextmanager

import numpy as np
import pytest
from primos_ros.msg import Status
from support.launching import NO_SCENE, write_yaml
from support.rig import EXECUTOR, store_model, swings
from support.ros1.lab import DARIAS, LEFT, REAL_DRIVER, RIGHT, Ros1Lab, eventually
from support.ros1.linked import (
    GUIDING,
    Linked,
    curve_of,
    distance_from_path,
    error_from_plan,
    peak_acceleration,
)

from primos_ros.nodes.common.local_system import LocalSystem
from primos_ros.nodes.common.messages import seconds

pytestmark = pytest.mark.ros1
BOTH = RIGHT + LEFT
REACH = np.array([0.3, 0.0, 0.0, 0.1, 0.0, 0.0, 0.6])
DURATION = 2.5
real_only = pytest.mark.skipif(not REAL_DRIVER, reason="slow; PRIMOS_ROS1_DRIVER is not set")
ONE_AND_BOTH = [pytest.param("one", marks=real_only), "both"]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    robot = write_yaml(folder / "robot.yaml", NO_SCENE)
    store_model(folder, "one", swings(RIGHT, DARIAS.home[:7], REACH, DURATION))
    store_model(folder, "long", swings(RIGHT, DARIAS.home[:7], REACH, 30))
    store_model(folder, "both", swings(BOTH, DARIAS.home, np.r_[REACH, -REACH], DURATION))
    with Ros1Lab(folder / "lab") as lab, LocalSystem(folder) as system:
        settings = EXECUTOR | {"use_sim_time": False, "robot": robot, "speed_scale": 1.0}
        system.start("executor", **settings)
        lab.start_driver(clock="monotonic")
        linked = Linked(system, lab, robot=robot, **GUIDING)
        linked.executor_settings = settings
        yield linked
        print(system.output("executor"))
        assert linked.end_link() == 0


def prepare(linked, model):
    """Put the arms at the model's start by hand, and return the plan from there."""
    linked.await_link()
    linked.client.load_model(model)
    following, guiding = ["right_arm_controller", "left_arm_controller"], list(GUIDING.values())
    linked.lab.switch(guiding, following)
    for pose in (DARIAS.home + 0.05, DARIAS.home):  # far enough for the executor to notice
        linked.lab.move(dict(zip(BOTH, pose.tolist(), strict=True)))
        eventually(lambda pose=pose: np.array_equal(linked.lab.watch(BOTH, 0.05)[0], pose))
        linked.client.plan([0.0, 0.0], check=False)
    linked.lab.switch(following, guiding)
    eventually(lambda: not linked.client.call("executor/resume", check=False).status.code)
    linked.await_ready()
    eventually(lambda: not linked.client.plan([0.0, 0.0], check=False).status.code)
    return linked.client.plan([0.0, 0.0]).trajectory


@contextmanager
def interrupted(linked, model, speed=0.25):
    """The block runs early in a swing, and is given its future. The arm must then halt early."""
    plan, mark = prepare(linked, model), linked.lab.mark()
    future = linked.under_way(speed=speed)
    eventually(lambda: linked.lab.watch(RIGHT, 0.01)[-1, 6] > DARIAS.home[6] + 0.02)
    yield future
    linked.lab.await_rest(BOTH)
    times, commands = linked.lab.commands(plan.joint_names, mark)
    assert abs(commands[-1, 6] - commands[0, 6]) > 0.02  # a whole swing would end where it began
    duration = seconds(plan.points[-1].time_from_start)
    assert distance_from_path(curve_of(plan), duration, commands) < 1e-4
    assert peak_acceleration(times, commands) < 10.0


def failure(linked, future):
    status = linked.result(future).status
    assert status.code == Status.MOTION_FAILED, status.message
    return status.message


@pytest.mark.parametrize("model", ONE_AND_BOTH)
def test_the_command_is_the_plan(running, model):
    plan, mark = prepare(running, model), running.lab.mark()
    running.client.execute([0.0, 0.0])
    assert error_from_plan(curve_of(plan), *running.lab.commands(plan.joint_names, mark)) < 1e-4


@pytest.mark.parametrize("model", ONE_AND_BOTH)
def test_a_stop_stays_on_the_path_within_the_limits(running, model):
    with interrupted(running, model) as future:
        running.client.call("executor/stop")
        assert np.ptp(running.lab.watch(BOTH, 0.2), axis=0).max() < 1e-3
        assert running.result(future).status.code == Status.STOPPED


def test_a_stalled_arm_is_halted(running):
    prepare(running, "one")
    future, mark = running.under_way(speed=0.1), running.lab.mark()
    running.lab.stall(RIGHT)
    failure(running, future)
    running.lab.await_rest(RIGHT)
    running.lab.stall(RIGHT, False)
    assert np.ptp(running.lab.commands(RIGHT, mark)[1], axis=0).max() < 0.3


def test_a_killed_link_is_braked_for_and_the_next_replays_nothing(running):
    with interrupted(running, "both") as future:
        running.end_link(signal.SIGKILL)
        running.start_link()
        failure(running, future)
        running.await_link()


def test_a_link_that_hangs_is_braked_for(running):
    with interrupted(running, "long", speed=0.02) as future:
        running.link.send_signal(signal.SIGSTOP)
        running.lab.await_rest(RIGHT)
        running.link.send_signal(signal.SIGCONT)
        failure(running, future)


@real_only
def test_a_link_that_is_ended_brakes_first(running):
    with interrupted(running, "one") as future:
        assert running.end_link() == 0
        running.start_link()
        assert "link is shutting down" in failure(running, future)
        running.await_link()


@real_only
def test_stop_ends_the_movement_of_an_executor_that_was_killed(running):
    prepare(running, "long")
    running.under_way(speed=0.02)
    running.system.stop("executor", signal.SIGKILL)
    running.system.start("executor", **running.executor_settings)
    running.client = running.system.client()
    assert np.ptp(running.lab.watch(RIGHT, 0.2), axis=0).max() > 1e-3
    running.client.call("executor/stop")
    assert np.ptp(running.lab.watch(RIGHT, 0.5), axis=0).max() == 0


@real_only
@pytest.mark.parametrize("paused", ["driver", "link", "executor"])
def test_nothing_moves_after_a_stop_that_met_a_paused_process(running, paused):
    processes = running.lab.processes | running.system.processes | {"link": running.link}
    prepare(running, "long")
    future = running.under_way(speed=0.02)
    processes[paused].send_signal(signal.SIGSTOP)
    stop = running.client.send("executor/stop")
    running.client.wait(lambda: False, 2.0)
    processes[paused].send_signal(signal.SIGCONT)
    assert running.result(stop).status.code == Status.OK
    assert np.ptp(running.lab.watch(RIGHT, 1.0), axis=0).max() == 0
    assert running.result(future).status.code != Status.OK


@real_only
@pytest.mark.parametrize("paused", ["driver", "link"])
def test_a_goal_that_waited_for_a_paused_process_is_not_performed(running, paused):
    process = (running.lab.processes | {"link": running.link})[paused]
    prepare(running, "one")
    mark = running.lab.mark()
    process.send_signal(signal.SIGSTOP)
    future = running.client.send("executor/execute", alpha=[0.0, 0.0])
    running.client.wait(lambda: False, 2.5)
    process.send_signal(signal.SIGCONT)
    assert running.result(future).status.code != Status.OK
    if paused == "driver":  # it may read the goal before the cancel; the link then has it hold
        running.lab.watch(RIGHT, 0.3)
        mark = running.lab.mark()
    running.lab.watch(RIGHT, 3.0)
    assert np.ptp(running.lab.commands(RIGHT, mark)[1], axis=0).max() == 0


@real_only
def test_a_soft_arm_is_moved_and_braked_without_a_step(running):
    running.lab.sag({RIGHT[0]: -0.008})
    try:
        prepare(running, "one")
        mark = running.lab.mark()
        running.client.execute([0.0, 0.0])
        running.under_way(speed=0.25)
        running.client.call("executor/stop")
        assert peak_acceleration(*running.lab.commands(RIGHT, mark)) < 10.0
    finally:
        running.lab.sag({RIGHT[0]: 0.0})


@real_only
def test_a_second_link_is_refused(running):
    prepare(running, "one")
    first = running.link
    running.start_link()

    def refused():
        return "More than one server" in running.client.call("executor/describe").status.message

    eventually(refused)
    assert running.client.execute([0.0, 0.0], check=False).status.code == Status.NOT_READY
    running.end_link()
    running.link = first


def test_a_killed_driver_is_named_and_its_successor_is_sent_nothing(running):
    prepare(running, "one")
    future = running.under_way(speed=0.25)
    running.lab.end("driver")
    assert "No connection to ROS 1's controller" in failure(running, future)
    running.lab.start_driver(clock="wall")
    running.await_link()
    assert np.array_equal(running.lab.watch(BOTH, 0.3)[-1], DARIAS.home)
    prepare(running, "both")
    running.client.execute([0.0, 0.0])  # on the new driver's clock


def test_a_lost_master_halts_and_refuses_until_it_is_back(running):
    with interrupted(running, "both") as future:
        running.lab.end("master")
        assert "ROS 1 master" in failure(running, future)
        assert running.switch().active == [
            True,
            False,
            True,
            False,
        ]  # a free arm could be stiffened
        running.client.call("executor/resume", check=False)
        refusal = running.client.execute([0.0, 0.0], check=False).status
        assert refusal.code == Status.NOT_READY
        assert "ROS 1 master" in refusal.message
        running.lab.start_master()
        running.await_link()
