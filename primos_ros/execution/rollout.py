"""The record of one attempt at a movement."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos import Trajectory
from primos_ros.model import Prediction


class Status(str, Enum):
    """How a rollout ended."""

    DONE = "done"
    REFUSED = "refused"  # nothing moved, so the task needs no reset
    INTERRUPTED = "interrupted"  # the movement began but did not end: it teaches nothing


@dataclass(eq=False)
class Rollout:
    """One attempt at a movement.

    Attributes:
        status: How it ended.
        alpha: (c,) as executed, which is the nearest feasible α if the one asked for was not.
        offset: (d·f,) weights that the request added to α's, if any.
        outcomes: What was measured. What nobody measured is absent, never 0.
        reason: Why it was refused, projected or interrupted; else empty.
        slowing: The factor by which limits and controller together slowed the movement.
        duration: Seconds of the robot's time, approach included.
        id: Its name in the rollout log; empty if nothing moved or nothing was logged.
        message: All that the executor says of it.
        context: What was known before the movement.
        predicted: The outcomes that were expected.
        rollouts_used: How many earlier rollouts stand behind that prediction.
        beyond_demonstrations: The target lies outside what is known to be reachable.
        bowl_position: Where the plan took the bowl to be: x, y, z in m; empty without a bowl.
        scaled: Whether the controller slowed it by enough to change its outcome.
        doubts: Sentences that a person should read before a real arm moves.
        trajectory: The movement as the arm performed it, without the approach.
        error: The refusal or the fault, unless it is DONE.
    """

    status: Status = Status.REFUSED
    alpha: Array = field(default_factory=lambda: np.empty(0))
    offset: Array | None = None
    outcomes: dict[str, float] = field(default_factory=dict)
    reason: str = ""
    slowing: float = 1.0
    duration: float = 0.0
    id: str = ""
    model_id: str = ""
    message: str = ""
    context: dict[str, float] = field(default_factory=dict)
    predicted: dict[str, Prediction] = field(default_factory=dict)
    rollouts_used: int = 0
    beyond_demonstrations: bool = False
    approach_duration: float = 0.0
    approach_slowing: float = 1.0
    tracking_error: float = 0.0
    bowl_position: list[float] = field(default_factory=list)
    scaled: bool = False
    doubts: list[str] = field(default_factory=list)
    trajectory: Trajectory | None = None
    error: Exception | None = None

    def say(self, *sentences: str) -> None:
        """Put these sentences before the rest of `message`."""
        self.message = " ".join(filter(None, [*sentences, self.message]))

    def fail(self, error: Exception) -> "Rollout":
        """End with this error."""
        self.error, self.reason, self.message = error, str(error), str(error)
        return self

    def checked(self, *tolerated: type[Exception]) -> "Rollout":
        """Itself, unless it ended with an error of another kind than these, which is raised."""
        if self.error is not None and not isinstance(self.error, tolerated):
            raise self.error
        return self

    def to_dict(self) -> dict[str, Any]:
        """The fields that a user reads, ready for JSON."""
        fields = {key: value for key, value in vars(self).items() if key not in _UNWRITTEN}
        return fields | {
            "status": self.status.value,
            "alpha": self.alpha.tolist(),
            "offset": None if self.offset is None else self.offset.tolist(),
            "outcomes": dict(self.outcomes),
            "predicted": {
                name: {"mean": float(mean), "std": float(std)}
                for name, (mean, std) in self.predicted.items()
            },
        }

    def reply(self) -> dict[str, Any]:
        """As `to_dict`, under the names that the executor's reply has."""
        fields = self.to_dict()
        fields["movement_slowing"] = fields.pop("slowing")
        return fields


_UNWRITTEN = ("trajectory", "error", "scaled")
