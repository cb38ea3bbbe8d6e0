"""What an arm's own shapes allow: a clear home pose, and the pairs that are close by design."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.motion.checks.collision import PROVEN_SHARE
from primos_ros.motion.checks.pairs import Pairs
from primos_ros.motion.robot.description import LEAST_CLEARANCE, Robot

_SAMPLES = 400
_OFTEN = 10  # of them; links that can meet would not stop just short so many times
_TOUCHING = 5e-4  # m


class Contacts(NamedTuple):
    """A clear pose near the middle of the ranges, and the pairs that are near by design.

    Attributes:
        close: Those that are always near and can meet, or that often pass just too near; each
            with the distance that it can keep.
        ignored: Those that are always near, and either never meet or mostly overlap.
    """

    home: Array
    close: list[list[str | float]]
    ignored: list[list[str]]


def find_contacts(robot: Robot) -> Contacts:
    """From random poses, which spread from `robot.home` over the whole of the ranges."""
    limits, pairs = robot.limits(), Pairs(robot, np.arange(len(robot.home)))
    spans = np.minimum(limits.upper - limits.lower, 2 * math.pi) / 2 - limits.margin
    spread = np.linspace(0, 4, _SAMPLES).clip(max=1)[:, None] ** 0.5 * spans
    random = np.random.default_rng(0)
    poses = robot.home + spread * random.uniform(-1, 1, spread.shape)
    # The fingers are at home at every other pose.
    ends = np.reshape([(each.lower, each.upper) for each in robot.gripper_joints.values()], (-1, 2))
    openings = random.uniform(ends[:, 0], ends[:, 1], (_SAMPLES, len(ends)))
    openings[::2] = robot.kinematics.openings
    gaps = pairs.gaps(pairs.clearance, robot.kinematics.body_poses(poses, openings))
    near = gaps.widths < pairs.clearance
    widths: dict[tuple[str, ...], Array] = defaultdict(lambda: np.full(_SAMPLES, np.inf))
    for pair, pose, width in zip(
        gaps.pairs[near], gaps.poses[near], gaps.widths[near], strict=True
    ):
        own = widths[tuple(sorted(pairs.names(pair)))]
        own[pose] = min(own[pose], width)
    close: list[list[str | float]] = []
    ignored, crowding, promised = [], np.zeros(_SAMPLES), round(PROVEN_SHARE * pairs.clearance, 4)
    for names, own in sorted(widths.items()):
        always, often = np.isfinite(own[::2]).all(), np.isfinite(own).sum() >= _OFTEN
        meets = own.min() < _TOUCHING and np.median(own) > LEAST_CLEARANCE
        if always and not meets:
            ignored.append(list(names))
        elif always:
            close.append([*names, LEAST_CLEARANCE])
            crowding += own < LEAST_CLEARANCE
        elif often and own.min() > promised:
            close.append([*names, promised])
        else:
            crowding += np.isfinite(own)
    return Contacts(poses[::2][crowding[::2].argmin()], close, ignored)
