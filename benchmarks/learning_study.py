"""How many rollouts each learner needs to pour a target, and whether its answer holds.

A run ends when the stopping rule says so, or after 60 rollouts. It succeeds if it ended by itself
and its movement pours within 10 g of the target, with under 4 g spilt, averaged over five packings
that it never saw. All demonstrations are synthetic. Prints Markdown tables.

    default   the outcome learner: 20 runs in each world
    compare   the sampling learners on all weights beside it: five seeds for each target
    tune      the grid from which the sampling learners' settings were chosen
"""

import argparse
import hashlib
import itertools
import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from primos_ros.files import atomic_write
from primos_ros.learning.backend import Rollout, Status
from primos_ros.learning.backend_sim import SimBackend
from primos_ros.learning.loop import learn
from primos_ros.learning.run import Result
from primos_ros.learning.strategy import SAMPLERS, Sampling, Strategy
from primos_ros.model import PriMo
from primos_ros.motion import Robot
from primos_ros.sim.teacher import teach

TARGETS = (30, 100, 170)
CAP = 60
BOWL_MOVED = 0.03
CHANGED_FRICTION = 0.35
WORLDS = ("as taught", "changed")
DEFAULT = Strategy(widen=True)  # as `primos learn --sim`

# Other targets, seeds and teachers than the reported ones.
TUNING_CASES = list(zip((20, 45, 75, 120, 150, 180), range(100, 106), strict=True))
GRID = [(0.3, 0.1, 4), (0.6, 0.1, 4), (1.0, 0.1, 4), (1.5, 0.1, 4), (0.6, 0.1, 8), (0.6, 0.5, 4)]


class Cached(SimBackend):
    """Keeps every rollout in a folder, so that a study can be repeated or extended for free."""

    def __init__(self, folder: Path, model: PriMo, **world) -> None:
        super().__init__(model, **world)
        self._folder, self._world = folder, world

    def reset(self, seed=None):
        self._packing = seed

    def run(self, alpha, offset=None):
        asked = [np.asarray(alpha).tolist(), None if offset is None else offset.tolist()]
        key = json.dumps([self.model.id, self._world, self._packing, asked])
        path = self._folder / f"{hashlib.sha256(key.encode()).hexdigest()}.json"
        if not path.exists():
            super().reset(self._packing)
            rollout = super().run(alpha, offset)
            with atomic_write(path, overwrite=True) as file:
                file.write(json.dumps(rollout.to_dict()).encode())
        kept = json.loads(path.read_bytes())
        return Rollout(Status(kept["status"]), np.array(kept["alpha"]), offset, kept["outcomes"])


class Run(NamedTuple):
    rollouts: int
    success: bool
    capped: bool
    miss: float
    spilt: float
    widened: bool


class Study(NamedTuple):
    cache: Path
    demonstrations: int

    def model(self, seed: int) -> PriMo:
        """Five teachers take turns, so that no result rests on one set of demonstrations."""
        teacher = seed // 100 * 100 + seed % 5
        path = self.cache / f"taught_{self.demonstrations}_{teacher}.npz"
        if not path.exists():
            PriMo.fit(teach(Robot.load("darias"), self.demonstrations, teacher)).save(path)
        return PriMo.load(path)

    def backend(self, world: str, seed: int) -> Cached:
        if world == "as taught":
            return Cached(self.cache, self.model(seed))
        heading = np.random.default_rng(seed).uniform(0, 2 * np.pi)
        moved = [BOWL_MOVED * np.cos(heading), BOWL_MOVED * np.sin(heading)]
        return Cached(
            self.cache, self.model(seed), bowl_offset=moved, pearl_friction=CHANGED_FRICTION
        )

    def search(self, strategy: Strategy, world: str, grams: float, seed: int) -> Result:
        backend = self.backend(world, seed)
        return learn(backend, {"grams": grams}, strategy=strategy, seed=seed, max_rollouts=CAP)

    def run(self, strategy: Strategy, world: str, grams: float, seed: int) -> Run:
        result, backend = self.search(strategy, world, grams, seed), self.backend(world, seed)
        if not result.reached:
            return Run(CAP, False, True, np.nan, np.nan, result.offset is not None)
        pours = []
        for packing in range(5 * seed, 5 * seed + 5):  # unseen: the loop's are 2³⁰ and up
            backend.reset(packing)
            outcomes = backend.run(result.alpha, result.offset).outcomes
            pours.append([outcomes["grams"] - grams, outcomes["spilt"]])
        miss, spilt = np.mean(pours, axis=0)
        success = abs(miss) <= 10 and spilt < 4
        return Run(result.rollouts, success, False, miss, spilt, result.offset is not None)

    def runs(self, strategy: Strategy, world: str, cases: Iterable[tuple[float, int]]) -> list[Run]:
        return [self.run(strategy, world, grams, seed) for grams, seed in cases]


def median(runs: list[Run]) -> float:
    return float(np.median([run.rollouts for run in runs]))


def row(*cells: object) -> None:
    print(
        "|",
        " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def header(*titles: str) -> None:
    row(*titles)
    print("|---" * len(titles) + "|")


def default(study: Study, arguments: argparse.Namespace) -> None:
    header(
        "World",
        "Succeeded",
        "Median rollouts",
        "Most",
        "Widened",
        "Worst miss (g)",
        "Worst spill (g)",
    )
    cases = list(zip(itertools.cycle(arguments.targets), range(arguments.runs), strict=False))
    for world in WORLDS:
        runs = study.runs(DEFAULT, world, cases)
        row(
            world,
            f"{sum(run.success for run in runs)} of {len(runs)}",
            median(runs),
            max(run.rollouts for run in runs),
            sum(run.widened for run in runs),
            np.nanmax([abs(run.miss) for run in runs]),
            np.nanmax([run.spilt for run in runs]),
        )


def compare(study: Study, arguments: argparse.Namespace) -> None:
    titles = [f"{grams:g} g" for grams in arguments.targets]
    header("World", "Learner", *titles, "Median", "Mean", "Succeeded", "Capped")
    strategies = {"outcome": DEFAULT}
    for name in arguments.learners:
        strategies[f"{name}, weights"] = Strategy(name, widen=True)
    for (name, strategy), world in itertools.product(strategies.items(), WORLDS):
        by_target = [
            study.runs(strategy, world, [(grams, seed) for seed in range(5 * index, 5 * index + 5)])
            for index, grams in enumerate(arguments.targets)
        ]
        runs = [run for runs in by_target for run in runs]
        row(
            world,
            name,
            *map(median, by_target),
            median(runs),
            np.mean([run.rollouts for run in runs]),
            f"{sum(run.success for run in runs)} of {len(runs)}",
            sum(run.capped for run in runs),
        )


def tune(study: Study, arguments: argparse.Namespace) -> None:
    header("Learner", "Spread", "Noise", "Batch", "Median", "Mean")
    for name, (spread, noise, batch) in itertools.product(arguments.learners, GRID):
        strategy = Strategy(name, True, Sampling(spread, noise, batch))
        counts = [
            study.search(strategy, world, grams, seed).rollouts
            for world in WORLDS
            for grams, seed in TUNING_CASES
        ]
        row(name, spread, noise, batch, np.median(counts), np.mean(counts))


def main() -> None:
    parts = {part.__name__: part for part in (default, compare, tune)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("--targets", type=float, nargs="+", default=TARGETS, metavar="G")
    parser.add_argument("--learners", nargs="+", choices=SAMPLERS, default=list(SAMPLERS))
    parser.add_argument("--runs", type=int, default=20, help="for `default`")
    parser.add_argument("--demonstrations", type=int, default=20)
    parser.add_argument(
        "--cache", type=Path, help="keep rollouts here; empty it when the package's code changes"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        study = Study(arguments.cache or Path(scratch), arguments.demonstrations)
        parts[arguments.part](study, arguments)


if __name__ == "__main__":
    main()
