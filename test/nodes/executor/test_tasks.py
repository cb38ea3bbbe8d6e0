"""Tasks other than pouring, and the commands that end early, through the nodes."""

import json
import signal
import subprocess
import sys

import numpy as np
import pytest
from primos_ros.msg import Status
from std_msgs.msg import Float64
from support.lwr import JOINTS, LWR, REACH, START, lwr_swings
from support.rig import EXECUTOR, Rig, store_model, swings

from primos_ros.errors import ModelMismatch
from primos_ros.experience.setups import changed_parts
from primos_ros.nodes.backend import RosBackend
from primos_ros.nodes.common.local_system import LocalSystem
from primos_ros.tasks import Request

PEAK = "def measure(trajectory, context):\n    return {'peak': trajectory.positions[:, 0].max()}\n"
PARK = """import sys
from primos_ros.nodes.client import Client
Client(sys.argv[1]).call("executor/park")
"""


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with LocalSystem(tmp_path_factory.mktemp("data")) as system:
        model = store_model(system.data_dir, "swing", lwr_swings())
        store_model(system.data_dir, "long", lwr_swings(duration=8))
        far = START + np.array([2.2, 0, 0, 0, 0, 0, 0])
        store_model(system.data_dir, "far", swings(JOINTS, far, -np.asarray(REACH) / 3))
        system.start("simulator", robot="lwr", speed=2.0)
        system.start("executor", robot="lwr", model="swing", outcome_topics=["x"], **EXECUTOR)
        rig = Rig(system)
        rig.model, rig.x = model, 0.25
        publisher = rig.client.node.create_publisher(Float64, "outcomes/x", 10)
        rig.client.node.create_timer(0.05, lambda: publisher.publish(Float64(data=rig.x)))
        yield rig


@pytest.fixture
def rig(nodes):
    nodes.client.load_model("swing")
    nodes.restore()
    nodes.x = 0.25
    return nodes


def start(rig, *words):
    """Its end is awaited with the client spinning, so that `outcomes/x` keeps coming."""
    return subprocess.Popen(
        [sys.executable, *map(str, words)],
        env=rig.system.environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def execute(rig, *words):
    return start(
        rig, "-m", "primos_ros.cli", "execute", "--namespace", rig.system.namespace, *words
    )


def ended(rig, process):
    rig.wait(lambda: process.poll() is not None)
    return process.communicate()


def test_an_outcome_is_what_its_topic_says_after_the_movement(rig):
    movement = rig.under_way()
    rig.x = 0.75
    reply = rig.result(movement)
    assert [(each.name, each.value) for each in reply.rollout.outcomes] == [("x", 0.75)]
    assert reply.status.message == "Done."


def test_a_topic_without_a_number_gives_a_missing_outcome(rig):
    rig.x = float("nan")
    rollout = rig.client.perform(Request([0, 0], context={"height": 0.3})).checked()
    assert (rollout.outcomes, rig.log()[-1]["context"]) == ({}, {"height": 0.3})
    assert "Nothing came on outcomes/x" in rollout.message


def test_a_task_file_measures_the_real_movement_and_its_outcome_is_kept(rig, tmp_path):
    (tmp_path / "peak.py").write_text(PEAK)
    printed, errors = ended(rig, execute(rig, "--mean", "--task", tmp_path / "peak.py", "--json"))
    reply = json.loads(printed or errors)
    assert reply["outcomes"]["peak"] == pytest.approx(START[0] + REACH[0], abs=0.02)
    assert "scale" not in reply["message"]
    backend = RosBackend(rig.model, rig.client, task=tmp_path / "peak.py")
    (remembered,) = backend.recall()
    assert (remembered.id, remembered.outcomes) == (reply["id"], reply["outcomes"])
    assert rig.log()[-1]["setup"] == backend.setup

    # An edited file gives the old name another meaning.
    (tmp_path / "peak.py").write_text(PEAK.replace("max", "min"))
    edited = RosBackend(rig.model, rig.client, task=tmp_path / "peak.py")
    assert (edited.recall(), changed_parts(backend.setup, edited.setup)) == ([], ["task_file"])
    assert reply["id"] not in [each.id for each in RosBackend(rig.model, rig.client).recall()]
    edited.forget()
    assert [each.id for each in backend.recall()] == [reply["id"]]


def test_a_saved_movement_is_performed_with_its_offset_and_only_with_its_model(rig):
    offset = np.outer(np.arange(7) == 2, np.full(rig.model.n_basis, 0.2))
    RosBackend(rig.model, rig.client).save("raised", [1, 0], offset)
    rollout = rig.client.perform(Request(movement="raised")).checked()
    assert rollout.alpha.tolist() == [1, 0]
    assert rollout.trajectory.positions[-1, 2] == pytest.approx(START[2] + 0.2, abs=0.02)
    rig.client.load_model("long")
    with pytest.raises(ModelMismatch, match="raised"):
        rig.client.execute(movement="raised")


def test_a_controllers_scaling_is_reported_and_refuses_a_target_like_any_slowing(rig):
    rig.faults(speed_scaling=0.75)
    refused = rig.client.execute(target={"grams": 100}, check=False)
    assert (refused.status.code, "75%" in refused.status.message) == (Status.UNSAFE, True)
    assert rig.track(JOINTS)[1][:, 0].max() < max(START[0], LWR.home[0]) + REACH[0] / 2
    allowed = rig.client.execute(target={"grams": 100}, allow_slowing=True).rollout
    assert allowed.movement_slowing == rig.log()[-1]["movement_slowing"]
    assert allowed.movement_slowing == pytest.approx(1 / 0.75, rel=0.03)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_the_command_brakes_the_arm_as_ctrl_c_does(rig, ending):
    rig.client.load_model("long")
    rig.client.call("executor/park")
    rig.forget()
    command = execute(rig, "--mean")
    rig.wait(lambda: rig.speed() > 0.1)
    assert rig.log()[-1]["result"] == "UNFINISHED"  # logged before it was sent
    command.send_signal(ending)
    assert "interrupted" in ended(rig, command)[1]
    assert rig.log()[-1]["result"] == "CANCELED"
    rig.assert_still(JOINTS)


def test_ctrl_c_brakes_park(rig):
    rig.client.load_model("far")
    parking = start(rig, "-c", PARK, rig.system.namespace)
    rig.wait(lambda: rig.speed() > 0.2)
    parking.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in ended(rig, parking)[1]
    rig.assert_still(JOINTS)
    assert rig.track(JOINTS)[1][-1, 0] < START[0] + 2.1


def test_a_model_that_starts_far_from_the_arm_is_doubted_before_it_moves(rig):
    rig.client.load_model("far")
    command = execute(rig, "--mean")
    assert "starts far from the arm" in command.stderr.readline()
    command.send_signal(signal.SIGINT)
    ended(rig, command)
    assert abs(rig.track(JOINTS)[1][-1, 0] - LWR.home[0]) < 0.5
