"""Record 14 joints at 1 kHz for ten minutes, beside a fitter at work, and count lost samples.

    scripts/run python benchmarks/recorder_soak.py [--seconds S] [--best-effort]

An rclpy subscriber that does nothing listens too, as the baseline for the recorder's CPU time.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import rclpy
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from primos_ros.demos import Demonstration
from primos_ros.demos.store.data_dir import Store
from primos_ros.nodes.common.local_system import LocalSystem
from primos_ros.nodes.common.messages import floats, time_message

RATE = 1000
JOINTS = [f"joint_{number}" for number in range(14)]
TICK = 1e-6  # joint_0 counts the samples, in these steps


def publish(counter: Path, best_effort: bool) -> None:
    """Publish until ended, with the joint state broadcaster's queue of one, and keep count."""
    published = np.memmap(counter, np.int64, "r+")
    rclpy.init()
    reliability = ReliabilityPolicy.BEST_EFFORT if best_effort else ReliabilityPolicy.RELIABLE
    node = rclpy.create_node("driver")
    qos = QoSProfile(depth=1, reliability=reliability)
    publisher = node.create_publisher(JointState, "joint_states", qos)
    zeros = floats(np.zeros(len(JOINTS)))
    message = JointState(name=JOINTS, position=zeros[:], velocity=zeros, effort=zeros)
    began, epoch = time.monotonic(), time.time()
    for index in range(sys.maxsize):
        time.sleep(max(0.0, began + index / RATE - time.monotonic()))
        message.header.stamp = time_message(epoch + index / RATE)
        message.position[0] = index * TICK
        publisher.publish(message)
        published[0] = index + 1


def listen() -> None:
    """Subscribe and do nothing."""
    rclpy.init()
    node = rclpy.create_node("idler")
    qos = QoSProfile(depth=5000, reliability=ReliabilityPolicy.BEST_EFFORT)
    node.create_subscription(JointState, "joint_states", lambda message: None, qos)
    rclpy.spin(node)


def cpu_seconds(process: subprocess.Popen[bytes]) -> float:
    """User and system time of all its threads."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def fill(store: Store) -> None:
    """A data set for the fitter: 20 movements of 5,000 samples."""
    random, phases = np.random.default_rng(0), np.linspace(0, 1, 5000)
    for _ in range(20):
        positions = np.sin(np.pi * phases[:, None]) ** 2 * random.normal(1, 0.2, len(JOINTS))
        store.add("taught", Demonstration(5 * phases, positions, JOINTS))


def soak(seconds: float, *, best_effort: bool = False) -> dict[str, float]:
    """The figures of one recording."""
    with ExitStack() as stack:
        store = Store(stack.enter_context(tempfile.TemporaryDirectory()))
        fill(store)
        system = stack.enter_context(LocalSystem(store.data_dir))
        recorder = system.start("recorder")
        system.start("fitter")
        counter, others = store.data_dir / "published", {}
        published = np.memmap(counter, np.int64, "w+", shape=1)
        for role in ("publish", "listen"):
            command = [sys.executable, __file__, "--role", role, "--counter", str(counter)]
            command += ["--best-effort"] * best_effort
            others[role] = subprocess.Popen(command + system.ros_arguments, env=system.environment)
            stack.callback(others[role].wait)
            stack.callback(others[role].kill)
        client = system.client()
        client.wait(lambda: client.node.count_subscribers("joint_states") > 1, 60)
        client.wait(lambda: client.node.count_publishers("joint_states"), 60)
        client.call("recorder/start", dataset="soak")
        first = int(published[0]) + 1  # the one before may have been under way
        watched = (recorder, others["listen"])
        before, began, fits = np.array([cpu_seconds(each) for each in watched]), time.monotonic(), 0
        while time.monotonic() - began < seconds:
            client.call("fitter/fit", dataset="taught", overwrite=True)
            fits += 1
            time.sleep(0.5)
        used = np.array([cpu_seconds(each) for each in watched]) - before
        elapsed = time.monotonic() - began
        due = np.arange(first, published[0])
        response = client.call("recorder/stop")
        stopping = time.monotonic() - began - elapsed
        counts = np.round(store.load("soak")[0].positions[:, 0] / TICK)
    return {
        "seconds": elapsed,
        "samples_published": len(due),
        "samples_lost": len(np.setdiff1d(due, counts)),
        "gaps_reported": response.gaps,
        "fits": fits,
        "recorder_cpu_seconds": used[0],
        "idle_subscriber_cpu_seconds": used[1],
        "stop_seconds": stopping,
    }


def main() -> int:
    """Run the soak, or one of its helpers."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600.0)
    parser.add_argument("--best-effort", action="store_true", help="the publisher's reliability")
    parser.add_argument("--role", choices=["publish", "listen"], help=argparse.SUPPRESS)
    parser.add_argument("--counter", type=Path, help=argparse.SUPPRESS)
    arguments, _ = parser.parse_known_args()
    if arguments.role == "publish":
        publish(arguments.counter, arguments.best_effort)
    elif arguments.role == "listen":
        listen()
    else:
        figures = soak(arguments.seconds, best_effort=arguments.best_effort)
        print(json.dumps(figures, indent=2))
        return int(figures["samples_lost"] > 0)
    return 0


if __name__ == "__main__":
    sys.exit(main())
