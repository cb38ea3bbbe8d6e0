"""Subscriptions that are read in batches.

rclpy rebuilds its whole wait set for every message, which at 1 kHz costs a third of a core.
Taking the queue's content a few times a second costs a fraction of that.
"""

from collections.abc import Iterator
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from primos_ros.nodes.common.rclpy_private import take_messages, unschedule


class Inbox:
    """A subscription that the executor leaves alone."""

    def __init__(self, subscription: Subscription) -> None:
        unschedule(subscription)
        self.subscription = subscription

    @classmethod
    def open(cls, node: Node, message_type: Any, topic: str, depth: int) -> "Inbox":
        """Subscribe as volatile and best effort, which matches every publisher."""
        qos = QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        return cls(node.create_subscription(message_type, topic, lambda message: None, qos))

    @classmethod
    def latched(cls, node: Node, message_type: Any, topic: str) -> "Inbox":
        """Subscribe to the newest message, even if it was published before."""
        qos = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        return cls(node.create_subscription(message_type, topic, lambda message: None, qos))

    def drain(self) -> Iterator[Any]:
        """The waiting messages, oldest first; at most one queue's worth."""
        return (message for message, _ in self.drain_with_info())

    def drain_with_info(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        """As `drain`, each message with the middleware's record of it."""
        return take_messages(self.subscription)
