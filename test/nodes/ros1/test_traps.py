"""What ROS 1's trajectory controller gets wrong stays behind the link. Goals are sent by hand."""

import math
import socket
import struct
import time
from urllib.parse import urlsplit

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from action_msgs.srv import CancelGoal
from control_msgs.msg import JointTolerance
from primos_ros.msg import Status
from std_msgs.msg import Float64
from support.goals import RawController, point
from support.ros1.lab import DARIAS, RIGHT, Ros1Lab, eventually
from support.ros1.linked import GUIDING, Linked

from primos_ros.nodes.common.local_system import LocalSystem
from primos_ros.nodes.common.messages import seconds
from primos_ros.nodes.ros1.wire import messages, rpc

pytestmark = pytest.mark.ros1
HOME, WRIST, ZERO = DARIAS.home[:7], np.eye(7)[6], np.zeros(7)
SUCCEEDED = (GoalStatus.STATUS_SUCCEEDED, 0)
ACTION = "right_arm_controller/follow_joint_trajectory"


def resting(time, angle):
    return point(time, positions=HOME + angle * WRIST, velocities=ZERO, accelerations=ZERO)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traps")
    with Ros1Lab(folder / "lab") as lab, LocalSystem(folder) as system:
        lab.start_driver(clock="monotonic", indigo=True)
        linked = Linked(system, lab, **GUIDING)
        linked.await_link()
        linked.arm = RawController(linked, "right_arm_controller", RIGHT)
        yield linked
        assert linked.end_link() == 0


@pytest.fixture
def linked(running):
    running.since = running.lab.mark()
    yield running
    running.lab.stall(RIGHT, False)
    assert running.arm.ending(running.arm.send(resting(0.1, 0.0))) == SUCCEEDED


def fastest(linked):
    times, commands = linked.lab.commands(RIGHT, linked.since)
    return np.abs(np.diff(commands[:, 6]) / np.diff(times)).max()


def test_stamps_of_the_monotonic_clock_arrive_on_ours_and_keep_their_spacing(running):
    mark, began = running.lab.mark(), time.time()
    running.wait(lambda: running.newest_stamp() > began + 0.1)
    running.forget()
    running.watch(0.3)
    stamps = [state.header.stamp for state in running.states()]
    assert seconds(stamps[-1]) <= time.time()
    ours = np.diff([stamp.sec * 10**9 + stamp.nanosec for stamp in stamps])
    theirs = np.diff(running.lab.commands([], mark)[0]) * 1e9
    assert np.median(np.abs(ours[:, None] - theirs).min(axis=1)) < 3  # ns


@pytest.mark.parametrize("next_time", [0.1, 2.2], ids=["gap closed before", "after the start"])
def test_a_first_point_at_the_start_makes_no_step(linked, next_time):
    points = resting(0.0, 0.15), resting(next_time, 0.15)
    start = time.time() + 2.0
    assert linked.arm.ending(linked.arm.send(*points, stamp=start)) == SUCCEEDED
    assert time.time() > start + next_time
    assert 0.1 < fastest(linked) < 0.6


def test_without_the_link_an_old_stamp_lunges(linked):
    points = [(time, HOME + 0.3 * time * WRIST, ZERO, ZERO) for time in np.arange(0, 6, 0.05)]
    with linked.lab.program("/right_arm_controller/command", messages.TRAJECTORY) as commands:
        stamp = time.monotonic_ns() - 3 * 10**9
        commands.publish(messages.encode(messages.trajectory(RIGHT, points, stamp)))
        eventually(lambda: linked.lab.watch(RIGHT, 0.05)[-1, 6] > HOME[6] + 0.9)
    assert fastest(linked) > 2


@pytest.mark.parametrize(
    ("points", "age", "names"),
    [
        pytest.param([resting(0.0, 0.0), resting(2.0, 0.6)], 1.0, RIGHT, id="an old stamp"),
        pytest.param([resting(1.2, 0.6)], 1.0, RIGHT, id="an old stamp and one point ahead"),
        pytest.param([resting(0.0, 0.6)], -0.05, RIGHT, id="one point, at the start"),
        pytest.param([resting(0.2, math.nan)], None, RIGHT, id="NaN"),
        pytest.param([resting(0.2, 0.1)], None, [*RIGHT[:6], RIGHT[5]], id="a joint twice"),
    ],
)
def test_a_goal_that_would_make_the_command_jump_is_rejected(linked, points, age, names):
    stamp = 0.0 if age is None else time.time() - age
    assert not linked.arm.send(*points, stamp=stamp, names=names).accepted
    linked.lab.watch(RIGHT, 0.05)
    assert fastest(linked) == 0


def test_the_command_does_not_run_on_after_a_path_abort(linked):
    linked.lab.stall(RIGHT)
    bound = [JointTolerance(name=RIGHT[6], position=0.05)]
    handle = linked.arm.send(resting(8.0, 1.0), path_tolerance=bound)
    assert linked.arm.ending(handle) == (GoalStatus.STATUS_ABORTED, -4)
    linked.lab.await_rest(RIGHT)
    turned = linked.lab.commands(RIGHT, linked.since)[1][:, 6] - HOME[6]
    assert 0.05 < turned.max() < 0.3
    assert turned[-1] == pytest.approx(0.0, abs=1e-9)


@pytest.mark.parametrize("route", ["goal", "command"])
def test_cancelling_everything_stops_what_another_program_began(linked, route):
    message = messages.trajectory(RIGHT, [(12.0, HOME + WRIST, ZERO, ZERO)])
    topic, kind = "/right_arm_controller/command", messages.TRAJECTORY
    if route == "goal":
        topic, kind = f"/{ACTION}/goal", messages.ACTION_GOAL
        goal = messages.new(messages.GOAL, message, [], [], messages.duration(0))
        name = messages.new(messages.GOAL_ID, messages.header().stamp, "theirs")
        message = messages.new(kind, messages.header(), name, goal)
    with linked.lab.program(topic, kind) as publication:
        publication.publish(messages.encode(message))
        eventually(lambda: linked.lab.watch(RIGHT, 0.05)[-1, 6] > HOME[6] + 0.01)
        assert linked.client.ask(CancelGoal, f"{ACTION}/_action/cancel_goal", 30)
        linked.lab.await_rest(RIGHT)
    assert linked.lab.watch(RIGHT, 0.01)[-1, 6] < HOME[6] + 0.5


def test_a_driver_that_hangs_is_sent_no_goal(linked):
    with linked.lab.overhearing(f"/{ACTION}/goal") as sent, linked.paused("driver"):
        linked.await_silence()
        assert not linked.arm.send(resting(2.0, 1.0)).accepted
    linked.await_link()
    linked.lab.watch(RIGHT, 0.2)
    assert (sent, fastest(linked)) == ([], 0)


def test_a_goal_that_reaches_a_driver_just_as_it_hangs_is_halted(linked):
    """The link cannot know yet. The controller may skip the lost second before it is held."""
    with linked.paused("driver"):
        assert not linked.arm.send(resting(16.0, 1.0)).accepted
    linked.await_link()
    linked.lab.await_rest(RIGHT)
    assert linked.lab.commands(RIGHT, linked.since)[1][:, 6].max() < HOME[6] + 0.2  # after 5 s


def test_controllers_are_switched_and_a_guided_arm_stays_where_it_was_left(linked):
    free = linked.switch(activate=["right_guiding"], deactivate=["right_arm_controller"])
    assert dict(zip(free.names, free.active, strict=True)) == {
        "right_arm_controller": False,
        "right_guiding": True,
        "left_arm_controller": True,
        "left_guiding": False,
    }
    assert not linked.arm.send(resting(0.1, 0.0)).accepted
    eventually(lambda: linked.lab.move({RIGHT[6]: 0.7}) or linked.lab.watch(RIGHT, 0)[0, 6] == 0.7)
    mark = linked.lab.mark()
    stiff = linked.switch(activate=["right_arm_controller"], deactivate=["right_guiding"])
    assert stiff.status.code == Status.OK
    linked.lab.watch(RIGHT, 0.1)
    assert linked.lab.commands(RIGHT, mark)[1][:, 6] == pytest.approx(0.7)


def test_only_configured_controllers_can_be_switched(running):
    status = running.switch(deactivate=["joint_state_controller"]).status
    assert status.code == Status.NOT_FOUND
    assert "right_guiding" in status.message


def test_a_scale_comes_across_as_float64_or_float32(running):
    grams = set()
    running.client.node.create_subscription(Float64, "scale", lambda m: grams.add(m.data), 10)
    running.wait(lambda: running.lab.weigh(40.1) or grams == {40.1})
    reading = messages.encode(messages.new("std_msgs/Float32", 72.5))
    with running.lab.program("/scale", "std_msgs/Float32") as scale:
        running.wait(lambda: scale.publish(reading) or grams == {40.1, 72.5})


def ports_of_the_link(linked):
    publishers = dict(linked.lab.peer.ask("getSystemState")[0])[f"/{ACTION}/goal"]
    uri = linked.lab.peer.ask("lookupNode", next(n for n in publishers if "primos_ros" in n))
    _, host, port = rpc.call(uri, "requestTopic", "/test", f"/{ACTION}/goal", [["TCPROS"]])
    return (urlsplit(uri).hostname, urlsplit(uri).port), (host, port)


def test_it_listens_only_on_the_address_that_reaches_the_master(running):
    for host, port in ports_of_the_link(running):
        assert host == "127.0.0.1"
        with socket.socket() as beside:
            beside.bind(("127.0.0.2", port))  # would fail if the link held the port everywhere


@pytest.mark.parametrize(
    "junk",
    [
        b"\xff\xff\xff\xff",
        struct.pack("<II", 8, 4000) + b"junk",
        struct.pack("<II", 14, 10) + b"topic=/not",
        b"POST / HTTP/1.0\r\nContent-Length: 99999999999\r\n\r\n",
        b"POST / HTTP/1.0\r\nContent-Length: 4\r\n\r\n<<<<",
    ],
)
def test_bad_bytes_end_one_connection_and_a_movement_goes_on(linked, junk):
    handle = linked.arm.send(resting(0.2, 0.05))
    for address in ports_of_the_link(linked):
        with socket.create_connection(address, 10) as connection:
            connection.sendall(junk + b"\r\n\r\n")
            while connection.recv(4096):
                pass
    assert linked.arm.ending(handle) == SUCCEEDED


@pytest.mark.parametrize(
    "junk",
    [b"short", bytes(16) + b"\xff\xff\xff\x7f", bytes(16) + b"\1\0\0\0\1\0\0\0\xff" + bytes(12)],
    ids=["cut off", "a false count", "a name that is no text"],
)
def test_a_broken_publisher_of_joint_states_is_dropped_and_the_driver_is_heard(running, junk):
    with running.lab.program("/joint_states", messages.JOINT_STATE) as states:
        running.forget()
        eventually(lambda: states.publish(junk) or not states.peers)  # the link soon tries again
    running.watch(0.05)
    assert all(len(state.name) == 14 for state in running.states())
