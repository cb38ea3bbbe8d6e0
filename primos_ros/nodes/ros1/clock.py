"""A ROS 1 node's clock, which may be another computer's or may count from its boot."""

import threading

SECOND = 10**9
WINDOW = 2 * SECOND
JUMP = SECOND // 10
SLEW = 400_000  # in each window: twice the drift between two poor crystals


class RemoteClock:
    """Follows the offset that makes a node's stamps ours. All times are in nanoseconds.

    No message arrives before it was stamped, so the quickest one tells the offset best.

    Attributes:
        offset: Our time less theirs; None before the first stamp.
        users: While there are any, the offset changes only if a clock jumps. A goal that continues
            a movement has to be converted exactly as the feedback that it was made from.
    """

    def __init__(self) -> None:
        self.offset: int | None = None
        self.users: set[object] = set()
        self._lock = threading.Lock()
        self._newest = 0
        self._window: tuple[int, int] | None = None  # its first stamp and arrival
        self._quickest = 0

    def observe(self, stamp: int, arrival: int) -> int:
        """Learn from a message, and return its stamp in our time. Zero stays zero."""
        if not stamp:
            return 0
        with self._lock:
            delay = arrival - stamp
            if self.offset is None or delay < self.offset - JUMP * bool(self.users):
                self.offset = delay
            if stamp != self._newest:  # a repeated stamp has to stay stale
                self._newest = stamp
                self.offset += self._rise(stamp, arrival, self.offset)
            return stamp + self.offset

    def _rise(self, stamp: int, arrival: int, offset: int) -> int:
        """By how much to raise the offset, since a whole window of messages came late."""
        if self._window is None or arrival < self._window[1]:
            self._window, self._quickest = (stamp, arrival), arrival - stamp
        self._quickest = min(self._quickest, arrival - stamp)
        theirs, ours = stamp - self._window[0], arrival - self._window[1]
        if ours < WINDOW:
            return 0
        self._window, late = None, max(self._quickest - offset, 0)
        if late > JUMP:
            return late if abs(theirs - ours) < JUMP else 0  # or it is a backlog, being caught up
        return 0 if self.users else min(late, SLEW)
