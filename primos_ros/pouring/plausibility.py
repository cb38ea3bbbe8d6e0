"""Whether the cup can explain what the scale says."""

import math
from dataclasses import dataclass

import numpy as np

from primos_ros.motion import Planner
from primos_ros.motion.robot.scene import Cup
from primos_ros.pouring.scale import SETTLE_GRAMS

NOISE = 2 * SETTLE_GRAMS  # the last digit may flicker in both readings
DENSEST = 1.5e6  # g/m³, as sand; sugar, rice and water are lighter


@dataclass(frozen=True)
class Contents:
    """What is known of the amounts that a cup pours, in g.

    Attributes:
        capacity: The most that it can hold; infinite if there is no telling.
        largest_taught: The largest amount of a demonstration; 0 if none was weighed.
    """

    capacity: float = math.inf
    largest_taught: float = 0.0

    @classmethod
    def of(cls, cup: Cup | None, largest_taught: float = 0.0) -> "Contents":
        """From the cup's volume, unless the demonstrations show that it holds more."""
        volume = math.inf if cup is None else math.pi * cup.radius**2 * cup.height
        return cls(max(DENSEST * volume, 2 * largest_taught), largest_taught)

    @classmethod
    def known_to(cls, planner: Planner) -> "Contents":
        """From the planner's robot and model."""
        taught = np.array(planner.model.outcomes.get("grams", ()), dtype=float)
        return cls.of(planner.robot.cup, float(taught[np.isfinite(taught)].max(initial=0)))

    def impossible(self, grams: float) -> str:
        """Why no pour changes the scale's reading by this much, as a clause; else nothing."""
        if grams < -NOISE:
            return (
                f"the scale's reading fell by {-grams:g} g. It was probably tared or bumped, or "
                "the bowl was lifted"
            )
        if grams > self.capacity:
            return (
                f"the scale's reading rose by {grams:g} g, and the cup holds {self.capacity:.0f} g "
                "at most. Probably something bumped the scale or lies on it"
            )
        return ""

    def unexplained(self, grams: float, tipped: bool = True) -> str:
        """As `impossible`, for a movement that has ended and did or did not tip the cup."""
        if grams > NOISE and not tipped:
            return (
                f"the scale's reading rose by {grams:g} g, but the cup stayed upright. Probably "
                "something bumped the scale or lies on it"
            )
        if tipped and 2 * NOISE <= 1000 * grams <= min(self.capacity, 2 * self.largest_taught):
            return (
                f"the scale's reading rose by only {grams:g} g. It probably reports kilograms, "
                "and the topic takes grams"
            )
        return self.impossible(grams)
