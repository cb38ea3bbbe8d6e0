"""A soft arm on a ROS 1 robot, in the drawn scene."""

import numpy as np
import pytest
from nodes.executor.test_watching import least_distance
from primos_ros.msg import Status
from support.rig import store_model, swings
from support.ros1.lab import DARIAS, RIGHT, real_only
from support.ros1.linked import executing

from primos_ros.motion import Planner
from primos_ros.sim.teacher import teach

pytestmark = [pytest.mark.ros1, real_only]
HOME = DARIAS.home[:7]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("watching")
    model = store_model(folder, "pour", teach(DARIAS, 8))
    store_model(folder, "wave", swings(RIGHT, HOME, 0.3 * np.eye(7)[6], 3.0))
    with executing(folder) as linked:
        linked.planner = Planner(DARIAS, model)
        yield linked


@pytest.fixture
def linked(running):
    yield running
    running.lab.sag(dict.fromkeys(RIGHT, 0.0))


def test_a_sagging_shoulder_is_halted_before_anything_touches(linked):
    path = linked.planner.plan([0, 0], HOME).trajectory.positions
    sags = [sign * 0.08 * np.eye(7)[joint] for joint in (0, 1) for sign in (1, -1)]
    sag = min(sags, key=lambda sag: least_distance(linked.planner, path + sag))
    assert least_distance(linked.planner, path + sag) < 0  # unwatched, it would collide
    linked.prepare("pour")
    future = linked.under_way(0.05)
    linked.lab.sag(dict(zip(RIGHT, sag, strict=True)))
    status = linked.result(future).status
    assert (status.code, "about to touch" in status.message) == (Status.MOTION_FAILED, True)
    linked.client.call("executor/stop")
    linked.watch(0.5)
    assert least_distance(linked.planner, linked.track(RIGHT)[1]) > 0.002


def test_a_soft_arm_that_is_far_from_everything_is_left_alone(linked):
    linked.prepare("wave")
    future = linked.under_way(0.05)
    linked.lab.sag({RIGHT[1]: 0.08})
    linked.watch(0.8)
    linked.lab.sag({RIGHT[1]: 0.0})
    assert linked.result(future).status.code == Status.OK, future.result().status.message
    assert future.result().rollout.tracking_error > 0.07


def test_an_arm_beyond_the_path_tolerance_is_told_to_hold_only_once(linked):
    """Holding commands the measured pose, from which a soft arm sags again."""
    linked.prepare("wave")
    future, mark = linked.under_way(0.05), linked.lab.mark()
    linked.lab.sag({RIGHT[1]: 0.11})
    assert linked.result(future).status.code == Status.MOTION_FAILED
    linked.client.call("executor/stop")
    linked.lab.watch(RIGHT, 0.5)
    assert np.ptp(linked.lab.commands([RIGHT[1]], mark)[1]) < 0.12
