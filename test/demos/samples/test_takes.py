"""When takes begin and end, and what the teacher is told; all without ROS."""

import numpy as np
import pytest

from primos_ros.demos import Demonstration
from primos_ros.demos.samples.takes import TakeWatch
from primos_ros.motion import Robot
from primos_ros.nodes.teaching.advice import cup_is_tilted, dataset_warnings, limit_warnings
from primos_ros.sim.teacher import scripted_pours


@pytest.fixture(scope="module")
def darias():
    return Robot.load("darias")


def follow(knots, angles, tilt=np.inf, silent=(0, 0)):
    """When the take starts and ends, for one joint with a hand's tremor."""
    watch, random, start = TakeWatch(1.5), np.random.default_rng(0), None
    for time in np.arange(0, 30, 0.05):
        angle = np.interp(time, knots, angles)
        if silent[0] < time < silent[1]:
            watch.interrupt()
        else:
            watch.update(time, angle + random.uniform(-0.004, 0.004, 1), tilted=angle > tilt)
        start = start or (time if watch.started else None)
        if watch.ended:
            return start, time
    return start, None


def test_a_take_starts_with_the_movement_and_ends_after_the_rest():
    assert follow([5, 6, 7], [0, 1, 0]) == pytest.approx((5.1, 8.5), abs=0.1)


def test_taking_hold_of_the_arm_starts_nothing():
    assert follow([1, 1.2, 1.4], [0, 0.06, 0.02]) == (None, None)


def test_a_pause_with_the_cup_tilted_never_ends_a_take():
    assert follow([1, 2, 22, 23], [0, 1.5, 1.5, 0], tilt=0.5)[1] == pytest.approx(24.5, abs=0.1)


def test_without_a_known_cup_a_short_pause_is_kept_and_a_long_one_ends_the_take():
    assert follow([1, 2, 5, 6], [0, 1.5, 1.5, 0])[1] == pytest.approx(7.5, abs=0.1)
    assert follow([1, 2], [0, 1.5])[1] == pytest.approx(6.5, abs=0.1)


def test_a_slow_movement_is_no_rest():
    assert follow([1, 2, 3, 13], [0, 1, 0.3, 0])[1] > 13


def test_missing_joint_states_are_no_rest():
    assert follow([1, 2, 3], [0, 1, 0], silent=(3.2, 9))[1] == pytest.approx(10.5, abs=0.1)


def test_the_cup_is_tilted_in_mid_pour_only(darias):
    (pour,) = scripted_pours(darias, 1)
    poses = [dict(zip(pour.joint_names, q, strict=True)) for q in pour.positions]
    assert [cup_is_tilted(darias, poses[n]) for n in (0, len(poses) // 2, -1)] == [
        False,
        True,
        False,
    ]
    assert not cup_is_tilted(Robot.load("lwr"), {})


def test_only_the_joint_near_its_limit_is_named(darias):
    (warning,) = limit_warnings(darias, {"R_EB": np.radians(-117), "R_SAA": 1.0, "finger": 9.0})
    assert warning.startswith("R_EB is near its limit")


def pours(amounts, last_swing=0.0):
    times, random = np.linspace(0, 2, 80), np.random.default_rng(0)
    bump = np.sin(np.pi * times[:, None] / 2) ** 2
    reaches = random.normal([1, 0.5, 0], 0.05, (len(amounts), 3))
    reaches[-1, 2] += last_swing
    return [
        Demonstration(times, bump * reach, "abc", {"grams": grams}, f"take {number}")
        for number, (reach, grams) in enumerate(zip(reaches, amounts, strict=True))
    ]


def test_a_varied_data_set_draws_no_warning():
    assert dataset_warnings(pours([20, 60, 40, 90, 70, 30])) == []


def test_amounts_that_barely_vary_are_pointed_out():
    assert "barely vary (50 to 54 g)" in dataset_warnings(pours([50, 54, 52, 50]))[0]


def test_a_pour_unlike_the_others_is_pointed_out():
    assert dataset_warnings(pours([20, 60, 40, 90, 70, 30], 1.5)) == [
        "This movement is unlike the others."
    ]
