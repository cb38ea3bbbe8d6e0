"""Our nodes as child processes, in a ROS domain and namespace that no robot is in."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from primos_ros.errors import NotReady
from primos_ros.nodes.client import SERVICES, Client
from primos_ros.nodes.common.isolation import confine_to_this_computer, reserve_domain

START_SECONDS = 60.0
# The executor's defaults suit a real robot, and none can be reached from here.
SIMULATED = {"speed_scale": 1.0, "start_stopped": False, "require_measured_scene": False}
_PR_SET_PDEATHSIG = 1


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


class LocalSystem:
    """For the demo, tests and benchmarks. Leaving the `with` block ends every node.

    Attributes:
        environment: For a further process that should join; give it `ros_arguments` too.
        processes: The running nodes by name.
    """

    def __init__(self, data_dir: str | os.PathLike[str]) -> None:
        confine_to_this_computer()
        self.data_dir = Path(data_dir).resolve()
        self.domain_id, reservation = reserve_domain()
        self.namespace = f"/primos_{os.urandom(4).hex()}"
        self._cleanup = ExitStack()
        self._cleanup.enter_context(reservation)
        self._logs = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.environment = {
            **os.environ,
            "ROS_DOMAIN_ID": str(self.domain_id),
            "ROS_LOG_DIR": str(self._logs),
            "OPENBLAS_NUM_THREADS": "1",
        }
        self.ros_arguments = ["--ros-args", "-r", f"__ns:={self.namespace}"]
        for topic in ("/clock", "/diagnostics"):
            self.ros_arguments += ["-r", f"{topic}:={self.namespace}{topic}"]
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> "LocalSystem":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """End every node and client."""
        for process in self.processes.values():
            process.terminate()
        for name in list(self.processes):
            self.stop(name)
        self._cleanup.close()

    def start(self, name: str, **parameters: object) -> subprocess.Popen[bytes]:
        """Start recorder, fitter, executor or simulator. Parameters have their ROS types."""
        if name == "executor":
            parameters = {**SIMULATED, **parameters}
        if name != "simulator":
            parameters = {"data_dir": str(self.data_dir), **parameters}
        command = [sys.executable, "-m", f"primos_ros.nodes.{name}", *self.ros_arguments]
        for key, value in parameters.items():
            command += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
        with (self._logs / f"{name}.txt").open("wb") as log:
            self.processes[name] = subprocess.Popen(
                command,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C reaches us alone, and we end them
                preexec_fn=_die_with_parent,
            )
        return self.processes[name]

    def stop(self, name: str, how: signal.Signals = signal.SIGTERM) -> int:
        """End a node and return its exit status."""
        process = self.processes.pop(name)
        process.send_signal(how)
        try:
            return process.wait(timeout=15)
        except subprocess.TimeoutExpired:
            process.kill()
            return process.wait()

    def output(self, name: str) -> str:
        """What a node has printed."""
        return (self._logs / f"{name}.txt").read_text(errors="replace")

    def client(self) -> Client:
        """A new client, once every started node is ready for it."""
        client = self._cleanup.enter_context(
            Client(self.namespace, domain_id=self.domain_id, patience=30.0)
        )
        for name in self.processes:
            self._await_node(client, name)
        return client

    def _await_node(self, client: Client, name: str) -> None:
        process = self.processes[name]
        service = next(each for each in SERVICES if each.startswith(f"{name}/"))
        client.wait(lambda: client.offers(service, 0) or process.poll() is not None, START_SECONDS)
        if process.poll() is not None or not client.offers(service, 0):
            raise NotReady(f"The {name} did not start:\n{self.output(name)}")
