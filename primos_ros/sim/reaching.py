"""Joint positions that put the cup where the scripted teacher wants it."""

import numpy as np
from scipy.spatial.transform import Rotation

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput
from primos_ros.motion import Robot
from primos_ros.motion.robot.scene import Cup

# The share of the way still to go. Leaving home gradually keeps all poses on one branch.
_STAGES = np.r_[np.linspace(0.9, 0, 10), np.zeros(4)]
_DAMPING = 1e-4
_TOLERANCE = 1e-3  # m and rad


def cup_joints(robot: Robot, cup: Cup) -> list[int]:
    """The indices of the joints that move the cup, from the shoulder to the wrist."""
    carries = robot.kinematics.carries
    joints = np.flatnonzero(carries[robot.kinematics.locate(cup.link)[0]]).tolist()
    return sorted(joints, key=lambda joint: carries[joint].sum())


def reach(robot: Robot, cup: Cup, goals: Array) -> Array:
    """(T, d) positions of all joints, near home, for (T, 4, 4) poses of the cup.

    Raises:
        InvalidInput: The arm cannot reach them within its limits.
    """
    kinematics, limits = robot.kinematics, robot.limits()
    q = np.tile(robot.home, (len(goals), 1))
    whole = _error(kinematics.cup_pose(q), goals)
    for left in _STAGES:
        error = _error(kinematics.cup_pose(q), goals) - left * whole
        jacobian = kinematics.jacobian(cup.link, q, cup.pose[:3, 3])
        transposed = jacobian.swapaxes(1, 2)
        damped = jacobian @ transposed + _DAMPING * np.eye(6)
        q += (transposed @ np.linalg.solve(damped, error[..., None]))[..., 0]
    missed = np.abs(_error(kinematics.cup_pose(q), goals)).max()
    if missed > _TOLERANCE or (q < limits.lower).any() or (q > limits.upper).any():
        raise InvalidInput(
            f"The scripted teacher cannot tip the cup of {robot.name} over its bowl within the "
            "joint limits. Move the bowl closer, or choose a home pose nearer to it."
        )
    return q


def _error(poses: Array, goals: Array) -> Array:
    """(T, 6) the translation, then the rotation vector, in the world's axes."""
    turn = Rotation.from_matrix(goals[:, :3, :3] @ poses[:, :3, :3].swapaxes(1, 2))
    return np.hstack([goals[:, :3, 3] - poses[:, :3, 3], turn.as_rotvec()])
