"""The scale node: a serial balance's weights on the topic `scale`, in grams."""

import math
import time

from std_msgs.msg import Bool, Float64

from primos_ros.errors import InvalidInput, NotFound
from primos_ros.nodes.common.base import PrimosNode, run_node
from primos_ros.nodes.common.signals import SILENT_SECONDS
from primos_ros.nodes.scale.balance import Balance
from primos_ros.nodes.scale.protocols import PROTOCOLS


class ScaleNode(PrimosNode):
    """Publishes each reading once. Without a new one the topic is silent."""

    def __init__(self) -> None:
        super().__init__("scale")
        self._port = self.parameter("port", "", "The serial port, such as /dev/ttyUSB0.")
        name = self.parameter("protocol", "mt-sics", f"One of {', '.join(PROTOCOLS)}.")
        baud_rate = self.parameter("baud_rate", 0, "0 is the maker's usual one.")
        framing = self.parameter("framing", "", "Such as 8N1 or 7E1; the maker's usual if empty.")
        if not self._port:
            raise InvalidInput("Give the parameter `port`, such as /dev/ttyUSB0.")
        if (protocol := PROTOCOLS.get(name.lower())) is None:
            raise NotFound.among("protocol", name, PROTOCOLS)
        self._balance = Balance(
            self._port, protocol, baud_rate or protocol.baud_rate, framing or protocol.framing
        )
        self._grams = self.create_publisher(Float64, "scale", 10)
        self._stable = self.create_publisher(Bool, "~/stable", 10)
        self._began, self._heard = time.monotonic(), -math.inf

    def tick(self) -> None:
        for grams, stable in self._balance.readings():
            self._heard = time.monotonic()
            self._grams.publish(Float64(data=grams))
            self._stable.publish(Bool(data=stable))
        healthy, message = self.health()
        if not healthy and time.monotonic() - self._began > SILENT_SECONDS:
            self.get_logger().warning(message, throttle_duration_sec=10.0)

    def health(self) -> tuple[bool, str]:
        if time.monotonic() - self._heard < SILENT_SECONDS:
            return True, "Ready."
        cause = self._balance.fault or "it has fallen silent"
        return False, f"No weight from the balance on {self._port}: {cause}."


def main() -> int:
    """Run the node."""
    return run_node(ScaleNode)
