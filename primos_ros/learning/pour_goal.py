"""What counts as a good pour."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from primos_ros.errors import InvalidInput

GRAMS_TOLERANCE = 10.0
MAX_SPILT = 4.0


@dataclass(frozen=True)
class Goal:
    """On average over many rollouts: each outcome near its target, and little spilt.

    Attributes:
        target: Wanted outcomes by name.
        tolerance: How far each may lie from its target, in its own unit.
        max_spilt: In g. It binds only where the outcome "spilt" is measured.
    """

    target: Mapping[str, float]
    tolerance: float = GRAMS_TOLERANCE
    max_spilt: float = MAX_SPILT

    def __post_init__(self) -> None:
        if not self.target or not all(map(math.isfinite, self.target.values())):
            raise InvalidInput("Give at least one target, such as grams=120, and only finite ones.")
        if "spilt" in self.target:
            raise InvalidInput("Spills are always kept low: give their limit, not a target.")
        if self.target.get("grams", 0.0) < 0:
            raise InvalidInput(f"Cannot pour {self.target['grams']:g} g: give 0 or more.")
        for name, value in (("tolerance", self.tolerance), ("limit on spills", self.max_spilt)):
            if not 0 < value < math.inf:
                raise InvalidInput(f"The {name} must be positive and finite, not {value}.")

    @classmethod
    def of(
        cls,
        target: Mapping[str, float],
        tolerance: float | None = None,
        max_spilt: float = MAX_SPILT,
    ) -> "Goal":
        """A goal whose tolerance may be left out for grams, the only outcome with a known unit."""
        if tolerance is None and (others := set(target) - {"grams", "spilt"}):
            raise InvalidInput(
                f"Only grams has a default tolerance. Give one for {', '.join(sorted(others))}, "
                "or check the name."
            )
        tolerance = GRAMS_TOLERANCE if tolerance is None else tolerance
        wanted = {name: float(value) for name, value in target.items()}
        return cls(wanted, float(tolerance), float(max_spilt))

    @property
    def bands(self) -> dict[str, tuple[float, float]]:
        """Each outcome's ideal value and how far from it is allowed, "spilt" included."""
        targets = {name: (wanted, self.tolerance) for name, wanted in self.target.items()}
        return {**targets, "spilt": (0.0, self.max_spilt)}

    def met_by(self, outcomes: Mapping[str, float]) -> bool:
        """Whether one rollout's outcomes, as far as they were measured, lie within the goal."""
        bands = self.bands.items()
        return all(abs(outcomes.get(name, at) - at) < allowed for name, (at, allowed) in bands)

    def measured_in(self, outcomes: Mapping[str, float]) -> bool:
        """Whether `outcomes` can be judged at all."""
        return all(name in outcomes for name in self.target)
