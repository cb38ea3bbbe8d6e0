"""A second process that outlives its node, to halt the arm if the node is killed or hangs."""

import multiprocessing
import os
import signal
from collections.abc import Callable
from multiprocessing.connection import Connection

from primos_ros.nodes.common.base import SIGNALS

_SLICES = 5


def heard_within(pipe: Connection, seconds: float) -> bool:
    """Wait in slices, so that a pause of the whole computer does not count against the node."""
    return any(pipe.poll(seconds / _SLICES) for _ in range(_SLICES))


class GuardProcess:
    """Runs `stand_guard` with its end of `pipe`. Make it before any thread exists: it forks."""

    def __init__(self, stand_guard: Callable[[Connection], None]) -> None:
        self.pipe, theirs = multiprocessing.Pipe()

        def run() -> None:
            self.pipe.close()
            os.setsid()  # what ends or pauses the node's process group must not reach us
            for number in SIGNALS:
                signal.signal(number, signal.SIG_IGN)
            stand_guard(theirs)

        self._process = multiprocessing.get_context("fork").Process(target=run)
        self._process.start()
        theirs.close()

    @property
    def alive(self) -> bool:
        """Whether the process still runs."""
        return self._process.is_alive()

    def close(self) -> None:
        """Let it go. It sees the end of the pipe, as it does when the node is killed."""
        self.pipe.close()
        self._process.join()
