"""What every benchmark module reports, and how it times a call."""

import timeit
from collections.abc import Callable
from typing import NamedTuple


class Row(NamedTuple):
    """One job, with what it is compared to in the same run."""

    job: str
    seconds: float
    baseline_name: str = ""
    baseline_seconds: float | None = None
    goal: str = ""


def best_seconds(call: Callable[[], object], budget: float = 1.0) -> float:
    """The shortest time of `call` over about `budget` seconds of repeats."""
    first = timeit.timeit(call, number=1)
    repeats = min(2000, int(budget / first))
    return min([first, *timeit.repeat(call, number=1, repeat=repeats)])
