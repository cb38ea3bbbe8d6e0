"""Rest, lag and sag, told apart from sensor noise and from each other."""

import math

import numpy as np
import pytest

from primos_ros.motion.watching.deviation import LAGS, Deviation
from primos_ros.motion.watching.held import HeldCommand
from primos_ros.motion.watching.history import JointHistory, wrapped


def heard(position, rate=250, noise=0.0):
    history, random = JointHistory(max_age=0.5), np.random.default_rng(0)
    for time in 10 + np.arange(rate) / rate:
        history.add(["a"], [wrapped(position(time) + random.normal(0, noise))], [], time, time)
    return history


@pytest.mark.parametrize("rate", [30, 100, 1000])
def test_noise_is_no_movement_and_does_not_hide_one(rate):
    assert heard(lambda time: 1.0, rate, noise=1e-3).speeds(["a"], 0.2)["a"] < 0.01
    assert heard(lambda time: 0.1 * time, rate, noise=1e-3).speeds(["a"], 0.2)["a"] > 0.05
    assert heard(lambda time: 0.02 * time, rate).speeds(["a"], 0.2)["a"] == pytest.approx(0.02)


def test_an_arm_at_the_turn_of_a_swing_is_not_at_rest():
    assert heard(lambda time: (time - 10.9) ** 2).speeds(["a"], 0.2)["a"] > 0.04


def test_an_endless_joint_that_rests_at_pi_rests():
    history = heard(lambda time: math.pi, noise=1e-4)
    assert history.speeds(["a"], 0.2)["a"] < 0.01
    assert abs(history.steady_pose(["a"])["a"]) == pytest.approx(math.pi, abs=1e-3)


def test_joints_are_known_by_name_across_publishers_orders_and_missing_values():
    history = JointHistory(max_age=0.5)
    history.add(["a", "b"], [0.0, 1.0], [], 1.0, 0.0)
    history.add(["c", "d"], [2.0, math.nan], [], 1.0, 0.0)
    history.add(["b", "a"], [1.2, 0.1], [], 1.1, 0.1)
    history.add(["c", "d"], [2.4, math.nan], [], 1.2, 0.2)
    history.add(["a", "b"], [9.0, 9.0], [], 1.1, 0.3)  # a stamp that is repeated
    times, positions = history.track(["a", "b", "c"], since=0.0)
    np.testing.assert_allclose(np.c_[times, positions], [[1, 0, 1, 2], [1.1, 0.1, 1.2, 2.2]])
    assert history.latest("d") is None


@pytest.mark.parametrize("lag", [0.0, 0.02, 0.1])
@pytest.mark.parametrize("sag", [-0.03, 0.0, 0.03])
def test_a_sag_along_the_path_is_told_from_a_lag_at_full_speed(lag, sag):
    def path(time):
        return (1 - np.cos(3 * np.maximum(time, 0)))[..., None] / 2

    deviation = Deviation()
    for stamp in np.arange(0, 0.55, 0.05):
        deviation.add(stamp, path(stamp - lag) + sag, path(stamp - LAGS))
    assert deviation.lag == pytest.approx(lag)
    assert deviation.offset()[0] == pytest.approx([sag], abs=1e-6)


def test_a_held_command_is_believed_until_the_arm_leaves_it():
    held = HeldCommand()
    held.set({"a": 1.0}, {"a": 0.97})
    assert held.within(0.02) == {}
    held.review({"a": 0.99})
    assert held.within(0.02) == {"a": 1.0}
    held.review({"a": 0.98})
    assert held.within(0.02) == {}


def test_a_held_command_takes_the_winding_of_an_endless_joint():
    held = HeldCommand()
    held.set({"a": 3.5}, {"a": 3.49 - math.tau})
    assert held.within(0.02) == {"a": pytest.approx(3.5 - math.tau)}
