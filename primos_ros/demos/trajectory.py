"""Joint positions and their derivatives over time."""

from dataclasses import dataclass

from primos_ros.arrays import Array


@dataclass(frozen=True, eq=False)
class Trajectory:
    """A decoded movement, or the waypoints for a controller. A batch has a leading axis.

    Attributes:
        times: (T,) in s.
        positions: (T, d) in rad.
        velocities: (T, d) in rad/s.
        accelerations: (T, d) in rad/s².
        joint_names: The d columns.
    """

    times: Array
    positions: Array
    velocities: Array
    accelerations: Array
    joint_names: tuple[str, ...]
