"""Asking the executor for movements, against the simulator at full speed."""

import math

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from primos_ros.msg import Alpha, Outcome, Result, Status
from rclpy.qos import DurabilityPolicy, QoSProfile
from support.lwr import JOINTS, LWR, REACH, START, lwr_swings
from support.rig import EXECUTOR, Rig, store_model, swings
from visualization_msgs.msg import MarkerArray

from primos_ros.demos import Demonstration
from primos_ros.errors import ModelMismatch, NotFound
from primos_ros.nodes.common.local_system import LocalSystem


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with LocalSystem(tmp_path_factory.mktemp("data")) as system:
        models = {
            "swing": lwr_swings(),
            "hasty": lwr_swings(duration=0.6),
            "wide": swings(JOINTS, START, [2.35 - START[0], 0, 0, 0, 0, 0, 0], duration=6),
            "foreign": swings(["a", "b"], np.zeros(2), [1, 1]),
        }
        models = {name: store_model(system.data_dir, name, demos) for name, demos in models.items()}
        system.start("simulator", robot="lwr", speed=0.0)
        system.start("executor", robot="lwr", model="swing", **EXECUTOR)
        rig = Rig(system)
        rig.models = models
        yield rig


@pytest.fixture
def rig(nodes):
    nodes.client.load_model("swing")
    nodes.restore()
    return nodes


def test_the_arm_approaches_then_follows_the_model_and_rests_before_the_reply(rig):
    reply = rig.client.call("executor/execute", alpha=[1.0, -0.5])
    rig.watch(0.1)
    _, positions, velocities = rig.track(JOINTS)
    path = rig.models["swing"].decode([1.0, -0.5], n_samples=200).positions
    assert np.abs(positions[0] - LWR.home).max() < 1e-3
    assert np.abs(positions[:, None] - path).max(axis=2).min(axis=0).max() < 0.02
    assert np.abs(positions[-1] - path[-1]).max() < 2e-3
    assert np.abs(velocities[-1]).max() < 0.01
    assert 0 < reply.rollout.tracking_error < 0.02
    assert reply.rollout.model_id == rig.models["swing"].id


def test_a_silent_scale_gives_a_missing_outcome_which_report_can_supply(rig):
    reply = rig.client.execute([0.5, 0])
    assert not reply.rollout.outcomes
    assert "scale is silent" in reply.status.message
    rig.client.call(
        "executor/report", rollout_id=reply.rollout.id, outcomes=[Outcome(name="grams", value=54.0)]
    )
    entry = rig.log()[-1]
    assert (entry["id"], entry["result"], entry["outcomes"]) == (
        reply.rollout.id,
        "OK",
        {"grams": 54},
    )
    assert entry["alpha_asked"] == entry["alpha"] == [0.5, 0]
    assert entry["model_id"] == rig.models["swing"].id
    assert entry["tracking_error"] == reply.rollout.tracking_error
    with pytest.raises(NotFound, match="No rollout 'abc'"):
        rig.client.call("executor/report", rollout_id="abc", outcomes=[Outcome(name="grams")])


def test_an_alpha_on_the_topic_is_answered_on_the_result_topic(rig):
    results, node = [], rig.client.node
    subscription = node.create_subscription(Result, "executor/result", results.append, 10)
    publisher = node.create_publisher(Alpha, "executor/alpha", 10)
    rig.wait(
        lambda: (
            publisher.get_subscription_count() and node.count_publishers(subscription.topic_name)
        )
    )
    publisher.publish(Alpha(alpha=[-1.0, 0.0]))
    rig.wait(lambda: results)
    assert results[0].status.code == Status.OK
    assert list(results[0].rollout.alpha) == [-1, 0]
    assert np.ptp(rig.track(JOINTS)[1][:, 0]) > 0.5


@pytest.mark.parametrize(
    ("fields", "code", "cause"),
    [
        ({"alpha": [0.0]}, Status.INVALID_REQUEST, "2"),
        ({"alpha": []}, Status.INVALID_REQUEST, "2"),
        ({"alpha": [0.0] * 100_000}, Status.INVALID_REQUEST, "2"),
        ({"alpha": [0.0, math.nan]}, Status.INVALID_REQUEST, "finite"),
        ({"alpha": [1e300, 0.0]}, Status.INVALID_REQUEST, "too large"),
        ({"alpha": [1e6, 0.0]}, Status.UNSAFE, "bound of 3"),
        ({"alpha": [0.0, 0.0], "offset": [1.0]}, Status.INVALID_REQUEST, "offset"),
        ({"alpha": [0.0, 0.0], "model_id": "other"}, Status.MODEL_MISMATCH, "other"),
        ({"target": [Outcome(name="litres", value=1.0)]}, Status.NOT_FOUND, "grams"),
        (
            {"alpha": [0.0, 0.0], "target": [Outcome(name="grams")]},
            Status.INVALID_REQUEST,
            "not both",
        ),
    ],
)
def test_a_bad_request_is_refused_by_its_cause_and_nothing_moves(nodes, fields, code, cause):
    nodes.client.load_model("swing")
    nodes.await_ready()
    reply = nodes.client.call("executor/execute", check=False, **fields)
    assert reply.status.code == code
    assert cause in reply.status.message
    assert len(reply.status.message) < 500
    assert not reply.rollout.id
    assert nodes.log()[-1]["message"] == reply.status.message
    nodes.assert_still(JOINTS)


def test_a_movement_past_a_joint_limit_is_refused_or_on_request_projected(rig):
    rig.client.load_model("wide")
    outward = [2.9 * np.sign(rig.models["wide"].alphas[-1, 0]), 0]
    refused = rig.client.execute(outward, check=False)
    assert refused.status.code == Status.UNSAFE
    assert JOINTS[0] in refused.status.message
    rig.assert_still(JOINTS)
    projected = rig.client.execute(outward, nearest=True)
    assert 0 < projected.rollout.alpha[0] / outward[0] < 1
    assert 2.8 < rig.track(JOINTS)[1][:, 0].max() < LWR.limits(JOINTS).upper[0]


def test_too_fast_an_alpha_is_slowed_but_an_outcome_only_if_allowed(rig):
    rig.client.load_model("hasty")
    reply = rig.client.execute([0, 0])
    assert reply.rollout.movement_slowing > 1.5
    assert (np.abs(rig.track(JOINTS)[2]).max(axis=0) < 1.05 * LWR.limits(JOINTS).velocity).all()
    assert rig.client.execute(target={"grams": 100}, check=False).status.code == Status.UNSAFE
    assert (
        rig.client.execute(target={"grams": 100}, allow_slowing=True).rollout.movement_slowing > 1.5
    )


def test_a_target_gives_the_movement_that_had_that_outcome(rig):
    reply = rig.client.execute(target={"grams": 110})
    assert rig.track(JOINTS)[1][:, 0].max() == pytest.approx(START[0] + 1.1 * REACH[0], abs=0.02)
    assert reply.rollout.predicted[0].mean == pytest.approx(110, abs=2)
    assert not reply.rollout.beyond_demonstrations
    beyond = rig.client.plan(target={"grams": 130}, allow_slowing=True)
    assert beyond.rollout.beyond_demonstrations
    assert "beyond" in beyond.status.message


def test_plan_gives_waypoints_and_a_preview_without_moving(rig):
    previews = []
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    points = rig.client.plan([0, 0]).trajectory.points
    rig.client.node.create_subscription(MarkerArray, "executor/preview", previews.append, latched)
    rig.wait(lambda: previews)
    assert np.allclose(points[0].positions, LWR.home, atol=1e-3)
    assert not any(points[-1].velocities)
    assert np.ptp([[point.x, point.y] for point in previews[0].markers[0].points]) > 0.1
    rig.assert_still(JOINTS)


def test_describe_gives_the_model_and_its_bounds(rig):
    described = rig.client.call("executor/describe")
    assert (described.model, described.model_id) == ("swing", rig.models["swing"].id)
    assert (described.joint_names, described.outcome_names) == (JOINTS, ["grams"])
    assert (list(described.alpha_lower), list(described.alpha_upper)) == ([-3, -3], [3, 3])


def test_our_client_notices_a_model_swapped_by_someone_else(rig):
    rig.client.call("executor/load_model", model="hasty")
    with pytest.raises(ModelMismatch, match=rig.models["hasty"].id):
        rig.client.execute([0, 0])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent", "swing"),
        ("../swing", "not a path"),
        ("foreign", JOINTS[0]),
        ("damaged", "damaged"),
    ],
)
def test_a_model_that_cannot_be_loaded_leaves_the_old_one(nodes, name, cause):
    (nodes.system.data_dir / "models" / "damaged.npz").write_bytes(b"PK\x03\x04 cut short")
    before = nodes.client.load_model("swing")
    assert cause in nodes.client.call("executor/load_model", check=False, model=name).status.message
    assert nodes.client.call("executor/describe").model_id == before


def test_every_node_publishes_diagnostics(rig):
    heard = {}

    def note(report):
        heard[report.status[0].name.rpartition("/")[2]] = report.status[0].message

    rig.client.node.create_subscription(DiagnosticArray, "diagnostics", note, 10)
    rig.wait(lambda: len(heard) == 2)
    assert heard == {"executor": "Ready.", "simulator": "Ready."}


def test_teaching_is_refused_where_it_is_not_set_up(rig):
    reply = rig.client.call("executor/teach", check=False, enable=True)
    assert "teaching_controllers" in reply.status.message
    assert not rig.client.call("executor/describe").teaching


def test_a_model_of_some_joints_under_other_names_moves_just_those(system):
    renamed = [
        Demonstration(demo.times, demo.positions[:, [6, 0]], ["wrist", "base"])
        for demo in lwr_swings()
    ]
    store_model(system.data_dir, "renamed", renamed)
    system.start("simulator", robot="lwr", speed=0.0)
    joint_map = [f"base:{JOINTS[0]}", f"wrist:{JOINTS[6]}"]
    system.start("executor", robot="lwr", model="renamed", joint_map=joint_map, **EXECUTOR)
    rig = Rig(system)
    rig.await_ready()
    rig.watch(0.05)
    rig.client.execute([0, 0])
    reached = np.abs(rig.track(JOINTS)[1] - LWR.home).max(axis=0)
    assert reached == pytest.approx([0.9, 0, 0, 0, 0, 0, 0.6], abs=0.03)
