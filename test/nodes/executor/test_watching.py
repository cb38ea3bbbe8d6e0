"""A pour is watched through the joint states, whatever the controller says of it."""

import numpy as np
import pytest
from primos_ros.msg import Status
from support.rig import EXECUTOR, Rig, store_model, swings

from primos_ros.motion import Planner, Robot
from primos_ros.nodes.common.local_system import LocalSystem
from primos_ros.sim.teacher import teach

DARIAS = Robot.load("darias")
JOINTS, RIGHT = list(DARIAS.joint_names), list(DARIAS.arms["right"].joint_names)


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with LocalSystem(tmp_path_factory.mktemp("data")) as system:
        system.start("simulator", speed=1.5)
        system.start("executor", **EXECUTOR)
        model = store_model(system.data_dir, "pour", teach(DARIAS, 8))
        store_model(system.data_dir, "wave", swings(RIGHT, DARIAS.home[:7], 0.3 * np.eye(7)[6]))
        rig = Rig(system)
        rig.planner = Planner(DARIAS, model)
        rig.client.load_model("pour")
        yield rig


@pytest.fixture
def rig(nodes):
    nodes.restore()
    return nodes


def least_distance(planner, poses):
    near = (planner.distances(pose[:7], within=0.02).values() for pose in poses)
    return min((distance for each in near for distance in each), default=0.02)


def test_a_sagging_shoulder_is_halted_before_anything_touches(rig):
    rig.client.load_model("pour")
    path = rig.planner.plan([0, 0], DARIAS.home[:7]).trajectory.positions
    sags = [sign * 0.08 * np.eye(14)[joint] for joint in (0, 1) for sign in (1, -1)]
    sag = min(sags, key=lambda sag: least_distance(rig.planner, path + sag[:7]))
    assert least_distance(rig.planner, path + sag[:7]) < 0  # unwatched, it would collide
    moving = rig.under_way(0.05)
    rig.faults(sag=sag.tolist())
    status = rig.result(moving).status
    assert (status.code, "about to touch" in status.message) == (Status.MOTION_FAILED, True)
    rig.watch(0.3)
    assert least_distance(rig.planner, rig.track(JOINTS)[1]) > 0.002
    assert rig.client.call("executor/describe").stopped


def test_a_soft_arm_that_is_far_from_everything_is_left_alone(rig):
    rig.client.load_model("wave")
    moving = rig.under_way(0.05)
    rig.faults(sag=(0.08 * np.eye(14)[1]).tolist())
    rig.watch(0.8)
    rig.faults()
    assert rig.result(moving).status.code == Status.OK, moving.result().status.message
    assert moving.result().rollout.tracking_error > 0.07


def test_an_arm_that_stands_off_its_command_starts_from_the_command(rig):
    rig.client.load_model("wave")
    moving = rig.under_way(0.05)
    rig.faults(sag=(0.015 * np.eye(14)[1]).tolist())
    assert rig.result(moving).status.code == Status.OK
    rig.forget()
    rig.client.execute([0, 0])
    assert np.ptp(rig.track(RIGHT)[1][:, 1]) < 0.003  # from the measured pose it would sag again


def test_a_pour_on_frozen_joint_states_ends_at_once_and_stop_does_not_trust_them(rig):
    rig.client.load_model("pour")
    rig.faults(frozen_arms=["right"])
    status = rig.client.execute([0, 0], check=False).status
    assert (status.code, "frozen" in status.message) == (Status.MOTION_FAILED, True)
    assert "frozen" in rig.client.call("executor/stop", check=False).status.message
    rig.faults()
    rig.watch(0.1)
    assert 0.01 < np.abs(rig.track(JOINTS)[1][-1] - DARIAS.home).max() < 0.6
