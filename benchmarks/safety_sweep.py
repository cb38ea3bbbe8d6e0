"""Judge the planner on random requests, by an evaluation that shares no code with it.

scripts/run python benchmarks/safety_sweep.py [--count 100000] [--lwr-pours FOLDER]
"""

import argparse
import sys
from collections import Counter

from safety.oracle import Oracle
from safety.scenarios import planners
from safety.sweep import STARTS, sweep
from safety.verdict import faults

from primos_ros.demos import load_demonstrations
from primos_ros.model import PriMo
from primos_ros.motion import Planner, Robot


def served(tally, group=""):
    """How many of the feasible requests were accepted."""
    accepted, feasible = tally[f"served{group}"], tally[f"feasible{group}"]
    return f"{accepted} of {feasible} feasible accepted ({accepted / max(feasible, 1):.1%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--lwr-pours", help="a folder of real LWR recordings, for a fifth model")
    arguments = parser.parse_args()
    asked, total, found = planners(), Counter(), []
    if arguments.lwr_pours:
        model = PriMo.fit(load_demonstrations(arguments.lwr_pours), 3)
        real = asked["lwr, real pours"] = Planner(Robot.load("lwr"), model)
        oracle, home = Oracle(real.robot, real.joint_names), real.robot.home
        for alpha in model.alphas:
            found += faults(real, oracle, real.plan(alpha, home), home)
        print(f"All {len(model.alphas)} real pours are accepted.")
    for index, (name, planner) in enumerate(asked.items()):
        tally, broken = sweep(planner, arguments.count // len(asked), [arguments.seed, index])
        print(
            f"{name}: {tally['accepted']} plans, {len(broken)} faults; {served(tally)}", flush=True
        )
        total, found = total + tally, found + [f"{name}, {fault}" for fault in broken]
    for group in (*STARTS, "park"):
        print(f"  {group}: {served(total, f', {group}')}")
    print(f"{total['asked']} requests, {total['accepted']} plans, {len(found)} faults")
    print(served(total), *found, sep="\n")
    return 1 if found or total["served"] < 0.95 * total["feasible"] else 0


if __name__ == "__main__":
    sys.exit(main())
