"""The watch over a whole movement: the arms together, what stands still, and the clocks."""

import time
from collections.abc import Mapping, Sequence

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import MotionFailed, NotReady
from primos_ros.motion import Robot
from primos_ros.motion.watching.history import wrapped
from primos_ros.motion.watching.nearness import Nearness
from primos_ros.nodes.executor.hardware import Hardware
from primos_ros.nodes.executor.motion.arm import OVERRUN, ArmMotion
from primos_ros.nodes.executor.pace import SLOWEST

LATE_START = 0.05  # s
OUT_OF_STEP = 0.25  # s of the trajectory between two arms
BYSTANDER_DRIFT = 0.05  # rad


def openings(hardware: Hardware) -> Array:
    """Of the grippers: as measured, or at home for one that is not reported."""
    latest, joints = hardware.states.history.latest, hardware.robot.gripper_joints
    return np.array([(latest(name) or [joint.home])[0] for name, joint in joints.items()])


class Watch:
    """Each check raises MotionFailed if the movement has to end.

    Args:
        robot: With the scene that `trajectory` was checked in.
        start: The measured positions of every watched joint when the goals were sent.
    """

    def __init__(
        self,
        hardware: Hardware,
        robot: Robot,
        trajectory: Trajectory,
        arms: Sequence[ArmMotion],
        start: Mapping[str, float],
    ) -> None:
        self._hardware, self._trajectory = hardware, trajectory
        self._arms, self._start, self._duration = arms, start, float(trajectory.times[-1])
        self._nearness = Nearness(robot, [arm.following for arm in arms], start)
        self._began, self._looked = hardware.node.now(), time.monotonic()
        self._longest_pause, self._slept = 0.0, False

    def check_awake(self) -> None:
        """A process that does not run drops messages, and a stop among them comes seconds late."""
        states, last, self._looked = self._hardware.states, self._looked, time.monotonic()
        states.poll()
        allowed = states.history.max_age / (2 if states.overflowed > last else 1)
        self._longest_pause = max(self._longest_pause, self._looked - last)
        self._slept |= self._looked - last > allowed or self._hardware.guard.intervened
        if self._slept:
            raise MotionFailed(
                f"Halted: the executor did not run for {self._longest_pause:.1f} s, so it may "
                "have missed a fault or a stop. Give its computer less to do."
            )

    def check(self) -> float:
        """The seconds of the trajectory that have passed, if the arms do what was checked."""
        pose, now = self._measured(), self._hardware.node.now()
        for arm in self._arms:
            arm.check()
        for name in pose.keys() - self._trajectory.joint_names:
            if (drift := abs(wrapped(pose[name] - self._start[name]))) > BYSTANDER_DRIFT:
                raise MotionFailed(
                    f"Halted: {name} moved by {drift:.2f} rad, and the collision check took it "
                    "to stand still. Move one arm at a time, or both from one model."
                )
        self._nearness.check(pose, openings(self._hardware))
        self._check_ros_time(now)
        if len(self._arms) > 1:
            self._check_in_step(now)
        elapsed = min(arm.following.time(now) for arm in self._arms)
        return min(max(elapsed, 0.0), self._duration)

    def check_arrival(self) -> None:
        """The controllers have reported success. The arms must have gone there, and be there."""
        measured, tolerance = self._measured(), self._hardware.tolerances.goal
        goals = zip(self._trajectory.joint_names, self._trajectory.positions[-1], strict=True)
        for name, goal in goals:
            if abs(wrapped(measured[name] - goal)) > tolerance:
                raise MotionFailed(
                    f"The controller reported success, but {name} is at {measured[name]:.3f} rad, "
                    f"not within {tolerance} of {goal:.3f}."
                )
        for arm in self._arms:
            arm.following.check_performed()

    def _measured(self) -> dict[str, float]:
        for arm in self._arms:
            arm.observe()
        try:
            return self._hardware.states.pose(self._start)
        except NotReady as error:
            raise MotionFailed(f"Halted in mid-movement. {error}") from error

    def _check_ros_time(self, now: float) -> None:
        if self._hardware.pace.frozen:
            raise MotionFailed("Halted: ROS time stands still. Check /clock and use_sim_time.")
        if self._arms[0].age * SLOWEST > now - self._began + OVERRUN:
            raise MotionFailed("Halted: ROS time runs too slowly for the movement to end.")

    def _check_in_step(self, now: float) -> None:
        if any(now > arm.stamp + LATE_START and not arm.goal.accepted for arm in self._arms):
            raise MotionFailed("A controller missed the arms' common start.")
        if clocks := [arm.following.clock for arm in self._arms if arm.following.clock.stamps]:
            all_known = min(clock.stamps[-1] for clock in clocks)
            times = np.clip([clock.at(all_known) for clock in clocks], 0, self._duration)
            if np.ptp(times) > OUT_OF_STEP:
                raise MotionFailed(
                    f"Halted: the arms are {np.ptp(times):.2f} s out of step. Give their "
                    "controllers the same speed scaling."
                )
