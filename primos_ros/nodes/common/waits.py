"""Bounded waits for coroutines in a single-threaded node."""

import time
from collections.abc import Callable

from rclpy.task import Future

from primos_ros.nodes.common.base import PrimosNode


class Waits:
    """Conditions are looked at again on `notify`, which the node calls at least every tick."""

    def __init__(self, node: PrimosNode) -> None:
        self._node = node
        self._event: Future | None = None

    async def until(self, condition: Callable[[], object], timeout: float) -> bool:
        """Wait for `condition`, which may raise. False after `timeout` seconds of wall time."""
        deadline = time.monotonic() + timeout
        while not condition():
            if time.monotonic() > deadline:
                return False
            if self._event is None:
                self._event = Future()
            await self._event
        return True

    def notify(self) -> None:
        """Something changed."""
        event, self._event = self._event, None
        if event is not None:
            event.set_result(None)
            self._node.wake()
