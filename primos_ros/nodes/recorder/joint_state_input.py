"""Every joint state on a topic, from reliable and best-effort publishers alike."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from primos_ros.nodes.common.inbox import Inbox
from primos_ros.nodes.recorder.copies import Sample, Stream

QUEUE = 20_000
RESEND_SECONDS = 10.0  # by which a message's reliable copy may trail the other one
_RELIABLE, _BEST_EFFORT = ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT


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
        self._streams: defaultdict[frozenset[str], Stream] = defaultdict(Stream)

    def match_publishers(self, *, idle: bool) -> None:
        """Subscribe for new publishers. Subscriptions are dropped only while `idle`."""
        publishers = self._node.get_publishers_info_by_topic(self.topic_name)
        offered = {
            _RELIABLE if publisher.qos_profile.reliability == _RELIABLE else _BEST_EFFORT
            for publisher in publishers
        } or {_BEST_EFFORT}
        for reliability in offered - self._inboxes.keys():
            qos = QoSProfile(depth=QUEUE, reliability=reliability)
            self._inboxes[reliability] = Inbox(
                self._node.create_subscription(
                    JointState, self._topic, lambda _: None, qos, raw=True
                )
            )
        if idle:
            for reliability in self._inboxes.keys() - offered:
                self._node.destroy_subscription(self._inboxes.pop(reliability).subscription)

    def discard(self) -> None:
        """Drop the waiting messages unread."""
        self._take()
        self._streams.clear()

    def drain(self, *, last: bool = False) -> Iterator[Sample]:
        """The waiting messages, each once. Unless it is the `last` time, some may wait for more."""
        now = time.monotonic()
        offset, batch = now - time.time(), self._take()
        if mixed := len(self._inboxes) > 1:
            batch.sort(key=lambda taken: taken[1]["source_timestamp"])
        for data, info, reliability in batch:
            message = deserialize_message(data, JointState)
            arrival = info["received_timestamp"]  # wall time; zero where the middleware keeps none
            received = arrival * 1e-9 + offset if arrival else now
            sample = Sample(message, info["source_timestamp"], received)
            if not mixed:
                yield sample
            elif reliability == _RELIABLE:
                yield from self._streams[frozenset(message.name)].add_reliable(sample)
            else:
                yield from self._streams[frozenset(message.name)].add_best_effort(sample)
        for stream in self._streams.values():
            yield from stream.give_up(math.inf if last else now - RESEND_SECONDS)

    def _take(self) -> list[tuple[bytes, dict[str, Any], ReliabilityPolicy]]:
        batch = [
            (data, info, reliability)
            for reliability, inbox in self._inboxes.items()
            for data, info in inbox.drain_with_info()
        ]
        if batch:
            self.heard = time.monotonic()
        return batch
