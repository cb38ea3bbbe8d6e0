"""One arm's share of a movement: its goal, and the watch over it."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress

import numpy as np

from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import MotionFailed, NotReady
from primos_ros.motion.watching.following import Following, Stalled
from primos_ros.motion.watching.held import DRIFT
from primos_ros.motion.watching.history import wrapped
from primos_ros.nodes.executor.arm_controller import GOAL_TIME, ArmController, SentGoal
from primos_ros.nodes.executor.hardware import Hardware

OVERRUN = GOAL_TIME + 2.0  # s from a trajectory's end to its result
UNHEARD_SECONDS = 1.0  # without feedback, a controller is taken to have no speed scaling
_ANSWER_DELAY = 0.1  # s by which a controller may have begun before its answer is read
_PAUSED = 0.005  # a scaling factor


def share_of(
    trajectory: Trajectory, names: tuple[str, ...], pose: Mapping[str, float]
) -> Trajectory:
    """The columns `names`. Joints that are not in the trajectory stay at `pose`."""
    if names == trajectory.joint_names:
        return trajectory
    arrays = np.zeros((3, len(trajectory.times), len(names)))
    given = np.stack([trajectory.positions, trajectory.velocities, trajectory.accelerations])
    for column, name in enumerate(names):
        if name in trajectory.joint_names:
            arrays[..., column] = given[..., trajectory.joint_names.index(name)]
        else:
            arrays[0, :, column] = pose[name]
    return Trajectory(trajectory.times, arrays[0], arrays[1], arrays[2], names)


class ArmMotion:
    """Sends `trajectory`, which has exactly the controller's joints, and follows what happens.

    Attributes:
        braking: The goal that has replaced `goal`, if one has.
        end: Where the last goal that was sent ends.
        stalled: Whether the arm stood while its command moved.
    """

    def __init__(
        self, hardware: Hardware, controller: ArmController, trajectory: Trajectory, stamp: float
    ) -> None:
        sent, self._sent_wall = hardware.node.now(), time.monotonic()
        self.goal, self.end = controller.send(trajectory, stamp), trajectory.positions[-1]
        self.controller, self.stamp, self._hardware = controller, stamp, hardware
        self.braking: SentGoal | None = None
        self.stalled, self.duration = False, float(trajectory.times[-1])
        simulated = hardware.node.get_parameter("use_sim_time").value
        self.following = Following(
            trajectory, hardware.states.history, hardware.tolerances, sent, bool(simulated)
        )
        self._doubted = False
        self._result_due: Callable[[], bool] | None = None

    @property
    def age(self) -> float:
        """Wall seconds since the goal was sent."""
        return time.monotonic() - self._sent_wall

    def observe(self) -> None:
        """Take in feedback and joint states."""
        following = self.following
        while self.goal.reports:
            following.hear(*self.goal.reports.pop(0))
        while self.braking is not None and self.braking.reports:
            following.cross_check(self.braking.reports.pop(0)[0])
        self._hardware.states.distrust(following.observe(self._hardware.node.now()))

    def check(self) -> None:
        """Raise MotionFailed unless the arm follows and the movement can come to an end."""
        following, now, name = self.following, self._hardware.node.now(), self.controller.name
        if self.goal.accepted and not following.clock.stamps and self.age > UNHEARD_SECONDS:
            following.assume_unscaled(self.stamp or self.goal.answered_at - _ANSWER_DELAY, now)
        try:
            following.check(now)
        except Stalled:
            self.stalled = True
            raise
        if following.clock.mean_rate(self._hardware.max_pause) < _PAUSED:
            raise MotionFailed(
                f"Halted: the speed scaling of {name} has held the movement still for "
                f"{self._hardware.max_pause:g} s (max_pause). Check the robot's speed slider and "
                "its safety stops."
            )
        if self.goal.ended or following.time(now) < self.duration:
            self._result_due = None
        elif self._result_due is None:
            self._result_due = self._hardware.pace.deadline(OVERRUN)
        elif self._result_due():
            pose = self._hardware.states.pose(following.names)
            apart = np.abs(wrapped(np.array([*pose.values()]) - self.end))
            raise MotionFailed(
                f"Halted: no result from {name} {OVERRUN:.0f} s after the movement should have "
                f"ended, with the arm {apart.max():.3f} rad from its goal. Check both."
            )

    def doubt_success(self) -> None:
        """While halting: if the goal has succeeded, that may have been reported too early."""
        if not self.goal.reached or self._doubted:
            return
        self._doubted = self.controller.may_run_on = True
        if self.following.time(self._hardware.node.now()) >= self.duration:
            self.note_held_command()
            # At the edge of the tolerance, noise can make the controller judge otherwise than we.
            if not self.controller.held.within(self._hardware.tolerances.goal + DRIFT):
                self.controller.held.forget()

    def note_held_command(self) -> None:
        """The last goal has been performed, so the controller holds its end."""
        names = self.controller.joint_names
        with suppress(NotReady):
            measured = self._hardware.states.steady_pose(names)
            self.controller.held.set(dict(zip(names, self.end.tolist(), strict=True)), measured)
