"""Where rollouts happen: in process, on the simulator node, in Gazebo or on the robot."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array

if TYPE_CHECKING:
    from primos_ros.model import PriMo


class Status(str, Enum):
    """How a rollout ended."""

    DONE = "done"
    REFUSED = "refused"  # nothing moved, and the cup is still full
    INTERRUPTED = "interrupted"  # the movement began but did not end: it teaches nothing


@dataclass(frozen=True, eq=False)
class Rollout:
    """One attempt at a movement.

    Attributes:
        status: How it ended.
        alpha: (c,) as executed, which is the nearest feasible α if the one asked for was not.
        offset: (d·f,) weights added to α's, if any.
        outcomes: Such as "grams" and "spilt". What nobody measured is absent, never 0.
        reason: Why it was refused, projected or interrupted.
        slowing: The factor by which the movement was slowed to keep within limits.
        duration: Seconds of the robot's time, approach included.
        id: The executor's name for it; empty in process.
    """

    status: Status
    alpha: Array
    offset: Array | None = None
    outcomes: dict[str, float] = field(default_factory=dict)
    reason: str = ""
    slowing: float = 1.0
    duration: float = 0.0
    id: str = ""

    def to_dict(self) -> dict[str, Any]:
        """The same fields, ready for JSON."""
        return {
            **vars(self),
            "status": self.status.value,
            "alpha": self.alpha.tolist(),
            "offset": None if self.offset is None else self.offset.tolist(),
            "outcomes": dict(self.outcomes),
        }


def flat(offset: ArrayLike | None) -> Array | None:
    """A (d·f,) copy of an offset."""
    return None if offset is None else np.array(offset, dtype=float).ravel()


def projection(asked: Array, executed: Array) -> str:
    """A rollout's reason if α was replaced; else empty."""
    if np.array_equal(asked, executed):
        return ""
    return "The α asked for is not feasible, so the nearest feasible one was executed."


def reward(outcomes: Mapping[str, float], target: Mapping[str, float]) -> float:
    """−(|outcome − target| + spilt), summed over the target's names.

    Spills that nobody weighed cost nothing. Every name in `target` must be in `outcomes`.
    """
    miss = sum(abs(outcomes[name] - wanted) for name, wanted in target.items())
    return -float(miss + outcomes.get("spilt", 0.0))


class RolloutBackend(Protocol):
    """Runs episodes: `reset` makes the cup ready, `run` pours and weighs."""

    @property
    def model(self) -> PriMo:
        """The model that gives α its meaning."""

    @property
    def alpha_bounds(self) -> tuple[Array, Array]:
        """The lowest and highest α that the planner takes, (c,) each."""

    @property
    def bowl_position(self) -> Array:
        """(2,) x and y in m."""

    def reset(self, seed: int | None = None) -> None:
        """Park the arm and refill the cup. In simulation, `seed` chooses the packing."""

    def run(self, alpha: ArrayLike, offset: ArrayLike | None = None) -> Rollout:
        """Plan, move and weigh, after a `reset` if the cup has been used.

        Raises:
            InvalidInput: α has the wrong length or is not finite.
        """

    def close(self) -> None:
        """Release what the backend holds."""
