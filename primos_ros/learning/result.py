"""How a learning run ended."""

from dataclasses import dataclass, field
from typing import Any

from primos_ros.arrays import Array
from primos_ros.learning.backend import Rollout
from primos_ros.learning.checkpoint import Candidate
from primos_ros.tasks.goal import Goal, Near


@dataclass(frozen=True, eq=False)
class Result:
    """The answer of a run, and the way there.

    Attributes:
        reached: The stopping rule confirmed that `best` keeps every target and limit. Otherwise
            it is merely the best one tried.
        best: A movement as it was executed; None if nothing was measured.
        outcomes: Its mean outcomes.
        history: Every rollout in which the arm moved, in order.
        refused: How many movements the planner refused. They cost no rollout.
        message: The same in words, with what to do next.
        remembered: How many rollouts from before the run it used.
        context: The one in which `best` was executed.
    """

    goal: Goal
    model_id: str
    reached: bool
    best: Candidate | None
    outcomes: dict[str, float]
    history: list[Rollout]
    refused: int
    message: str
    remembered: int = 0
    context: dict[str, float] = field(default_factory=dict)

    @property
    def rollouts(self) -> int:
        """How often the task was reset: repeats and interrupted rollouts count."""
        return len(self.history)

    @property
    def alpha(self) -> Array | None:
        return None if self.best is None else self.best.alpha

    @property
    def offset(self) -> Array | None:
        return None if self.best is None else self.best.offset

    def summary(self) -> dict[str, Any]:
        """The result for JSON. It has "offset" only where one is part of the movement."""
        conditions = self.goal.conditions.items()
        tolerances = {name: c.tolerance for name, c in conditions if isinstance(c, Near)}
        shared = set(tolerances.values())
        return {
            "reached": self.reached,
            "rollouts": self.rollouts,
            **({"alpha": None} if self.best is None else self.best.to_dict()),
            "outcomes": self.outcomes,
            "context": self.context,
            "target": self.goal.target,
            "tolerance": shared.pop() if len(shared) == 1 else tolerances,
            "goal": self.goal.to_dict(),
            "model_id": self.model_id,
            "refused": self.refused,
            "rollouts_used": self.remembered,
            "history": [rollout.to_dict() for rollout in self.history],
            "message": self.message,
        }
