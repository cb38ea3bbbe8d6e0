"""The state of one learning run: what to try next, and what has been found."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.learning.backend import Rollout, Status, reward
from primos_ros.learning.checkpoint import Attempt, Candidate
from primos_ros.learning.learners import Learner
from primos_ros.learning.pour_goal import Goal
from primos_ros.learning.spaces import SearchSpace
from primos_ros.learning.stopping import Referee, Verdict


@dataclass(frozen=True, eq=False)
class Result:
    """How a run ended.

    Attributes:
        reached: The stopping rule confirmed `best`. Otherwise it is merely the best one tried.
        best: A movement as it was executed; None if nothing was measured.
        outcomes: Its mean outcomes.
        history: Every rollout in which the arm moved, in order.
        refused: How many movements the planner refused. They cost no rollout.
        message: The same in words, with what to do next.
    """

    goal: Goal
    model_id: str
    reached: bool
    best: Candidate | None
    outcomes: dict[str, float]
    history: list[Rollout]
    refused: int
    message: str

    @property
    def rollouts(self) -> int:
        """How often the cup was refilled: repeats and interrupted rollouts count."""
        return len(self.history)

    @property
    def alpha(self) -> Array | None:
        return None if self.best is None else self.best.alpha

    @property
    def offset(self) -> Array | None:
        return None if self.best is None else self.best.offset

    def summary(self) -> dict[str, Any]:
        """The result for JSON. It has "offset" only where one is part of the movement."""
        return {
            "reached": self.reached,
            "rollouts": self.rollouts,
            **({"alpha": None} if self.best is None else self.best.to_dict()),
            "outcomes": self.outcomes,
            "target": dict(self.goal.target),
            "tolerance": self.goal.tolerance,
            "model_id": self.model_id,
            "refused": self.refused,
            "history": [rollout.to_dict() for rollout in self.history],
            "message": self.message,
        }


class LearningRun:
    """A learner under the stopping rule. Alternate `propose` and `record`."""

    def __init__(self, learner: Learner, space: SearchSpace, goal: Goal) -> None:
        self._learner, self._space, self._goal = learner, space, goal
        self._referee, self._verdict = Referee(goal, space.model), Verdict.SEARCH
        self._movements: list[tuple[Candidate, list[dict[str, float]]]] = []
        self.history: list[Rollout] = []
        self.refused = 0

    @property
    def reached(self) -> bool:
        return self._verdict is Verdict.STOP

    def propose(self) -> Candidate:
        """The last movement again if it looks promising, else the learner's next."""
        if self._verdict is Verdict.REPEAT and not self._learner.refines:
            return self._movements[-1][0]
        return Candidate(*self._space.movement(self._learner.ask()))

    def record(self, attempt: Attempt) -> bool:
        """Take in a proposal's result, and return whether it was measured."""
        asked, rollout = attempt
        if rollout.status is Status.REFUSED or not asked.same_as(attempt.executed):
            self._learner.refuse(self._space.parameters(*asked))
        if rollout.status is Status.REFUSED:
            self.refused += 1
            self._verdict = Verdict.SEARCH
            return False
        self.history.append(rollout)
        if rollout.status is Status.INTERRUPTED or not self._goal.measured_in(rollout.outcomes):
            return False
        score = reward(rollout.outcomes, self._goal.target)
        self._learner.tell(self._space.parameters(*attempt.executed), score, rollout.outcomes)
        if not self._movements or not self._movements[-1][0].same_as(attempt.executed):
            self._movements.append((attempt.executed, []))
        self._movements[-1][1].append(rollout.outcomes)
        self._verdict = self._referee.judge(attempt.executed, rollout.outcomes)
        if not self._goal.met_by(_mean_outcomes(self._movements[-1][1])):
            self._verdict = min(self._verdict, Verdict.REPEAT)  # the answer was seen to work
        return True

    def result(self, why_ended: str) -> Result:
        """The confirmed movement, or the best one tried and `why_ended`."""
        tried = [(movement, _mean_outcomes(pours)) for movement, pours in self._movements]
        best, outcomes = max(
            tried[-1:] if self.reached else tried,
            key=lambda pair: reward(pair[1], self._goal.target),
            default=(None, {}),
        )
        count = f"{len(self.history)} rollout{'s' * (len(self.history) != 1)}"
        message = f"Reached the target in {count}."
        if not self.reached:
            message = f"The target was not reached in {count}. {why_ended}"
        model_id = self._space.model.id
        return Result(
            self._goal, model_id, self.reached, best, outcomes, self.history, self.refused, message
        )


def _mean_outcomes(pours: list[dict[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for pour in pours for name in pour)
    return {name: float(np.mean([pour[name] for pour in pours if name in pour])) for name in names}
