"""What an arm's own shapes allow: a clear home pose, and the pairs that are close by design."""

import math
from collections import Counter

import numpy as np

from primos_ros.arrays import Array
from primos_ros.motion.checks.pairs import Pairs
from primos_ros.motion.robot.description import Robot

_SAMPLES = 300


def home_and_ignored(robot: Robot) -> tuple[Array, list[list[str]]]:
    """A clear pose near the middle of the ranges, and the pairs that no pose keeps apart."""
    limits, pairs = robot.limits(), Pairs(robot, np.arange(len(robot.home)))
    spans = np.minimum(limits.upper - limits.lower, 2 * math.pi) / 2 - limits.margin
    spread = np.linspace(0, 1, _SAMPLES)[:, None] ** 0.5 * spans
    poses = robot.home + spread * np.random.default_rng(0).uniform(-1, 1, spread.shape)
    gaps = pairs.gaps(pairs.clearance, robot.kinematics.body_poses(poses))
    near = gaps.widths < pairs.clearance
    contacts: dict[tuple[str, ...], set[int]] = {}
    for pair, pose in zip(gaps.pairs[near], gaps.poses[near], strict=True):
        contacts.setdefault(tuple(sorted(pairs.names(pair))), set()).add(pose)
    ignored = sorted(names for names, at in contacts.items() if len(at) == _SAMPLES)
    counts = Counter(pose for names, at in contacts.items() if names not in ignored for pose in at)
    home = poses[min(range(_SAMPLES), key=counts.__getitem__)]
    return home, [list(names) for names in ignored]
