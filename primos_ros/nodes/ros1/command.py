"""What a ROS 1 trajectory controller commands, and halting it without a goal."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.motion.curves.braking import brake
from primos_ros.motion.curves.interpolation import Spline
from primos_ros.motion.curves.progress import locate
from primos_ros.motion.robot.limits import Limits
from primos_ros.nodes.ros1.clock import RemoteClock
from primos_ros.nodes.ros1.wire import messages
from primos_ros.nodes.ros1.wire.peer import Peer
from primos_ros.nodes.ros1.wire.tcpros import Header

FRESH_SECONDS = 0.5
BRAKE_LEAD = 0.15  # s for braking to be computed and to arrive before it departs from the movement
SAME_SPEED = 0.1  # rad/s
STILL = 1e-9  # rad/s


@dataclass(frozen=True)
class State:
    """A controller's cycle. `stamp` is on its clock, in ns; `heard` on our monotonic one."""

    stamp: int
    heard: float
    joint_names: list[str]
    desired: Any
    actual: Any

    @property
    def moving(self) -> bool:
        """Whether the command moves."""
        return bool(np.any(np.abs(self.desired.velocities) > STILL))

    def commanded(self, names: Sequence[str]) -> tuple[Array, Array]:
        """The desired positions and velocities of these joints."""
        order = [self.joint_names.index(name) for name in names]
        return self.desired.positions[order], self.desired.velocities[order]


@dataclass(frozen=True)
class Course:
    """What a controller was asked to follow from about `start` on, in our wall time.

    `trajectory` is None unless every point has velocities and accelerations.
    """

    trajectory: Trajectory | None
    start: float


class Command:
    """A controller's `state` and `command` topics. `heard` is called after each state.

    Attributes:
        server: The ROS 1 node that the last state came from.
    """

    def __init__(
        self,
        peer: Peer,
        controller: str,
        clocks: defaultdict[str, RemoteClock],
        heard: Callable[[], object] = lambda: None,
    ) -> None:
        self._clocks, self._heard, self.server = clocks, heard, ""
        self._state: State | None = None
        self.states = peer.subscribe(f"{controller}/state", messages.kind(messages.STATE), self._on)
        self.commands = peer.advertise(f"{controller}/command", messages.kind(messages.TRAJECTORY))

    @property
    def state(self) -> State | None:
        """The newest state; None if there was none lately, as from a controller that is stopped."""
        state = self._state
        return state if state and time.monotonic() - state.heard < FRESH_SECONDS else None

    @property
    def clock(self) -> RemoteClock:
        """The clock on which the controller reads stamps."""
        return self._clocks[self.server]

    def hold(self) -> None:
        """Stop at once. Unlike cancelling, this works on a goal that has been aborted."""
        self.send(messages.trajectory([], []))

    def send(self, trajectory: Any) -> None:
        """Replace whatever is being followed."""
        self.commands.publish(messages.encode(trajectory))

    def _on(self, data: bytes, header: Header) -> None:
        arrival, message = time.time_ns(), messages.decode(messages.STATE, data)
        names, desired, actual = message.joint_names, message.desired, message.actual
        if {len(desired.positions), len(desired.velocities), len(actual.positions)} != {len(names)}:
            raise ValueError("the controller's state lacks positions or velocities")
        stamp = messages.stamp_of(data)
        self.server = header["callerid"]
        self.commands.expect(self.server)
        self.clock.observe(stamp, arrival)
        self._state = State(stamp, time.monotonic(), names, desired, actual)
        self._heard()


def halt(courses: Mapping[Command, Course], limits: Limits) -> float:
    """Brake along the paths, or else hold. Returns the seconds until every command is at rest."""
    # Arms on one time axis were checked against each other, so they brake as one.
    groups: defaultdict[bytes, dict[Command, Trajectory]] = defaultdict(dict)
    starts = {}
    for command, course in courses.items():
        if course.trajectory is not None and (start := _start(command, course)) is not None:
            groups[course.trajectory.times.tobytes()][command] = course.trajectory
            starts[command] = start
        else:
            command.hold()
    longest = 0.0
    for parts in groups.values():
        reached = time.monotonic() - min(starts[command][1] for command in parts)
        braking = brake(_joined(list(parts.values())), reached + BRAKE_LEAD, limits)
        for command, part in parts.items():
            if braking is None:
                command.hold()
                continue
            columns = [braking.joint_names.index(name) for name in part.joint_names]
            states = (each[:, columns] for each in _arrays(braking))
            points = zip(braking.times, *states, strict=True)
            command.send(messages.trajectory(part.joint_names, points, starts[command][0]))
            longest = max(longest, float(braking.times[-1]) - reached)
    return longest


def _start(command: Command, course: Course) -> tuple[int, float] | None:
    """When a moving command began its course: on its own clock, and on our monotonic one."""
    state, trajectory = command.state, course.trajectory
    if state is None or trajectory is None or not state.moving:
        return None
    positions, velocities = state.commanded(trajectory.joint_names)
    reached = locate(trajectory, positions, velocities, time.time() - course.start)
    if reached is None or not math.isfinite(reached):
        return None
    # Something else may be slowing it along the same path already.
    if np.abs(Spline.through(trajectory)(reached)[1] - velocities).max() > SAME_SPEED:
        return None
    return state.stamp - round(reached * 1e9), state.heard - reached


def _arrays(trajectory: Trajectory) -> tuple[Array, Array, Array]:
    return trajectory.positions, trajectory.velocities, trajectory.accelerations


def _joined(parts: Sequence[Trajectory]) -> Trajectory:
    positions, velocities, accelerations = map(np.hstack, zip(*map(_arrays, parts), strict=True))
    names = tuple(name for part in parts for name in part.joint_names)
    return Trajectory(parts[0].times, positions, velocities, accelerations, names)
