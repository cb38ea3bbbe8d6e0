"""What an arm's own shapes allow: a clear home pose, and the pairs that are close by design."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.motion.checks.pairs import Pairs
from primos_ros.motion.robot.description import CLOSE_CLEARANCE, Robot

_SAMPLES = 400
_TOUCHING = 5e-4  # m


class Contacts(NamedTuple):
    """A clear pose near the middle of the ranges, and the pairs that are near at every pose.

    Attributes:
        close: Those that have a gap at most poses, and yet can meet.
        ignored: The others, which never meet or overlap by design.
    """

    home: Array
    close: list[list[str]]
    ignored: list[list[str]]


def find_contacts(robot: Robot) -> Contacts:
    """From random poses, which spread from `robot.home` over the whole of the ranges."""
    limits, pairs = robot.limits(), Pairs(robot, np.arange(len(robot.home)))
    spans = np.minimum(limits.upper - limits.lower, 2 * math.pi) / 2 - limits.margin
    spread = np.linspace(0, 4, _SAMPLES).clip(max=1)[:, None] ** 0.5 * spans
    poses = robot.home + spread * np.random.default_rng(0).uniform(-1, 1, spread.shape)
    gaps = pairs.gaps(pairs.clearance, robot.kinematics.body_poses(poses))
    near = gaps.widths < pairs.clearance
    widths: dict[tuple[str, ...], Array] = defaultdict(lambda: np.full(_SAMPLES, np.inf))
    for pair, pose, width in zip(
        gaps.pairs[near], gaps.poses[near], gaps.widths[near], strict=True
    ):
        own = widths[tuple(sorted(pairs.names(pair)))]
        own[pose] = min(own[pose], width)
    close, ignored, crowding = [], [], np.zeros(_SAMPLES)
    for names, own in sorted(widths.items()):
        if np.isinf(own).any():
            crowding += np.isfinite(own)
        elif own.min() < _TOUCHING and np.median(own) > CLOSE_CLEARANCE:
            close.append(list(names))
            crowding += own < CLOSE_CLEARANCE
        else:
            ignored.append(list(names))
    return Contacts(poses[crowding.argmin()], close, ignored)
