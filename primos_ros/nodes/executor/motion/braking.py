"""Replacing running goals by ones that brake along the same path.

A controller restarts its clock when a goal arrives. Without speed scaling, a goal with the old
stamp joins the old one whenever it arrives. With a factor s, a goal that arrives δ later than
planned makes the command step by (1 - s)·δ of the trajectory if it has a stamp, and by s·δ if it
has none. So the better of the two is sent, timed for one particular cycle of the controller.
"""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.motion.curves.braking import brake_scaled, remainder
from primos_ros.motion.curves.interpolation import Spline
from primos_ros.motion.watching.held import DRIFT
from primos_ros.nodes.executor.hardware import Hardware
from primos_ros.nodes.executor.motion.arm import ArmMotion, share_of

# All in seconds of wall time.
LEAD = 0.12  # for a braking goal to arrive before it departs from the old one
ANSWER = 0.3
FRESH_FEEDBACK = 0.025  # the scaling factor may have changed since older feedback
FEEDBACK_WAIT = 0.2
LATE_FEEDBACK = 1.0
PREPARATION = 0.006  # for each arm's goal
TRANSIT = 0.003  # at most, from sending a goal to the cycle that it is meant for
_QUICKEST = 0.0007  # no goal gets there sooner
_PUNCTUAL = 0.002

_STANDING = 0.01  # a scaling factor
_IN_STEP = 0.03  # s of the trajectory, and in the scaling factor
_STOOD = 0.1  # s
_OVERRUN = 1.5  # s; a factor that falls meanwhile makes braking last longer


class _Brake(NamedTuple):
    goal: Any
    end: Array
    seconds: float


class Braking:
    """Brings the arms of one movement to rest. The arguments are those of its Motion."""

    def __init__(
        self,
        hardware: Hardware,
        arms: Sequence[ArmMotion],
        trajectory: Trajectory,
        pose: Mapping[str, float],
    ) -> None:
        self._hardware, self._arms, self._trajectory, self._pose = hardware, arms, trajectory, pose

    async def run(self) -> None:
        """Brake where a controller is listening, cancel everywhere else, and wait for the end."""
        waits = self._hardware.waits
        arms = self._kept(self._arms, self._may_brake)
        await waits.until(lambda: all(map(self._is_timed, arms)), FEEDBACK_WAIT)
        arms = self._kept(arms, self._is_listening)
        arms = self._kept(arms, lambda arm: not arm.controller.overtaken())
        brakes = self._send(arms)
        arms = self._kept(arms, brakes.__contains__)
        goals = [arm.braking for arm in arms if arm.braking is not None]
        await waits.until(lambda: all(goal.answered for goal in goals), ANSWER)
        # If it was a second server that said no, a cancel must not overtake the goal.
        await waits.until(lambda: all(goal.accepted for goal in goals), FRESH_FEEDBACK)
        for goal in goals:
            if not goal.accepted:
                goal.cancel()
        if len(goals) == len(self._arms) and all(goal.accepted for goal in goals):
            self._hardware.guard.relieve()  # a cancel would only add a jerk
        longest = max((brake.seconds for brake in brakes.values()), default=0)
        overdue = self._hardware.pace.deadline(longest + _OVERRUN)

        def over() -> bool:
            for arm in self._arms:
                arm.observe()
            return overdue() or all(
                not goal.accepted or goal.ended or goal.standing >= _STOOD for goal in goals
            )

        await waits.until(over, math.inf)
        for arm in arms:
            if arm.braking is not None and arm.braking.reached:
                arm.note_held_command()

    @staticmethod
    def _kept(arms: Sequence[ArmMotion], wanted: Callable[[ArmMotion], bool]) -> list[ArmMotion]:
        """The running arms that are wanted. The others' goals are canceled at once."""
        kept = [arm for arm in arms if not arm.goal.ended and wanted(arm)]
        for arm in arms:
            if arm not in kept:
                arm.goal.cancel()
        return kept

    def _may_brake(self, arm: ArmMotion) -> bool:
        """A stalled arm is better canceled: its controller then stops pressing."""
        arm.observe()
        heard = bool(arm.following.clock.stamps) or arm.age < FEEDBACK_WAIT
        return heard and not arm.stalled and self._hardware.node.now() >= arm.stamp

    def _is_timed(self, arm: ArmMotion) -> bool:
        arm.observe()
        fresh = self._feedback_within(arm, FRESH_FEEDBACK)
        silent = arm.goal.silence > 2 * FEEDBACK_WAIT
        return arm.goal.ended or silent or (fresh and arm.following.clock.steady)

    def _is_listening(self, arm: ArmMotion) -> bool:
        """Late feedback will do only without scaling, which the joint states must bear out."""
        if self._feedback_within(arm, LEAD):
            return True
        hardware = self._hardware
        hardware.states.poll()
        unscaled = self._feedback_within(arm, LATE_FEEDBACK) and arm.following.clock.rate == 1
        return unscaled and arm.following.on_time(hardware.node.now() - hardware.pace.lead(LEAD))

    def _feedback_within(self, arm: ArmMotion, seconds: float) -> bool:
        following, hardware = arm.following, self._hardware
        if following.clock.rate is None or arm.goal.silence > LATE_FEEDBACK:
            return False
        age = hardware.node.now() - following.stamp_offset.seconds - following.clock.stamps[-1]
        return age <= hardware.pace.lead(seconds)

    def _send(self, arms: Sequence[ArmMotion]) -> dict[ArmMotion, _Brake]:
        if not arms:
            return {}
        # A computer that misses the moment tries again, with more time to prepare.
        for patience in (1, 2, 4):
            preparation = self._hardware.pace.lead(patience * PREPARATION * len(arms))
            arrival, cycle = self._cycle_after(arms[0], self._hardware.node.now() + preparation)
            brakes = self._prepare(arms, arrival, cycle)
            if all(arm.following.clock.rate == 1 for arm in arms):
                if self._hardware.node.now() < arrival + self._hardware.pace.lead(LEAD / 2):
                    break
            elif self._wait_for(arrival - min(cycle + _QUICKEST, TRANSIT)):
                break
        else:
            return {}
        replaced = any(arm.goal.ended or arm.controller.overtaken() for arm in arms)
        if replaced or self._hardware.guard.intervened:
            return {}
        for arm, brake in brakes.items():
            arm.braking, arm.end = arm.controller.send_goal(brake.goal), brake.end
        return brakes

    def _cycle_after(self, arm: ArmMotion, earliest: float) -> tuple[float, float]:
        """When a cycle of the controller begins, and its length. Joint states come once a cycle."""
        self._hardware.states.poll()
        history, names = self._hardware.states.history, arm.controller.joint_names
        cycle = history.cycle(names)
        if cycle is None or arm.following.stamp_offset.seconds:
            return earliest + TRANSIT, TRANSIT
        stamps = history.track(names, history.last_time(names) - 5 * cycle)[0]
        # A cycle may run late but never early, so the earliest stamp gives the beat.
        beat = float((stamps + cycle * np.round((stamps[-1] - stamps) / cycle)).min())
        return beat + cycle * math.ceil((earliest + TRANSIT - beat) / cycle), cycle

    def _wait_for(self, moment: float) -> bool:
        """Block until this ROS time, as no timer is exact enough. False if it was missed."""
        node, until = self._hardware.node, time.monotonic() + LEAD
        if node.now() > moment + _PUNCTUAL:
            return False
        while (left := moment - node.now()) > 0 and time.monotonic() < until:
            time.sleep(min(left, _PUNCTUAL / 2))
        return -left <= self._hardware.pace.lead(_PUNCTUAL + TRANSIT)

    def _prepare(
        self, arms: Sequence[ArmMotion], arrival: float, cycle: float
    ) -> dict[ArmMotion, _Brake]:
        """The goals that join the running ones, if they arrive at the ROS time `arrival`."""
        reached = [arm.following.time(arrival) for arm in arms]
        scalings = [arm.following.clock.rate or 0.0 for arm in arms]
        if max(np.ptp(reached), np.ptp(scalings)) > _IN_STEP:
            return {a: b for arm in arms for a, b in self._prepare([arm], arrival, cycle).items()}
        # Arms that are in step share one curve, which keeps them on the path checked for both.
        if min(reached) < 0 or max(reached) >= arms[0].duration:
            return {}
        if (braking := self._curve(arms[0], max(reached), scalings[0], cycle)) is None:
            return {}
        return {
            arm: self._brake(arm, braking, there, arrival)
            for arm, there in zip(arms, reached, strict=True)
        }

    def _curve(
        self, arm: ArmMotion, reached: float, scaling: float, cycle: float
    ) -> Trajectory | None:
        hardware = self._hardware
        if scaling >= _STANDING:
            # At the rated limits, whatever speed_scale is: a stop should be short.
            begin = reached + cycle + scaling * hardware.pace.lead(LEAD)
            return brake_scaled(self._trajectory, begin, scaling, hardware.robot.limits())
        # It stands, and holding its command spares a soft arm the sag that a cancel would add.
        here = Spline.through(self._trajectory)(reached + arm.following.lead)[0][None]
        return Trajectory(
            np.array([reached]), here, 0 * here, 0 * here, self._trajectory.joint_names
        )

    def _brake(self, arm: ArmMotion, braking: Trajectory, reached: float, arrival: float) -> _Brake:
        following, scaling = arm.following, arm.following.clock.rate or 0.0
        seconds = (float(braking.times[-1]) - reached) / max(scaling, _STANDING)
        if scaling < 0.5:
            braking = remainder(braking, reached)
            braking, stamp = replace(braking, times=braking.times - reached), 0.0
        else:
            braking = remainder(braking, max(following.clock.times[-1] - LEAD, 0))
            stamp = arrival - following.stamp_offset.seconds - reached
        part = share_of(braking, arm.controller.joint_names, self._pose)
        bound = math.inf if scaling == 1 else _expected_error(arm, part, scaling)
        return _Brake(arm.controller.goal_to_hold(part, stamp, bound), part.positions[-1], seconds)


def _expected_error(arm: ArmMotion, braking: Trajectory, scaling: float) -> float:
    """As a tolerance, it has a controller hold the arm rather than step to a goal that is late."""
    deviation = arm.following.deviation
    offset, growth = deviation.offset() if arm.following.compared else (0.0, 0.0)
    if np.abs(offset).max() > DRIFT / 2 or np.abs(growth).max() > DRIFT:
        return math.inf  # a soft arm may give way further, and a hold would double its sag
    lagging = (deviation.lag + arm.following.cycle) * scaling * np.abs(braking.velocities).max()
    return 1.5 * max(arm.goal.tracking_error, float(lagging)) + DRIFT
