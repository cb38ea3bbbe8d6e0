"""Whether "reached" is true, and what a second amount costs. Both pour with the default learner."""

import argparse
import tempfile
from collections.abc import Callable

import numpy as np
from runs import mean_outcomes
from scenes import pour, pouring_model, teacher_of

from primos_ros.demos import Demonstration
from primos_ros.learning import Goal, SimBackend, Strategy, learn
from primos_ros.model import PriMo

DEFAULT = Strategy(widen=True)  # as `primos learn --sim`
CLAIM_SEED = 300  # the first; the stopping rule was not developed on these


def claims(tolerance: float, runs: int, checks: int) -> None:
    """Amounts of 30 to 170 g in the scene as taught, each claim tested on unseen packings."""
    counts, misses, named = [], [], 0
    for seed in range(CLAIM_SEED, CLAIM_SEED + runs):
        backend = SimBackend(pouring_model(teacher_of(seed)))
        grams = np.random.default_rng(seed).uniform(30, 170)
        goal = backend.task.goal({"grams": grams}, tolerance)
        result = learn(backend, goal, strategy=DEFAULT, seed=seed)
        named += "out of reach" in result.message
        if result.reached:
            counts.append(result.rollouts)
            misses.append(mean_outcomes(backend, goal, result.best, range(checks))["grams"] - grams)
    print(f"Within {tolerance:g} g: {len(counts)} of {runs} claimed, {named} named out of reach.")
    print(f"Rollouts {sorted(counts)}; misses {np.sort(np.abs(misses)).round(1).tolist()}")


def slippery(seed: int, data_dir: str) -> tuple[SimBackend, Goal]:
    """Pearls that run so freely that a taught pour gives far too much."""
    backend = SimBackend(pouring_model(teacher_of(seed)), data_dir=data_dir, pearl_friction=0.02)
    return backend, backend.task.goal({"grams": np.random.default_rng(seed).uniform(40, 140)})


def unweighed(seed: int, data_dir: str) -> tuple[SimBackend, Goal]:
    """Demonstrations that nobody weighed, and the study's rougher pearls."""
    taught = pouring_model(teacher_of(seed))
    demos = taught.taught.demonstrations(taught.joint_names)
    model = PriMo.fit(Demonstration(d.times, d.positions, d.joint_names) for d in demos)
    backend = SimBackend(model, data_dir=data_dir, pearl_friction=0.35)
    return backend, backend.task.goal({"grams": np.random.default_rng(seed).uniform(40, 140)})


def second_amounts(scene: Callable[[int, str], tuple[SimBackend, Goal]], runs: int) -> None:
    """Within 10 g: the scene's own amount, then one 40 g away."""
    counts = []
    for seed in range(runs):
        with tempfile.TemporaryDirectory() as data_dir:
            backend, goal = scene(seed, data_dir)
            first = goal.target["grams"]
            amounts = first, first + (40 if first < 110 else -40)
            results = [learn(backend, {"grams": g}, strategy=DEFAULT, seed=seed) for g in amounts]
        counts.append([result.rollouts if result.reached else np.inf for result in results])
    print(
        f"First and second amount, {scene.__name__}:", counts, "medians", np.median(counts, axis=0)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    runs = parser.parse_args().runs
    for scene in (pour, unweighed, slippery):
        second_amounts(scene, runs)
    claims(10, runs, checks=8)
    claims(5, runs, checks=16)
    claims(2, runs // 2, checks=40)
