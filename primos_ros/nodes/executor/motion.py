"""One trajectory on its way through one or several controllers: sent, watched, and halted."""

import time
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import MotionFailed, NotReady
from primos_ros.motion.curves.braking import brake
from primos_ros.motion.curves.progress import locate
from primos_ros.nodes.common.messages import seconds
from primos_ros.nodes.executor.arm_controller import GOAL_TIME, ArmController, SentGoal
from primos_ros.nodes.executor.hardware import Hardware

# All in seconds of wall time.
START_LEAD = 0.2  # for several controllers to receive their goals before the common start
BRAKE_LEAD = 0.12  # for a braking goal to arrive before it departs from the old one
BRAKE_ANSWER = 0.3
FROZEN_CLOCK = 2.0
SILENT_CONTROLLER = 3.0
SLOWEST_CLOCK = 0.02  # of real time; bounds waits on a simulator that crawls

# In seconds of ROS time.
OVERRUN = GOAL_TIME + 2.0
LATE_START = 0.05
FEEDBACK_AGE = 0.3  # at most; a stamp that looks older comes from a clock that differs from ours

BYSTANDER_DRIFT = 0.05  # rad


class Motion:
    """Follows `trajectory` from `pose`, the measured positions that it was checked against."""

    def __init__(
        self, hardware: Hardware, trajectory: Trajectory, pose: Mapping[str, float]
    ) -> None:
        self._hardware, self._trajectory, self._pose = hardware, trajectory, pose
        self._duration = float(trajectory.times[-1])
        self._goals: list[SentGoal] = []
        self._start = hardware.node.now()
        self._clock_reading = (self._start, time.monotonic())
        self.halting = self.arrived = False

    @property
    def elapsed(self) -> float:
        """Seconds of the trajectory that have passed, roughly."""
        return min(max(self._clock_reading[0] - self._start, 0.0), self._duration)

    @property
    def sent(self) -> bool:
        """Whether any controller took it on."""
        return any(goal.accepted for goal in self._goals)

    @property
    def tracking_error(self) -> float:
        """The largest error that a controller has reported, rad."""
        return max((goal.tracking_error for goal in self._goals), default=0.0)

    async def run(self, check: Callable[[], None]) -> None:
        """Return once the arm stands at the goal. If anything raises, `check` too, halt first."""
        hardware = self._hardware
        controllers = hardware.controllers_for(self._trajectory.joint_names)
        stamp = 0.0
        if len(controllers) > 1:
            self._start = stamp = hardware.node.now() + hardware.lead(START_LEAD)

        def finished() -> bool:
            check()
            succeeded = [goal.succeeded() for goal in self._goals]
            self._check_arms()
            self._check_clock()
            if stamp and self.elapsed > LATE_START and not all(g.accepted for g in self._goals):
                raise MotionFailed("A controller missed the arms' common start. Ask again.")
            return all(succeeded)

        try:
            for controller in controllers:
                self._goals.append(controller.send(self._part(self._trajectory, controller), stamp))
            if not await hardware.waits.until(finished, (self._duration + OVERRUN) / SLOWEST_CLOCK):
                raise MotionFailed("The clock runs too slowly for the movement to end.")
        except Exception:
            await self._halt()
            raise
        await hardware.when_passing(self._check_goal, GOAL_TIME)
        self.arrived = True

    def _part(self, trajectory: Trajectory, controller: ArmController) -> Trajectory:
        """The controller's columns; its joints outside the trajectory stay as measured."""
        names = controller.joint_names
        arrays = np.zeros((3, len(trajectory.times), len(names)))
        given = np.stack([trajectory.positions, trajectory.velocities, trajectory.accelerations])
        for column, name in enumerate(names):
            if name in trajectory.joint_names:
                arrays[..., column] = given[..., trajectory.joint_names.index(name)]
            else:
                arrays[0, :, column] = self._pose[name]
        return Trajectory(trajectory.times, arrays[0], arrays[1], arrays[2], names)

    def _measured(self) -> dict[str, float]:
        try:
            return self._hardware.states.pose(self._pose)
        except NotReady as error:
            raise MotionFailed(f"Halted in mid-movement. {error}") from error

    def _check_arms(self) -> None:
        for name, position in self._measured().items():
            drift = abs(position - self._pose[name])
            if drift > BYSTANDER_DRIFT and name not in self._trajectory.joint_names:
                raise MotionFailed(
                    f"Halted: {name} moved by {drift:.2f} rad, and the collision check took it "
                    "to stand still. Move one arm at a time, or both from one model."
                )

    def _clock_frozen(self) -> bool:
        now = self._hardware.node.now()
        if now > self._clock_reading[0]:
            self._clock_reading = (now, time.monotonic())
        return time.monotonic() - self._clock_reading[1] > FROZEN_CLOCK

    def _check_clock(self) -> None:
        if self._clock_frozen():
            raise MotionFailed("Halted: ROS time stands still. Check /clock and use_sim_time.")
        if self._hardware.node.now() - self._start > self._duration + OVERRUN:
            raise MotionFailed(
                f"Halted: no result {OVERRUN:.0f} s after the movement should have ended. Check "
                "that the controller is active and that use_sim_time matches its clock."
            )

    def _check_goal(self) -> None:
        measured, tolerance = self._measured(), self._hardware.tolerances.goal
        for name, goal in zip(
            self._trajectory.joint_names, self._trajectory.positions[-1], strict=True
        ):
            if abs(measured[name] - goal) > tolerance:
                raise MotionFailed(
                    f"The controller reported success, but {name} is at {measured[name]:.3f} rad, "
                    f"not within {tolerance} of {goal:.3f}. Check the arm, then park it."
                )

    async def _halt(self) -> None:
        """Brake along the path where a controller is listening; cancel everywhere else."""
        self.halting = True
        waits = self._hardware.waits
        running = [goal for goal in self._goals if not goal.ended]
        brakes: dict[SentGoal, SentGoal] = {}
        try:
            brakes = self._send_brakes(
                [g for g in running if g.accepted and g.feedback and g.silence < BRAKE_ANSWER]
            )
        finally:
            for goal in running:
                if goal not in brakes:
                    goal.cancel()
        await waits.until(lambda: all(b.accepted or b.ended for b in brakes.values()), BRAKE_ANSWER)
        for goal, braking in brakes.items():
            if not braking.accepted:
                goal.cancel()
                braking.cancel()
        last = [brakes[g] if g in brakes and brakes[g].accepted else g for g in running]
        deadline = self._hardware.node.now() + OVERRUN

        def over() -> bool:
            """Braking takes ROS time, which is slow in a busy simulator."""
            if all(goal.ended or goal.silence > SILENT_CONTROLLER for goal in last):
                return True
            return self._clock_frozen() or self._hardware.node.now() > deadline

        await waits.until(over, OVERRUN / SLOWEST_CLOCK)
        for goal in last:
            goal.cancel()

    def _send_brakes(self, goals: Sequence[SentGoal]) -> dict[SentGoal, SentGoal]:
        """Replace goals by the same curve with an earlier end, on the same time axis."""
        if not goals:
            return {}
        # The fastest arm tells the time best.
        guide = max(
            goals, key=lambda goal: max(map(abs, goal.feedback.desired.velocities), default=0)
        )
        feedback, names = guide.feedback, guide.controller.joint_names
        if {len(feedback.desired.positions), len(feedback.desired.velocities)} != {len(names)}:
            return {}
        order = [feedback.joint_names.index(name) for name in names]
        reached = locate(
            self._part(self._trajectory, guide.controller),
            np.array(feedback.desired.positions)[order],
            np.array(feedback.desired.velocities)[order],
            expected=guide.feedback_arrival - self._start,
        )
        if reached is None or reached <= 0:
            return {}
        now, stamped = self._hardware.node.now(), seconds(feedback.header.stamp)
        since = max(now - guide.feedback_arrival, min(now - stamped, FEEDBACK_AGE))
        # At the rated limits, whatever speed_scale is: a stop should be short.
        braking = brake(
            self._trajectory,
            reached + since + self._hardware.lead(BRAKE_LEAD),
            self._hardware.robot.limits(),
        )
        stamp = stamped - reached
        if braking is None or stamp <= 0:
            return {}
        return {
            goal: goal.controller.send(self._part(braking, goal.controller), stamp)
            for goal in goals
        }
