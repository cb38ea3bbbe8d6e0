"""The action client for one ROS 1 trajectory controller."""

import math
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from primos_ros.errors import NotReady
from primos_ros.nodes.ros1.clock import RemoteClock
from primos_ros.nodes.ros1.command import Command, Course
from primos_ros.nodes.ros1.goals import course_of, translate
from primos_ros.nodes.ros1.wire import messages
from primos_ros.nodes.ros1.wire.peer import Peer, absolute
from primos_ros.nodes.ros1.wire.tcpros import Header
from primos_ros.sim.controller import TrajectoryGoal

ACTIVE, PREEMPTED, SUCCEEDED, ABORTED, REJECTED, PREEMPTING, RECALLED = 1, 2, 3, 4, 5, 6, 8
INVALID_GOAL = -1
SILENT_SECONDS = 1.5  # statuses come five times a second, and states fifty times
SETTLE_SECONDS = 0.2  # until a halt shows in the controller's state


class Result(NamedTuple):
    """actionlib's status of an ended goal, and the controller's error code and words."""

    status: int
    code: int
    text: str


@dataclass(eq=False)
class Goal:
    """A goal that was sent."""

    id: str
    request: TrajectoryGoal
    sent: float = field(default_factory=time.time)
    accepted: bool = False
    result: Result | None = None

    @cached_property
    def course(self) -> Course:
        """What the controller follows."""
        return course_of(self.request, self.sent)


class Controller:
    """`changed` is called, from any thread, when a goal is accepted, advances or has ended.

    Attributes:
        goals: Those that have not ended, oldest first.
        awaited: Whether `changed` is to be called for its next state, even without a goal.
    """

    def __init__(
        self,
        peer: Peer,
        name: str,
        joint_names: Sequence[str],
        clocks: defaultdict[str, RemoteClock],
        changed: Callable[[], object],
    ) -> None:
        self.name, self.joint_names = absolute(name), list(joint_names)
        self.goals: list[Goal] = []
        self.awaited = False
        self.command = Command(peer, self.name, clocks, self._on_state)
        self._notice = ""
        self._peer, self._changed, self._lock = peer, changed, threading.RLock()
        self._heard = self._settled = self._ended = -math.inf
        self._rest_wanted = False
        self._server, self._unconfirmed = "", False
        self._withdrawn: str | None = None
        action, kind = f"{self.name}/follow_joint_trajectory", messages.kind
        self._goals = peer.advertise(f"{action}/goal", kind(messages.ACTION_GOAL))
        self._cancels = peer.advertise(f"{action}/cancel", kind(messages.GOAL_ID))
        self._publications = self._goals, self._cancels, self.command.commands
        self._statuses = peer.subscribe(
            f"{action}/status", kind(messages.STATUSES), self._on_status
        )
        self._results = peer.subscribe(
            f"{action}/result", kind(messages.ACTION_RESULT), self._on_result
        )
        self._notices = peer.subscribe(
            f"{self.name}/not_ready", kind(messages.TEXT), self._on_notice
        )

    @property
    def notice(self) -> str:
        """Why the controller itself says that it refuses goals, as Darias's script does."""
        return self._notice if self._notices.peers else ""

    @property
    def problem(self) -> str:
        """Why the controller cannot be reached, as a sentence; empty if it can."""
        lost = f"No connection to ROS 1's controller {self.name}"
        for subscription in (self._statuses, self._results, self.command.states):
            if cause := subscription.problem:
                return f"{lost}: {cause}. Start it, or correct its name in the robot's YAML."
        if len(servers := self._statuses.peers) > 1:
            return f"Several ROS 1 nodes serve {self.name}: {', '.join(servers)}. End all but one."
        if time.monotonic() - self._heard > SILENT_SECONDS:
            return f"ROS 1's controller {self.name} is silent. Check its driver and the network."
        if self._unconfirmed:
            return f"ROS 1's controller {self.name} did not answer in time. The link reconnects."
        if unread := self._unread():
            ours = self._peer.listener.address if self._peer.listener else "this computer"
            return (
                f"{lost}: {self._server} has not connected to {unread[0]}. A firewall must let it "
                f"reach every port of {ours}."
            )
        return ""

    def _unread(self) -> list[str]:
        return [each.topic for each in self._publications if self._server not in each.peers]

    def send(self, request: TrajectoryGoal) -> Goal:
        """Send a goal. Raises InvalidInput or NotReady for one that must not be sent."""
        with self._lock:
            if request.stamp and request.stamp <= time.time() < self._settled:
                raise NotReady("The goal is rejected: it continues a movement that was halted.")
            following = any(goal.accepted for goal in self.goals)
            fields = translate(request, self.joint_names, self.command, following=following)
            goal = Goal(f"{self._peer.name}-{os.urandom(8).hex()}", request)
            message = messages.new(messages.ACTION_GOAL, messages.header(), _id(goal.id), fields)
            self._goals.publish(messages.encode(message))
            self.goals, self._rest_wanted = [*self.goals, goal], False
            self.command.clock.users.add(self)
        return goal

    def cancel_all(self) -> None:
        """Cancel the goals of every client, and halt a command that moves without one."""
        with self._lock:
            for goal_id in ("", *(goal.id for goal in self.goals)):
                self.cancel(goal_id)
            self._rest_wanted = not self.goals
            self._hold_if_moving()

    def _hold_if_moving(self) -> None:
        """Holding takes the measured pose, so each needless one lets a soft arm sag further."""
        state = self.command.state
        if self._rest_wanted and (state is None or state.heard > self._ended + SETTLE_SECONDS):
            self._rest_wanted = False
            if state is not None and state.moving:
                self._ended = time.monotonic()
                self.command.hold()

    def cancel(self, goal_id: str) -> None:
        """Cancel one goal; with an empty id, those of every client."""
        self._settled = time.time() + SETTLE_SECONDS
        self._cancels.publish(messages.encode(_id(goal_id)))
        if any(goal.id == goal_id and not goal.accepted for goal in self.goals):
            self._withdrawn = goal_id
            if self._goals.recall():  # or TCP would deliver it when a pulled cable is back
                self._unconfirmed = True

    def hold(self, result: Result, *, answering: bool = True) -> None:
        """Stop the command at once, and end our goals with this result.

        A controller that may not have heard is told again when it is back.
        """
        with self._lock:
            self.command.hold()
            for goal in self.goals:
                self.cancel(goal.id)
            self._unconfirmed = not answering or bool(self.problem)
            self.give_up(result)

    def give_up(self, result: Result) -> None:
        """End our goals, which have been halted, with this result."""
        with self._lock:
            self._settled = time.time() + SETTLE_SECONDS
            for goal in self.goals:
                self._end(goal, result)

    def _end(self, goal: Goal, result: Result) -> None:
        goal.result, self._ended = result, time.monotonic()
        self.goals = [each for each in self.goals if each is not goal]
        if not self.goals:
            self.command.clock.users.discard(self)
        self._changed()

    def _accept(self, goal: Goal) -> None:
        goal.accepted = True
        for earlier in self.goals[: self.goals.index(goal)]:
            self._end(earlier, Result(PREEMPTED, 0, ""))
        self._changed()

    def _on_state(self) -> None:
        with self._lock:
            self._hold_if_moving()
        if self.goals or self.awaited:
            self.awaited = False
            self._changed()

    def _on_status(self, data: bytes, header: Header) -> None:
        # Its stamp is of no use: actionlib reads the wall clock, whatever the controller does.
        statuses = messages.decode(messages.STATUSES, data).status_list
        active = {each.goal_id.id for each in statuses if each.status in (ACTIVE, PREEMPTING)}
        with self._lock:
            self._heard, self._server = time.monotonic(), header["callerid"]
            for publication in self._publications:
                publication.expect(self._server)
            for goal in self.goals:
                if goal.id in active and not goal.accepted:
                    self._accept(goal)
            if self._withdrawn in active:  # it ignores a cancel that comes while it reads the goal
                self._withdrawn = None
                self.command.hold()
            if self._unconfirmed and not self._unread():
                self._unconfirmed = False
                self.command.hold()

    def _on_result(self, data: bytes, header: Header) -> None:
        message = messages.decode(messages.ACTION_RESULT, data)
        status, details = message.status, message.result
        result = Result(status.status, details.error_code, details.error_string or status.text)
        with self._lock:
            goal = next((each for each in self.goals if each.id == status.goal_id.id), None)
            if goal is None:
                return
            if not goal.accepted and result.status not in (REJECTED, RECALLED):
                self._accept(goal)
            if result.status == ABORTED:  # the controller's command would run on to the end
                self.hold(result)
            else:
                self._end(goal, result)

    def _on_notice(self, data: bytes, header: Header) -> None:
        self._notice = messages.decode(messages.TEXT, data).data[:500].replace("\0", "")


def _id(text: str) -> object:
    """With a zero stamp: actionlib compares any other with the stamps of earlier cancellations."""
    return messages.new(messages.GOAL_ID, messages.header().stamp, text)
