"""A run's attempts, kept in step with the rollout log and the checkpoint."""

import json
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from primos_ros.errors import InvalidInput
from primos_ros.experience import Memory
from primos_ros.experience.setups import changed_parts
from primos_ros.learning.backend import Rollout, RolloutBackend, Status
from primos_ros.learning.checkpoint import Attempt, Candidate, Checkpoint
from primos_ros.learning.strategy import Strategy
from primos_ros.tasks.goal import Goal

POLL_SECONDS = 0.2


def run_settings(
    goal: Goal, strategy: Strategy, seed: int, place: str, setup: str
) -> dict[str, Any]:
    """What must be equal for a run to resume, as JSON gives it back."""
    settings = {"goal": goal.to_dict(), **asdict(strategy), "seed": seed, "place": place}
    return dict(json.loads(json.dumps(settings | {"setup": setup}, default=float)))


class RunRecord:
    """Opens the checkpoint at `path`, if there is one, and takes its outcomes from the log.

    Attributes:
        needs_confirming: What the attempts found may no longer hold: their set-up is unknown, or
            they had a context.

    Raises:
        InvalidInput: The checkpoint is damaged, or has other settings.
    """

    def __init__(
        self,
        backend: RolloutBackend,
        path: str | os.PathLike[str] | None,
        settings: dict[str, Any],
    ) -> None:
        self._backend, self._path = backend, path
        self._logged: dict[str, Memory] = {}
        resumed = path is not None and Path(path).exists()
        self.checkpoint = Checkpoint(backend.model.id, settings)
        if path is not None and resumed:
            self.checkpoint = Checkpoint.load(path, backend.model)
            _require_same(path, self.checkpoint.settings, settings)
        self.attempts = self.checkpoint.attempts
        self.needs_confirming = self.checkpoint.settings["setup"] is None or any(
            rollout.context for _, rollout in self.attempts
        )
        self._recall()
        if not resumed:
            self.checkpoint.earlier = len(self._logged)

    def remembered(self, goal: Goal) -> list[Memory]:
        """The logged rollouts that are not this run's, and measured an outcome of the goal."""
        own = {rollout.id for _, rollout in self.attempts}
        return [
            memory
            for memory in self._logged.values()
            if memory.id not in own and not goal.conditions.keys().isdisjoint(memory.outcomes)
        ]

    def sending(self, movement: Candidate, context: dict[str, float]) -> None:
        """Note a movement that is about to be sent."""
        self.checkpoint.pending, self.checkpoint.pending_context = movement, context
        self.checkpoint.last_logged = next(reversed(self._logged), "")
        self.save()

    def add(self, attempt: Attempt) -> bool:
        """Note how it ended. Returns whether a `report` has corrected any rollout meanwhile."""
        self.attempts.append(attempt)
        self.checkpoint.pending = None
        self.save()  # first, in case the log cannot be reached
        corrected = self._recall()
        if attempt.rollout.id in self._logged:
            self.save()
        return corrected

    def await_report(self, goal: Goal, seconds: float) -> bool:
        """Wait for outcomes that the last rollout lacks. Returns whether any was corrected."""
        last, corrected, deadline = self.attempts[-1].rollout, False, time.monotonic() + seconds
        while last.id in self._logged and not goal.measured_in(last.outcomes):
            if time.monotonic() >= deadline:
                break
            time.sleep(POLL_SECONDS)
            corrected |= self._recall()
        return corrected

    def settle_pending(
        self, goal: Goal, ask: Callable[[int], Mapping[str, float] | None] | None
    ) -> None:
        """Find out what became of a movement that a crash cut off: from the log, or by asking."""
        if not (movement := self.checkpoint.pending):
            return
        rollout = Rollout(Status.DONE, *movement, context=self.checkpoint.pending_context)
        last = next(reversed(self._logged.values()), None)
        new = last and last.id != self.checkpoint.last_logged
        if last and new and movement.same_as(Candidate(last.alpha, last.offset)):
            rollout.id, rollout.outcomes = last.id, dict(last.outcomes)
        if not goal.measured_in(rollout.outcomes):
            if not ask:
                return
            moved = sum(each.status is not Status.REFUSED for _, each in self.attempts)
            if (given := ask(moved + 1)) is None:
                rollout.status, rollout.reason = Status.INTERRUPTED, "It was cut off."
            else:
                rollout.outcomes |= given
                rollout.reason = "Its outcome was given on resuming."
                if rollout.id:
                    self._backend.report(rollout.id, given)
        self.add(Attempt(movement, rollout))

    def save(self) -> None:
        """Write the checkpoint, if the run has one."""
        if self._path is not None:
            self.checkpoint.save(self._path, self._logged)

    def _recall(self) -> bool:
        before, self._logged = self._logged, {each.id: each for each in self._backend.recall()}
        corrected = any(
            before[name].outcomes != self._logged[name].outcomes
            for name in before.keys() & self._logged.keys()
        )
        for _, rollout in self.attempts:
            if rollout.id in self._logged:
                rollout.outcomes = rollout.outcomes | dict(self._logged[rollout.id].outcomes)
        return corrected


def _require_same(path: str | os.PathLike[str], old: dict[str, Any], new: dict[str, Any]) -> None:
    for name, value in new.items():
        if name not in old:
            raise InvalidInput(f"{path} is damaged: its settings lack {name!r}.")
        if old[name] == value or (name == "setup" and old[name] is None):
            continue
        if name == "setup":
            changed = ", ".join(changed_parts(str(old[name]), value))
            raise InvalidInput(
                f"{path} is a run in another set-up: {changed} changed, so its rollouts say "
                "nothing of this one. Name another checkpoint."
            )
        what = "another target or limit:" if name == "goal" else name
        raise InvalidInput(
            f"{path} is a run with {what} {old[name]!r}, not {value!r}. "
            "Resume it with its own settings, or name another checkpoint."
        )
