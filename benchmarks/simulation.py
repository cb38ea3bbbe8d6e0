"""The embedded simulator and Pour-v0, against the real time that they simulate."""

from collections.abc import Iterable

import numpy as np
from timing import Row, best_seconds

from primos_ros.learning.env import PourEnv
from primos_ros.model import PriMo
from primos_ros.motion import Robot
from primos_ros.sim.teacher import teach
from primos_ros.sim.world import World


def measure() -> Iterable[Row]:
    robot = Robot.load("darias")
    world = World(robot)
    yield Row("Build Darias's world", best_seconds(lambda: World(robot)))
    yield Row("Refill the cup", best_seconds(world.reset))
    yield Row("Simulate 10 s at rest", best_seconds(lambda: world.wait(10)), "real time", 10.0)

    demos = teach(robot, 20)
    taught = sum(demo.duration for demo in demos)
    yield Row("Teach 20 pours", best_seconds(lambda: teach(robot, 20)), "real time", taught)

    env = PourEnv(PriMo.fit(demos))

    def episode() -> float:
        env.reset(seed=0)
        return env.step(np.zeros(env.action_space.shape))[-1]["duration"]

    yield Row(
        "Pour-v0, reset and step", best_seconds(episode, 3), "real time", episode(), "5× faster"
    )


if __name__ == "__main__":
    print(*measure(), sep="\n")
