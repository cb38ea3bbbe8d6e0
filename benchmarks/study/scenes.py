"""The study's two tasks. A seed gives the demonstrations, the scene and the target."""

import runpy
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from primos_ros.learning import Goal, SimBackend
from primos_ros.model import PriMo
from primos_ros.motion import Robot
from primos_ros.pouring import Pouring
from primos_ros.sim.teacher import teach

PUCK = Path(__file__).parents[2] / "examples" / "puck.py"
BUDGETS = {"pour": 60, "puck": 200}


def teacher_of(seed: int) -> int:
    """Five sets of demonstrations take turns. Tuning, with seeds from 100, has its own."""
    return seed // 100 * 100 + seed % 5


@cache
def pouring_model(teacher: int) -> PriMo:
    return PriMo.fit(teach(Robot.load("darias"), 20, teacher))


@cache
def striking_model(teacher: int) -> PriMo:
    return PriMo.fit(runpy.run_path(str(PUCK))["strikes"](12, teacher))


def pour(seed: int, data_dir: str | None = None) -> tuple[SimBackend, Goal]:
    """80 to 140 g within 5 g, into a bowl that has shrunk and moved, with other pearls.

    The movement does not follow the bowl, and the planner lets it spill.
    """
    random, robot = np.random.default_rng(seed), Robot.load("darias")
    heading, grams = random.uniform(0, 2 * np.pi), random.uniform(80, 140)
    scene = replace(robot.scene, bowl=replace(robot.scene.bowl, radius=0.05))
    backend = SimBackend(
        pouring_model(teacher_of(seed)),
        replace(robot, scene=scene, cup=replace(robot.cup, tipping_tilt=np.pi)),
        task=Pouring(follow_bowl=False),
        bowl_offset=0.04 * np.array([np.cos(heading), np.sin(heading)]),
        pearl_friction=0.35,
        data_dir=data_dir,
    )
    return backend, backend.task.goal({"grams": grams}, 5.0)


def puck(seed: int) -> tuple[SimBackend, Goal]:
    """A spot within 2 cm in x and y, from demonstrations whose outcomes nobody measured."""
    x, y = np.random.default_rng(seed).uniform((-0.76, -0.9), (-0.52, -0.4))
    backend = SimBackend(striking_model(teacher_of(seed)), "lwr", task=PUCK)
    return backend, Goal.of({"x": x, "y": y}, 0.02)


TASKS = {"pour": pour, "puck": puck}
