"""Run a command that has to end after another process: ros2_control, after the executor.

    python -m primos_ros.nodes.bringup.outlast PID COMMAND...

A terminal and `ros2 launch` signal every process at once, and an executor cannot brake through a
controller that is ending. So the command runs in a session of its own, and is signalled from here.
"""

import math
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

BRAKE_SECONDS = 12.0  # from a signal on; `ros2 launch` kills a hung executor after 10
END_SECONDS = 15.0  # the LWR's driver may take 10 to stop FRI
POLL_SECONDS = 0.05


def with_parent(signal_name: str = "TERM") -> list[str]:
    """A command's prefix: the kernel sends it this signal when its parent dies, even of SIGKILL."""
    return ["setpriv", "--pdeathsig", signal_name, "--"]


def running(pid: int) -> bool:
    """False also for a zombie, which an orphan stays in a container without an init."""
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[0] != b"Z"
    except OSError:
        return False


def outlast(pid: int, command: Sequence[str]) -> int:
    """Run `command` until it or process `pid` has ended, and return its status as a shell would."""
    deadline = math.inf

    def on_signal(*_: object) -> None:
        nonlocal deadline
        deadline = min(deadline, time.monotonic() + BRAKE_SECONDS)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, on_signal)
    # SIGPIPE stays ignored: once the launch is dead, the next log line would be fatal.
    child = subprocess.Popen(
        [*with_parent(), *command], start_new_session=True, restore_signals=False
    )
    while child.poll() is None and running(pid) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    child.send_signal(signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        child.wait(END_SECONDS)
    child.kill()
    status = child.wait()
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(outlast(int(sys.argv[1]), sys.argv[2:]))
