"""Every joint state on a topic, from reliable and best-effort publishers alike."""

import math
import time
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from primos_ros.nodes.common.inbox import Inbox

QUEUE = 20_000
RESEND_SECONDS = 10.0  # by which a message's reliable copy may trail the other one


class JointStateInput:
    """One subscription for each reliability on offer, since only a reliable one gets resends.

    Attributes:
        heard: When the last message came, on the monotonic clock.
    """

    def __init__(self, node: Node, topic: str) -> None:
        self._node, self._topic = node, topic
        self.topic_name = node.resolve_topic_name(topic)
        self.heard = -math.inf
        self._inboxes: dict[ReliabilityPolicy, Inbox] = {}
        self._seen_once: OrderedDict[int, float] = OrderedDict()  # with the time of arrival

    def match_publishers(self, *, idle: bool) -> None:
        """Subscribe for new publishers. Subscriptions are dropped only while `idle`."""
        publishers = self._node.get_publishers_info_by_topic(self.topic_name)
        reliable, best_effort = ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT
        offered = {
            reliable if publisher.qos_profile.reliability == reliable else best_effort
            for publisher in publishers
        } or {best_effort}
        for reliability in offered - self._inboxes.keys():
            qos = QoSProfile(depth=QUEUE, reliability=reliability)
            self._inboxes[reliability] = Inbox(
                self._node.create_subscription(
                    JointState, self._topic, lambda _: None, qos, raw=True
                )
            )
        if idle:
            # The late copy of a message from before a recording must not land in its middle.
            expired = time.monotonic() - RESEND_SECONDS
            while next(iter(self._seen_once.values()), math.inf) < expired:
                self._seen_once.popitem(last=False)
            for reliability in self._inboxes.keys() - offered:
                self._node.destroy_subscription(self._inboxes.pop(reliability).subscription)

    def drain(self) -> Iterator[tuple[bytes, float]]:
        """The waiting messages, serialized, each once, with its arrival on the monotonic clock."""
        now = time.monotonic()
        offset = now - time.time()
        batch = [taken for inbox in self._inboxes.values() for taken in inbox.drain_with_info()]
        if len(self._inboxes) > 1:  # a reliable publisher reaches both
            batch = sorted(filter(self._is_new, batch), key=lambda t: t[1]["source_timestamp"])
        for data, info in batch:
            self.heard = now
            received = info["received_timestamp"]  # wall time; zero where the middleware keeps none
            yield data, received * 1e-9 + offset if received else now

    def _is_new(self, taken: tuple[bytes, dict[str, Any]]) -> bool:
        key = hash((taken[0], taken[1]["source_timestamp"]))
        if self._seen_once.pop(key, None) is None:
            self._seen_once[key] = time.monotonic()
        return key in self._seen_once
