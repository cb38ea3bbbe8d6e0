"""The embedded simulator and Pour-v0, against the real time that they simulate."""

from collections.abc import Iterable

import gymnasium
import numpy as np
from timing import Row, best_seconds

from primos_ros.learning import workers
from primos_ros.learning.backend_sim import SimBackend, run_parallel
from primos_ros.learning.env import PourEnv
from primos_ros.model import PriMo
from primos_ros.motion import Robot
from primos_ros.motion.cartesian import LinkTarget
from primos_ros.sim.teacher import teach
from primos_ros.sim.world import World
from primos_ros.tasks import Request

EPISODES = 24


def measure() -> Iterable[Row]:
    robot = Robot.load("darias")
    world = World(robot)
    yield Row("Build Darias's world", best_seconds(lambda: World(robot)))
    yield Row("Refill the cup", best_seconds(world.reset))
    yield Row("Simulate 10 s at rest", best_seconds(lambda: world.wait(10)), "real time", 10.0)

    demos = teach(robot, 20)
    taught = sum(demo.duration for demo in demos)
    yield Row("Teach 20 pours", best_seconds(lambda: teach(robot, 20)), "real time", taught)

    model = PriMo.fit(demos)
    env = PourEnv(model)

    def episode() -> float:
        env.reset(seed=0)
        return env.step(np.zeros(env.action_space.shape))[-1]["duration"]

    yield Row(
        "Pour-v0, reset and step", best_seconds(episode, 3), "real time", episode(), "5× faster"
    )
    yield from _planning(model)
    yield from _two_processes(model)


def _planning(model: PriMo) -> Iterable[Row]:
    taught, moved = SimBackend(model), SimBackend(model, bowl_offset=(-0.1, 0.15))
    alpha, lift = model.typical_alpha(), LinkTarget("cup", 0.15, (0.66, -0.25, 1.15))
    plain = best_seconds(lambda: taught.plan(Request(alpha)))
    jobs = {
        "Plan a pour at a moved bowl": lambda: moved.plan(Request(alpha)),
        "Plan a pour through a via-point": lambda: taught.plan(Request(alpha, via_points=[lift])),
        "Plan a dosing path": lambda: moved.plan(Request(target={"grams": 80}, dose=True)),
    }
    for job, call in jobs.items():
        yield Row(job, best_seconds(call), "as taught", plain)


def _two_processes(model: PriMo) -> Iterable[Row]:
    backend, alphas = SimBackend(model), np.zeros((EPISODES, model.n_components))

    def serial() -> None:
        for seed, alpha in enumerate(alphas):
            backend.reset(seed)
            backend.run(alpha)

    def vectorised() -> None:
        for seed in range(0, EPISODES, 2):
            envs.reset(seed=seed)
            envs.step(alphas[:2])

    alone = best_seconds(serial, 5)
    with workers(2) as pool:
        seconds = best_seconds(lambda: run_parallel(backend, alphas, range(EPISODES), pool), 12)
    yield Row(f"{EPISODES} episodes, run_parallel", seconds, "one process", alone, "1.8× faster")
    envs = gymnasium.make_vec("primos_ros.learning:Pour-v0", 2, "async", model=model)
    seconds = best_seconds(vectorised, 5)
    envs.close()
    yield Row(f"{EPISODES} episodes, Gymnasium", seconds, "one process", alone, "1.8× faster")


if __name__ == "__main__":
    print(*measure(), sep="\n")
