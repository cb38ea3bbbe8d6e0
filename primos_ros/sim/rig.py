"""A World as the place where a task's movements happen."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos import Trajectory
from primos_ros.motion import Planner, Robot, Stroke
from primos_ros.tasks.rig import MAX_WAIT, Track, differentiated

if TYPE_CHECKING:
    from primos_ros.sim.world import World

READING_SECONDS = 0.05


class SimRig:
    """A Rig in MuJoCo. The world is built when it is first needed, which planning never does.

    Args:
        rest: (d,) where all of the robot's joints stand after a reset.
    """

    def __init__(self, robot: Robot, rest: Array, make_world: Callable[[], "World"]) -> None:
        self._names, self._rest, self._make_world = robot.joint_names, rest, make_world
        self._pose, self._signals = rest, dict[str, "_Readings"]()
        self._openings: dict[str, float] = {}
        self.track = Track()

    @cached_property
    def world(self) -> "World":
        """The simulation, to which a viewer or a film can be attached."""
        return self._make_world()

    def reset(self, seed: int | None = None, **scene: Any) -> None:
        """Put the arms at rest and refill. `scene` is for `World.reset`."""
        self.world.reset(seed, self._rest, **scene)
        self._pose, self._signals, self._openings = self._rest, {}, {}

    def begin(self, planner: Planner) -> None:
        self.track = Track()

    def now(self) -> float:
        return self.world.time

    def signal(self, name: str) -> "_Readings":
        if name not in self._signals:
            self._signals[name] = _Readings(self.world, name)
        return self._signals[name]

    async def resting_pose(self) -> dict[str, float]:
        return dict(zip(self._names, self._pose.tolist(), strict=True)) | self._openings

    def warn(self, sentence: str) -> None:
        pass  # nothing can break here, and the reply has it

    async def move(self, trajectory: Trajectory, strokes: Sequence[Stroke] = ()) -> None:
        world, track = self.world, self.track
        columns = [self._names.index(name) for name in trajectory.joint_names]
        states = [world.positions]

        def note() -> None:
            states.append(world.positions)

        if strokes:
            world.mechanics.fingers.play(strokes)
            self._openings |= {stroke.joint: stroke.target for stroke in strokes}
        world.observers.append(note)
        try:
            track.sent = True
            track.tracking_error = max(track.tracking_error, world.follow(trajectory))
        finally:
            world.observers.remove(note)
        times = world.timestep * np.arange(len(states), dtype=float)
        path = differentiated(times, np.array(states)[:, columns], trajectory.joint_names)
        track.paths.append(path)
        self._pose = self._pose.copy()
        self._pose[columns] = trajectory.positions[-1]

    async def until(self, condition: Callable[[], object]) -> None:
        began = self.now()
        while not condition() and self.now() - began < MAX_WAIT:
            self.world.wait(READING_SECONDS)


class _Readings:
    """A quantity of the world, read whenever somebody asks."""

    def __init__(self, world: "World", name: str) -> None:
        self._world, self._name = world, name

    @property
    def alive(self) -> bool:
        return bool(self.drain())

    def drain(self) -> list[tuple[float, float]]:
        world = self._world
        if world.pearls is None or self._name not in ("scale", "spilt"):
            return []
        value = world.scale_reading if self._name == "scale" else world.spilt_grams
        return [(world.time, value or 0.0)]
