"""Where rollouts happen: in process, on the simulator node, in Gazebo or on the robot."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.execution import Rollout as Rollout
from primos_ros.execution import Status as Status
from primos_ros.experience import Hand, Memory
from primos_ros.tasks import Request, Task

if TYPE_CHECKING:
    from primos_ros.model import PriMo


def as_asked(rollout: Rollout, request: Request) -> Rollout:
    """The rollout, with the request's α and offset if it was refused."""
    if rollout.status is Status.REFUSED:
        rollout.alpha = np.array(request.alpha, dtype=float)
        if request.offset is not None:
            rollout.offset = np.array(request.offset, dtype=float).ravel()
    return rollout


class RolloutBackend(Protocol):
    """Runs episodes: `reset` makes the task ready, `run` moves and measures."""

    @property
    def model(self) -> PriMo:
        """The model that gives α its meaning."""

    @property
    def task(self) -> Task:
        """What is measured, and what counts as a goal."""

    @property
    def context(self) -> dict[str, float]:
        """What the task's last `reset` made known."""

    @property
    def hand(self) -> Hand | None:
        """Where a movement takes the hand, if the robot is known here."""

    @property
    def setup(self) -> str:
        """Names all that decides a movement's outcome. Rollouts count only within one."""

    @property
    def alpha_bounds(self) -> tuple[Array, Array]:
        """The lowest and highest α that the planner takes, (c,) each."""

    @property
    def bowl_position(self) -> Array:
        """(2,) x and y in m."""

    def reset(self, seed: int | None = None, **scene: Any) -> dict[str, float]:
        """Park the arm, reset the task and return the context. `seed` decides what is drawn."""

    def run(self, alpha: ArrayLike, offset: ArrayLike | None = None) -> Rollout:
        """Plan, move and measure, after a `reset` if the arm has moved since the last one.

        Raises:
            InvalidInput: α has the wrong length or is not finite.
        """

    def recall(self) -> list[Memory]:
        """The rollouts that were kept in this set-up, with their reports applied."""

    def report(self, rollout_id: str, outcomes: Mapping[str, float]) -> None:
        """Attach typed or corrected outcomes to a rollout that was kept."""

    def forget(self) -> None:
        """Start afresh in this set-up. The log keeps the rollouts, but they no longer count."""

    def save(
        self, name: str, alpha: ArrayLike, offset: ArrayLike | None = None, overwrite: bool = False
    ) -> None:
        """Keep a movement under a name, for a later request's `movement`."""

    def close(self) -> None:
        """Release what the backend holds."""
