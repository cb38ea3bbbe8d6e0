"""Scripted movements and made-up weights. They show the procedure, and say nothing of pouring."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos import Trajectory
from primos_ros.errors import InvalidInput
from primos_ros.motion import Robot, Spline
from primos_ros.sim.teacher import scripted_pours

FULL_GRAMS = 200.0
TILTS = 1.2, 1.7  # rad, at which the first and the last gram leave the cup
SWING, SWING_SECONDS = 0.25, 3.0  # rad, s
GAIN = 5.0  # 1/s, with which the hand makes up for its lag


def scripted_take(robot: Robot, arms: Sequence[str], seed: int) -> tuple[str, Trajectory]:
    """One of these arms and its movement: a pour if it can do one, or else a swing and back."""
    with suppress(InvalidInput):
        (pour,) = scripted_pours(robot, 1, seed)
        for arm in arms:
            if tuple(robot.arms[arm].joint_names) == tuple(pour.joint_names):
                return arm, pour
    names = robot.arms[arms[0]].joint_names
    positions = np.zeros((3, len(names)))
    positions[1, 0] = SWING * np.random.default_rng(seed).uniform(0.7, 1.3)
    times, rest = np.linspace(0, SWING_SECONDS, 3), np.zeros_like(positions)
    return arms[0], Trajectory(times, positions, rest, rest, names)


class Hand:
    """Leads an arm through a movement, from wherever the arm is."""

    def __init__(self, movement: Trajectory, pose: Mapping[str, float]) -> None:
        self.joint_names, self.duration = movement.joint_names, float(movement.times[-1])
        self._curve = Spline.through(movement)
        self._shift = self._vector(pose) - movement.positions[0]

    def speeds(self, time: float, pose: Mapping[str, float]) -> Array:
        """The joint speeds to command, `time` seconds into the movement."""
        positions, velocities, _ = self._curve(time)
        speeds: Array = velocities + GAIN * (positions + self._shift - self._vector(pose))
        return speeds

    def _vector(self, pose: Mapping[str, float]) -> Array:
        return np.array([pose[name] for name in self.joint_names])


class MockScale:
    """Gains more the further the cup is tipped. An upright cup counts as refilled."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._earlier = self._poured = 0.0

    def weigh(self, pose: Mapping[str, float]) -> float:
        """The grams in the bowl, once the robot has come to this pose."""
        robot = self._robot
        if robot.cup is not None:
            tilt = float(robot.kinematics.cup_tilt(robot.pose(pose)))
            if tilt < robot.cup.carrying_tilt:
                self._earlier, self._poured = self._earlier + self._poured, 0.0
            self._poured = max(self._poured, float(np.interp(tilt, TILTS, (0, FULL_GRAMS))))
        return float(round(self._earlier + self._poured))
