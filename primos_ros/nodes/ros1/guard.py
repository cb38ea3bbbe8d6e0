"""A second process, which brakes the arms if the link is killed or hangs in mid-movement.

A ROS 1 controller does not notice that its client has gone, and would finish the movement.
"""

import math
import select
import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection

from primos_ros.motion.robot.limits import Limits
from primos_ros.nodes.common.guard_process import GuardProcess, heard_within
from primos_ros.nodes.ros1.clock import RemoteClock
from primos_ros.nodes.ros1.command import Command, Course, halt
from primos_ros.nodes.ros1.wire.peer import Peer

FLUSH_SECONDS = 0.3  # for the controller to read our last words before they are withdrawn


class Guard:
    """The link's end of its guard process."""

    def __init__(self, process: GuardProcess) -> None:
        self.process, self._watching, self._braking_until = process, False, -math.inf

    def start(
        self, master: str, controllers: Sequence[str], limits: Limits, patience: float
    ) -> None:
        """Have it brake these controllers after `patience` seconds without a `watch`."""
        self.process.pipe.send((master, controllers, limits, patience))

    def watch(self, courses: Mapping[str, Course]) -> None:
        """Tell it each moving controller's course. While there is one, this is the heartbeat."""
        pipe = self.process.pipe
        # Only if there is room: a hung guard must not hang us.
        if (courses or self._watching) and select.select([], [pipe], [], 0)[1]:
            self._watching = bool(courses)
            with suppress(OSError):
                pipe.send(courses)

    @property
    def braking_until(self) -> float:
        """The monotonic time at which its last braking ends, or has ended."""
        with suppress(EOFError, OSError):
            while self.process.pipe.poll():
                self._braking_until = self.process.pipe.recv()
        return self._braking_until


def stand_guard(pipe: Connection) -> None:
    """The guard process's life, which ends with the link's."""
    try:
        master, controllers, limits, patience = pipe.recv()
    except EOFError:
        return
    peer = Peer(master, "/primos_ros_guard")
    clocks: defaultdict[str, RemoteClock] = defaultdict(RemoteClock)
    commands = {controller: Command(peer, controller, clocks) for controller in controllers}
    peer.start()
    courses: Mapping[str, Course] = {}
    ended = False
    while not ended:
        try:
            if not courses or heard_within(pipe, patience):
                courses = pipe.recv()
                continue
        except (EOFError, OSError):
            ended = True
        if courses:
            seconds = halt({commands[name]: each for name, each in courses.items()}, limits)
            courses = {}
            with suppress(OSError):
                pipe.send(time.monotonic() + seconds)
            with suppress(OSError):  # the launch that read our output may be gone too
                print("The ROS 1 link died or hung, so its guard brakes the arm.", file=sys.stderr)
            time.sleep(FLUSH_SECONDS)
    peer.close()
