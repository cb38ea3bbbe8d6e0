"""The real executor node, with scripted arms in place of the middleware, on a time of our own.

Only what carries messages and tells the time is replaced. A run is thus the same on a busy
computer, and a movement of ten seconds does not take ten seconds.
"""

import heapq
import itertools
import time
from contextlib import ExitStack
from types import SimpleNamespace as Message
from unittest import mock

import rclpy

from benchmarks.faults.arm import Arm, Make, stamp_of
from benchmarks.faults.middleware import MONITOR_SECONDS, LabExecutor, Link, Process
from primos_ros.motion import Robot
from primos_ros.nodes.common.inbox import Inbox
from primos_ros.nodes.executor import guard, requests
from primos_ros.nodes.executor.arm_controller import action as trajectory_action

_EPOCH = 1000.0  # ROS time at wall time 0


class Lab(ExitStack):
    """Scripted arms and an executor with these parameters. Attributes are faults to bring about.

    Attributes:
        record: The wall time and the arms' true positions in each cycle.
    """

    def __init__(self, robot, start, make: Make, random, parameters: dict[str, object]) -> None:
        super().__init__()
        self.random, self.make, self.wall, self.sleeping = random, make, 0.0, False
        self.arms = {
            arm.controller: Arm(arm.joint_names, [start[n] for n in arm.joint_names], make, random)
            for arm in robot.arms.values()
        }
        self.driver, self.record, self._cycled = Process(self), [], 0.0
        self.second_server = self.second_executor = self.listed_servers = False
        self.topic_publisher, self.last_goal_due, self.orphans_until = False, 0.0, 0.0
        self.goal_delay, self.states, self._frozen = 0.0, "live", {}
        self._events, self._order, self._stopped_at = [], itertools.count(), None
        self._replace_middleware()
        self.enter_context(mock.patch.object(Robot, "load", return_value=robot))  # it takes long
        words = (word for key, value in parameters.items() for word in ("-p", f"{key}:={value}"))
        rclpy.init(args=["--ros-args", "--disable-external-lib-logs", *words])
        self.callback(rclpy.shutdown)
        self.callback(lambda: self.executor.end())
        self.executor = LabExecutor(self)
        self.every(make.cycle, self._cycle)
        self.every(MONITOR_SECONDS, self._monitor)

    @property
    def now(self) -> float:
        """ROS time."""
        return _EPOCH + (self.wall if self._stopped_at is None else self._stopped_at)

    def halt_time(self) -> None:
        """As a simulator that is paused for good."""
        self._stopped_at, self.driver.alive = self.wall, False

    def after(self, delay: float, action) -> None:
        heapq.heappush(self._events, (self.wall + delay, next(self._order), action))

    def every(self, period: float, action) -> None:
        def repeat():
            self.after(period, repeat)
            action()

        self.after(self.random.uniform(0, period), repeat)

    def run(self, seconds: float, until=lambda: False) -> bool:
        """Let time pass. True if `until` came to hold."""
        end = self.wall + seconds
        while not until() and self._events[0][0] <= end:
            moment, _, action = heapq.heappop(self._events)
            self.wall = max(self.wall, moment)
            action()
        if not until():
            self.wall = max(self.wall, end)
        return bool(until())

    def _sleep(self, seconds: float) -> None:
        self.sleeping = True
        self.run(seconds + 1e-4)
        self.sleeping = False

    def _replace_middleware(self) -> None:
        def serve_action(node, kind, name, callback, **options):
            node.handlers[name] = callback

        for target, name, replacement in [
            (trajectory_action, "ActionClient", lambda node, kind, name, **_: node.link(name)),
            (trajectory_action, "unschedule", lambda link: None),
            (trajectory_action, "send_request", Link.send_cancel),
            (trajectory_action, "take_responses", Link.take_answers),
            (requests, "ActionServer", serve_action),
            (time, "monotonic", lambda: self.wall),
            (time, "sleep", self._sleep),
            (Inbox, "open", LabExecutor.open),
            (Inbox, "latched", LabExecutor.latched),
            (guard, "os", Message(set_blocking=lambda *arguments: None)),
        ]:
            self.enter_context(mock.patch.object(target, name, replacement))

    def _cycle(self) -> None:
        if not self.driver.running:
            return
        period, self._cycled = self.wall - self._cycled, self.wall
        for name, arm in self.arms.items():
            arm.cycle(self.now, period)
            live = stamp_of(self.now), arm.measured.tolist()
            stamp, positions = (
                live if self.states == "live" else self._frozen.setdefault(name, live)
            )
            if self.states != "silent":
                header = Message(stamp=live[0] if self.states == "frozen" else stamp)
                state = Message(header=header, name=arm.names, position=positions, velocity=())
                self.executor.topics["joint_states"][0].queue.append(state)
        self.record.append((self.wall, [arm.position for arm in self.arms.values()]))

    def _monitor(self) -> None:
        if self.driver.running:
            for arm in self.arms.values():
                arm.monitor()
