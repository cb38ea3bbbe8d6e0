"""Where a movement takes the robot's hand, on which most outcomes depend."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.motion import Planner, Robot

TOOL_LENGTH = 0.1  # m: about how far from the last joint a hand does its work


class Hand:
    """The mouth of the cup if the joints carry one, or else the last link of each arm.

    Args:
        joint_names: The robot's joints that a model moves.
        rows: Their places among the model's joints.
    """

    def __init__(self, robot: Robot, joint_names: Sequence[str], rows: ArrayLike) -> None:
        self._kinematics, self._home, self._rows = robot.kinematics, robot.home, np.asarray(rows)
        self._columns = [robot.joint_names.index(name) for name in joint_names]
        carries = robot.kinematics.carries[:, self._columns]
        self._bodies = np.array(self._columns)[carries[self._columns].sum(axis=0) == 1]
        self._tool = np.eye(4)
        if robot.cup and carries[(link := robot.kinematics.locate(robot.cup.link))[0]].any():
            self._bodies, self._tool = np.array(link[:1]), link[1] @ robot.cup.pose
            self._tool[:3, 3] += robot.cup.height * self._tool[:3, 2]

    @classmethod
    def of(cls, planner: Planner) -> "Hand":
        """For the planner's robot and model."""
        return cls(planner.robot, planner.joint_names, planner.rows)

    def __call__(self, poses: Array) -> tuple[Array, Array]:
        """Places (m, P, 3h) and axes (m, P, 9h) of h hands, in m, for the model's (m, P, d)."""
        joints = np.tile(self._home, (*poses.shape[:2], 1))
        joints[..., self._columns] = poses[..., self._rows]
        frames = np.moveaxis(self._kinematics.body_poses(joints)[self._bodies] @ self._tool, 0, 2)
        shape = (*poses.shape[:2], -1)
        return frames[..., :3, 3].reshape(shape), TOOL_LENGTH * frames[..., :3, :3].reshape(shape)
