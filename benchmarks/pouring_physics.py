"""How much the scene pours, and how that depends on packing, friction and the shortcuts taken."""

from unittest.mock import patch

import numpy as np

from primos_ros.learning.backend_sim import SimBackend
from primos_ros.model import PriMo
from primos_ros.motion import Robot
from primos_ros.sim import pearls
from primos_ros.sim.teacher import teach

TARGETS = 30, 100, 170
PACKINGS = 10


def print_row(name, backend):
    cells, spilt = [], 0
    for target in TARGETS:
        alpha, grams = backend.model.alpha_for({"grams": target}).alpha, []
        for seed in range(PACKINGS):
            backend.reset(seed)
            outcomes = backend.run(alpha).outcomes
            grams.append(outcomes["grams"])
            spilt += outcomes["spilt"]
        cells.append(f"{np.mean(grams):.0f} ± {np.std(grams, ddof=1):.0f}")
    print(f"| {name} | {' | '.join(cells)} | {spilt:g} |", flush=True)


def main():
    demos = teach(Robot.load("darias"), 20)
    print("Taught grams:", sorted(round(demo.outcomes["grams"]) for demo in demos))
    print("Spilt in teaching:", sum(demo.outcomes["spilt"] for demo in demos))
    model = PriMo.fit(demos)
    print(f"| Scene | {' | '.join(f'α for {target} g' for target in TARGETS)} | Spilt in all |")
    print_row("As taught", SimBackend(model))
    changed = SimBackend(model, bowl_offset=(0, 0.03), pearl_friction=0.35)
    print_row("Bowl moved 3 cm, friction 0.35", changed)
    exact = SimBackend(model)
    exact.world.pearls._model.opt.iterations = 100
    with patch.object(pearls, "_CALM_COSINE", 2.0):
        print_row("As taught, pearls never resting, 100 solver iterations", exact)


if __name__ == "__main__":
    main()
