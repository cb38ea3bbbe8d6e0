"""Cutting a long recording into its takes."""

import numpy as np

from primos_ros.demos.demonstration import Demonstration

REST_SECONDS = 1.0
REST_RADIANS = 0.02  # no joint moves further than this within REST_SECONDS
NEAR_START = 0.35  # of the furthest that the arm goes from its first pose
GRID_SECONDS = 0.05


def split_takes(demo: Demonstration) -> list[Demonstration]:
    """Cut wherever the arm rests near its first pose. A pause far from it is part of a take."""
    grid = np.arange(demo.times[0], demo.times[-1], max(GRID_SECONDS, demo.duration / 1e6))
    width = round(REST_SECONDS / GRID_SECONDS) + 1
    if len(grid) <= width:
        return [demo]
    poses = np.column_stack([np.interp(grid, demo.times, series) for series in demo.positions.T])
    distance = np.linalg.norm(poses - poses[0], axis=1)
    away = distance > NEAR_START * distance.max()
    windows = np.lib.stride_tricks.sliding_window_view(poses, width, axis=0)
    still = np.pad(np.ptp(windows, axis=2).max(axis=1) < REST_RADIANS, width // 2)
    edges = np.flatnonzero(np.diff(np.r_[True, still & ~away, True]))
    spans = [(first, last) for first, last in edges.reshape(-1, 2) if away[first:last].any()]
    if len(spans) < 2:
        return [demo]
    takes = []
    for number, (first, last) in enumerate(spans, start=1):
        rows = slice(*np.searchsorted(demo.times, np.append(grid, np.inf)[[first, last]]))
        times = demo.times[rows]
        name = f"{demo.name}_{number:02d}"
        poses = demo.positions[rows]
        takes.append(
            Demonstration(times - times[:1], poses, demo.joint_names, {}, name, demo.context)
        )
    return takes
