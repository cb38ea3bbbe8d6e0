"""Where movements happen and are measured: MuJoCo in this process, or the executor's robot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos import Trajectory
from primos_ros.motion import Plan, Planner, Stroke

MAX_WAIT = 60.0  # s


class Signal(Protocol):
    """A stream of numbers, such as a scale's readings."""

    @property
    def alive(self) -> bool:
        """Whether it has spoken lately."""

    def drain(self) -> list[tuple[float, float]]:
        """The readings since the last call, oldest first: each one's time and value."""


def differentiated(times: Array, positions: Array, joint_names: tuple[str, ...]) -> Trajectory:
    """A measured movement, from its (T,) increasing times and (T, d) positions."""
    velocities = np.gradient(positions, times, axis=0)
    accelerations = np.gradient(velocities, times, axis=0)
    return Trajectory(times, positions, velocities, accelerations, joint_names)


@dataclass(eq=False)
class Track:
    """What the arm has done for the present request. It is filled in after a failure too.

    Attributes:
        plan: What is being performed; None while parking.
        may_be_slowed: If not, a controller that scales its speed ends the request at once.
        sent: Whether a controller took a movement on.
        ended: Whether the last move is over, so that only measuring is left.
        tracking_error: The largest difference of measured and commanded position, in rad.
        slowing: By how much the controller itself stretched the time, as a speed slider does.
        paths: Each move as it was measured, on the time axis of its waypoints.
    """

    plan: Plan | None = None
    may_be_slowed: bool = True
    sent: bool = False
    ended: bool = False
    tracking_error: float = 0.0
    slowing: float = 1.0
    paths: list[Trajectory] = field(default_factory=list)

    def path(self, since: float) -> Trajectory:
        """All moves in a row, without the first `since` seconds, starting at time 0."""
        starts = np.cumsum([0.0, *(path.times[-1] for path in self.paths)])
        times = np.concatenate(
            [path.times + start for path, start in zip(self.paths, starts, strict=False)]
        )
        kept = (times >= min(since, times[-1])) & (np.diff(times, prepend=-np.inf) > 0)
        positions, velocities, accelerations = (
            np.concatenate([getattr(path, name) for path in self.paths])[kept]
            for name in ("positions", "velocities", "accelerations")
        )
        times = times[kept] - times[kept][0]
        return Trajectory(times, positions, velocities, accelerations, self.paths[0].joint_names)


class Rig(Protocol):
    """An arm, a clock and signals. Every wait raises once the request has to end, as on `stop`."""

    track: Track

    def begin(self, planner: Planner) -> None:
        """Start a new track, for this planner's joints and scene. Raises unless they may move."""

    def now(self) -> float:
        """The robot's time in seconds, simulated or not."""

    def signal(self, name: str) -> Signal:
        """A stream by its topic's name, such as "scale". One that is absent is never alive."""

    async def resting_pose(self) -> dict[str, float]:
        """The position of every joint that is known. Raises NotReady if one moves."""

    def warn(self, sentence: str) -> None:
        """Tell whoever is beside the robot, now and not only in the reply."""

    async def move(self, trajectory: Trajectory, strokes: Sequence[Stroke] = ()) -> None:
        """Follow checked waypoints from where the arm rests, with the grippers' strokes."""

    async def until(self, condition: Callable[[], object]) -> None:
        """Hold the arm and let time pass until `condition` holds, for a minute at most."""
