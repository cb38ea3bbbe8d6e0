"""The `scale` topic, tared before a movement and read after it."""

import math
import time
from collections.abc import Callable

from rclpy.node import Node
from std_msgs.msg import Float64

from primos_ros.nodes.common.inbox import Inbox
from primos_ros.pouring.scale import Scale

SILENT_SECONDS = 2.0  # wall time
PATIENCE = 5.0  # ROS time for a reading to settle
WALL_PATIENCE = 60.0  # the same bound, for a simulator that crawls


class Weighing:
    """`tare` and `weigh` return a condition to wait on, for at most WALL_PATIENCE.

    The condition holds as soon as the answer is known: settled, silent or restless.

    Attributes:
        grams: After `weigh`, the amount poured; None if either reading is missing.
    """

    def __init__(self, node: Node, now: Callable[[], float]) -> None:
        self._inbox = Inbox.open(node, Float64, "scale", depth=100)
        self._now, self._scale = now, Scale()
        self._heard = -math.inf
        self._tared = False
        self.grams: float | None = None

    @property
    def alive(self) -> bool:
        """Whether a scale has spoken lately."""
        return time.monotonic() - self._heard < SILENT_SECONDS

    def poll(self) -> None:
        """Take in the readings that have arrived."""
        for message in self._inbox.drain():
            self._scale.add(self._now(), message.data)
            self._heard = time.monotonic()

    def tare(self) -> Callable[[], bool]:
        """Begin to tare. A scale that has been steady lately is tared at once."""
        self._tared, self.grams = False, None

        def read(began: float) -> bool:
            self._tared = self._scale.tare(since=began - 2 * SILENT_SECONDS)
            return self._tared

        return self._patiently(read)

    def weigh(self) -> Callable[[], bool]:
        """Begin to weigh, from readings that are yet to come."""

        def read(began: float) -> bool:
            self.grams = self._scale.poured(since=began)
            return self.grams is not None

        return self._patiently(read) if self._tared else lambda: True

    def _patiently(self, read: Callable[[float], bool]) -> Callable[[], bool]:
        began = self._now()

        def known() -> bool:
            self.poll()
            return not self.alive or read(began) or self._now() - began > PATIENCE

        return known
