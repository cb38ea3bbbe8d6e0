"""Where each joint is, how fast it moves, and how long ago we heard of it."""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass

from rclpy.node import Node
from sensor_msgs.msg import JointState

from primos_ros.errors import NotReady
from primos_ros.nodes.common.inbox import Inbox
from primos_ros.nodes.common.messages import seconds

RESTING_SPEED = 0.05  # rad/s; above the noise of a differentiated encoder
SPEED_WINDOW = 0.04  # s between the two positions that give a speed


@dataclass
class _Joint:
    position: float
    heard: float
    stamp: float
    anchor: tuple[float, float]  # an earlier (time, position)
    reported_speed: float = 0.0
    observed_speed: float = math.inf  # velocities may be absent, NaN or constant zeros


class JointStates:
    """Follows `joint_states` by name, from any number of publishers."""

    def __init__(self, node: Node, max_age: float) -> None:
        self._inbox = Inbox.open(node, JointState, "joint_states", depth=200)
        self._max_age = max_age
        self._joints: dict[str, _Joint] = {}

    def poll(self) -> None:
        """Take in what has arrived."""
        newest: dict[frozenset[str], JointState] = {}
        for message in self._inbox.drain():
            if len(message.position) == len(message.name):
                newest[frozenset(message.name)] = message
        now = time.monotonic()
        for message in sorted(newest.values(), key=lambda each: seconds(each.header.stamp)):
            stamp = seconds(message.header.stamp)
            velocities = message.velocity
            if len(velocities) != len(message.name):
                velocities = [math.nan] * len(message.name)
            for name, position, velocity in zip(
                message.name, message.position, velocities, strict=True
            ):
                if math.isfinite(position):
                    self._update(name, position, velocity, stamp, now)

    def _update(
        self, name: str, position: float, velocity: float, stamp: float, now: float
    ) -> None:
        joint, sampled = self._joints.get(name), stamp or now
        if joint is not None and stamp and stamp == joint.stamp:
            return  # a driver that repeats its last sample has lost the arm
        if joint is None or now - joint.heard > self._max_age or sampled < joint.anchor[0]:
            self._joints[name] = _Joint(position, now, stamp, (sampled, position))
            return
        joint.position, joint.heard, joint.stamp = position, now, stamp
        joint.reported_speed = 0.0 if math.isnan(velocity) else abs(velocity)
        elapsed = sampled - joint.anchor[0]
        if elapsed >= SPEED_WINDOW:
            joint.observed_speed = abs(position - joint.anchor[1]) / elapsed
            joint.anchor = (sampled, position)

    def has_heard(self, name: str) -> bool:
        """Whether the joint was ever reported."""
        return name in self._joints

    def pose(self, names: Iterable[str]) -> dict[str, float]:
        """The measured positions.

        Raises:
            NotReady: A joint was never reported, or not lately.
        """
        topic, now, pose = self._inbox.subscription.topic_name, time.monotonic(), {}
        for name in names:
            joint = self._joints.get(name)
            if joint is None:
                heard = ", ".join(list(self._joints)[:30]) or "nothing"
                raise NotReady(
                    f"No joint states for {name} on {topic} (heard: {heard}). "
                    "Start the driver, or remap joint_states."
                )
            if now - joint.heard > self._max_age:
                raise NotReady(
                    f"The joint states are stale: nothing new for {name} on {topic} "
                    f"in {now - joint.heard:.1f} s. Check the driver."
                )
            pose[name] = joint.position
        return pose

    def resting_pose(self, names: Iterable[str]) -> dict[str, float]:
        """As `pose`, and NotReady too if a joint moves."""
        pose = self.pose(names)
        for name in pose:
            joint = self._joints[name]
            if math.isinf(joint.observed_speed):
                raise NotReady(f"{name} is heard too briefly to tell whether it rests. Ask again.")
            speed = max(joint.reported_speed, joint.observed_speed)
            if speed > RESTING_SPEED:
                raise NotReady(
                    f"The arm is moving: {name} turns at {speed:.2f} rad/s, above "
                    f"{RESTING_SPEED}. Let it come to rest and ask again."
                )
        return pose
