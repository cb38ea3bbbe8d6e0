"""A scripted arm behind a trajectory controller, on the campaign's own time.

The controller keeps the rules of joint_trajectory_controller: its clock restarts with each goal
and then runs at the scaling factor, and a cancel or an abort commands the measured pose.
"""

from collections import deque
from dataclasses import dataclass
from types import SimpleNamespace as Message
from uuid import uuid4

import numpy as np
from action_msgs.msg import GoalStatus

from primos_ros.motion import Spline
from primos_ros.motion.watching.held import DRIFT
from primos_ros.nodes.common.messages import seconds
from primos_ros.nodes.simulator.goals import goal_of
from primos_ros.sim.controller import rejection, tolerances

SUCCEEDED, CANCELED = (GoalStatus.STATUS_SUCCEEDED, 0), (GoalStatus.STATUS_CANCELED, 0)
REPLACED, OFF_PATH, LATE = ((GoalStatus.STATUS_ABORTED, code) for code in (-1, -4, -5))


def stamp_of(time: float) -> Message:
    sec, nanosec = divmod(round(time * 1e9), 10**9)
    return Message(sec=sec, nanosec=nanosec)


@dataclass(frozen=True)
class Make:
    """What differs between healthy arms.

    Attributes:
        cycle: Of the controller and the joint states, in s.
        lag: Of the arm behind its command, in s.
        noise: The sensors' standard deviation, in rad.
        modern: As in Jazzy, it commands one cycle ahead and its feedback tells its time.
    """

    cycle: float
    lag: float
    noise: float
    modern: bool


class Goal:
    """An accepted goal. `tell` takes its feedback and `end` its status and error code."""

    def __init__(self, message, names, tell=lambda feedback: None, end=lambda *ending: None):
        self.tell, self.end, self.time, self.ours = tell, end, None, False
        self.kind = "goal"  # or "late", if it was to end a movement and was held up on its way
        self.id, self.status = Message(uuid=uuid4().bytes), GoalStatus.STATUS_EXECUTING
        self.stamp, self.goal = seconds(message.trajectory.header.stamp), goal_of(message)
        self.moves = np.ptp([point.positions for point in self.goal.points], axis=0).any()
        self.path_bound, self.goal_bound, self.goal_time = tolerances(self.goal, names)

    def begin(self, now, measured):
        self.time = now - self.stamp if self.stamp else 0.0
        self.began = now - self.time
        times = [point.time for point in self.goal.points]
        states = [point[1:4] for point in self.goal.points]
        # Such a goal does what a cancel does, for a trajectory that cannot be canceled.
        here = times[0] > self.time or np.abs(states[0][0] - measured).max() <= DRIFT
        self.from_measured = here and len(times) == 1
        if times[0] > self.time:
            times, states = [self.time, *times], [(measured, 0 * measured, 0 * measured), *states]
        self.curve = Spline(times, *np.swapaxes(states, 0, 1))


class Arm:
    """Attributes that are named for a fault bring it about.

    Attributes:
        position: Where the arm truly is.
        sag: (d,) rad that it comes to stand off its command, over `sag_travel` rad of movement.
        steps: For each change of goal, by how much the command stepped, and why.
    """

    def __init__(self, names, position, make: Make, random) -> None:
        self.names, self.make, self._random = list(names), make, random
        self.position = self.command = self.measured = np.array(position)
        self.scaling, self.active, self.stalled = 1.0, True, False
        self.withholds_result = self.withholds_feedback = self.succeeds_early = False
        self.sag, self.sag_travel, self._travelled = None, 1.0, 0.0
        self.goal = self._next = self._feedback = None
        self.steps, self.goals = [], []
        delay = round(make.lag / make.cycle)
        self._commands = deque([self.command] * (delay + 1), delay + 1)

    def rejects(self, message, now) -> bool:
        return not self.active or rejection(goal_of(message), self.names, now) is not None

    def take(self, goal: Goal) -> None:
        for old in (self.goal, self._next):
            if old is not None:
                self._report(old, REPLACED)
        self._next = goal
        self.goals.append(goal)

    def cancel(self) -> None:
        """A trajectory that came by topic, or whose goal has been reported, goes on."""
        if (goal := self._next or self.goal) is not None and goal.end is not None:
            self.hold(CANCELED)

    def deactivate(self) -> None:
        """The hardware keeps its last command."""
        command, self.active = self.command, False
        self.hold(REPLACED)
        self.steps.pop()
        self.command = command

    def hold(self, ending) -> None:
        for goal in (self.goal, self._next):
            if goal is not None:
                self._report(goal, ending)
        cause = "abort" if self._gives_up(ending) else "cancel"
        self.steps.append((float(np.abs(self.measured - self.command).max()), cause))
        self.goal, self._next, self.command = None, None, self.measured

    def cycle(self, now: float, period: float) -> None:
        if self.goal is not None:
            self.goal.time += self.scaling * period
            self.command = self._command_of(self.goal)
        if self._next is not None:
            before, self.goal, self._next = self.command, self._next, None
            self.goal.begin(now, self.measured)
            self.command = self._command_of(self.goal)
            if self._off_path(self.goal):
                self.command = before
                self.hold(OFF_PATH)
            elif self.goal.ours:
                cause = "cancel" if self.goal.from_measured else self.goal.kind
                self.steps.append((float(np.abs(self.command - before).max()), cause))
        if self.goal is not None:
            self._judge(self.goal, now)
        self._move()

    def monitor(self) -> None:
        """Send the newest feedback."""
        if self._feedback is None or self.withholds_feedback:
            return
        (goal, now, time, measured), self._feedback = self._feedback, None
        positions, velocities, _ = goal.curve(time)
        told = stamp_of(time if self.make.modern else 0.0)
        if goal.end is not None:
            goal.tell(
                Message(
                    header=Message(stamp=stamp_of(now)),
                    joint_names=self.names,
                    desired=Message(
                        positions=positions, velocities=velocities, time_from_start=told
                    ),
                    actual=Message(positions=measured),
                )
            )

    def _gives_up(self, ending) -> bool:
        """Whether the arm has broken the movement's own tolerances."""
        if self.goal is None or ending == LATE:
            return ending != CANCELED
        if ending == OFF_PATH:  # a braking goal's narrower tolerance is the executor's doing
            return self.goal.path_bound.min() >= 0.1
        missed = (np.abs(self.command - self.measured) > self.goal.goal_bound).any()
        return missed and self.goal.time > self.goal.curve.times[-1]

    def _command_of(self, goal: Goal):
        return goal.curve(goal.time + self.make.modern * self.make.cycle)[0]

    def _off_path(self, goal: Goal) -> bool:
        return (np.abs(goal.curve(goal.time)[0] - self.measured) > goal.path_bound).any()

    def _judge(self, goal: Goal, now: float) -> None:
        self._feedback = (goal, now, goal.time, self.measured)
        error, past_end = np.abs(self.command - self.measured), goal.time - goal.curve.times[-1]
        if self.succeeds_early:
            self.succeeds_early = False
            self._report(goal, SUCCEEDED)
        elif past_end < 0:
            if (error > goal.path_bound).any() and self._off_path(goal):
                self.hold(OFF_PATH)
        elif not (error > goal.goal_bound).any():
            if not self.withholds_result:
                self._report(goal, SUCCEEDED)
                self.goal = None
        elif past_end > goal.goal_time:
            self.hold(LATE)

    @staticmethod
    def _report(goal: Goal, ending) -> None:
        end, goal.end = goal.end, None
        if end is not None:
            goal.status = ending[0]
            end(*ending)

    def _move(self) -> None:
        last = self._commands[0]
        self._commands.append(self.command)
        if not self.stalled:
            self.position = self._commands[0]
            if self.sag is not None:
                self._travelled += np.abs(self.position - last).max()
                self.position = self.position + self.sag * min(self._travelled / self.sag_travel, 1)
        self.measured = self.position + self._random.normal(0, self.make.noise, len(self.names))
