"""The recorder as a running node, fed by real publishers."""

import math
import resource
import signal
import time

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from rclpy.duration import Duration
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from support.journals import journaled

from primos_ros.demos import load_demonstrations
from primos_ros.demos.store.data_dir import Store
from primos_ros.errors import Busy, InvalidInput, NotFound, NotReady, StorageError
from primos_ros.nodes.common.local_system import LocalSystem
from primos_ros.nodes.common.messages import outcome_messages, time_message
from primos_ros.nodes.common.status import raise_for

JOINTS = ("shoulder", "elbow", "wrist")
EPOCH = 1.7e9
STEP = 0.002


def path(index, joint):
    """Every sample and joint has a position of its own, so that a mix-up shows."""
    return 1e-4 * index + sum(map(ord, joint)) % 17 / 10


class Driver:
    """A publisher of joint states. Sample 0 is the pose that it holds before a recording."""

    def __init__(self, client, joints=JOINTS, reliability=ReliabilityPolicy.RELIABLE):
        self.client, self.joints = client, joints
        qos = QoSProfile(depth=10_000, reliability=reliability)
        self.publisher = client.node.create_publisher(JointState, "joint_states", qos)

    def send(self, index, *, stamp=None, joints=None, **fields):
        names = list(joints or self.joints)
        message = JointState(name=names, position=[path(index, name) for name in names])
        message.header.stamp = time_message(EPOCH + STEP * index if stamp is None else stamp)
        for field, value in fields.items():
            setattr(message, field, value)
        self.publisher.publish(message)

    def burst(self, count):
        """That overruns the middleware, which takes seconds to send the rest again."""
        for index in range(1, count):
            self.send(index)
        assert self.publisher.wait_for_all_acked(Duration(seconds=30))
        self.send(count)  # or that wait would count as a gap before the stop

    def send_at_pace(self, indices, **options):
        for index in indices:
            self.send(index, **options)
            time.sleep(STEP)


def start(client, dataset, *drivers, **fields):
    future = client.send("recorder/start", dataset=dataset, **fields)
    assert client.wait(lambda: future.done() or any(each.send(0) for each in drivers), 30)
    raise_for(future.result().status)
    return future.result()


def indices(system, dataset, name="demo_0001"):
    """The samples in a stored demonstration, without the held pose; and their times."""
    file = Store(system.data_dir).dataset_dir(dataset) / f"{name}.npz"
    with np.load(file) as arrays:
        times, positions = arrays["times"], arrays["positions"]
    joints = Store(system.data_dir).entry(dataset, name).joint_names
    numbers = (positions - [path(0, joint) for joint in joints]) / 1e-4
    np.testing.assert_allclose(numbers, numbers[:, :1] * np.ones(len(joints)), atol=1.01)
    moved = numbers[:, 0] > 0.5
    return numbers[moved, 0].round().astype(int).tolist(), times[moved]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with LocalSystem(tmp_path_factory.mktemp("data")) as system:
        system.start("recorder")
        yield system, system.client()


@pytest.fixture
def rig(running, request):
    """The shared recorder, a client, a data set's name, and a maker of drivers."""
    system, client = running
    drivers = []

    def driver(*arguments, **options):
        drivers.append(Driver(client, *arguments, **options))
        return drivers[-1]

    yield system, client, f"set{abs(hash(request.node.name))}", driver
    client.call("recorder/stop", discard=True, check=False)
    for each in drivers:
        client.node.destroy_publisher(each.publisher)


def test_a_burst_far_faster_than_real_time_is_kept_whole_with_its_outcomes(rig):
    system, client, dataset, driver = rig
    arm = driver()
    assert start(client, dataset, arm).joint_names == list(JOINTS)
    arm.burst(5000)
    response = client.call("recorder/stop", outcomes=outcome_messages({"grams": 54}))
    numbers, times = indices(system, dataset)
    assert numbers == list(range(1, 5001))
    np.testing.assert_allclose(np.diff(times), STEP, atol=1e-6)
    assert (response.name, response.gaps) == ("demo_0001", 0)
    assert Store(system.data_dir).load(dataset)[0].outcomes == {"grams": 54}


def test_a_best_effort_driver_with_scrambled_joints_and_odd_velocities_is_recorded(rig):
    system, client, dataset, driver = rig
    arm, random = driver(reliability=ReliabilityPolicy.BEST_EFFORT), np.random.default_rng(0)
    start(client, dataset, arm)
    for index in range(1, 201):
        velocity = [math.nan] * 3 if index % 2 else []
        arm.send_at_pace([index], joints=random.permutation(JOINTS).tolist(), velocity=velocity)
    client.call("recorder/stop")
    assert indices(system, dataset)[0] == list(range(1, 201))


def test_two_arms_on_one_topic_become_one_demonstration_and_a_bystander_is_ignored(rig):
    system, client, dataset, driver = rig
    right, bystander = driver(("r1", "r2", "r3")), driver(("wheel",))
    left = driver(("l1", "l2"), ReliabilityPolicy.BEST_EFFORT)
    joints = ["l1", "l2", "r1", "r2", "r3"]
    start(client, dataset, right, left, bystander, joints=joints)
    right.publisher.wait_for_all_acked(Duration(seconds=10))  # just discovered, it has a backlog
    for index in range(1, 202):
        right.send_at_pace([index])
        bystander.send(index)
        if index % 2:
            left.send(index)
    assert client.call("recorder/stop").joint_names == joints
    assert indices(system, dataset)[0] == list(range(1, 202))


def test_a_best_effort_driver_that_joins_during_a_recording_is_heard_at_no_cost(rig):
    system, client, dataset, driver = rig
    arm = driver()
    start(client, dataset, arm)
    hand = driver(("thumb",), ReliabilityPolicy.BEST_EFFORT)
    count = iter(range(1, 10**6))
    assert client.wait(lambda: arm.send(next(count)) or hand.publisher.get_subscription_count(), 30)
    for index in [next(count) for _ in range(100)]:
        arm.send(index)
        hand.send_at_pace([index])
    assert client.call("recorder/stop").joint_names == [*JOINTS, "thumb"]
    (demo,) = Store(system.data_dir).load(dataset)
    numbers = ((demo.positions[:, 0] - path(0, JOINTS[0])) / 1e-4).round()
    assert numbers[numbers > 0].tolist() == list(range(1, index + 1))


@pytest.mark.parametrize(
    "stamp",
    [
        pytest.param(lambda n: EPOCH + STEP * (n - n % 3), id="repeated"),
        pytest.param(lambda n: EPOCH + STEP * n - 500 * (n > 150), id="clock set back"),
        pytest.param(lambda n: 0.0 if n % 50 == 7 else EPOCH + STEP * n, id="some zero"),
        pytest.param(lambda n: EPOCH + STEP * n - 60 * (n == 99), id="one far back"),
    ],
)
def test_faulty_stamps_lose_no_sample_and_keep_the_pace(rig, stamp):
    system, client, dataset, driver = rig
    arm = driver()
    start(client, dataset, arm)
    for index in range(1, 301):
        arm.send(index, stamp=stamp(index))
    response = client.call("recorder/stop")
    numbers, times = indices(system, dataset)
    assert numbers == list(range(1, 301))
    np.testing.assert_allclose(times - times[0], STEP * np.arange(300), atol=2 * STEP)
    assert "repaired" in response.status.message


def test_without_stamps_the_receive_times_are_used(rig):
    system, client, dataset, driver = rig
    arm = driver()
    start(client, dataset, arm)
    began = time.monotonic()
    arm.send_at_pace(range(1, 201), stamp=0.0)
    response = client.call("recorder/stop")
    elapsed = time.monotonic() - began
    numbers, times = indices(system, dataset)
    assert numbers == list(range(1, 201))
    assert 0 < times[-1] - times[0] < elapsed
    assert "receive times" in response.status.message


def test_a_gap_is_reported_and_stays_on_record(rig):
    _, client, dataset, driver = rig
    arm = driver()
    start(client, dataset, arm)
    for index in [*range(1, 101), *range(300, 401)]:
        arm.send(index)
    response = client.call("recorder/stop")
    assert (response.gaps, response.longest_gap) == (1, pytest.approx(0.4, abs=1e-4))
    (listed,) = client.call("recorder/list", dataset=dataset).demonstrations
    assert "for 0.40 s" in listed.warnings[0]
    assert listed.excluded


def test_malformed_messages_are_passed_over(rig):
    system, client, dataset, driver = rig
    arm = driver()
    start(client, dataset, arm)
    for index in range(1, 51):
        arm.send(index)
        arm.send(index, position=[])
        arm.send(index, position=[1.0])
        arm.send(index, position=[math.nan] * 3)
    client.call("recorder/stop")
    assert indices(system, dataset)[0] == list(range(1, 51))


def test_takes_are_discarded_listed_and_relabelled(rig):
    system, client, dataset, driver = rig
    arm = driver()
    for discard in (False, True, False):
        start(client, dataset, arm)
        arm.send_at_pace(range(1, 11))
        client.call("recorder/stop", discard=discard, outcomes=outcome_messages({"grams": 5}))
    corrected = outcome_messages({"grams": 50})
    client.call("recorder/relabel", dataset=dataset, name="demo_0002", outcomes=corrected, use=1)
    listing = client.call("recorder/list", dataset=dataset)
    assert dataset in listing.datasets
    assert [(d.name, d.outcomes[0].value, d.excluded) for d in listing.demonstrations] == [
        ("demo_0001", 5, False),
        ("demo_0002", 50, True),
    ]
    assert not list(Store(system.data_dir).journal_dir.iterdir())


@pytest.mark.parametrize("frame", ["world", "camera"])
def test_the_context_and_the_bowls_place_in_the_scene_are_stored(rig, frame):
    system, client, dataset, driver = rig
    camera, pose = client.node.create_publisher(PoseStamped, "bowl", 1), PoseStamped()
    pose.header.frame_id, pose.pose.position.x, pose.pose.position.z = frame, 0.4, 0.1
    assert client.wait(camera.get_subscription_count, 30)
    arm = driver()
    arm.send = lambda index, send=arm.send: send(index) or camera.publish(pose)
    arm.send_at_pace([0] * 20)
    started = start(client, dataset, arm, context=outcome_messages({"height": 2}))
    arm.send_at_pace(range(1, 11))
    client.call("recorder/stop")
    client.node.destroy_publisher(camera)
    bowl = {"bowl_x": 0.4, "bowl_y": 0, "bowl_z": 0.1} if frame == "world" else {}
    assert Store(system.data_dir).entry(dataset, "demo_0001").context == {"height": 2, **bowl}
    assert ("'camera'" in started.status.message) == (frame == "camera")


def test_each_wrong_request_names_its_cause_and_costs_no_take(rig):
    system, client, dataset, driver = rig
    with pytest.raises(NotReady, match="Nothing is being recorded"):
        client.call("recorder/stop")
    with pytest.raises(NotFound, match="no data set named 'absent'"):
        client.call("recorder/list", dataset="absent")
    for name in ("", "../outside", "/tmp/outside", "a/b", ".hidden", "x" * 100_000):
        with pytest.raises(InvalidInput, match="data set"):
            client.call("recorder/start", dataset=name)
    with pytest.raises(InvalidInput, match="at most 256 joints"):
        client.call("recorder/start", dataset=dataset, joints=[f"j{n}" for n in range(257)])
    arm = driver()
    start(client, dataset, arm)
    arm.send_at_pace(range(1, 21))
    with pytest.raises(Busy, match=dataset):
        client.call("recorder/start", dataset="another")
    with pytest.raises(InvalidInput, match="needs a name"):
        client.call("recorder/stop", outcomes=outcome_messages({" ": 5}))
    with pytest.raises(InvalidInput, match="grams"):
        client.call("recorder/stop", outcomes=outcome_messages({"grams": math.inf}))
    client.call("recorder/stop")
    assert indices(system, dataset)[0] == list(range(1, 21))


def test_start_is_refused_while_its_joints_are_not_heard(rig):
    _, client, dataset, driver = rig
    with pytest.raises(NotReady, match="No joint states arrive"):
        start(client, dataset)
    with pytest.raises(NotReady, match=r"no positions of knee\. It has: shoulder"):
        start(client, dataset, driver(), joints=["elbow", "knee"])


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_recorder_loses_no_finished_take_and_recovers_the_running_one(system, how):
    system.start("recorder")
    client = system.client()
    arm = Driver(client)
    start(client, "pours", arm)
    arm.send_at_pace(range(1, 21))
    client.call("recorder/stop")
    start(client, "pours", arm)
    arm.send_at_pace(range(1, 201))
    assert client.wait(lambda: journaled(system, since=EPOCH) == 200, 30)
    arm.send_at_pace(range(201, 221))
    system.stop("recorder", how)
    system.start("recorder")
    listing = system.client().call("recorder/list", dataset="pours")
    assert [each.excluded for each in listing.demonstrations] == [False, True]
    assert indices(system, "pours", "demo_0002")[0][:200] == list(range(1, 201))
    assert "primos datasets pours demo_0002 --include" in system.output("recorder")
    with pytest.warns(UserWarning, match="demo_0002: Excluded"):
        assert len(load_demonstrations(Store(system.data_dir).dataset_dir("pours"))) == 1


def test_when_the_disk_refuses_the_take_is_held_until_there_is_room(system):
    recorder = system.start("recorder")
    client = system.client()
    arm = Driver(client)
    start(client, "pours", arm)
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (10_000, unlimited))
    arm.burst(2000)
    assert client.wait(lambda: "goes on in memory" in system.output("recorder"), 30)
    with pytest.raises(StorageError, match="call `stop` again"):
        client.call("recorder/stop", outcomes=outcome_messages({"grams": 54}))
    assert Store(system.data_dir).datasets() == []
    resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    client.call("recorder/stop")
    assert indices(system, "pours")[0] == list(range(1, 2001))
    assert Store(system.data_dir).entry("pours", "demo_0001").outcomes == {"grams": 54}


@pytest.mark.parametrize("room", ["here", "elsewhere", "nowhere"])
def test_a_held_take_is_stored_on_exit_or_the_exit_says_that_it_is_lost(system, room, tmp_path):
    system.environment["TMPDIR"] = str(tmp_path)
    recorder = system.start("recorder")
    client = system.client()
    arm = Driver(client)
    start(client, "pours", arm)
    obstacle = Store(system.data_dir).data_dir / "datasets"
    obstacle.write_text("no folder")
    if room == "nowhere":
        resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (10_000, 10_000))
    arm.burst(2000)
    with pytest.raises(StorageError, match="held"):
        client.call("recorder/stop", outcomes=outcome_messages({"grams": 54}))
    if room == "here":
        obstacle.unlink()
    assert system.stop("recorder", signal.SIGINT) == (room != "here")
    if room == "nowhere":
        assert "It is lost" in system.output("recorder")
    else:
        folder = system.data_dir if room == "here" else next(tmp_path.glob("primos-rescued-*"))
        entry = Store(folder).entry("pours", "demo_0001")
        assert (entry.samples >= 2000, entry.outcomes) == (True, {"grams": 54})


def test_a_recording_past_its_limit_is_cut_off_and_kept_out_of_fits(system):
    system.start("recorder", max_duration=0.5)
    client = system.client()
    arm = Driver(client)
    start(client, "pours", arm)
    count = iter(range(1, 10**6))
    assert client.wait(lambda: arm.send(next(count)) or "cut off" in system.output("recorder"), 30)
    arm.send(5000)
    assert "limit" in client.call("recorder/stop").status.message
    assert 5000 not in indices(system, "pours")[0]
    assert Store(system.data_dir).load("pours") == []
