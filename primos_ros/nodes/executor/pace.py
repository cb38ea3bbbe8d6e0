"""ROS time against the wall clock. In a simulator it may race, crawl or stand still."""

import time
from collections.abc import Callable

from primos_ros.nodes.common.base import PrimosNode

FROZEN_SECONDS = 2.0
SLOWEST = 0.02  # of real time; bounds waits on a simulator that crawls


class Pace:
    """Measures how fast ROS time runs."""

    def __init__(self, node: PrimosNode) -> None:
        self._node, self._rate = node, 1.0
        self._reading = self._change = (node.now(), time.monotonic())

    def poll(self) -> None:
        """Read both clocks."""
        (last, last_wall), now, wall = self._reading, self._node.now(), time.monotonic()
        if now != self._change[0]:
            self._change = (now, wall)
        if wall - last_wall >= 0.1:
            # The first message on /clock is a jump from zero, not a rate.
            self._rate = (now - last) / (wall - last_wall) if last else 1.0
            self._reading = (now, wall)

    @property
    def frozen(self) -> bool:
        """Whether ROS time stands still."""
        then, wall = self._change
        return time.monotonic() - wall > FROZEN_SECONDS and self._node.now() == then

    def lead(self, wall_seconds: float) -> float:
        """A span of ROS time that lasts at least `wall_seconds`."""
        return wall_seconds * max(self._rate, 1.0)

    def deadline(self, seconds: float) -> Callable[[], bool]:
        """Tells when `seconds` have passed on both clocks, or ROS time will not get that far."""
        began, began_wall = self._node.now(), time.monotonic()

        def passed() -> bool:
            wall = time.monotonic() - began_wall
            hopeless = self.frozen or wall * SLOWEST > seconds
            return wall > seconds and (hopeless or not 0 <= self._node.now() - began < seconds)

        return passed
