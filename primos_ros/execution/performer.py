"""One request from α to outcome: choose, adapt to the scene, plan, move, measure, log."""

import os
from collections.abc import Coroutine
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from primos_ros.demos.rollout_log import RolloutLog
from primos_ros.errors import StorageError, code_of
from primos_ros.execution.choice import Choice, choose
from primos_ros.execution.rollout import Rollout, Status
from primos_ros.motion import Plan, Planner
from primos_ros.tasks import Request, Rig, Task
from primos_ros.tasks.task import split_pose

Result = TypeVar("Result")

LOGGED_VALUES = 10_000  # of a refused request's α or offset


class Performer:
    """Performs a task's requests on a rig. A refusal or a fault comes back inside the rollout."""

    def __init__(self, task: Task, rig: Rig, log: RolloutLog | None = None) -> None:
        self.task, self.rig, self._log = task, rig, log
        self.present_plan: Plan | None = None

    async def plan(self, planner: Planner, request: Request) -> tuple[Rollout, Plan]:
        """Everything but moving. Unlike `execute`, it raises a refusal."""
        request, rollout = self._open(planner, request)
        choice = choose(request, planner.model)
        plan = self.task.plan(planner, request, choice.alpha, await self.rig.resting_pose())
        _describe(rollout, planner, request, choice, plan)
        rollout.say("Feasible.")
        return rollout, plan

    async def execute(self, planner: Planner, request: Request) -> Rollout:
        """Perform the request, and log how it ended."""
        request, rollout = self._open(planner, request)
        try:
            await self._execute(planner, request, rollout)
        except Exception as error:
            rollout.fail(error)
        self.record(request, rollout)
        return rollout

    async def park(self, planner: Planner) -> None:
        """Right the cup and return to the model's start."""
        self.rig.begin(planner.robot, planner.joint_names)
        start, others = split_pose(planner, await self.rig.resting_pose())
        await self.rig.move(planner.plan_park(start, others=others).trajectory)

    def record(self, request: Request, rollout: Rollout) -> None:
        """Log a request and how it ended. A failure to do so is added to its message."""
        if self._log is None:
            return
        offset = () if request.offset is None else request.offset
        reply = rollout.reply()
        kept = ("id", "model_id", "message", "alpha", "outcomes", "duration", "tracking_error")
        try:
            self._log.add(
                {
                    "result": code_of(rollout.error),
                    "alpha_asked": np.ravel(request.alpha)[:LOGGED_VALUES].tolist(),
                    "offset": np.ravel(offset)[:LOGGED_VALUES].tolist(),
                    "target": [list(each) for each in request.target.items()],
                    **{key: reply[key] for key in (*kept, "approach_slowing", "movement_slowing")},
                }
            )
        except StorageError as error:
            rollout.message += f" It was not logged: {error}"

    def _open(self, planner: Planner, request: Request) -> tuple[Request, Rollout]:
        context = {**self.task.context(planner.robot), **request.context}
        bowl = planner.robot.scene.bowl
        rollout = Rollout(model_id=planner.model.id, context=context)
        rollout.bowl_position = [] if bowl is None else bowl.position.tolist()
        return replace(request, context=context), rollout

    async def _execute(self, planner: Planner, request: Request, rollout: Rollout) -> None:
        task, rig = self.task, self.rig
        choice = choose(request, planner.model)
        rig.begin(planner.robot, planner.joint_names)
        plan = task.plan(planner, request, choice.alpha, await rig.resting_pose())
        self.present_plan = plan
        for sensor in task.sensors:
            await sensor.prepare(rig)
        try:
            notes = ["Done.", await task.perform(rig, planner, request, plan)]
        finally:
            # Only now, so that none of it delays the goal.
            _describe(rollout, planner, request, choice, plan)
            rollout.tracking_error = rig.track.tracking_error
            if rig.track.sent:
                rollout.status = Status.INTERRUPTED
                rollout.id = os.urandom(6).hex() if self._log else ""
        rollout.trajectory = rig.track.path(since=plan.approach_duration)
        for sensor in task.sensors:
            outcomes, note = await sensor.measure(rig, rollout.trajectory, request.context)
            rollout.outcomes |= outcomes
            notes.append(note)
        rollout.status = Status.DONE
        rollout.say(*notes)


def _describe(
    rollout: Rollout, planner: Planner, request: Request, choice: Choice, plan: Plan
) -> None:
    rollout.alpha, rollout.duration = plan.alpha, float(plan.trajectory.times[-1])
    rollout.approach_duration = float(plan.approach_duration)
    rollout.approach_slowing = float(plan.approach_slowing)
    rollout.slowing = float(plan.movement_slowing)
    rollout.beyond_demonstrations = choice.beyond_demonstrations
    if request.offset is None:
        rollout.predicted = planner.model.predict_outcomes(plan.alpha)
    else:
        rollout.offset = np.array(request.offset, dtype=float).ravel()
    if rollout.slowing > 1:
        rollout.say(f"The movement is slowed by a factor of {rollout.slowing:.2f}.")
    if not np.array_equal(plan.alpha, choice.alpha):
        rollout.reason = f"The nearest feasible α is {np.round(plan.alpha, 3).tolist()}."
        rollout.say(rollout.reason)
    rollout.say(choice.message)


def completed(coroutine: Coroutine[Any, Any, Result]) -> Result:
    """The result of a Performer's call on a rig that never has to wait, as a simulated one."""
    try:
        coroutine.send(None)
    except StopIteration as end:
        result: Result = end.value
        return result
    coroutine.close()
    raise RuntimeError("This rig waits for something outside the process; await it instead.")
