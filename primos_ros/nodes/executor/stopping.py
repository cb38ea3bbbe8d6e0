"""Ending every goal at the controllers, whoever sent it, and measuring that the arms rest."""

import math
from collections.abc import Callable, Sequence

from primos_ros.errors import MotionFailed, NotReady
from primos_ros.nodes.executor.arm_controller import ArmController, SentGoal
from primos_ros.nodes.executor.hardware import Hardware

REST_SECONDS = 0.2
REST_SPEED = 0.01  # rad/s; a movement at a low scaling factor is hardly faster
COASTING_SECONDS = 0.5  # after its goals have ended, for a controller that slows down by itself


class _Stop:
    """One arm on its way to rest."""

    def __init__(self, hardware: Hardware, controller: ArmController, override: bool) -> None:
        self._hardware, self._controller, self._override = hardware, controller, override
        self._ended: float | None = None  # on the joint states' clock
        self._holding: SentGoal | None = None
        self._command: dict[str, float] = {}

    def doubt(self) -> str:
        """Why the arm is not known to be at rest; empty once it is."""
        controller, states = self._controller, self._hardware.states
        names = controller.joint_names
        try:
            states.pose(names)
        except NotReady as error:
            return f"It is not known whether the arm still moves. {error}"
        now = states.history.last_time(names)
        if (orphaned := controller.action.orphaned) or not controller.goals_ended:
            self._ended = None
        elif self._ended is None or now < self._ended:
            self._ended = now
        watched = 0.0 if self._ended is None else now - self._ended
        speeds = states.history.speeds(names, REST_SECONDS)
        fastest = max(speeds, key=speeds.__getitem__)
        moves = REST_SPEED < speeds[fastest] < math.inf
        controller.overtaken()
        # A trajectory without a goal cannot be canceled, and may be paused. A goal replaces it.
        due = watched > COASTING_SECONDS if moves else controller.may_run_on and watched > 0
        if due and self._override:
            self._replace(states.steady_pose(names), moves)
            return f"The arm may still move: {controller.name} may still follow a trajectory."
        if moves:
            return f"The arm still moves: {fastest} turns at {speeds[fastest]:.2f} rad/s."
        if (holding := self._holding) is not None and not holding.ended:
            if watched > REST_SECONDS:
                self._holding = None
                holding.cancel()
            return f"The arm may still move: {controller.name} has not ended its last goal."
        if orphaned:
            return f"The arm may still move: the last executor's goal may reach {controller.name}."
        if watched < REST_SECONDS / 2 or math.isinf(speeds[fastest]):
            return f"The arm may still move: {controller.name} does not answer a cancel."
        if holding is not None and holding.reached:  # a soft arm has sagged from it by now
            controller.held.set(self._command, states.steady_pose(names))
        return ""

    def _replace(self, measured: dict[str, float], moves: bool) -> None:
        """Have the controller hold the arm; if it rests, by the command that we left it with."""
        controller, self._override, self._ended = self._controller, False, None
        if moves:
            controller.interrupt(measured)
            return
        self._command = controller.held.command or measured
        self._holding = controller.hold(self._command, measured, [0.0])
        controller.held.set(self._command, measured)


async def come_to_rest(
    hardware: Hardware,
    controllers: Sequence[ArmController],
    patience: float,
    *,
    override: bool = True,
    again: bool = False,
    observe: Callable[[], None] = lambda: None,
) -> None:
    """Return once these controllers have no goal and their arms have been measured at rest.

    Args:
        patience: In s. A controller that has not answered by then is asked until it does.
        override: Whether an arm that goes on moving without a goal is sent one that holds it.
        again: Whether another stop was under way when this one came.
        observe: Called before each look at the arms.

    Raises:
        MotionFailed: An arm still moves, or may.
    """
    for controller in controllers:
        controller.action.end_goals(again=again)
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
