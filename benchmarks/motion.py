"""Planning with every check on, braking, and loading a robot."""

import time
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
from safety.oracle import Oracle, controller_curve, dense_times, spaced
from safety.scenarios import darias_pours, holding, lwr_swings
from timing import Row, best_seconds

from primos_ros.errors import UnsafeMotion
from primos_ros.motion import Planner, Robot, brake


def _plan_times(planner: Planner, count: int = 500) -> list[float]:
    """For varied α, each from where the last pour ended."""
    times, start = [], planner.robot.home[: len(planner.joint_names)]
    for alpha in np.random.default_rng(0).uniform(-2, 2, (count, 3)):
        began = time.perf_counter()
        with suppress(UnsafeMotion):  # a few of them would spill
            start = planner.plan(alpha, start).trajectory.positions[-1]
            times.append(time.perf_counter() - began)
    return times


def measure() -> Iterable[Row]:
    darias, lwr, zero = Robot.load("darias"), Robot.load("lwr"), np.zeros(3)
    planner, home = Planner(darias, darias_pours(spread=0.3)), darias.home[:7]
    trajectory, oracle = planner.plan(zero, home).trajectory, Oracle(darias, planner.joint_names)
    poses = controller_curve(trajectory)(dense_times(trajectory))
    sampled = best_seconds(lambda: oracle.view(poses[spaced(poses, 0.012)]))
    median, p99 = np.percentile(_plan_times(planner), [50, 99])
    yield Row("Plan an 8 s Darias pour, median", median, "MuJoCo collisions, sampled", sampled)
    yield Row("Plan an 8 s Darias pour, p99", p99, "its median", median, "within 3×")

    both = Planner(darias, darias_pours(both_arms=True, spread=0.3))
    swings, wide = Planner(lwr, lwr_swings()), Planner(darias, darias_pours())
    tipped = holding(darias, [0.65, 0, 0.97], 1.5, home)
    behind = np.array([1.3, 0.9, -2.5, 1.0, -0.4, 1.6, 0.6])
    jobs = {
        "Plan for both arms": lambda: both.plan(zero, darias.home),
        "Plan for the bare LWR": lambda: swings.plan(zero, lwr.home),
        "Plan with the nearest α": lambda: wide.plan([9, -9, 9], home, nearest=True),
        "Park a tipped cup": lambda: planner.plan_park(tipped),
        "Park from a pose that needs a search": lambda: planner.plan_park(behind),
        "Brake": lambda: brake(trajectory, 1.0, planner.limits),
        "Load Darias and its planner": lambda: Planner(Robot.load("darias"), planner.model),
    }
    for job, call in jobs.items():
        yield Row(job, best_seconds(call, 0.5))
