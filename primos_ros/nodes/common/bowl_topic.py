"""The bowl's place on the topic `bowl`, as a camera's node sends it."""

import math
import time
from collections import deque
from collections.abc import Callable, Collection

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node

from primos_ros.arrays import Array
from primos_ros.errors import NotReady
from primos_ros.nodes.common.inbox import Inbox
from primos_ros.nodes.common.messages import seconds

FRAME = "world"
MAX_AGE = 2.0  # s
SMOOTHING_SECONDS = 0.25  # wall time; a median over it hides a camera's jitter and single slips
MAX_DISTANCE = 20.0  # m; more is millimetres given by mistake


class BowlTopic:
    """Poses of the point of the table under the bowl's centre. Their orientation is not used.

    Args:
        now: The clock of the messages' stamps. A zero stamp counts as the time of arrival.
        frames: The names of the scene's frame.
    """

    def __init__(
        self,
        node: Node,
        now: Callable[[], float],
        max_age: float = MAX_AGE,
        frames: Collection[str] = (FRAME,),
    ) -> None:
        self._inbox = Inbox.open(node, PoseStamped, "bowl", depth=20)
        self._now, self._max_age, self._frames = now, max_age, frames
        self._recent: deque[tuple[float, Array]] = deque()
        self.forget()

    def forget(self) -> None:
        """Become as if nothing had been heard."""
        self._heard, self._fault = -math.inf, ""
        self._recent.clear()

    @property
    def alive(self) -> bool:
        """Whether a usable pose has come lately."""
        return not self._fault and time.monotonic() - self._heard <= self._max_age

    def poll(self) -> None:
        """Take in what has arrived."""
        for message in self._inbox.drain():
            point = message.pose.position
            place = np.array([point.x, point.y, point.z])
            self._heard, self._fault = time.monotonic(), self._fault_of(message, place)
            if not self._fault:
                self._recent.append((self._heard, place))
                while self._recent[0][0] < self._heard - SMOOTHING_SECONDS:
                    self._recent.popleft()

    def smoothed(self) -> Array | None:
        """(3,) the median of the last usable places, however old; None before the first."""
        places = [place for _, place in self._recent]
        return np.asarray(np.median(places, axis=0)) if places else None

    @property
    def unrest(self) -> float:
        """How far the last usable place lies from the `smoothed` one, in m."""
        place = self.smoothed()
        return 0.0 if place is None else float(np.linalg.norm(self._recent[-1][1] - place))

    def position(self) -> Array | None:
        """(3,) where the bowl is now; None if the topic has never spoken.

        Raises:
            NotReady: The last pose is stale, not finite or in another frame.
        """
        self.poll()
        if self._heard > -math.inf and not self.alive:
            silent = f"has been silent for {time.monotonic() - self._heard:.1f} s"
            topic = self._inbox.subscription.topic_name
            raise NotReady(f"The bowl's place is not known: {topic} {self._fault or silent}.")
        return self.smoothed()

    def _fault_of(self, message: PoseStamped, place: Array) -> str:
        frame, stamp = message.header.frame_id, seconds(message.header.stamp)
        if frame.removeprefix("/") not in self._frames:
            return f"gives it in the frame {frame[:64]!r}, and the scene's frame is {FRAME!r}"
        if not np.isfinite(place).all():
            return "gives a position that is not finite"
        if np.abs(place).max() > MAX_DISTANCE:
            return f"gives {place.round(1).tolist()}, which cannot be metres"
        if stamp and abs(age := self._now() - stamp) > self._max_age:
            if age > 0:
                return f"gives a stale pose, stamped {age:.1f} s ago"
            return f"gives a pose stamped {-age:.1f} s ahead, so its clock differs from ours"
        return ""
