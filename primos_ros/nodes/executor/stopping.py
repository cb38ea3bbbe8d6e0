"""Ending every goal at the controllers, whoever sent it, and measuring that the arms rest."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import MotionFailed, NotReady
from primos_ros.nodes.executor.arm_controller import ArmController
from primos_ros.nodes.executor.hardware import Hardware

REST_SECONDS = 0.2
REST_SPEED = 0.01  # rad/s; a movement at a low scaling factor is hardly faster
COASTING_SECONDS = 0.5  # after its goals have ended, for a controller that slows down by itself
_HOLD_SECONDS = 0.2


class _Stop:
    """One arm on its way to rest."""

    def __init__(self, hardware: Hardware, controller: ArmController, override: bool) -> None:
        self._hardware, self._controller, self._override = hardware, controller, override
        self._ended: float | None = None  # on the joint states' clock
        controller.action.end_goals()

    def doubt(self) -> str:
        """Why the arm is not known to be at rest; empty once it is."""
        controller, states = self._controller, self._hardware.states
        names = controller.joint_names
        try:
            pose = states.pose(names)
        except NotReady as error:
            return f"It is not known whether the arm still moves. {error}"
        now = states.history.last_time(names)
        if not controller.goals_ended:
            self._ended = None
        elif self._ended is None or now < self._ended:
            self._ended = now
        watched = 0.0 if self._ended is None else now - self._ended
        speeds = states.history.speeds(names, REST_SECONDS)
        fastest = max(speeds, key=speeds.__getitem__)
        if REST_SPEED < speeds[fastest] < math.inf:
            if self._override and watched > COASTING_SECONDS:
                self._hold(pose)
            return f"The arm still moves: {fastest} turns at {speeds[fastest]:.2f} rad/s."
        if watched < REST_SECONDS / 2 or math.isinf(speeds[fastest]):
            return f"The arm may still move: {controller.name} does not answer a cancel."
        return ""

    def _hold(self, pose: dict[str, float]) -> None:
        """A trajectory sent by topic has no goal to cancel, but a goal replaces it."""
        self._override, zeros = False, np.zeros((1, len(pose)))
        here = Trajectory(
            np.array([_HOLD_SECONDS]), np.array([[*pose.values()]]), zeros, zeros, tuple(pose)
        )
        self._controller.send(here, stamp=0.0).cancel()


async def come_to_rest(
    hardware: Hardware,
    controllers: Sequence[ArmController],
    patience: float,
    *,
    override: bool = True,
    observe: Callable[[], None] = lambda: None,
) -> None:
    """Return once these controllers have no goal and their arms have been measured at rest.

    Args:
        patience: In s. A controller that has not answered by then is asked until it does.
        override: Whether an arm that goes on moving without a goal is sent one that holds it.
        observe: Called before each look at the arms.

    Raises:
        MotionFailed: An arm still moves, or may.
    """
    stops, doubts = [_Stop(hardware, each, override) for each in controllers], [""]
    overdue = hardware.pace.deadline(patience)

    def settled() -> bool:
        hardware.states.poll()
        observe()
        doubts[:] = filter(None, [stop.doubt() for stop in stops])
        return not doubts or overdue()

    await hardware.waits.until(settled, math.inf)
    if doubts:
        raise MotionFailed(
            f"{doubts[0]} Keep clear, and use the robot's emergency stop if it moves."
        )
