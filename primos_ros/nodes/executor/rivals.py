"""Telling a second server or executor from a killed one, which ROS lists for another 20 s."""

import math
import os
import time

from std_msgs.msg import String

from primos_ros.errors import NotReady
from primos_ros.nodes.common.base import PrimosNode
from primos_ros.nodes.common.inbox import Inbox

SILENT_SECONDS = 1.0


class Rivalry:
    """Whoever else is listed counts as alive, until it has had a second to show so and did not."""

    def __init__(self) -> None:
        self._listed, self._looked, self._alive = 0, -math.inf, -math.inf

    def update(self, listed: int, heard: bool) -> None:
        """How many the ROS graph lists, and whether more than one of them has just spoken."""
        now = time.monotonic()
        # While we did not listen, nobody could show themselves. Those written off stay so.
        unwatched = self.present and now - self._looked > SILENT_SECONDS / 2
        if heard or listed > self._listed or unwatched:
            self._alive = now
        self._listed, self._looked = listed, now

    @property
    def present(self) -> bool:
        """Whether there may be more than one."""
        return self._listed > 1 and self._looked - self._alive < SILENT_SECONDS


class OtherExecutors:
    """Executors that lay claim to one name: a node's or a controller's. They greet each other."""

    def __init__(self, node: PrimosNode, name: str) -> None:
        self._node, self._name, self._topic = node, name, f"{name}/_primos_executors"
        self._greeting, self._rivalry = String(data=os.urandom(8).hex()), Rivalry()
        self._publisher = node.create_publisher(String, self._topic, 1)
        self._inbox = Inbox.open(node, String, self._topic, depth=20)

    def poll(self) -> None:
        """Greet any others, and listen for them."""
        listed = self._node.count_publishers(self._topic)
        if listed > 1:
            self._publisher.publish(self._greeting)
        greetings = {each.data for each in self._inbox.drain()}
        self._rivalry.update(listed, bool(greetings - {self._greeting.data}))

    def require_none(self) -> None:
        """Raise NotReady if there is another."""
        if self._rivalry.present:
            raise NotReady(
                f"A second executor claims {self._name}, so neither could answer for the arm. "
                "End one of them."
            )
