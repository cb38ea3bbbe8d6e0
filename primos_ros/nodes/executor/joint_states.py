"""Where each joint is, whether it rests, and whether its driver can be believed."""

import math
import time
from collections.abc import Iterable, Mapping

from rclpy.node import Node
from sensor_msgs.msg import JointState

from primos_ros.errors import NotReady
from primos_ros.motion.watching.history import JointHistory
from primos_ros.nodes.common.inbox import Inbox
from primos_ros.nodes.common.messages import seconds

RESTING_SPEED = 0.05  # rad/s; above the noise of a differentiated encoder
RESTING_WINDOW = 0.1  # s
QUEUE = 200  # messages


class JointStates:
    """Follows `joint_states` by name, from any number of publishers.

    Attributes:
        overflowed: The wall time at which the queue was last found full.
    """

    def __init__(self, node: Node, max_age: float) -> None:
        self._node, self.history = node, JointHistory(max_age)
        self._inbox = Inbox.open(node, JointState, "joint_states", QUEUE)
        self._frozen: list[Mapping[str, float]] = []
        self.overflowed = -math.inf

    def poll(self) -> None:
        """Take in what has arrived."""
        now, unstamped = time.monotonic(), {}
        for count, message in enumerate(self._inbox.drain(), 1):
            if count == QUEUE:
                self.overflowed = now
            if message.name and len(message.position) == len(message.name):
                if stamp := seconds(message.header.stamp):
                    self.history.add(message.name, message.position, message.velocity, stamp, now)
                else:
                    unstamped[frozenset(message.name)] = message
        for message in unstamped.values():
            stamp = self._node.get_clock().now().nanoseconds * 1e-9 or now
            self.history.add(message.name, message.position, message.velocity, stamp, now)
        self._frozen = [pose for pose in self._frozen if self._last_pose(pose) == pose]

    def distrust(self, frozen: Mapping[str, float]) -> None:
        """These joints have moved unreported. They count as stale until a value changes."""
        if frozen and frozen not in self._frozen:
            self._frozen.append(frozen)

    def has_heard(self, name: str) -> bool:
        """Whether the joint was ever reported."""
        return self.history.latest(name) is not None

    def pose(self, names: Iterable[str]) -> dict[str, float]:
        """The measured positions.

        Raises:
            NotReady: A joint was never reported, or not lately, or is reported frozen.
        """
        topic, now, pose = self._inbox.subscription.topic_name, time.monotonic(), {}
        for name in names:
            if (latest := self.history.latest(name)) is None:
                heard = ", ".join(self.history.names[:30]) or "nothing"
                raise NotReady(
                    f"No joint states for {name} on {topic} (heard: {heard}). "
                    "Start the driver, or remap joint_states."
                )
            pose[name], age = latest[0], now - latest[1]
            if age > self.history.max_age:
                raise NotReady(
                    f"The joint states are stale: nothing new for {name} on {topic} "
                    f"in {age:.1f} s. Check the driver."
                )
            if any(name in frozen for frozen in self._frozen):
                raise NotReady(
                    f"The joint states are frozen: {topic} has new stamps, but missed a movement "
                    f"of {name}'s arm. Remap joint_states to the driver's own topic, or restart "
                    "what publishes it."
                )
        return pose

    def steady_pose(self, names: Iterable[str]) -> dict[str, float]:
        """As `pose`, with the noise averaged out of joints that hardly move."""
        pose = self.pose(names)
        return pose | self.history.steady_pose(pose)

    def resting_pose(self, names: Iterable[str]) -> dict[str, float]:
        """As `steady_pose`, and NotReady too if a joint moves."""
        pose = self.steady_pose(names)
        for name, observed in self.history.speeds(pose, RESTING_WINDOW).items():
            if math.isinf(observed):
                raise NotReady(f"{name} is heard too briefly to tell whether it rests. Ask again.")
            if (speed := max(observed, self.history.reported_speed(name))) > RESTING_SPEED:
                raise NotReady(
                    f"The arm is moving: {name} turns at {speed:.2f} rad/s, "
                    f"above {RESTING_SPEED}. Let it come to rest and ask again."
                )
        return pose

    def _last_pose(self, names: Iterable[str]) -> dict[str, float]:
        return {name: latest[0] for name in names if (latest := self.history.latest(name))}
