"""The executor's and the fitter's delays, as an agent in another process sees them."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from primos_ros.msg import Alpha, Result, Status
from timing import Row, best_seconds

from primos_ros.demos import Demonstration
from primos_ros.demos.store.data_dir import Store
from primos_ros.model import PriMo
from primos_ros.motion import Robot
from primos_ros.nodes.common.local_system import LocalSystem
from primos_ros.sim.teacher import teach

sys.path.append(str(Path(__file__).parents[1] / "test"))
from support.scripted_controller import ScriptedController

REPEATS = 150
POUR_SECONDS = 8.0


def measure() -> Iterator[Row]:
    robot = Robot.load("darias")
    demos = teach(robot, 20)
    stretch = POUR_SECONDS / PriMo.fit(demos).summary()["duration"]
    with tempfile.TemporaryDirectory() as folder, LocalSystem(folder) as system:
        store = Store(folder)
        for demo in demos:
            slower = Demonstration(
                demo.times * stretch, demo.positions, demo.joint_names, demo.outcomes
            )
            store.add("pours", slower)
        model = PriMo.fit(store.load("pours"), n_components=5)
        model.save(store.model_path("pours"))
        system.start("executor", model="pours", **{"controllers.right": "arm_controller"})
        script = Path(__file__).with_name("bare_sender.py")
        command = [sys.executable, script, store.model_path("pours"), *system.ros_arguments]
        with subprocess.Popen(command, env=system.environment) as bare:
            try:
                yield from _executor(system, robot, model)
            finally:
                bare.kill()
        yield from _fitter(system, model)


def _executor(system: LocalSystem, robot: Robot, model: PriMo) -> Iterator[Row]:
    client, results = system.client(), []
    controller = ScriptedController(client.node, robot.joint_names, robot.home)
    client.node.create_subscription(Result, "executor/result", results.append, 10)
    ours, bare = (
        client.node.create_publisher(Alpha, f"{n}/alpha", 10) for n in ("executor", "bare")
    )
    client.wait(lambda: client.call("executor/describe").status.message == "Ready.", 60)
    client.wait(lambda: ours.get_subscription_count() and bare.get_subscription_count(), 60)

    def until_goal(publisher, alpha) -> float:
        began = time.perf_counter()
        publisher.publish(Alpha(alpha=alpha))
        if not client.wait(lambda: controller.running, 10):
            raise SystemExit(f"No goal came: {results[-1:]}")
        return controller.received - began

    delays, moved, baselines, replies = [], [], [], []
    random = np.random.default_rng(0)
    for number in range(2 * REPEATS):
        alpha = random.uniform(-1, 1, model.n_components).tolist()
        shift = number % 2 * np.append(random.uniform(-0.14, 0.14, 2), 0)
        place = (robot.scene.bowl.position + shift).tolist()
        client.call("executor/set_scene", bowl_position=place)
        if number % 2 == 0:  # as if the bowl had stood there all along
            client.plan(alpha)
        (moved if number % 2 else delays).append(until_goal(ours, alpha))
        # As a real arm does, this one arrives before its controller says so.
        controller.arrive()
        client.wait(lambda: False, 0.03)
        results.clear()
        ended = time.perf_counter()
        controller.finish()
        client.wait(lambda: results, 10)
        replies.append(time.perf_counter() - ended)
        if results[0].status.code != Status.OK:
            raise SystemExit(results[0].status.message)
        baselines.append(until_goal(bare, alpha))
        controller.finish(arrive=False)
        controller.goals.clear()
        client.wait(lambda: False, 0.06)
    median = float(np.median(delays))
    job = "α sent to goal received, 8 s pour on darias"
    yield Row(f"{job} (median)", median, "bare node, 800 points", np.median(baselines), "2× faster")
    yield Row(f"{job}, bowl just moved (median)", np.median(moved), "unmoved", median, "within 2×")
    yield Row(f"{job} (p99)", np.percentile(delays, 99), "its median", median, "within 3×")
    yield Row(
        "controller's result to the agent's reply (median)", np.median(replies), goal="under 10 ms"
    )
    yield Row("executor/plan, with preview", best_seconds(lambda: client.plan(alpha)))
    yield Row("executor/plan of a target", best_seconds(lambda: client.plan(target={"grams": 100})))


def _fitter(system: LocalSystem, model: PriMo) -> Iterator[Row]:
    system.start("fitter")
    client, alpha = system.client(), [0.0] * model.n_components
    requests = {
        "fit": {"dataset": "pours", "n_components": model.n_components, "overwrite": True},
        "encode": {"model": "pours", "dataset": "pours", "demonstration": "demo_0001"},
        "decode": {"model": "pours", "alpha": alpha},
    }
    for name, fields in requests.items():
        call = partial(client.call, f"fitter/{name}", **fields)
        yield Row(f"fitter/{name}, 20 pours of 7 joints", best_seconds(call))
