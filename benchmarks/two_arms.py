"""GrouPS against its ablations and the baselines on the two-arm task (about two minutes).

Prints the median cost of the mean policy as a Markdown table.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from primos_ros.learning.learners import CMAES, REPS, Exploration, GrouPS, Learner, PoWER

sys.path.append(str(Path(__file__).parents[1] / "test"))
from support import two_arms

CHECKPOINTS = (300, 900, 3000)
FLAT = Exploration(np.zeros(two_arms.JOINTS * two_arms.FEATURES.shape[1]), two_arms.SCALE)


def groups(seed: int, n_factors: int = 6, labels=two_arms.GROUPS, redraw: bool = False) -> GrouPS:
    start = two_arms.factored_start(n_factors, seed)
    return GrouPS(start, labels, two_arms.FEATURES, redraw=redraw, seed=seed)


LEARNERS: dict[str, Callable[[int], Learner]] = {
    "GrouPS": groups,
    "GrouPS, one group": lambda seed: groups(seed, labels=np.zeros(two_arms.JOINTS)),
    "GrouPS, no factors": lambda seed: groups(seed, n_factors=0),
    "GrouPS, noise at every step": lambda seed: groups(seed, redraw=True),
    "PoWER": lambda seed: PoWER(FLAT, keep=20, adaptation=0.005, seed=seed),
    "REPS": lambda seed: REPS(FLAT, batch=30, inertia=100, seed=seed),
    "CMA-ES": lambda seed: CMAES(FLAT, batch=15, seed=seed),
}


def costs(learner: Learner) -> list[float]:
    """The cost of the mean policy at each checkpoint."""

    def cost(parameters):
        if isinstance(learner, GrouPS):
            return two_arms.cost(learner.actions(parameters))
        return two_arms.cost(two_arms.FEATURES @ parameters.reshape(two_arms.JOINTS, -1).T)

    found = []
    for rollouts in CHECKPOINTS:
        while len(learner.trials) < rollouts:
            parameters = learner.ask()
            learner.tell(parameters, -cost(parameters))
        found.append(cost(learner.recommend()))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    seeds = range(parser.parse_args().seeds)
    print("| Rollouts |", " | ".join(map(str, CHECKPOINTS)), "|\n|---|---|---|---|")
    for name, make in LEARNERS.items():
        medians = np.median([costs(make(seed)) for seed in seeds], axis=0)
        print(f"| {name} |", " | ".join(f"{cost:.2f}" for cost in medians), "|", flush=True)


if __name__ == "__main__":
    main()
