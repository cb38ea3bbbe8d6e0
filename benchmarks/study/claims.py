"""How often "reached" is true, on noisy formulas whose true mean outcomes are known exactly."""

import argparse
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from primos_ros.demos import Demonstration
from primos_ros.learning import Goal, Rollout, Status, Strategy, learn
from primos_ros.model import PriMo
from primos_ros.tasks import Task

SCATTER = 4.0  # of every outcome; the movements that were taught span about 40 times as much
TOLERANCES = (5, 2.5, 1.25, 0.75, 0.5, 0.25, 0.1)  # in units of the scatter

Noise = Callable[[np.random.Generator], float]


def gaussian(random: np.random.Generator) -> float:
    return random.normal()


def avalanches(random: np.random.Generator) -> float:
    """Skewed, with a long tail; its mean is 0 and its deviation 1."""
    return random.exponential() - 1


def true_outcomes(pose: np.ndarray) -> dict[str, float]:
    tilt, reach, turn = pose
    return {
        "amount": 200 / (1 + np.exp(-8 * (tilt - 1.3))),
        "x": 500 * reach * np.cos(3 * turn),
        "y": 500 * reach * np.sin(3 * turn) + 100 * (tilt - 1.3) ** 2,
    }


@cache
def taught(teacher: int, measured: bool) -> PriMo:
    """Twelve synthetic demonstrations, which show less scatter than the rollouts will."""
    random, times = np.random.default_rng(teacher), np.linspace(0, 4, 60)
    bump, demos = np.sin(np.pi * times / 4) ** 2, []
    for pose in random.uniform((1.1, 0.35, -0.1), (1.5, 0.65, 0.1), (12, 3)):
        seen = {name: value + random.normal(0, 2) for name, value in true_outcomes(pose).items()}
        demos.append(Demonstration(times, np.outer(bump, pose), "abc", seen if measured else {}))
    return PriMo.fit(demos, n_components=3, n_basis=8, trim=False, align=False, one_style=True)


class Formula:
    """A backend whose outcomes follow from the pose half-way, which has shifted since teaching."""

    task, hand, setup = Task(), None, "where=formula"
    alpha_bounds = np.full(3, -3.0), np.full(3, 3.0)

    def __init__(self, model: PriMo, noise: Noise, shift: np.ndarray) -> None:
        self.model, self._noise, self._shift = model, noise, shift
        self.context: dict[str, float] = {}

    def reset(self, seed: int | None = None) -> dict[str, float]:
        self._random = np.random.default_rng(seed)
        return {}

    def recall(self) -> list:
        return []

    def mean(self, alpha: np.ndarray, offset: np.ndarray | None) -> dict[str, float]:
        pose = self.model.weights(alpha, offset) @ self.model.basis([0.5])[0]
        return true_outcomes(pose + self._shift)

    def run(self, alpha: np.ndarray, offset: np.ndarray | None = None) -> Rollout:
        mean = self.mean(alpha, offset)
        seen = {name: value + SCATTER * self._noise(self._random) for name, value in mean.items()}
        return Rollout(Status.DONE, np.array(alpha), offset, seen)


def amount(at: dict[str, float], tolerance: float) -> Goal:
    return Goal.of({"amount": at["amount"]}, tolerance)


def point(at: dict[str, float], tolerance: float) -> Goal:
    return Goal.of({"x": at["x"], "y": at["y"]}, tolerance)


def limits(at: dict[str, float], tolerance: float) -> Goal:
    low, high = ({"amount": at["amount"] + side * tolerance} for side in (-1, 1))
    return Goal.of(at_least=low, at_most=high)


def most_within_a_limit(at: dict[str, float], tolerance: float) -> Goal:
    """The best movement lies on the limit, so a claim has no room to spare."""
    return Goal.of(maximise="x", at_most={"y": at["y"] + tolerance})


class Kind(NamedTuple):
    goal: Callable[[dict[str, float], float], Goal]
    measured: bool = True
    noise: Noise = gaussian
    learner: str = "outcome"


KINDS = {
    "An amount": Kind(amount),
    "An amount, with skewed scatter": Kind(amount, noise=avalanches),
    "An amount, taught without outcomes": Kind(amount, measured=False),
    "A point, taught without outcomes": Kind(point, measured=False),
    "An amount between two limits": Kind(limits),
    "A maximum under a limit": Kind(most_within_a_limit, measured=False),
    "An amount, by CMA-ES": Kind(amount, learner="cmaes"),
}


def ending(kind: Kind, tolerance: float, seed: int) -> tuple[str, int]:
    """Whether a run's claim is "true" or "false", or else whether it "named" the scatter."""
    random = np.random.default_rng([seed, round(100 * tolerance)])
    backend = Formula(taught(seed % 20, kind.measured), kind.noise, random.normal(0, 0.03, 3))
    at = true_outcomes(random.uniform((1.1, 0.4, -0.08), (1.5, 0.6, 0.08)))
    goal = kind.goal(at, tolerance * SCATTER)
    strategy = Strategy(kind.learner, widen=kind.learner == "outcome")
    result = learn(backend, goal, strategy=strategy, seed=seed)
    if not result.reached:
        return "named" if "out of reach" in result.message else "open", result.rollouts
    return "true" if goal.met_by(backend.mean(*result.best)) else "false", result.rollouts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10, help="for each kind and tolerance")
    parser.add_argument("--first-seed", type=int, default=1000)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.runs)
    print("True claims of all claims (and runs that named the scatter instead)\n")
    print("| Tolerance over scatter |", " | ".join(map(str, TOLERANCES)), "|")
    print("|---" * (1 + len(TOLERANCES)) + "|")
    for name, kind in KINDS.items():
        cells = []
        for tolerance in TOLERANCES:
            endings = [ending(kind, tolerance, seed)[0] for seed in seeds]
            true, false, named = map(endings.count, ("true", "false", "named"))
            cells.append(f"{true}/{true + false}" + f" ({named})" * bool(named))
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
