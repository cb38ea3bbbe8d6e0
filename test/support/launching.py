"""Our launch files under the real `ros2 launch`, each in a ROS domain of its own."""

import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
import yaml
from ament_index_python import get_packages_with_prefixes

from primos_ros.nodes.client import Client
from primos_ros.nodes.common.isolation import reserve_domain

START_SECONDS = 240.0
VERDICT = r"primos_ros is (ready|not ready)(: the doctor failed|.*doctor-\d+\]: process has fin)"
LAUNCH = ("ros2launch", "ros2service")
CONTROL = (*LAUNCH, "controller_manager", "joint_trajectory_controller", "robot_state_publisher")
GAZEBO = (*CONTROL, "gz_ros2_control", "ros_gz_sim", "ros_gz_bridge")
# A busy test machine can starve a driver for longer than a real one would ever pause.
PATIENT = {"/**/executor": {"ros__parameters": {"max_state_age": 3.0}}}
NO_SCENE = {"extends": "darias", "cup": None, "scene": {"table": None, "bowl": None}}


def require(packages):
    missing = sorted(set(packages) - set(get_packages_with_prefixes()))
    if missing or not shutil.which("ros2"):
        reason = f"the ROS 2 stack is not installed: no {', '.join(missing) or 'ros2'}"
        if os.environ.get("PRIMOS_REQUIRE_ROS_STACK") == "1":
            pytest.fail(reason)
        pytest.skip(reason)


def hear_ctrl_c():
    """As `preexec_fn`: a shell starts its background jobs, and so their children, deaf to it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def write_yaml(path, content):
    path.write_text(yaml.safe_dump(content))
    return str(path)


class Launched:
    """A running launch. Like a LocalSystem it has `client` and `data_dir`, so a Rig takes it."""

    def __init__(self, folder, file, *, beside=None, **arguments):
        folder.mkdir(exist_ok=True)
        self._cleanup = ExitStack()
        if beside is None:
            self.domain_id, reservation = reserve_domain()
            self._cleanup.enter_context(reservation)
        else:
            self.domain_id = beside.domain_id
        self.data_dir, self.namespace = folder / "data", arguments.get("namespace", "")
        self.environment = {
            **os.environ,
            "ROS_DOMAIN_ID": str(self.domain_id),
            "ROS_HOME": str(folder),
            "PYTHONUNBUFFERED": "1",
        }
        defaults = {"data_dir": self.data_dir, "parameters": write_yaml(folder / "p.yaml", PATIENT)}
        words = [f"{name}:={value}" for name, value in (defaults | arguments).items()]
        self._log = folder / "launch.txt"
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                ["ros2", "launch", "primos_ros", f"{file}.launch.py", *words],
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=hear_ctrl_c,
            )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._cleanup.close()
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            self.interrupt()
        for pid in self.survivors():
            os.kill(pid, signal.SIGKILL)
        print(self.output())  # shown when a test fails

    def output(self):
        return self._log.read_text(errors="replace")

    def verdict(self):
        """Wait for "ready", "not ready", or "ended" if the launch did."""
        for _ in range(int(START_SECONDS / 0.2)):
            if said := re.search(VERDICT, self.output(), re.DOTALL):
                return said[1]
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(0.2)
                return "ended"
        pytest.fail("The launch never said that it is ready.")

    def pid_of(self, name):
        return int(re.search(rf"\[{name}-\d+\]: process started with pid .(\d+)", self.output())[1])

    def ready(self):
        assert self.verdict() == "ready"
        return self

    def client(self):
        client = Client(self.namespace, domain_id=self.domain_id, patience=60.0)
        return self._cleanup.enter_context(client)

    def service_call(self, service, kind, request="{}"):
        """What `ros2 service call` prints of a response, which must be OK."""
        name = f"/{self.namespace}/{service}".replace("//", "/")
        command = ["ros2", "service", "call", name, f"primos_ros/srv/{kind}", request]
        done = subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=240, check=True
        )
        assert "Status(code=0," in done.stdout, done.stdout
        return done.stdout.partition("response:")[2]

    def interrupt(self):
        """Ctrl-C, which a terminal sends to the whole process group; returns the exit status."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(60)

    def await_end(self):
        """Wait until no process is left. A launch that is killed does not wait for its own."""
        self.process.wait(60)
        deadline = time.monotonic() + 30
        while left := self.survivors():
            assert time.monotonic() < deadline, f"Still running: {left}"
            time.sleep(0.05)

    def survivors(self):
        """The processes that have inherited this launch's environment."""
        mark, found = f"ROS_HOME={self.environment['ROS_HOME']}".encode(), []
        for file in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                if mark in file.read_bytes().split(b"\0"):
                    found.append(int(file.parent.name))
        return found
