"""First pours of any amount into a bowl anywhere within 20 cm, from a model taught at one place.

python benchmarks/pouring.py                      # in process, without and with dosing
python benchmarks/pouring.py --launch gazebo -n 10    # through the nodes; needs the ROS stack
"""

import argparse
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from primos_ros.learning.backend_sim import SimBackend
from primos_ros.model import PriMo
from primos_ros.motion import Robot
from primos_ros.sim.teacher import teach
from primos_ros.tasks import Request


def cases(count, seed, dose):
    """Each a request, and the scene for it."""
    for number in range(count):
        random = np.random.default_rng([seed, number])
        grams, area, turn = random.uniform(30, 140), random.random(), random.random()
        place = 0.2 * np.sqrt(area) * np.exp(2j * np.pi * turn)
        scene = {"seed": int(random.integers(2**31)), "bowl_offset": [place.real, place.imag]}
        if dose:
            scene |= {"fill": random.uniform(150, 200), "pearl_friction": random.uniform(0.1, 0.5)}
        yield Request(target={"grams": grams}, dose=dose, fresh=True), scene


def in_process(model, lag):
    backend = SimBackend(model, scale_lag=lag)

    def pour(request, scene):
        backend.reset(**scene)
        return backend.execute(request)

    return pour


@contextmanager
def through_nodes(model, launch):
    sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
    from support.launching import Launched

    from primos_ros.demos.store.data_dir import Store

    with tempfile.TemporaryDirectory() as folder, Launched(Path(folder), launch) as launched:
        began = time.monotonic()
        client, seconds = launched.ready().client(), []
        print(f"Ready after {time.monotonic() - began:.1f} s.")
        model.save(Store(launched.data_dir).model_path("pour"))
        client.load_model("pour")
        spilt = count_spills(client) if launch == "gazebo" else lambda: np.nan

        def pour(request, scene):
            if launch == "gazebo":
                scene.pop("pearl_friction", None)
            began = time.monotonic()
            client.call("simulator/reset", **scene)
            client.call("executor/resume")
            reset = time.monotonic()
            rollout = client.perform(request)
            seconds.append((reset - began, rollout.duration / (time.monotonic() - reset)))
            return replace(rollout, outcomes=rollout.outcomes | {"spilt": spilt()})

        yield pour
        reset, rate = np.median(seconds, axis=0)
        print(f"Medians: a reset takes {reset:.1f} s, and a pour runs at {rate:.2f} of real time.")


def count_spills(client):
    """A function that gives the grams of Gazebo's pearls on the table or the ground."""
    from geometry_msgs.msg import PoseArray

    from primos_ros.sim import props

    heard, table = [], Robot.load("darias").scene.bowl.position[2]
    client.node.create_subscription(PoseArray, "simulator/poses", heard.append, 1)

    def spilt():
        heard.clear()
        client.wait(lambda: heard, 10)
        places = [pose.position for pose in heard[-1].poses]
        low = [p for p in places if p.z < table + 2 * props.PEARL_RADIUS and 0 < abs(p.x) < 4]
        return props.PEARL_GRAMS * len(low)

    return spilt


def report(name, pour, count, seed, dose):
    rows = []
    for request, scene in cases(count, seed, dose):
        rollout = pour(request, scene)
        if "grams" not in rollout.outcomes:
            print(f"{scene}: {rollout.message}")
            continue
        miss = rollout.outcomes["grams"] - request.target["grams"]
        rows.append((miss, rollout.outcomes["spilt"], rollout.duration))
    misses, spilt, durations = np.array(rows).T
    print(
        f"{name}: {len(rows)} of {count} poured, {(spilt > 4).sum()} of them spilt over 4 g "
        f"(at most {spilt.max():g}). Miss: mean {np.abs(misses).mean():.1f} g, worst "
        f"{np.abs(misses).max():.1f} g, bias {misses.mean():+.1f} g, {(np.abs(misses) <= 6).sum()} "
        f"within 6 g. Seconds: median {np.median(durations):.1f}, longest {durations.max():.1f}.",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-n", type=int, default=100, help="pours of each kind")
    parser.add_argument("--seed", type=int, default=3000)
    parser.add_argument("--launch", choices=["sim", "gazebo"])
    arguments = parser.parse_args()
    model, series = PriMo.fit(teach(Robot.load("darias"), 20)), (arguments.n, arguments.seed)
    if arguments.launch:
        with through_nodes(model, arguments.launch) as pour:
            report("Not dosed", pour, *series, dose=False)
            report("Dosed", pour, *series, dose=True)
        return
    report("Not dosed", in_process(model, 0.3), *series, dose=False)
    for lag in (0.3, 1.0):
        report(f"Dosed, lag {lag:g} s", in_process(model, lag), *series, dose=True)


if __name__ == "__main__":
    main()
