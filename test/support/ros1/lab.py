"""A ROS 1 lab on loopback: Debian's rosmaster, and a driver whose every command is logged.

The driver is a stand-in, unless PRIMOS_ROS1_DRIVER gives the command of a real one (driver.cpp).
"""

import functools
import os
import shlex
import signal
import socket
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

from primos_ros.motion import Robot
from primos_ros.nodes.bringup.outlast import with_parent
from primos_ros.nodes.ros1.manager import Managers, list_controllers
from primos_ros.nodes.ros1.wire import messages, rpc
from primos_ros.nodes.ros1.wire.peer import Peer
from primos_ros.nodes.ros1.wire.tcpros import framed

PYTHON = "/usr/bin/python3"
HERE = Path(__file__).parent
SCRIPTS = HERE.parents[2] / "scripts"
REAL_DRIVER = shlex.split(os.environ.get("PRIMOS_ROS1_DRIVER", ""))
real_only = pytest.mark.skipif(not REAL_DRIVER, reason="slow; PRIMOS_ROS1_DRIVER is not set")
DARIAS = Robot.load("darias")
RIGHT, LEFT = (list(arm.joint_names) for arm in DARIAS.arms.values())
HOME = dict(zip(DARIAS.joint_names, DARIAS.home.tolist(), strict=True))
HANDS = [[f"{s}_{f}{j}" for f in ("TH", "IN", "MI", "RI", "SM") for j in "SPD"] for s in "RL"]
ALL_44 = [*HANDS[0], *RIGHT, *HANDS[1], *LEFT]


def eventually(condition, patience=60.0):
    deadline = time.monotonic() + patience
    while True:
        with suppress(OSError):
            if result := condition():
                return result
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.02)


@contextmanager
def connected(peer, topic):
    peer.start()
    with closing(peer):
        eventually(lambda: topic.peers)
        yield topic


@functools.cache
def ros1_is_absent():
    check = [PYTHON, "-I", "-c", "import rosmaster, rospy, actionlib, genpy, trajectory_msgs"]
    return (
        not Path(PYTHON).exists() or subprocess.run(check, env={}, capture_output=True).returncode
    )


def require_ros1():
    if ros1_is_absent():
        outcome = pytest.fail if os.environ.get("PRIMOS_REQUIRE_ROS1") == "1" else pytest.skip
        outcome(f"{PYTHON} lacks Debian's ROS 1; docs/ros1.md lists the packages")


class Ros1Lab:
    def __init__(self, folder):
        require_ros1()
        self.folder, self.processes = folder, {}
        folder.mkdir(exist_ok=True)
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]
        self.master = f"http://127.0.0.1:{self.port}"
        self.environment = {
            "PATH": "/usr/bin:/bin",
            "ROS_MASTER_URI": self.master,
            "ROS_IP": "127.0.0.1",
            "ROS_HOME": str(folder),
            "PYTHONPATH": f"{folder / 'messages'}:{SCRIPTS}",
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        generate = [PYTHON, HERE / "generate.py", folder / "messages"]
        subprocess.run(generate, env=self.environment, check=True)
        self.peer = Peer(self.master, "/test")
        kind = messages.kind(messages.JOINT_STATE)
        orders = ("stall", "sag", "move", "freeze", "pull")
        self._topics = {name: self.peer.advertise(f"/fake_arm/{name}", kind) for name in orders}
        self._told, self._done = 0, set()
        self.peer.subscribe(
            "/fake_arm/done", kind, lambda data, _: self._done.add(messages.stamp_of(data))
        )
        self._scale = self.peer.advertise("/scale", messages.kind("std_msgs/Float64"))
        self.start_master()
        self.peer.start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for name in list(self.processes):
            self.end(name)
            print(f"--- {name}\n{(self.folder / f'{name}.txt').read_text()}")  # shown on failure
        self.peer.close()

    def run(self, name, *command):
        with (self.folder / f"{name}.txt").open("ab") as log:
            self.processes[name] = subprocess.Popen(
                [*with_parent("KILL"), *map(str, command)],
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def end(self, name, how=signal.SIGKILL):
        process = self.processes.pop(name)
        process.send_signal(how)
        process.wait(30)

    def start_master(self):
        self.run("master", PYTHON, "/usr/bin/rosmaster", "--core", "-p", self.port)
        eventually(lambda: rpc.call(self.master, "getPid", "/test"))

    def _start_hardware(self, command, joints, pose, **settings):
        initial = [(HOME | (pose or {})).get(name, 0.0) for name in joints]
        self.log = self.folder / "commands.csv"
        settings = {"clock": "wall", "rate": 200.0, "indigo": False, **settings}
        settings |= {"joints": joints, "initial": initial, "log": str(self.log)}
        self.peer.ask("setParam", "/fake_arm", settings)
        self.run("driver", *command)

    def start_driver(self, arms=("right", "left"), pose=None, **settings):
        """Running <arm>_arm_controller, and stopped <arm>_guiding, which commands nothing."""
        joints = {f"{arm}_arm_controller": list(DARIAS.arms[arm].joint_names) for arm in arms}
        reporter = "joint_state_controller/JointStateController"
        follower = "position_controllers/JointTrajectoryController"
        running = {name: {"type": follower, "joints": each} for name, each in joints.items()}
        running["joint_state_controller"] = {"type": reporter, "publish_rate": 1000.0}
        stopped = {f"{arm}_guiding": {"type": reporter, "publish_rate": 1e-4} for arm in arms}
        self.peer.ask("setParam", "/robot_description", DARIAS.urdf)
        command = REAL_DRIVER or [PYTHON, HERE / "driver.py"]
        settings = {"rate": 500.0 if REAL_DRIVER else 200.0, **settings}
        self._start_hardware(
            command, [j for each in joints.values() for j in each], pose, **settings
        )
        for name, parameters in (running | stopped).items():
            self.load(name, **parameters)
        self.switch(start=running)

    def load(self, name, **parameters):
        self.peer.ask("setParam", f"/{name}", parameters)
        service, request = "/controller_manager/load_controller", framed(name.encode())
        assert eventually(lambda: self.peer.call(service, lambda _: request, 30))[1] == b"\1"

    def active(self):
        """The running controllers of the arms."""
        listed = list_controllers(self.peer, "/controller_manager")
        names = {name[1:] for name, each in listed.items() if each.running}
        return names - {"joint_state_controller"}

    def start_darias(self, pose=None, **settings):
        self._start_hardware([PYTHON, HERE / "darias.py"], ALL_44, pose, **settings)
        self.start_script()

    def start_script(self):
        python = shlex.split(os.environ.get("PRIMOS_ROS1_PYTHON", PYTHON))
        self.run("script", *python, SCRIPTS / "darias_ros1.py")
        eventually(lambda: self.peer.ask("lookupService", "/controller_manager/switch_controller"))

    def switch(self, start=(), stop=()):
        Managers(self.peer, [(name, "") for name in (*start, *stop)]).switch(start, stop)

    def program(self, topic, kind):
        """Another ROS 1 program's publication, once somebody listens to it."""
        peer = Peer(self.master, "/other")
        return connected(peer, peer.advertise(topic, messages.kind(kind)))

    @contextmanager
    def overhearing(self, topic):
        """A list that gains each message of this topic."""
        peer, heard = Peer(self.master, "/listener"), []
        subscription = peer.subscribe(topic, messages.ANY, lambda data, _: heard.append(data))
        with connected(peer, subscription):
            yield heard

    def _tell(self, topic, values, wait=True):
        """Wait for the echo, or what the test does next could overtake it."""
        self._told += 1
        arrays = np.array(list(values.values()), float), np.zeros(0), np.zeros(0)
        header = messages.header(self._told)
        data = messages.encode(messages.new(messages.JOINT_STATE, header, list(values), *arrays))

        def done():
            if not wait or self._told not in self._done:
                self._topics[topic].publish(data)
            return not wait or self._told in self._done

        eventually(lambda: self._topics[topic].peers)
        eventually(done)

    def stall(self, joints, stalled=True):
        self._tell("stall", dict.fromkeys(joints, stalled))

    def sag(self, angles):
        self._tell("sag", angles)

    def move(self, pose):
        """As a hand does. It lasts only while no controller commands these joints."""
        self._tell("move", pose, wait=False)

    def pull(self, speeds):
        """These joints run off at these speeds whenever no controller commands them."""
        self._tell("pull", speeds)

    def freeze(self, joints, frozen=True):
        """The joint states repeat themselves with fresh stamps; the controller sees the truth."""
        self._tell("freeze", dict.fromkeys(joints, frozen))

    def weigh(self, grams):
        self._scale.publish(messages.encode(messages.new("std_msgs/Float64", float(grams))))

    def mark(self):
        """The present place in the log, for `commands`."""
        return self.log.stat().st_size

    def commands(self, joints, since):
        """Each cycle since a mark: the driver's time from the first on, and its commands."""
        with self.log.open() as log:
            names = log.readline().strip().split(",")
            log.seek(since)
            lines = log.read().split("\n")[1:-1]
        rows = [line.split(",") for line in lines]
        # A double rounds a wall time by 0.2 µs, which would show as acceleration.
        times = np.array([float(Decimal(row[0]) - Decimal(rows[0][0])) for row in rows])
        table = np.array(rows, float).reshape(-1, len(names))
        return times, table[:, [names.index(name) for name in joints]]

    def watch(self, joints, seconds):
        """The commands of the next `seconds`."""
        mark = self.mark()
        eventually(lambda: self.commands([], mark)[0].max(initial=-1) >= seconds)
        return self.commands(joints, mark)[1]

    def await_rest(self, joints):
        eventually(lambda: np.ptp(self.watch(joints, 0.2), axis=0).max() < 1e-9)
