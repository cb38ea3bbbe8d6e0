"""One request from α to outcome: choose, adapt to the scene, plan, move, measure, log."""

import os
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from primos_ros.errors import StorageError
from primos_ros.execution.choice import choose
from primos_ros.execution.records import record_of
from primos_ros.execution.rollout import Rollout, Status
from primos_ros.experience import Experience, SavedMovements
from primos_ros.motion import Plan, Planner
from primos_ros.tasks import Request, Rig, Task
from primos_ros.tasks.rig import Track
from primos_ros.tasks.task import split_pose

Result = TypeVar("Result")

HARMLESS_SCALING = 1.05  # times as long


class Performer:
    """Performs one model's movements for a task, on a rig.

    Each call takes the planner for the scene as it is then.
    """

    def __init__(
        self, task: Task, rig: Rig, experience: Experience, saved: SavedMovements | None = None
    ) -> None:
        self.task, self.rig, self.experience, self._saved = task, rig, experience, saved

    async def plan(self, planner: Planner, request: Request) -> tuple[Rollout, Plan]:
        """Everything but moving. A refusal is raised."""
        request, rollout = self._open(planner, request)
        plan = await self._plan(planner, request, rollout)
        self._predict(request, rollout)
        rollout.say("Feasible.")
        return rollout, plan

    async def execute(self, planner: Planner, request: Request) -> Rollout:
        """Perform the request and log it. A refusal or a fault comes back inside the rollout."""
        request, rollout = self._open(planner, request)
        try:
            await self._execute(planner, request, rollout)
        except Exception as error:
            rollout.fail(error)
        try:
            self.experience.ended(record_of(request, rollout, planner.robot.scene))
        except StorageError as error:
            rollout.message += f" It was not logged: {error}"
        if rollout.status is Status.REFUSED:
            rollout.id = ""  # it was needed only to close the log's line
        return rollout

    async def park(self, planner: Planner) -> None:
        """Right the cup and return to the model's start."""
        self.rig.begin(planner)
        start, others = split_pose(planner, await self.rig.resting_pose())
        plan = planner.plan_park(start, others=others)
        for doubt in plan.doubts:
            self.rig.warn(doubt)
        await self.rig.move(plan.trajectory)

    def _open(self, planner: Planner, request: Request) -> tuple[Request, Rollout]:
        context = {**request.context, **self.task.context(planner.robot)}
        rollout = Rollout(model_id=planner.model.id, context=context)
        if (bowl := planner.robot.scene.bowl) is not None:
            rollout.bowl_position = bowl.position.tolist()
        return replace(request, context=context), rollout

    async def _plan(self, planner: Planner, request: Request, rollout: Rollout) -> Plan:
        choice = choose(self._as_taught(request), self.experience, self._saved)
        slowing = request.allow_slowing or (choice.rollouts > 0 and self._learnt_slowed(request))
        request = replace(request, offset=choice.offset, allow_slowing=slowing)
        plan = self.task.plan(planner, request, choice.alpha, await self.rig.resting_pose())
        rollout.alpha, rollout.offset = plan.alpha, choice.offset
        rollout.duration = float(plan.trajectory.times[-1])
        rollout.approach_duration = float(plan.approach_duration)
        rollout.approach_slowing = float(plan.approach_slowing)
        rollout.slowing = float(plan.movement_slowing)
        rollout.doubts = list(plan.doubts)
        rollout.say(*plan.doubts, strokes_in_words(plan))
        if request.dose:  # the task has chosen the path, and measures instead of predicting
            return plan
        rollout.beyond_demonstrations = choice.beyond_demonstrations
        if rollout.slowing > 1:
            rollout.say(f"The movement is slowed by a factor of {rollout.slowing:.2f}.")
        if not np.array_equal(plan.alpha, choice.alpha):
            rollout.reason = f"The nearest feasible α is {np.round(plan.alpha, 3).tolist()}."
        rollout.say(choice.message, rollout.reason)
        return plan

    async def _execute(self, planner: Planner, request: Request, rollout: Rollout) -> None:
        task, rig = self.task, self.rig
        rig.begin(planner)
        plan = await self._plan(planner, request, rollout)
        rig.track.plan, rig.track.may_be_slowed = plan, request.may_be_slowed
        for doubt in plan.doubts:
            rig.warn(doubt)
        sensors = task.sensors_for(rig, request)
        for sensor in sensors:
            await sensor.prepare(rig)
        if self.experience.log:
            rollout.id = new_id()
            with suppress(StorageError):  # the reply says so once the last line fails too
                self.experience.sent(record_of(request, rollout, planner.robot.scene))
        began = rig.now()
        try:
            notes = ["Done.", await task.perform(rig, planner, request, plan)]
        finally:
            rollout.tracking_error = rig.track.tracking_error
            if rig.track.sent:
                rollout.status = Status.INTERRUPTED
        rig.track.ended = True
        notes.append(_take_in_track(rollout, rig.track, rig.now() - began))
        rollout.trajectory = rig.track.path(since=plan.approach_duration)
        for sensor in sensors:
            outcomes, note = await sensor.measure(rig, rollout.trajectory, request.context)
            rollout.outcomes |= outcomes
            notes.append(note)
        self._predict(request, rollout)  # only now, so that it delays neither the goal nor a stop
        rollout.status = Status.DONE
        rollout.say(*notes)

    def _learnt_slowed(self, request: Request) -> bool:
        """Whether the prediction includes slowing, as rollouts were slowed by the same limits."""
        return any(
            memory.slowed
            and not memory.carried_over
            and request.target.keys() <= memory.outcomes.keys()
            for memory in self.experience.recall()
        )

    def _as_taught(self, request: Request) -> Request:
        return replace(request, context=self.task.as_taught(self.experience.model, request.context))

    def _predict(self, request: Request, rollout: Rollout) -> None:
        if not (request.dose or request.via_points):
            rollout.predicted, rollout.rollouts_used = self.experience.predict(
                rollout.alpha, rollout.offset, self._as_taught(request).context, fresh=request.fresh
            )


def _take_in_track(rollout: Rollout, track: Track, seconds: float) -> str:
    """Put the true duration and slowing into the rollout. Returns a sentence on the controller."""
    if len(track.paths) > 1:
        rollout.duration = seconds  # with the waits between the moves
    else:
        rollout.duration += (rollout.duration - rollout.approach_duration) * (track.slowing - 1)
    rollout.slowing *= track.slowing
    rollout.scaled = track.slowing > HARMLESS_SCALING
    if track.slowing == 1:
        return ""
    return f"The controller's speed scaling made it take {track.slowing:.2f} times as long."


def strokes_in_words(plan: Plan) -> str:
    """What the grippers do; empty if they do nothing."""
    strokes = (f"{each.joint} to {each.target:.3g} at {each.begin:.1f} s" for each in plan.strokes)
    return f"The gripper moves {', '.join(strokes)}." if plan.strokes else ""


def new_id() -> str:
    """A rollout's name in the log."""
    return os.urandom(6).hex()


def completed(coroutine: Coroutine[Any, Any, Result]) -> Result:
    """The result of a Performer's call on a rig that never has to wait, as a simulated one."""
    try:
        coroutine.send(None)
    except StopIteration as end:
        result: Result = end.value
        return result
    coroutine.close()
    raise RuntimeError("This rig waits for something outside the process; await it instead.")
