"""One trajectory on its way through one or several controllers: sent, watched, and halted."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import MotionFailed, NotReady, PrimosError, Stopped
from primos_ros.motion import Robot
from primos_ros.motion.watching.held import DRIFT
from primos_ros.motion.watching.history import wrapped
from primos_ros.motion.watching.nearness import Nearness, require_room
from primos_ros.nodes.executor.arm_controller import GOAL_TIME
from primos_ros.nodes.executor.arm_motion import OVERRUN, ArmMotion, share_of
from primos_ros.nodes.executor.braking import Braking
from primos_ros.nodes.executor.hardware import Hardware
from primos_ros.nodes.executor.pace import SLOWEST
from primos_ros.nodes.executor.stopping import come_to_rest

START_LEAD = 0.2  # wall s for several controllers to receive their goals before the common start
LATE_START = 0.05  # s
OUT_OF_STEP = 0.25  # s of the trajectory between two arms
REST_PATIENCE = 1.5  # s
BYSTANDER_DRIFT = 0.05  # rad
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
        self._arms: list[ArmMotion] = []
        self._began, self._watched = (0.0, 0.0), 0.0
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
        times, names = (
            np.linspace(0, end, round(end / MEASURED_STEP) + 1),
            self._trajectory.joint_names,
        )
        columns = {
            name: column
            for arm in self._arms
            for name, column in zip(
                arm.following.names, arm.following.measured(times).T, strict=True
            )
        }
        positions = np.column_stack([columns[name] for name in names])
        velocities = np.gradient(positions, times, axis=0)
        return Trajectory(
            times, positions, velocities, np.gradient(velocities, times, axis=0), names
        )

    async def run(self, check: Callable[[], None]) -> None:
        """Return once the arm stands at the goal. If anything raises, `check` too, halt first.

        Raises:
            NotReady: The arm is not where the trajectory starts, or a controller did not take it.
            MotionFailed: It went wrong on the way. The executor is then stopped.
        """
        hardware = self._hardware
        start = self._check_start()
        stamp = 0.0
        if len(self._controllers) > 1:
            stamp = hardware.node.now() + hardware.pace.lead(START_LEAD)
        self._began, self._watched = (hardware.node.now(), time.monotonic()), time.monotonic()
        try:
            for controller in self._controllers:
                part = share_of(self._trajectory, controller.joint_names, self._pose)
                self._arms.append(ArmMotion(hardware, controller, part, stamp))
            nearness = Nearness(self._robot, [arm.following for arm in self._arms], start)

            def finished() -> bool:
                check()
                succeeded = [arm.goal.succeeded() for arm in self._arms]
                nearness.check(self._watch(start), self._openings())
                self._check_clocks(stamp)
                for companion in self._companions:
                    companion.advance(self._duration if all(succeeded) else self.elapsed)
                return all(succeeded) and all(each.finished for each in self._companions)

            await hardware.waits.until(finished, math.inf)
            await hardware.when_passing(self._check_arrival, GOAL_TIME)
        except Exception as error:
            await self._halt(error)
            raise
        self.elapsed, self.arrived = self._duration, True
        for arm in self._arms:
            arm.note_held_command()

    def _check_start(self) -> dict[str, float]:
        """The measured pose. The first waypoint is commanded at once, so it must be there."""
        hardware, trajectory = self._hardware, self._trajectory
        expected = hardware.start_pose()
        measured = hardware.states.steady_pose(expected)
        first = dict(zip(trajectory.joint_names, trajectory.positions[0].tolist(), strict=True))
        for name in expected:
            planned = first.get(name, self._pose.get(name, math.nan))
            if not any(
                abs(wrapped(planned - there[name])) <= DRIFT for there in (expected, measured)
            ):
                raise NotReady(f"The arm is moving: {name} moved during planning. Ask again.")
        for controller in self._controllers:
            if (held := controller.held).command and not held.within(hardware.tolerances.goal):
                require_room(self._robot, measured, self._openings(), held.sag)
        return measured

    def _measured(self) -> dict[str, float]:
        states = self._hardware.states
        states.poll()
        for arm in self._arms:
            arm.observe()
        try:
            return states.pose(self._pose)
        except NotReady as error:
            raise MotionFailed(f"Halted in mid-movement. {error}") from error

    def _openings(self) -> Array:
        """Of the grippers: as measured, or at home for one that is not reported."""
        latest, joints = self._hardware.states.history.latest, self._robot.gripper_joints
        return np.array([(latest(name) or [joint.home])[0] for name, joint in joints.items()])

    def _watch(self, start: Mapping[str, float]) -> dict[str, float]:
        """The measured pose, unless the arms do not do what was checked."""
        unwatched, self._watched = time.monotonic() - self._watched, time.monotonic()
        if unwatched > self._hardware.states.history.max_age:
            raise MotionFailed(
                f"Halted: the executor did not run for {unwatched:.1f} s, so it may have missed a "
                "fault or a stop. Give its computer less to do."
            )
        pose, now = self._measured(), self._hardware.node.now()
        for arm in self._arms:
            arm.check()
        moved = {name for arm in self._arms for name in arm.following.names}
        for name in pose.keys() - moved.intersection(self._trajectory.joint_names):
            if (drift := abs(wrapped(pose[name] - start[name]))) > BYSTANDER_DRIFT:
                raise MotionFailed(
                    f"Halted: {name} moved by {drift:.2f} rad, and the collision check took it "
                    "to stand still. Move one arm at a time, or both from one model."
                )
        elapsed = min(arm.following.time(now) for arm in self._arms)
        self.elapsed = min(max(elapsed, 0.0), self._duration)
        if (scaling := self.scaling) is not None and 0 < self.elapsed < self._duration:
            self._hardware.last_scaling = scaling
        return pose

    def _check_clocks(self, stamp: float) -> None:
        now, (began, began_wall) = self._hardware.node.now(), self._began
        if self._hardware.pace.frozen:
            raise MotionFailed("Halted: ROS time stands still. Check /clock and use_sim_time.")
        if (time.monotonic() - began_wall) * SLOWEST > now - began + OVERRUN:
            raise MotionFailed("Halted: ROS time runs too slowly for the movement to end.")
        if stamp and now > stamp + LATE_START and not all(arm.goal.accepted for arm in self._arms):
            raise MotionFailed("A controller missed the arms' common start.")
        clocks = [arm.following.clock for arm in self._arms if arm.following.clock.stamps]
        if len(clocks) > 1:
            both_known = min(clock.stamps[-1] for clock in clocks)
            times = np.clip([clock.at(both_known) for clock in clocks], 0, self._duration)
            if np.ptp(times) > OUT_OF_STEP:
                raise MotionFailed(
                    f"Halted: the arms are {np.ptp(times):.2f} s out of step. Give their "
                    "controllers the same speed scaling."
                )

    def _check_arrival(self) -> None:
        measured, tolerance = self._measured(), self._hardware.tolerances.goal
        for name, goal in zip(
            self._trajectory.joint_names, self._trajectory.positions[-1], strict=True
        ):
            if abs(wrapped(measured[name] - goal)) > tolerance:
                raise MotionFailed(
                    f"The controller reported success, but {name} is at {measured[name]:.3f} rad, "
                    f"not within {tolerance} of {goal:.3f}."
                )
        for arm in self._arms:
            arm.following.check_performed()

    async def _halt(self, error: Exception) -> None:
        """Bring the arms to rest, and add to `error` what its reader must know."""
        hardware, self.halting = self._hardware, True
        # A goal that was refused moved nothing; one that is unanswered still may.
        refused = isinstance(error, NotReady) and all(arm.goal.answered for arm in self._arms)
        failed = isinstance(error, MotionFailed | NotReady) or not isinstance(error, PrimosError)
        if failed := failed and not refused:
            hardware.failed()

        def observe() -> None:
            for arm in self._arms:
                arm.observe()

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
            cause = str(error) if failed or refused else "The movement was broken off."
            raise kind(f"{cause} {doubt} {AFTER_FAILURE}") from error
        if failed and isinstance(error, PrimosError):
            error.args = (f"{error} {AFTER_FAILURE}",)
