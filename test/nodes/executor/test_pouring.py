"""Pouring through the nodes: the same as in process, and in a scene that changes."""

import json
import math

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from primos_ros.msg import Box, Status
from rclpy.qos import DurabilityPolicy, QoSProfile
from support.pouring import DARIAS, pouring_model
from support.rig import EXECUTOR, Rig
from visualization_msgs.msg import MarkerArray

from primos_ros.cli.main import main
from primos_ros.demos.store.data_dir import Store
from primos_ros.errors import InvalidInput, NotReady, UnsafeMotion
from primos_ros.learning.backend_sim import SimBackend
from primos_ros.learning.env import PourEnv
from primos_ros.nodes.common.local_system import LocalSystem
from primos_ros.nodes.common.messages import outcome_messages, time_message
from primos_ros.tasks import Request

BOWL = DARIAS.scene.bowl.position
RIGHT = DARIAS.arms["right"].joint_names


def started(tmp_path_factory, speed, remapped=()):
    with LocalSystem(tmp_path_factory.mktemp("data")) as system:
        pouring_model().save(Store(system.data_dir).model_path("pour"))
        system.start("executor", model="pour", max_bowl_age=2.0, **EXECUTOR)
        system.ros_arguments += remapped
        system.start("simulator", speed=speed)
        yield Rig(system)


@pytest.fixture(scope="module")
def simulation(tmp_path_factory):
    yield from started(tmp_path_factory, 0.0)


@pytest.fixture(scope="module")
def without_camera(tmp_path_factory):
    yield from started(tmp_path_factory, 2.0, ["-r", "bowl:=elsewhere"])


@pytest.fixture
def rig(simulation):
    simulation.client.call("simulator/reset", bowl_offset=[0.0, 0.0])
    simulation.restore()
    return simulation


@pytest.fixture
def lab(without_camera):
    """No node publishes the bowl here, so a test can."""
    client = without_camera.client
    place = {"bowl_position": BOWL.tolist(), "clear_boxes": True}
    without_camera.wait(
        lambda: not client.call("executor/set_scene", check=False, **place).status.code
    )
    without_camera.restore()
    return without_camera


@pytest.fixture
def camera(lab):
    node, message = lab.client.node, PoseStamped()
    publisher = node.create_publisher(PoseStamped, "bowl", 10)
    timer = node.create_timer(0.03, lambda: publisher.publish(message), autostart=False)

    def show(position, frame="world", stamp=0.0):
        message.header.frame_id, message.header.stamp = frame, time_message(stamp)
        point = message.pose.position
        point.x, point.y, point.z = map(float, position)
        timer.reset()

    show.cover = timer.cancel
    yield show
    node.destroy_timer(timer)
    message.header.frame_id = "none"  # so that the next test need not wait for it to go stale
    publisher.publish(message)
    node.destroy_publisher(publisher)


def described(rig):
    return rig.client.call("executor/describe")


def mean():
    return [0.0] * pouring_model().n_components


@pytest.mark.parametrize("size", [0.5, 9.0], ids=["as asked", "the nearest"])
def test_the_executor_the_command_and_gymnasium_say_the_same(rig, size, tmp_path, capsys):
    model = pouring_model()
    alpha = np.full(model.n_components, size)
    rig.client.call("simulator/reset", seed=0)
    rig.client.call("executor/park")
    by_executor = rig.client.perform(Request(alpha, nearest=True, fresh=True)).checked().reply()
    model.save(tmp_path / "m.npz")
    words = ["--model", tmp_path / "m.npz", "--nearest", "--alpha", *alpha, "--json"]
    assert main(["execute", "--sim", *map(str, words)]) == 0
    by_command = json.loads(capsys.readouterr().out)
    env = PourEnv(model)
    env.reset(seed=0)
    by_gymnasium = env.step(alpha)[-1]
    by_gymnasium["movement_slowing"] = by_gymnasium["slowing"]

    def said(reply):
        """The amount depends on how the pearls lie."""
        return reply["message"].replace(f"Poured {reply['outcomes']['grams']:g} g", "Poured")

    for other in (by_command, by_gymnasium):
        assert said(other) == said(by_executor)
        for key in ("alpha", "duration", "approach_duration", "movement_slowing", "bowl_position"):
            assert other[key] == pytest.approx(by_executor[key], abs=1e-6)
        assert other["predicted"]["grams"] == pytest.approx(by_executor["predicted"]["grams"])


def test_the_executor_and_the_simulation_plan_the_same_waypoints_for_a_target(rig):
    rig.client.call("simulator/reset", bowl_offset=[0.05, -0.1])
    rig.wait(lambda: described(rig).bowl_position[1] == pytest.approx(-0.1))
    rig.client.call("executor/park")
    reply = rig.client.plan(target={"grams": 90}, fresh=True)
    backend = SimBackend(pouring_model(), bowl_offset=(0.05, -0.1))
    rollout, plan = backend.plan(Request(target={"grams": 90}))
    assert reply.status.message == rollout.message
    positions = [point.positions for point in reply.trajectory.points]
    np.testing.assert_allclose(positions, plan.trajectory.positions, atol=1e-6)


def test_a_moved_bowl_is_followed_described_drawn_and_logged(rig):
    place = BOWL + np.array([-0.08, 0.15, 0])
    rig.client.call("simulator/reset", bowl_offset=[-0.08, 0.15], seed=1)
    rollout = rig.client.perform(Request(target={"grams": 90}, fresh=True)).checked()
    assert rollout.outcomes["grams"] == pytest.approx(90, abs=25)
    assert rollout.bowl_position == rig.log()[-1]["bowl_position"] == pytest.approx(place)
    assert (described(rig).bowl_source, list(described(rig).bowl_position)) == (
        "topic",
        pytest.approx(place),
    )
    previews, latched = [], QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    rig.client.plan(mean())
    rig.client.node.create_subscription(MarkerArray, "executor/preview", previews.append, latched)
    rig.wait(lambda: previews)
    disc = next(marker for marker in previews[-1].markers if marker.text == "bowl").pose.position
    assert [disc.x, disc.y] == pytest.approx(place[:2])


def test_the_service_does_not_pretend_to_move_a_bowl_that_a_topic_places(rig):
    rig.wait(lambda: described(rig).bowl_source == "topic")
    with pytest.raises(InvalidInput, match="would undo this"):
        rig.client.call("executor/set_scene", bowl_position=[0.6, 0.1, 0.8])


@pytest.mark.parametrize(
    ("pose", "cause"),
    [
        ({"position": BOWL, "frame": "camera"}, "frame 'camera'"),
        ({"position": [0.6, math.nan, 0.8]}, "not finite"),
        ({"position": 1000 * BOWL}, "cannot be metres"),
        ({"position": BOWL, "stamp": 1e-3}, "stale"),
        ({"position": BOWL, "stamp": 1.7e9}, "clock differs"),
    ],
)
def test_an_unusable_pose_refuses_movements_until_a_good_one_comes(lab, camera, pose, cause):
    camera(**pose)
    lab.wait(lambda: cause in described(lab).status.message)
    with pytest.raises(NotReady, match=cause):
        lab.client.execute(mean())
    camera(BOWL)
    lab.await_ready()


def test_a_hidden_bowl_lets_the_pour_end_and_the_arm_park_but_refuses_the_next(lab, camera):
    camera(BOWL)
    lab.wait(lambda: described(lab).bowl_source == "topic")
    pour = lab.under_way(alpha=mean())
    camera.cover()
    assert lab.result(pour).status.code == Status.OK
    lab.wait(lambda: "silent" in described(lab).status.message)
    with pytest.raises(NotReady, match="silent"):
        lab.client.plan(mean())
    lab.client.call("executor/park")


@pytest.mark.parametrize("change", ["topic", "service", "box"])
def test_a_scene_that_changes_in_mid_pour_halts_it(lab, camera, change):
    moved = BOWL + np.array([0.03, 0, 0])
    pour = lab.under_way(alpha=mean())
    if change == "topic":
        camera(moved)
    elif change == "service":
        lab.client.call("executor/set_scene", bowl_position=moved.tolist())
    else:
        lab.client.call(
            "executor/set_scene", boxes=[Box(name="far", xyz=[3.0] * 3, size=[0.1] * 3)]
        )
    status = lab.result(pour).status
    assert status.code == Status.MOTION_FAILED
    assert ("boxes have changed" if change == "box" else "moved by 30 mm") in status.message
    assert described(lab).stopped
    lab.assert_still(RIGHT)


def test_a_box_is_checked_described_and_logged_until_it_is_cleared(lab):
    lid = Box(name="lid", xyz=BOWL + np.array([0, 0, 0.2]), size=[0.2, 0.2, 0.2])
    lab.client.call("executor/set_scene", boxes=[lid])
    assert {"table", "lid"} <= {box.name for box in described(lab).boxes}
    with pytest.raises(UnsafeMotion, match="lid"):
        lab.client.execute(mean())
    assert lab.log()[-1]["boxes"]["lid"]["size"] == [0.2] * 3
    lab.client.call("executor/set_scene", clear_boxes=True)
    lab.client.plan(mean())


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"frame_id": "camera", "bowl_position": [0.6, 0.0, 0.8]}, "frame 'world'"),
        ({"bowl_position": [0.6, 0.0]}, "x, y and z"),
        ({"bowl_position": [0.6, math.inf, 0.8]}, "x, y and z"),
        ({"boxes": [Box(name="table", size=[1.0] * 3)]}, "not 'table'"),
        ({"bowl_position": [0.6, 0.0, 0.8], "boxes": [Box(name="flat")]}, "positive size"),
        ({"boxes": [Box(name=f"{n}", size=[1.0] * 3) for n in range(201)]}, "at most 200"),
    ],
)
def test_a_bad_scene_is_refused_whole(without_camera, fields, cause):
    before = described(without_camera)
    with pytest.raises(InvalidInput, match=cause):
        without_camera.client.call("executor/set_scene", **fields)
    after = described(without_camera)
    assert (after.bowl_position, after.boxes) == (before.bowl_position, before.boxes)


def test_dosing_meets_the_target_in_a_scene_that_a_reset_arranged(rig):
    scene = {"bowl_offset": [-0.1, 0.12], "fill": 160.0, "pearl_friction": 0.4}
    rig.client.call("simulator/reset", seed=0, **scene)
    try:
        rollout = rig.client.perform(Request(target={"grams": 120}, dose=True)).checked()
    finally:
        rig.client.call("simulator/reset", fill=200.0, pearl_friction=0.2)
    assert "Dosed in" in rollout.message
    assert rollout.outcomes["grams"] == pytest.approx(120, abs=12)
    assert rollout.bowl_position == pytest.approx([0.55, 0.12, 0.8])


def test_stop_ends_dosing_and_no_further_pulse_follows(rig):
    def tilts():
        return DARIAS.kinematics.cup_tilt(rig.track(DARIAS.joint_names)[1])

    rig.forget()
    dosing = rig.client.send("executor/execute", target=outcome_messages({"grams": 140}), dose=True)
    rig.wait(lambda: rig.states() and tilts().max() > tilts()[-1] + 0.1)
    rig.client.call("executor/stop")
    assert rig.result(dosing).status.code == Status.STOPPED
    rig.forget()
    rig.watch(2.0)
    assert np.ptp(tilts()) < 2e-3
    rig.client.call("executor/resume")
    rig.client.call("executor/park")
    rig.watch(0.1)
    assert tilts()[-1] < 0.05
