"""Rollouts through the executor's services: on the simulator node, in Gazebo or on the robot.

park ─► hold ─► refill ─► confirm ─► tare ─► approach ─► pour ─► settle ─► weigh
"""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.errors import (
    Canceled,
    InvalidInput,
    ModelMismatch,
    MotionFailed,
    NotReady,
    Stopped,
    UnsafeMotion,
)
from primos_ros.execution import Rollout, Status
from primos_ros.experience import Hand, Memory
from primos_ros.experience.setups import with_task_file
from primos_ros.learning.backend import as_asked
from primos_ros.model import PriMo
from primos_ros.motion import Planner, Robot
from primos_ros.nodes.client import Client
from primos_ros.nodes.common.messages import floats, outcome_messages, outcomes_by_name
from primos_ros.nodes.common.operator import Operator, TerminalOperator
from primos_ros.pouring import Pouring
from primos_ros.tasks import Request, Task, TaskFile

ANSWER_SECONDS = 10.0


class RosBackend:
    """A RolloutBackend. The executor is stopped whenever hands may be beside the arm.

    Args:
        model: The model that the executor holds, or the path of its file.
        client: Stays open when the backend is closed.
        operator: Refills the cup and ends each hold. By default that is the person at the
            terminal, unless the executor is on simulated time: then `simulator/reset` refills.
        task: Or the path of a task file, which is run in this process. By default pouring.
        outcomes: Those to ask the operator for, if the executor has not measured them.
        nearest: Whether an infeasible α is replaced by a feasible one nearby, or else refused.

    Attributes:
        simulated: Whether the executor is on simulated time.
        operator: None if the simulator refills.
        bowl_position: (2,) x and y in m; zeros without a bowl.

    Raises:
        NotReady: There is no executor, or it has no model.
        ModelMismatch: It has another model.
    """

    def __init__(
        self,
        model: PriMo | str | os.PathLike[str],
        client: Client,
        *,
        operator: Operator | None = None,
        task: Task | str | os.PathLike[str] | None = None,
        outcomes: Sequence[str] | None = None,
        nearest: bool = True,
    ) -> None:
        self.model = model if isinstance(model, PriMo) else PriMo.load(model)
        self.task = task if isinstance(task, Task) else TaskFile(task) if task else Pouring()
        self.context: dict[str, float] = {}
        self._client, self._nearest = client, nearest
        self._task_file = self.task.name if isinstance(self.task, TaskFile) else ""
        self._needed = self.task.outcomes if outcomes is None else outcomes
        described = client.call("executor/describe", timeout=ANSWER_SECONDS)
        if not described.model_id:
            raise NotReady(described.status.message)
        if described.model_id != self.model.id:
            raise ModelMismatch(
                f"The executor holds the model {described.model!r} ({described.model_id}), not "
                f"this one ({self.model.id}). Call executor/load_model, or use that model's file."
            )
        self.alpha_bounds = np.array(described.alpha_lower), np.array(described.alpha_upper)
        self._take_in(described)
        self.hand: Hand | None = None
        with suppress(InvalidInput):  # the robot's YAML may lie on another computer
            self.hand = Hand.of(Planner(Robot.load(described.robot), self.model))
        self.simulated = _on_simulated_time(client)
        self.operator = operator or (None if self.simulated else TerminalOperator(self.task))
        self._full = self._holding = False

    def reset(self, seed: int | None = None, **scene: Any) -> dict[str, float]:
        """Park, hold while the task is reset, resume once that is confirmed; return the context.

        Args:
            scene: For a simulator: `bowl_offset`, `fill` or `pearl_friction`.

        Raises:
            Canceled: The operator ended the session; the executor stays stopped.
            Stopped: Someone else stopped the executor, and there is no operator to resume it.
            PrimosError: The arm cannot park.
        """
        scene = {name: value for name, value in scene.items() if value is not None}
        if scene and self.operator is not None:
            raise InvalidInput(f"Only a simulator can set {', '.join(scene)}.")
        self._full = False
        if not self._holding:
            self._clear_stop()
            self._client.call("executor/park")
        self._client.call("executor/stop")
        self._holding = True
        if self.operator is None:
            fields: dict[str, Any] = {
                key: floats(v) if np.ndim(v) else float(v) for key, v in scene.items()
            }
            self._client.call("simulator/reset", seed=-1 if seed is None else int(seed), **fields)
        else:
            _confirm(self.operator, self.task.reset_instruction)
        self.context = self.task.reset(seed)
        self._holding = False
        self._client.call("executor/resume")
        self._full = True
        self._take_in(self._client.call("executor/describe", timeout=ANSWER_SECONDS))
        return self.context | self._scene_context

    def run(self, alpha: ArrayLike, offset: ArrayLike | None = None) -> Rollout:
        """Tare, move and weigh, after a `reset` if the cup has been used.

        Raises:
            InvalidInput: α or the offset has the wrong length or is not finite.
            PrimosError: The executor is stopped, busy or not ready, and nothing has moved.
        """
        request = Request(
            self.model.check_alpha(alpha), offset=offset, nearest=self._nearest, fresh=True
        )
        if not self._full:
            self.reset()
        self._client.model_id, self._full = self.model.id, False
        request = replace(request, context=self.context, task_file=self._task_file)
        rollout = as_asked(self._client.perform(request), request)
        if rollout.status is Status.REFUSED:
            self._full = True
            return rollout.checked(UnsafeMotion)
        if isinstance(rollout.error, MotionFailed):
            # A person looks at a real arm before it moves again; a simulated one is put back.
            self._client.call("executor/stop", check=False)
            self._holding = self.operator is None
        if rollout.status is Status.DONE:
            if isinstance(self.task, TaskFile):
                measure_here(self._client, self.task, rollout)
            rollout.outcomes = self._completed(rollout.id, rollout.outcomes)
            measured = set(self._needed) <= set(rollout.outcomes)
            if not (measured and np.array_equal(rollout.alpha, request.alpha)):
                rollout.reason = rollout.message.removeprefix("Done.").strip()
        return rollout

    def recall(self) -> list[Memory]:
        """The rollouts that the executor has kept in its set-up, with their reports applied."""
        rollouts = self._client.call("executor/recall", task_file=self._task_file).rollouts
        return [Memory.from_dict(each) for each in json.loads(rollouts)]

    def report(self, rollout_id: str, outcomes: Mapping[str, float]) -> None:
        """Attach typed or corrected outcomes to a rollout in the executor's log."""
        _report(self._client, rollout_id, outcomes)

    def forget(self) -> None:
        """Start afresh in the executor's set-up."""
        self._client.call("executor/recall", forget=True, task_file=self._task_file)

    def save(
        self, name: str, alpha: ArrayLike, offset: ArrayLike | None = None, overwrite: bool = False
    ) -> None:
        """Have the executor keep a movement under a name."""
        self._client.call(
            "executor/save_movement",
            name=name,
            alpha=floats(alpha),
            offset=floats(() if offset is None else offset),
            model_id=self.model.id,
            overwrite=overwrite,
        )

    def close(self) -> None:
        """Nothing moves, and a stopped executor stays stopped."""

    def _take_in(self, described: Any) -> None:
        self.setup = with_task_file(described.setup, self._task_file)
        self.bowl_position: Array = np.array(described.bowl_position[:2] or (0.0, 0.0))
        self._scene_context = outcomes_by_name(described.context)

    def _clear_stop(self) -> None:
        if not self._client.call("executor/describe", timeout=ANSWER_SECONDS).stopped:
            return
        if self.operator is None:
            raise Stopped("The executor is stopped. Call executor/resume, then go on.")
        _confirm(self.operator, "The executor is stopped. Clear the workspace: the arm will park.")
        self._client.call("executor/resume")

    def _completed(self, rollout_id: str, outcomes: dict[str, float]) -> dict[str, float]:
        """With the outcomes that only the operator can give, which go into the log too."""
        missing = [name for name in self._needed if name not in outcomes]
        if not missing or self.operator is None:
            return outcomes
        # The next hold begins here. If parking fails, the pour still counts and `reset` says why.
        parked = self._client.call("executor/park", check=False).status
        self._client.call("executor/stop")
        self._holding = parked.code == parked.OK
        typed = {name: self.operator.measure(name) for name in missing}
        given = {name: value for name, value in typed.items() if value is not None}
        if given:
            self.report(rollout_id, given)
        return outcomes | given


def measure_here(client: Client, task: TaskFile, rollout: Rollout) -> Rollout:
    """Add what a task file measures of the executor's movement, in the executor's log too."""
    if rollout.status is Status.DONE and rollout.trajectory is not None:
        outcomes, note = task.measured(rollout.trajectory, rollout.context)
        if outcomes:
            _report(client, rollout.id, outcomes)
        rollout.outcomes |= outcomes
        rollout.message = f"{rollout.message} {note}".strip()
    return rollout


def _report(client: Client, rollout_id: str, outcomes: Mapping[str, float]) -> None:
    client.call("executor/report", rollout_id=rollout_id, outcomes=outcome_messages(outcomes))


def _confirm(operator: Operator, instruction: str) -> None:
    if not operator.confirm(instruction):
        raise Canceled("The operator did not confirm, so the executor stays stopped.")


def _on_simulated_time(client: Client) -> bool:
    """A simulator that merely runs beside a real robot must not end its holds."""
    known = client.parameters_of("executor", ["use_sim_time"], ANSWER_SECONDS)
    if not known:
        raise NotReady("The executor does not give its parameters. Is it alive?")
    return bool(known["use_sim_time"])
