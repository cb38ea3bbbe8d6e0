"""The ROS 1 link's delay, and a recording of 44 joints at 1 kHz through it. Needs Debian's ROS 1.

scripts/run python benchmarks/ros1_link.py delay [--repeats N]
scripts/run python benchmarks/ros1_link.py soak [--seconds S]
"""

import argparse
import json
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from primos_ros.msg import Alpha, Result, Status
from recorder_soak import cpu_seconds

from primos_ros.demos import Demonstration
from primos_ros.demos.store.data_dir import Store
from primos_ros.model import PriMo
from primos_ros.nodes.common.local_system import LocalSystem
from primos_ros.nodes.doctor.ros1_graph import visitor
from primos_ros.nodes.ros1.wire import messages
from primos_ros.sim.teacher import scripted_pours

sys.path.append(str(Path(__file__).parents[1] / "test"))
from support.ros1.lab import ALL_44, DARIAS, HERE, PYTHON, RIGHT, Ros1Lab, eventually
from support.ros1.linked import Linked
from support.scripted_controller import ScriptedController

POUR_SECONDS = 8.0
ACTION = "/right_arm_controller/follow_joint_trajectory"


def soak(lab: Ros1Lab, system: LocalSystem, seconds: float) -> dict[str, float]:
    """A rospy node counts its messages in the first joint; the recording must hold every count."""
    lab.run("counter", PYTHON, HERE / "counter.py", *ALL_44)
    recorder = system.start("recorder")
    linked = Linked(system, lab)
    linked.watch(0.5)
    linked.client.node.destroy_subscription(linked._inbox.subscription)
    watched = {"link": linked.link, "recorder": recorder, "rospy": lab.processes["counter"]}
    linked.client.call("recorder/start", dataset="soak", joints=ALL_44)
    before = {name: cpu_seconds(process) for name, process in watched.items()}
    time.sleep(seconds)
    used = {f"{name}_cpu_seconds": cpu_seconds(p) - before[name] for name, p in watched.items()}
    response = linked.client.call("recorder/stop")
    linked.end_link()
    print(response.status.message)
    recording = Store(system.data_dir).load("soak")[0]
    counts = np.round(recording.positions[:, 0] * 1e6)
    return {
        "seconds": float(np.ptp(recording.times)),
        "samples_recorded": len(counts),
        "samples_lost": int(np.ptp(counts) + 1 - len(np.unique(counts))),
        "gaps_reported": response.gaps,
        **used,
    }


def delay(lab: Ros1Lab, system: LocalSystem, repeats: int) -> dict[str, float]:
    """From α to the goal's arrival at a ROS 2 server, and behind the link, turn and turn about.

    Both executors are sent the same α from the same pose, and every goal is then ended unmoved.
    """
    pours = scripted_pours(DARIAS, 20)
    stretch = POUR_SECONDS / np.mean([pour.times[-1] for pour in pours])
    slower = [Demonstration(p.times * stretch, p.positions, p.joint_names) for p in pours]
    model = PriMo.fit(slower, n_components=5)
    pose = DARIAS.pose(dict(zip(RIGHT, pours[0].positions[0], strict=True)))
    lab.start_driver(pose=dict(zip(DARIAS.joint_names, pose.tolist(), strict=True)), rate=100.0)
    lab.stall(RIGHT)
    settings = {"model": "pours", "require_measured_scene": False, "speed_scale": 1.0}
    with LocalSystem(system.data_dir / "direct") as direct:
        for each, controller in ((system, "right_arm_controller"), (direct, "arm_controller")):
            model.save(Store(each.data_dir).model_path("pours"))
            each.start("executor", **settings, **{"controllers.right": controller})
        linked, client = Linked(system, lab), direct.client()
        server = ScriptedController(client.node, DARIAS.joint_names, pose)
        arrivals: list[tuple[float, int]] = []
        arrived, tap = threading.Event(), visitor(lab.master)

        def on_goal(data: bytes, header: Any) -> None:
            now = time.perf_counter()
            goal = messages.decode(messages.ACTION_GOAL, data).goal
            arrivals.append((now, len(goal.trajectory.points)))
            arrived.set()

        # The link serves this listener after the controller, so the figure errs on the long side.
        goals = tap.subscribe(f"{ACTION}/goal", messages.ANY, on_goal)
        tap.start()
        eventually(lambda: goals.peers)
        linked.await_link()
        senders = [_Sender(each) for each in (linked.client, client)]
        through, straight, points = [], [], []
        for alpha in np.random.default_rng(0).uniform(-1, 1, (repeats, 5)).tolist():
            senders[0].prepare(alpha)
            arrived.clear()
            arrivals.clear()
            began = senders[0].send(alpha)
            if not arrived.wait(10):
                raise SystemExit("No goal came through the link.")
            through.append(arrivals[0][0] - began)
            points.append(arrivals[0][1])
            senders[0].stop()

            senders[1].prepare(alpha)
            began = senders[1].send(alpha)
            if not client.wait(lambda: server.running, 10):
                raise SystemExit("No goal came to the ROS 2 server.")
            straight.append(server.received - began)
            senders[1].stop()
        tap.close()
        linked.end_link()
    added = np.subtract(through, straight)
    return {
        "waypoints": float(np.median(points)),
        "to_ros2_server_ms": 1000 * np.median(straight),
        "through_link_ms": 1000 * np.median(through),
        "added_median_ms": 1000 * np.median(added),
        "added_p95_ms": 1000 * np.percentile(added, 95),
    }


class _Sender:
    def __init__(self, client: Any) -> None:
        self._client, self._results = client, []
        self._alphas = client.node.create_publisher(Alpha, "executor/alpha", 10)
        client.node.create_subscription(Result, "executor/result", self._results.append, 10)
        client.wait(self._alphas.get_subscription_count, 60)

    def prepare(self, alpha: list[float]) -> None:
        self._client.wait(lambda: False, 0.1)
        eventually(
            lambda: self._client.call("executor/resume", check=False).status.code == Status.OK
        )
        eventually(lambda: self._client.plan(alpha, check=False).status.code == Status.OK)
        self._client.wait(lambda: False, 0.05)

    def send(self, alpha: list[float]) -> float:
        self._results.clear()
        began = time.perf_counter()
        self._alphas.publish(Alpha(alpha=alpha))
        return began

    def stop(self) -> None:
        self._client.call("executor/stop", check=False)
        self._client.wait(lambda: self._results, 10)


def main() -> int:
    """Run one of the two."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["delay", "soak"])
    parser.add_argument("--seconds", type=float, default=600.0)
    parser.add_argument("--repeats", type=int, default=100)
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        lab = stack.enter_context(Ros1Lab(folder / "ros1"))
        system = stack.enter_context(LocalSystem(folder))
        if arguments.job == "soak":
            figures = soak(lab, system, arguments.seconds)
        else:
            figures = delay(lab, system, arguments.repeats)
    print(json.dumps(figures, indent=2))
    return int(figures.get("samples_lost", 0) > 0)


if __name__ == "__main__":
    sys.exit(main())
