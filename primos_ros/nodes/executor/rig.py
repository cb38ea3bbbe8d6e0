"""The executor's robot as the place where a task's movements happen."""

from collections.abc import Callable, Iterable, Sequence

from primos_ros.demos import Trajectory
from primos_ros.errors import UnsafeMotion
from primos_ros.motion import Planner, Stroke
from primos_ros.nodes.common.signals import TopicSignal
from primos_ros.nodes.executor.gripper import Grippers
from primos_ros.nodes.executor.hardware import Hardware
from primos_ros.nodes.executor.motion import Motion
from primos_ros.tasks.rig import MAX_WAIT, Track

UNSCALED = 0.97  # a controller's clock that runs at least this fast counts as not scaled
SCALING_KNOWN = 0.5  # s into the movement, by when the controller's feedback has shown it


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
        self._grippers, self._robot = Grippers(hardware), hardware.robot
        self.pose: dict[str, float] = {}
        self.track = Track()
        self.motion: Motion | None = None

    def poll(self) -> None:
        """Take in the signals' readings."""
        for signal in self._signals.values():
            signal.poll()

    def begin(self, planner: Planner) -> None:
        self.track, self.motion, self._robot = Track(), None, planner.robot
        self._hardware.require_ready(planner.joint_names)

    def now(self) -> float:
        return self._hardware.node.now()

    def signal(self, name: str) -> TopicSignal:
        if name not in self._signals:
            self._signals[name] = TopicSignal(self._hardware.node, name, self.now)
        return self._signals[name]

    async def resting_pose(self) -> dict[str, float]:
        self.pose = await self._hardware.when_passing(self._hardware.start_pose)
        return self.pose | self._grippers.pose()

    def warn(self, sentence: str) -> None:
        self._hardware.node.get_logger().warning(sentence)

    async def move(self, trajectory: Trajectory, strokes: Sequence[Stroke] = ()) -> None:
        self._check()
        track, grippers = self.track, self._grippers.companions(strokes)
        motion = self.motion = Motion(self._hardware, trajectory, self.pose, self._robot, grippers)
        begins = track.plan.approach_duration if track.plan and not track.paths else 0.0

        def check() -> None:
            self._check()
            if not track.may_be_slowed and motion.elapsed < begins + SCALING_KNOWN:
                _require_unscaled(motion.scaling)

        try:
            await motion.run(check)
        finally:
            track.sent |= motion.sent
            track.tracking_error = max(track.tracking_error, motion.tracking_error)
        track.slowing = max(track.slowing, motion.slowing(min(begins, motion.elapsed)))
        track.paths.append(motion.measured())

    async def until(self, condition: Callable[[], object]) -> None:
        def over() -> object:
            self._check()
            return condition()

        await self._hardware.waits.until(over, MAX_WAIT)


def _require_unscaled(scaling: float | None) -> None:
    if scaling is not None and scaling < UNSCALED:
        raise UnsafeMotion(
            f"Halted before the movement: the controller scales its speed to {scaling:.0%}, which "
            "would change the outcome. Set its speed slider to 100%, or allow slowing "
            "(`--allow-slowing`, or `allow_slowing` in a request).",
            subject="speed scaling",
            value=scaling,
            bound=1.0,
        )
