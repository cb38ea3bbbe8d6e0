"""What each learner spends on one rollout: an ask and a tell, updates included."""

import time
from collections.abc import Iterable

import numpy as np
from timing import Row

from primos_ros.demos import Demonstration
from primos_ros.experience import Memory
from primos_ros.learning import Goal, Strategy
from primos_ros.learning.strategy import LEARNERS
from primos_ros.model import PriMo

ROLLOUTS = 30
COMPONENTS = 5
GOAL = Goal.of({"grams": 120}, 10, mishaps={"spilt": 4})
BOUNDS = np.full(COMPONENTS, -3.0), np.full(COMPONENTS, 3.0)


def model_of(demonstrations: int, joints: int) -> PriMo:
    """Random smooth movements, whose first way of varying decides the grams."""
    rng, times = np.random.default_rng(0), np.linspace(0, 4, 100)
    waves = np.sin(np.outer(times, np.arange(1, COMPONENTS + 1)) * np.pi / 4)
    ways, names = rng.normal(0, 0.1, (COMPONENTS, joints)), [f"j{j}" for j in range(joints)]
    demos = [
        Demonstration(times, waves * (1 + amounts) @ ways, names, {"grams": 100 + 30 * amounts[0]})
        for amounts in rng.normal(size=(demonstrations, COMPONENTS))
    ]
    return PriMo.fit(demos, COMPONENTS, trim=False, align=False)


def outcomes(alpha: np.ndarray, rng: np.random.Generator) -> dict[str, float]:
    return {"grams": 90 + 30 * alpha[0] + rng.normal(0, 3), "spilt": 0.0}


def costs(model: PriMo, name: str, remembered: int, rollouts: int) -> tuple[float, float]:
    """Seconds for an ask and for a tell. The sampling learners search all weights."""
    rng = np.random.default_rng(0)
    alphas = rng.normal(size=(remembered, COMPONENTS))
    memories = [Memory(alpha, None, outcomes(alpha, rng)) for alpha in alphas]
    learner, space = Strategy(name, widen=True).start(model, GOAL, BOUNDS, remembered=memories)
    asking = telling = 0.0
    for _ in range(rollouts):
        before = time.perf_counter()
        parameters = learner.ask()
        asked = time.perf_counter()
        measured = outcomes(space.movement(parameters)[0], rng)
        learner.tell(parameters, GOAL.reward(measured), measured)
        asking += asked - before
        telling += time.perf_counter() - asked
    return asking / rollouts, telling / rollouts


def measure() -> Iterable[Row]:
    for demonstrations, joints in ((20, 7), (200, 62)):
        model = model_of(demonstrations, joints)
        case = f"{demonstrations} demonstrations, {joints} joints"
        for name in LEARNERS:
            asking, telling = costs(model, name, 0, ROLLOUTS)
            yield Row(f"{name}: ask, {case}", asking)
            yield Row(f"{name}: tell, {case}", telling)
        yield Row(f"outcome: ask, 1,000 rollouts, {case}", costs(model, "outcome", 1000, 5)[0])
