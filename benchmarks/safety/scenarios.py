"""Robots with synthetic pours that vary so much that α within its bounds often is unsafe."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.optimize import least_squares

from primos_ros.demos import Demonstration
from primos_ros.model import PriMo
from primos_ros.motion import Planner, Robot

CLUTTERED = """
extends: darias
scene:
  bowl: {xyz: [0.66, 0.02, 0.8], radius: 0.1, height: 0.06}
  boxes:
    shelf: {xyz: [0.7, -0.25, 1.3], size: [0.4, 0.5, 0.002], rpy: [0.2, 0.1, 0.4]}
    bottle: {xyz: [0.78, -0.3, 0.92], size: [0.06, 0.06, 0.24], rpy: [0, 0, 0.5]}
"""


def robot_from(yaml):
    """The robot of a YAML given as text."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "robot.yaml").write_text(yaml)
        return Robot.load(file)


def through(poses, times, joint_names):
    """A demonstration that pauses at each of the (n, d) poses."""
    samples = np.linspace(times[0], times[-1], 300)
    curve = CubicHermiteSpline(times, poses, np.zeros_like(poses))
    return Demonstration(samples, curve(samples), joint_names)


def holding(darias, mouth, tilt, near):
    """The right arm's pose, close to `near`, with the cup's mouth there and tilted by `tilt`."""
    axis = [-0.5 * np.sin(tilt), np.sqrt(0.75) * np.sin(tilt), np.cos(tilt)]

    def error(q):
        cup = darias.kinematics.cup_pose(np.append(q, darias.home[7:]))[:3]
        place = cup[:, 3] + darias.cup.height * cup[:, 2] - mouth
        return np.concatenate([place, 0.3 * (cup[:, 2] - axis), 0.002 * (q - near)])

    return least_squares(error, near).x


@cache
def darias_pours(both_arms=False, spread=1.0):
    """A model of 8 s pours. With `both_arms`, the left one reaches towards the bowl meanwhile."""
    darias, random, demos = Robot.load("darias"), np.random.default_rng(0), []
    home, names = darias.home[:7], darias.joint_names[: 14 if both_arms else 7]
    for _ in range(12):
        mouth = np.array([0.65, -0.04, 0.985]) + spread * random.normal(0, [0.03, 0.03, 0.015])
        above = holding(darias, mouth + np.array([0, 0, 0.04]), 0.1, home)
        tipped = holding(darias, mouth, random.uniform(1.2, 1.6), above)
        rests = home + spread * random.normal(0, 0.03, (2, 7))
        poses = np.array([rests[0], above, tipped, tipped, above, rests[1]])
        if both_arms:
            left = holding(darias, [0.62, -random.uniform(0.1, 0.25), 1.07], 0.0, home)
            poses = np.hstack([poses, -np.array([home, left, left, left, left, home])])
        times = np.array([0, 2, 3.6, 4.4, 6, 8]) * random.uniform(0.9, 1.1)
        demos.append(through(poses, times, names))
    return PriMo.fit(demos, 3, trim=False)


@cache
def lwr_swings():
    """A model of fast, wide swings that end in motion."""
    lwr, random, demos = Robot.load("lwr"), np.random.default_rng(0), []
    middle = np.array(
        [[0, 1, 0, -1, 0, 1, 0], [1, 1, 1, -1.5, -2, 1.7, 1], [2.4, 0, 1, 0, -2, 0, 2]]
    )
    for _ in range(10):
        poses = middle + random.normal(0, 0.25, middle.shape)
        demo = through(poses, np.array([0, 1.3, 2.6]) * random.uniform(0.7, 1.4), lwr.joint_names)
        demos.append(Demonstration(demo.times[30:-40], demo.positions[30:-40], lwr.joint_names))
    return PriMo.fit(demos, 3, trim=False)


def planners():
    """The planners that the sweep asks, by name."""
    darias = Robot.load("darias")
    return {
        "lwr": Planner(Robot.load("lwr"), lwr_swings()),
        "darias": Planner(darias, darias_pours()),
        "darias, boxes": Planner(robot_from(CLUTTERED), darias_pours(), speed_scale=0.5),
        "darias, both arms": Planner(darias, darias_pours(both_arms=True)),
    }
