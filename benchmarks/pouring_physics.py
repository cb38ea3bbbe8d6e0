"""How much the scene pours, and how that depends on packing, friction and the shortcuts taken."""

from unittest.mock import patch

import numpy as np

from primos_ros.motion import Robot
from primos_ros.sim import pearls
from primos_ros.sim.teacher import scripted_pours, teach
from primos_ros.sim.world import World

POURS = 20
PACKINGS = 10


def print_row(name, world, pours):
    cells, spilt = [], 0
    for pour in pours:
        grams = []
        for seed in range(PACKINGS):
            world.reset(seed)
            world.follow(pour)
            grams.append(world.scale_grams)
            spilt += world.spilt_grams
        cells.append(f"{np.mean(grams):.0f} ± {np.std(grams, ddof=1):.0f}")
    print(f"| {name} | {' | '.join(cells)} | {spilt:g} |", flush=True)


def main():
    robot = Robot.load("darias")
    demos, pours = teach(robot, POURS), scripted_pours(robot, POURS)
    grams = [demo.outcomes["grams"] for demo in demos]
    print("Taught grams:", sorted(grams))
    print("Spilt in teaching:", sum(demo.outcomes["spilt"] for demo in demos))
    pours = [pours[k] for k in np.argsort(grams, kind="stable")[[0, POURS // 2, -1]]]
    print("| Scene | Smallest pour | Median | Largest | Spilt in all |\n|---|---|---|---|---|")
    print_row("As taught", World(robot), pours)
    changed = World(robot, bowl_offset=(0, 0.03), pearl_friction=0.35)
    print_row("Bowl moved 3 cm, friction 0.35", changed, pours)
    exact = World(robot)
    exact.pearls._model.opt.iterations = 100
    never = {"_resting": False, "_contained": lambda self: False}
    with patch.multiple(pearls.Pearls, **never):
        print_row("As taught, pearls never resting, 100 solver iterations", exact, pours)


if __name__ == "__main__":
    main()
