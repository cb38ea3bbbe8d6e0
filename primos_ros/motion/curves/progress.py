"""How far along its trajectory a controller is."""

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.motion.curves.interpolation import Spline

GRID_SECONDS = 0.01
MATCH = 1e-3  # rad


def locate(
    trajectory: Trajectory, positions: Array, velocities: Array, expected: float
) -> float | None:
    """The time at which the controller's curve has this state, or None if it never has.

    Controllers do not all report their time, and they start a cycle or more after being asked.
    Velocity tells the way out from the way back; in a pause, the time nearest `expected` wins.
    """
    times = trajectory.times
    spline = Spline(times, trajectory.positions, trajectory.velocities, trajectory.accelerations)
    grid = np.arange(times[0], times[-1] + GRID_SECONDS, GRID_SECONDS)
    grid_positions, grid_velocities, _ = spline(grid)
    misfit = np.abs(grid_positions - positions).max(axis=1)
    misfit += 0.2 * np.abs(grid_velocities - velocities).max(axis=1)
    time = float(grid[np.argmin(misfit + 0.02 * np.abs(grid - expected))])
    for _ in range(3):
        here, speed, _ = spline(time)
        time += float(speed @ (positions - here) / (speed @ speed + 1e-6))
    return time if np.abs(spline(time)[0] - positions).max() <= MATCH else None
