"""The executor's robot as the place where a task's movements happen."""

from collections.abc import Callable, Iterable

import numpy as np

from primos_ros.demos import Trajectory
from primos_ros.errors import NotReady
from primos_ros.motion import Planner, Spline
from primos_ros.nodes.common.signals import TopicSignal
from primos_ros.nodes.executor.hardware import Hardware
from primos_ros.nodes.executor.motion import Motion
from primos_ros.tasks.rig import MAX_WAIT, Track, differentiated

START_DRIFT = 0.005  # rad that a joint may move while the plan is made


class HardwareRig:
    """A Rig on the controllers and topics of a running robot.

    Args:
        topics: Those of the task's signals, which are listened to from the start.
        check: Raises once the present request has to end.

    Attributes:
        motion: The present or last move of this request.
    """

    def __init__(
        self, hardware: Hardware, topics: Iterable[str], check: Callable[[], None]
    ) -> None:
        self._hardware, self._check = hardware, check
        self._signals: dict[str, TopicSignal] = {}
        for topic in topics:
            self.signal(topic)
        self.pose: dict[str, float] = {}
        self.track = Track()
        self.motion: Motion | None = None

    def poll(self) -> None:
        """Take in the signals' readings."""
        for signal in self._signals.values():
            signal.poll()

    def begin(self, planner: Planner) -> None:
        self.track, self.motion = Track(), None
        self._hardware.require_ready(planner.joint_names)

    def now(self) -> float:
        return self._hardware.node.now()

    def signal(self, name: str) -> TopicSignal:
        if name not in self._signals:
            self._signals[name] = TopicSignal(self._hardware.node, name, self.now)
        return self._signals[name]

    async def resting_pose(self) -> dict[str, float]:
        self.pose = await self._hardware.when_passing(self._hardware.resting_pose)
        return self.pose

    async def move(self, trajectory: Trajectory) -> None:
        self._check()
        if self.motion is None:
            self._require_no_drift()
        motion = self.motion = Motion(self._hardware, trajectory, self.pose)
        track = self.track
        try:
            await motion.run(self._check)
        finally:
            track.sent |= motion.sent
            track.tracking_error = max(track.tracking_error, motion.tracking_error)
        times = np.linspace(0, trajectory.times[-1], 200)
        track.paths.append(
            differentiated(times, Spline.through(trajectory)(times)[0], trajectory.joint_names)
        )

    async def until(self, condition: Callable[[], object]) -> None:
        def over() -> object:
            self._check()
            return condition()

        await self._hardware.waits.until(over, MAX_WAIT)

    def _require_no_drift(self) -> None:
        """The first waypoint is commanded at once, so any drift since planning would be a step."""
        for name, position in self._hardware.resting_pose().items():
            if abs(position - self.pose.get(name, np.inf)) > START_DRIFT:
                raise NotReady(f"The arm is moving: {name} moved during planning. Ask again.")
