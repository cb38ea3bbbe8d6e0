"""The grippers' joints in MuJoCo. They are put in place, so they push but never grasp or stall."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from primos_ros.motion import Robot, Stroke
from primos_ros.sim.engine import TIMESTEP


class Fingers:
    """Moves the grippers of a model that `build_arms` made.

    Attributes:
        positions: Of each joint that a gripper drives, by name.
    """

    def __init__(self, model: Any, data: Any, robot: Robot) -> None:
        self._data, self._robot = data, robot
        names = robot.kinematics.finger_names
        self._joints = np.array([model.joint(name).id for name in names], dtype=int)
        self.positions: dict[str, float] = {}
        self._strokes: list[Stroke] = []
        self._time = 0.0

    def reset(self) -> None:
        """Go home at once."""
        self.positions = {name: joint.home for name, joint in self._robot.gripper_joints.items()}
        self._strokes = []
        self.place()

    def play(self, strokes: Iterable[Stroke]) -> None:
        """Perform strokes whose times count from now, each at an even speed."""
        self._strokes, self._time = list(strokes), 0.0

    def step(self) -> None:
        """Advance by one time step."""
        self._time += TIMESTEP
        for stroke in self._strokes:
            if stroke.begin < self._time:
                share = min(1.0, (self._time - stroke.begin) / (stroke.end - stroke.begin))
                self.positions[stroke.joint] = (1 - share) * stroke.start + share * stroke.target
        self._strokes = [stroke for stroke in self._strokes if stroke.end > self._time]
        self.place()

    def place(self) -> None:
        """Put every finger where `positions` says."""
        openings = np.array(list(self.positions.values()))
        self._data.qpos[self._joints] = self._robot.kinematics.finger_positions(openings)
        self._data.qvel[self._joints] = 0
