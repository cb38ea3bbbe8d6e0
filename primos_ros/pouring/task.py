"""Pouring as a task."""

from collections.abc import Mapping, Sequence
from typing import Any

from primos_ros.demos.outcomes import typed_amount
from primos_ros.errors import InvalidInput
from primos_ros.pouring.weighing import ScaleSensor, SpillSensor
from primos_ros.tasks import Goal, Sensor, Task

GRAMS_TOLERANCE = 10.0
MAX_SPILT = 4.0


class Pouring(Task):
    """Pours from the cup into the bowl, and weighs the bowl.

    Args:
        sensors: Any that measure further outcomes.
    """

    name = "pouring"
    outcomes = ("grams",)
    reset_instruction = "Empty the bowl, refill the cup and step back."

    def __init__(self, sensors: Sequence[Sensor] = ()) -> None:
        self.scale = ScaleSensor()
        super().__init__([self.scale, SpillSensor(), *sensors])

    def goal(
        self,
        target: Mapping[str, float] | None = None,
        tolerance: float | Mapping[str, float] | None = None,
        **conditions: Any,
    ) -> Goal:
        if target and target.get("grams", 0.0) < 0:
            raise InvalidInput(f"Cannot pour {target['grams']:g} g: give 0 or more.")
        usual = {"usual_tolerance": {"grams": GRAMS_TOLERANCE}, "mishaps": {"spilt": MAX_SPILT}}
        return Goal.of(target, tolerance, **(usual | conditions))

    def typed(self, outcome: str, text: str) -> float:
        return typed_grams(text) if outcome in ("grams", "spilt") else typed_amount(text)


def typed_grams(text: str) -> float:
    """A weight as a person types it, such as "54,5 g". Raises ValueError for anything else."""
    if (grams := typed_amount(text.removesuffix("g"))) < 0:
        raise ValueError(text)
    return grams
