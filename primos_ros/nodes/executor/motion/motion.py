"""A movement from its first goal to the arms' rest, whether it arrives or is halted."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import numpy as np

from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import MotionFailed, NotReady, PrimosError, Stopped
from primos_ros.motion import Robot
from primos_ros.motion.watching.held import DRIFT
from primos_ros.motion.watching.history import wrapped
from primos_ros.motion.watching.nearness import require_room
from primos_ros.nodes.executor.arm_controller import GOAL_TIME, SentGoal
from primos_ros.nodes.executor.hardware import Hardware
from primos_ros.nodes.executor.motion.arm import ArmMotion, share_of
from primos_ros.nodes.executor.motion.braking import Braking
from primos_ros.nodes.executor.motion.roll_call import RollCall
from primos_ros.nodes.executor.motion.watch import Watch, openings
from primos_ros.nodes.executor.stopping import come_to_rest
from primos_ros.tasks.rig import differentiated

START_LEAD = 0.2  # wall s for several controllers to receive their goals before the common start
REST_PATIENCE = 1.5  # s
MEASURED_STEP = 0.01  # s
AFTER_FAILURE = "The executor is stopped: check the arm, call resume, then park."


class Companion(Protocol):
    """Something that keeps time with the arms, such as a gripper."""

    @property
    def finished(self) -> bool:
        """Whether it has done its part."""

    def advance(self, time: float) -> None:
        """The arms are at this time of the trajectory. Raises MotionFailed to halt them."""

    def halt(self) -> None:
        """The movement is being halted."""


class Motion:
    """Follows `trajectory` from `pose`, the positions that it was checked against.

    Args:
        robot: With the scene that it was checked in; the hardware's by default.
    """

    def __init__(
        self,
        hardware: Hardware,
        trajectory: Trajectory,
        pose: Mapping[str, float],
        robot: Robot | None = None,
        companions: Sequence[Companion] = (),
    ) -> None:
        self._hardware, self._trajectory, self._pose = hardware, trajectory, pose
        self._robot, self._companions = robot or hardware.robot, companions
        self._controllers = hardware.controllers_for(trajectory.joint_names)
        self._duration = float(trajectory.times[-1])
        first = zip(trajectory.joint_names, trajectory.positions[0].tolist(), strict=True)
        self._first_command = {**pose, **dict(first)}
        self._arms: list[ArmMotion] = []
        self._roll_call: list[SentGoal] = []
        self.halting = self.arrived = False
        self.elapsed = 0.0  # s of the trajectory that have passed

    @property
    def sent(self) -> bool:
        """Whether any controller took it on."""
        return any(arm.goal.accepted for arm in self._arms)

    @property
    def tracking_error(self) -> float:
        """The largest error that a controller has reported, rad."""
        return max((arm.goal.tracking_error for arm in self._arms), default=0.0)

    @property
    def scaling(self) -> float | None:
        """The controllers' speed scaling factor, once their feedback agrees on one."""
        clocks = [arm.following.clock for arm in self._arms]
        return min((each.rate or 0.0 for each in clocks if each.steady), default=None)

    def slowing(self, begin: float = 0.0, end: float | None = None) -> float:
        """How many times as long this part of the trajectory took, by speed scaling."""
        end = self._duration if end is None else end
        return max((arm.following.clock.slowing(begin, end) for arm in self._arms), default=1.0)

    def measured(self) -> Trajectory:
        """The path that the joints were measured on, against the trajectory's own time."""
        end = max(self.elapsed, MEASURED_STEP)
        times = np.linspace(0, end, round(end / MEASURED_STEP) + 1)
        measured = [name for arm in self._arms for name in arm.following.names]
        positions = np.hstack([arm.following.measured(times) for arm in self._arms])
        names = self._trajectory.joint_names
        return differentiated(times, positions[:, [measured.index(name) for name in names]], names)

    async def run(self, check: Callable[[], None]) -> None:
        """Return once the arm stands at the goal. If anything raises, `check` too, halt first.

        Raises:
            NotReady: The arm is not where the trajectory starts, or a controller did not take it.
            MotionFailed: It went wrong on the way. The executor is then stopped.
        """
        with self._hardware.guard.watching():
            await self._run(check)

    async def _run(self, check: Callable[[], None]) -> None:
        hardware = self._hardware
        start, stamp = self._check_start(), 0.0
        try:
            if len(self._controllers) > 1:
                roll_call = RollCall(hardware, self._controllers, self._first_command)
                self._roll_call = roll_call.goals
                await roll_call.heard(check)
                start = self._check_start()
                stamp = hardware.node.now() + hardware.pace.lead(START_LEAD)
            for controller in self._controllers:
                part = share_of(self._trajectory, controller.joint_names, self._pose)
                self._arms.append(ArmMotion(hardware, controller, part, stamp))
            watch = Watch(hardware, self._robot, self._trajectory, self._arms, start)

            def finished() -> bool:
                check()
                watch.check_awake()
                succeeded = sum(arm.goal.succeeded() for arm in self._arms) == len(self._arms)
                self.elapsed = watch.check()
                for companion in self._companions:
                    companion.advance(self._duration if succeeded else self.elapsed)
                return succeeded and all(each.finished for each in self._companions)

            def arrived() -> None:
                check()
                watch.check_awake()
                watch.check_arrival()

            await hardware.waits.until(finished, math.inf)
            await hardware.when_passing(arrived, GOAL_TIME)
        except Exception as error:
            await self._halt(error)
            raise
        self.elapsed, self.arrived = self._duration, True
        for arm in self._arms:
            arm.note_held_command()

    def _check_start(self) -> dict[str, float]:
        """The measured pose. The first waypoint is commanded at once, so it must be there."""
        hardware = self._hardware
        expected = hardware.start_pose()
        measured = hardware.states.steady_pose(expected)
        for name in expected:
            planned = self._first_command.get(name, math.nan)
            if not any(
                abs(wrapped(planned - there[name])) <= DRIFT for there in (expected, measured)
            ):
                raise NotReady(f"The arm is moving: {name} moved during planning. Ask again.")
        for controller in self._controllers:
            if (held := controller.held).command and not held.within(hardware.tolerances.goal):
                require_room(self._robot, measured, openings(hardware), held.sag)
        return measured

    async def _halt(self, error: Exception) -> None:
        """Bring the arms to rest, and add to `error` what its reader must know."""
        hardware, self.halting = self._hardware, True
        if isinstance(error, MotionFailed) and any(each.link_lost for each in self._controllers):
            error.args = ("The ROS 1 link has died or hangs; its guard brakes the arm.",)
        goals = [arm.goal for arm in self._arms]
        # A rejection moves nothing. A goal that is unanswered still may.
        refused = (
            isinstance(error, NotReady)
            and all(goal.answered for goal in (*self._roll_call, *goals))
            and not (goals and all(goal.accepted for goal in goals))
        )
        asked = isinstance(error, PrimosError) and not isinstance(error, MotionFailed | NotReady)
        if not (asked or refused):
            hardware.failed()

        def observe() -> None:
            for arm in self._arms:
                arm.observe()
                arm.doubt_success()

        try:
            try:
                for companion in self._companions:
                    companion.halt()
                await Braking(hardware, self._arms, self._trajectory, self._pose).run()
            finally:
                await come_to_rest(hardware, self._controllers, REST_PATIENCE, observe=observe)
        except MotionFailed as doubt:
            hardware.failed()
            kind = type(error) if isinstance(error, Stopped | NotReady) else MotionFailed
            cause = "The movement was broken off." if asked else str(error)
            raise kind(f"{cause} {doubt} {AFTER_FAILURE}") from error
        if isinstance(error, PrimosError) and not (asked or refused):
            error.args = (f"{error} {AFTER_FAILURE}",)
