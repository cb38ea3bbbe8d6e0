"""A plan drawn for RViz: the path of each arm's cup or tip."""

from collections.abc import Mapping

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from primos_ros.motion import Plan, Robot, Spline

APPROACH = ColorRGBA(r=0.6, g=0.6, b=0.6, a=1.0)
MOVEMENT = ColorRGBA(r=0.1, g=0.5, b=1.0, a=1.0)


def preview(robot: Robot, plan: Plan, pose: Mapping[str, float]) -> MarkerArray:
    """One line an arm, grey for the approach and blue for the movement."""
    trajectory = plan.trajectory
    times = np.linspace(0, trajectory.times[-1], 100)
    others = {name: value for name, value in pose.items() if name not in trajectory.joint_names}
    paths = robot.tool_path(trajectory.joint_names, Spline.through(trajectory)(times)[0], others)
    markers = []
    for arm, path in paths.items():
        marker = Marker(ns=arm, type=Marker.LINE_STRIP, color=MOVEMENT)
        marker.header.frame_id, marker.scale.x = "world", 0.005
        marker.points = [Point(x=x, y=y, z=z) for x, y, z in path.tolist()]
        marker.colors = [APPROACH if time < plan.approach_duration else MOVEMENT for time in times]
        markers.append(marker)
    return MarkerArray(markers=markers)
