"""Each message once and in order, though a reliable publisher reaches two subscriptions.

Jazzy's rclpy does not say who sent a message, so those about the same joints form one stream.
"""

from collections import deque
from typing import NamedTuple

from sensor_msgs.msg import JointState


class Sample(NamedTuple):
    """A message, the middleware's stamp of it in ns, and its arrival on the monotonic clock."""

    message: JointState
    sent: int
    received: float


class Stream:
    """Each method returns the samples that are now due."""

    def __init__(self) -> None:
        self._is_reliable = False
        self._ahead = -1  # the newest that was passed on without waiting for a reliable copy
        self._held: deque[Sample] = deque()
        self._awaited: set[int] = set()  # best-effort copies

    def add_best_effort(self, sample: Sample) -> list[Sample]:
        """It may have overtaken a lost message that is still to be sent again."""
        if sample.sent in self._awaited:
            self._awaited.remove(sample.sent)
        elif self._is_reliable:
            self._held.append(sample)
        else:
            self._ahead = sample.sent
            return [sample]
        return []

    def add_reliable(self, sample: Sample) -> list[Sample]:
        """Nothing older can follow it, so what is held from before it is another publisher's."""
        self._is_reliable, due = True, []
        while self._held and self._held[0].sent < sample.sent:
            due.append(self._held.popleft())
        if self._held and self._held[0].sent == sample.sent:
            self._held.popleft()
        else:
            self._awaited.add(sample.sent)
        if sample.sent > self._ahead:
            self._ahead = -1  # for good, as the publisher's clock may be set back
            due.append(sample)
        return due

    def give_up(self, before: float) -> list[Sample]:
        """Wait no longer for reliable copies, if one has been missing since `before`."""
        if not self._held or self._held[0].received >= before:
            return []
        due, self._held = list(self._held), deque()
        self._is_reliable, self._ahead = False, due[-1].sent
        return due
