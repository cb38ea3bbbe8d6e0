"""A plan drawn for RViz: the path of each arm's cup or tip, in the scene that it was checked in."""

from collections.abc import Mapping

import numpy as np
from geometry_msgs.msg import Point
from scipy.spatial.transform import Rotation
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from primos_ros.motion import Plan, Robot, Spline
from primos_ros.motion.robot.shapes import Shape

APPROACH = ColorRGBA(r=0.6, g=0.6, b=0.6, a=1.0)
MOVEMENT = ColorRGBA(r=0.1, g=0.5, b=1.0, a=1.0)
OBSTACLE = ColorRGBA(r=0.9, g=0.6, b=0.2, a=0.4)


def preview(robot: Robot, plan: Plan, pose: Mapping[str, float], shown: int) -> MarkerArray:
    """One line an arm, grey for the approach and blue for the movement, and the obstacles.

    Args:
        shown: How many obstacles an earlier preview had at most.
    """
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
    obstacles = robot.scene.obstacles
    markers += [_obstacle(number, shape) for number, shape in enumerate(obstacles)]
    # An earlier preview may have had more boxes.
    markers += [
        Marker(ns="scene", id=n, action=Marker.DELETE) for n in range(len(obstacles), shown)
    ]
    return MarkerArray(markers=markers)


def _obstacle(number: int, shape: Shape) -> Marker:
    kind = Marker.CYLINDER if shape.kind == "cylinder" else Marker.CUBE
    marker = Marker(ns="scene", id=number, type=kind, color=OBSTACLE, text=shape.name)
    marker.header.frame_id = "world"
    place, turn, size = marker.pose.position, marker.pose.orientation, marker.scale
    place.x, place.y, place.z = shape.pose[:3, 3].tolist()
    turn.x, turn.y, turn.z, turn.w = Rotation.from_matrix(shape.pose[:3, :3]).as_quat().tolist()
    size.x, size.y, size.z = shape.size.tolist()
    return marker
