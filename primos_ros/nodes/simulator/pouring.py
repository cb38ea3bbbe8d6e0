"""What both simulators have for pouring: the topics `scale` and `bowl`, and a reset's fields."""

from typing import Any

from geometry_msgs.msg import Point, PoseStamped
from rclpy.node import Node
from std_msgs.msg import Float64

from primos_ros.motion import Robot
from primos_ros.nodes.common.messages import time_message
from primos_ros.srv import Reset


class PouringTopics:
    """Publishes what a scale and a camera would."""

    def __init__(self, node: Node) -> None:
        self._scale = node.create_publisher(Float64, "scale", 10)
        self._bowl = node.create_publisher(PoseStamped, "bowl", 1)

    def publish(self, time: float, robot: Robot, grams: float | None) -> None:
        """The point of the table under the robot's bowl, and the grams, where there are such."""
        if robot.scene.bowl is not None:
            pose = PoseStamped()
            pose.header.stamp, pose.header.frame_id = time_message(time), "world"
            x, y, z = robot.scene.bowl.position.tolist()
            pose.pose.position, pose.pose.orientation.w = Point(x=x, y=y, z=z), 1.0
            self._bowl.publish(pose)
        if grams is not None:
            self._scale.publish(Float64(data=float(grams)))


def changes_in(request: Reset.Request) -> dict[str, Any]:
    """The fields that the request sets, as arguments of `World.reset`."""
    fields = {
        "seed": request.seed if request.seed >= 0 else None,
        "bowl_offset": list(request.bowl_offset) or None,
        "fill": request.fill or None,
        "pearl_friction": request.pearl_friction or None,
    }
    return {name: value for name, value in fields.items() if value is not None}
