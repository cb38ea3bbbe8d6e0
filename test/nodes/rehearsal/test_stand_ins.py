"""The hand and the scale of a rehearsal, on an arm that integrates the speeds as the mock does."""

import numpy as np
import pytest

from primos_ros.motion import Robot
from primos_ros.nodes.rehearsal.stand_ins import Hand, MockScale, scripted_take

DARIAS = Robot.load("darias")


def take(robot, arms, seed, scale):
    arm, movement = scripted_take(robot, arms, seed)
    poses = [dict(zip(robot.joint_names, robot.home, strict=True))]
    hand = Hand(movement, poses[0])
    for time in np.arange(-0.5, hand.duration + 0.7, 0.04):
        steps = zip(hand.joint_names, 0.04 * hand.speeds(time, poses[-1]), strict=True)
        poses.append(poses[-1] | {name: poses[-1][name] + step for name, step in steps})
        grams = scale.weigh(poses[-1])
    return arm, np.array([list(pose.values()) for pose in poses]), grams


def test_each_pour_returns_to_its_start_and_adds_an_amount_of_its_own():
    scale = MockScale(DARIAS)
    takes = [take(DARIAS, ["left", "right"], seed, scale) for seed in (1, 2, 3)]
    for arm, path, _ in takes:
        assert arm == "right"
        np.testing.assert_allclose(path[-1], DARIAS.home, atol=2e-3)
    amounts = np.diff([0, *(grams for _, _, grams in takes)])
    assert ((amounts > 20) & (amounts < 200)).all()
    assert np.ptp(amounts) > 10


@pytest.mark.parametrize(("robot", "arm"), [(DARIAS, "left"), (Robot.load("lwr"), "arm")])
def test_an_arm_without_a_cup_swings_far_enough_for_a_take_and_pours_nothing(robot, arm):
    moved, path, grams = take(robot, [arm], 1, MockScale(robot))
    assert (moved, grams) == (arm, 0)
    assert np.ptp(path, axis=0).max() > 0.15
