"""Does α make learning more sample-efficient? Four learners in three spaces, on two tasks.

It tunes the sampling learners on seeds of their own, runs every learner on 20 other seeds, prints
Markdown tables and draws the figures. All demonstrations are synthetic.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
from publishing import publish
from runs import Case, results
from scenes import BUDGETS, TASKS

from primos_ros.learning import Sampling, workers
from primos_ros.learning.strategy import SPACES

SAMPLERS = ("reps", "cmaes", "groups")
TUNING_SEEDS = range(100, 103)
GRID = [Sampling(0.6, 0.2, 6), Sampling(1.2, 0.2, 6), Sampling(1.2, 0.8, 6), Sampling(1.2, 0.4, 12)]


def score(task: str, result: dict) -> float:
    """The rollouts of a run. One that failed counts the budget, and more the further off it was."""
    return result["solved"] or BUDGETS[task] + 10 * min(result["costs"], default=100)


def tuned(task: str, learner: str, space: str, run) -> Sampling:
    """The best of the grid. α has no noise on weights, so there the grid has one setting fewer."""
    space = "weights" if task == "pour" else space  # a pour costs ten times what a strike does
    grid = [each for each in GRID if space != "alpha" or each.noise < 0.8]

    def mean_score(sampling: Sampling) -> float:
        found = run(Case(task, learner, space, seed, sampling) for seed in TUNING_SEEDS)
        return np.mean([score(task, result) for result in found.values()])

    return min(grid, key=mean_score)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="keeps each run's result; empty it when the package changes")
    add("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    add("--learners", nargs="+", choices=("outcome", *SAMPLERS), default=["outcome", *SAMPLERS])
    add("--spaces", nargs="+", choices=SPACES, default=list(SPACES))
    add("--seeds", type=int, default=20)
    add("--workers", type=int, default=1)
    add("--scheduler", help="a Dask scheduler whose workers have this folder on PYTHONPATH")
    add("--figures", type=Path, help="a folder for the figures")
    arguments = parser.parse_args()
    with workers(arguments.workers, arguments.scheduler) as executor:

        def run(cases):
            return results(cases, arguments.folder, executor)

        rows = [
            Case(*row, 0, None if row[1] == "outcome" else tuned(*row, run))
            for row in itertools.product(arguments.tasks, arguments.learners, arguments.spaces)
        ]
        if "outcome" in arguments.learners:
            for task, stops_itself in itertools.product(arguments.tasks, (False, True)):
                rows.append(Case(task, "outcome", "default", 0, None, stops_itself))
        found = run(row._replace(seed=seed) for seed in range(arguments.seeds) for row in rows)
    publish(found, arguments.figures)


if __name__ == "__main__":
    main()
