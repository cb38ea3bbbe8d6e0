"""A second process, which brakes the arms if the link is killed or hangs in mid-movement.

A ROS 1 controller does not notice that its client has gone, and would finish the movement.
"""

import multiprocessing
import os
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection

from primos_ros.motion.robot.limits import Limits
from primos_ros.nodes.common.base import SIGNALS
from primos_ros.nodes.ros1.clock import RemoteClock
from primos_ros.nodes.ros1.command import Command, Course, halt
from primos_ros.nodes.ros1.wire.peer import Peer

HUNG_SECONDS = 1.0
FLUSH_SECONDS = 0.3  # for the controller to read our last words before they are withdrawn


class Guard:
    """The link's end. Make it before any thread exists, since it forks."""

    def __init__(self) -> None:
        theirs, self._pipe = multiprocessing.Pipe(duplex=False)
        fork = multiprocessing.get_context("fork")
        self._process = fork.Process(target=_stand_guard, args=(theirs, self._pipe))
        self._process.start()
        theirs.close()
        self._watching = False

    @property
    def alive(self) -> bool:
        """Whether the process still runs."""
        return self._process.is_alive()

    def start(self, master: str, controllers: Sequence[str], limits: Limits) -> None:
        """Have it connect to these controllers."""
        self._pipe.send((master, controllers, limits))

    def watch(self, courses: Mapping[str, Course]) -> None:
        """Tell it each moving controller's course. While there is one, this is the heartbeat."""
        if courses or self._watching:
            with suppress(BrokenPipeError):
                self._pipe.send(courses)
        self._watching = bool(courses)

    def close(self) -> None:
        """Let it go."""
        self._pipe.close()
        self._process.join()


def _stand_guard(pipe: Connection, links_end: Connection) -> None:
    links_end.close()
    os.setsid()  # whatever ends the link's process group must not end us; only the link's end does
    for number in SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    try:
        master, controllers, limits = pipe.recv()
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
            if pipe.poll(HUNG_SECONDS if courses else None):
                courses = pipe.recv()
                continue
        except (EOFError, OSError):
            ended = True
        if courses:
            halt({commands[controller]: each for controller, each in courses.items()}, limits)
            courses = {}
            with suppress(OSError):  # the launch that read our output may be gone too
                print("The ROS 1 link died or hung, so its guard brakes the arm.", file=sys.stderr)
            time.sleep(FLUSH_SECONDS)
    peer.close()
