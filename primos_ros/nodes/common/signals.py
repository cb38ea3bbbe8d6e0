"""Topics of plain numbers, such as `scale`, as a task's signals."""

import math
import time
from collections import deque
from collections.abc import Callable

from rclpy.node import Node
from std_msgs.msg import Float64

from primos_ros.nodes.common.inbox import Inbox

SILENT_SECONDS = 2.0  # wall time
KEPT_READINGS = 1000


class TopicSignal:
    """A Signal from a `std_msgs/Float64` topic. A reading is dated when it is polled."""

    def __init__(self, node: Node, topic: str, now: Callable[[], float]) -> None:
        self._inbox, self._now = Inbox.open(node, Float64, topic, depth=100), now
        self._readings: deque[tuple[float, float]] = deque(maxlen=KEPT_READINGS)
        self._heard = -math.inf

    @property
    def alive(self) -> bool:
        """Whether it has spoken lately."""
        return time.monotonic() - self._heard < SILENT_SECONDS

    def poll(self) -> None:
        """Take in what has arrived. Call it often, since that dates the readings."""
        for message in self._inbox.drain():
            self._readings.append((self._now(), message.data))
            self._heard = time.monotonic()

    def drain(self) -> list[tuple[float, float]]:
        """The readings since the last call."""
        self.poll()
        readings = list(self._readings)
        self._readings.clear()
        return readings
