"""What each learner spends on one rollout: an ask and a tell, updates included."""

import time
from collections.abc import Iterable

import numpy as np
from timing import Row

from primos_ros.learning.learners import (
    CMAES,
    REPS,
    Exploration,
    GrouPS,
    Learner,
    OutcomeLearner,
    PoWER,
)
from primos_ros.learning.pour_goal import Goal

ROLLOUTS = 30
BASIS = 20


def learners(demonstrations: int, joints: int, components: int) -> dict[str, Learner]:
    """The outcome learner on α and shifts; the others on all weights."""
    rng = np.random.default_rng(0)
    alphas = rng.normal(size=(demonstrations, components))
    start = Exploration(
        np.zeros(joints * BASIS), 0.2, rng.normal(size=(joints * BASIS, components))
    )
    bounds = np.full(components, -3.0), np.full(components, 3.0)
    grams = {"grams": 100 + 30 * alphas[:, 0]}
    return {
        "outcome model": OutcomeLearner(
            Goal({"grams": 120}), alphas, grams, bounds, n_shifts=joints
        ),
        "REPS": REPS(start),
        "CMA-ES": CMAES(start),
        "PoWER": PoWER(start),
        "GrouPS": GrouPS.on_primitive(start, np.arange(joints * BASIS) // BASIS),
    }


def measure() -> Iterable[Row]:
    for size in ((20, 7, 5), (200, 62, 5)):
        for name, learner in learners(*size).items():
            asking = telling = 0.0
            for _ in range(ROLLOUTS):
                before = time.perf_counter()
                parameters = learner.ask()
                asked = time.perf_counter()
                grams = 90 + 30 * parameters[0]
                learner.tell(parameters, -abs(grams - 120), {"grams": grams, "spilt": 0.0})
                asking += asked - before
                telling += time.perf_counter() - asked
            case = f"{size[0]} demonstrations, {size[1]} joints"
            yield Row(f"{name}: ask, {case}", asking / ROLLOUTS)
            yield Row(f"{name}: tell, {case}", telling / ROLLOUTS)
