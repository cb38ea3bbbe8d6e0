"""One request from α to outcome: tare, plan from the measured pose, move, weigh, log."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from primos_ros.demos.rollout_log import RolloutLog
from primos_ros.demos.store.data_dir import MAX_NAME
from primos_ros.errors import NotReady, StorageError
from primos_ros.motion import Plan, Planner
from primos_ros.nodes.common.messages import (
    MAX_OUTCOMES,
    floats,
    outcome_messages,
    prediction_messages,
)
from primos_ros.nodes.common.model_requests import Wish, wish_of
from primos_ros.nodes.common.status import code_name
from primos_ros.nodes.common.weighing import WALL_PATIENCE, Weighing
from primos_ros.nodes.executor.hardware import Hardware
from primos_ros.nodes.executor.motion import Motion

START_DRIFT = 0.005  # rad that a joint may move while the plan is made
LOGGED_VALUES = 10_000  # of a refused request's α or offset


class Performer:
    """Fills in responses that have `status` and `rollout`. `check` raises to interrupt."""

    def __init__(self, hardware: Hardware, log: RolloutLog) -> None:
        self._hardware, self._log = hardware, log
        self.weighing = Weighing(hardware.node, hardware.node.now)
        self._moving: tuple[Motion, Plan] | None = None

    def progress(self) -> tuple[str, float]:
        """The present request's stage, and the share of its trajectory that is done."""
        if self._moving is None:
            return "tare", 0.0
        movement, plan = self._moving
        share = movement.elapsed / float(plan.trajectory.times[-1])
        if movement.halting:
            return "brake", share
        if movement.arrived:
            return "weigh", 1.0
        return "approach" if movement.elapsed < plan.approach_duration else "movement", share

    async def plan(
        self, planner: Planner, request: Any, response: Any
    ) -> tuple[Plan, dict[str, float]]:
        """Everything but moving. Returns the plan and the pose that it starts from."""
        wish = wish_of(request, planner.model)
        plan, pose = await self._plan(planner, request, wish)
        self._describe(planner, plan, request, wish, response)
        return plan, pose

    async def execute(
        self, planner: Planner, request: Any, response: Any, check: Callable[[], None]
    ) -> None:
        """Perform the request."""
        self._moving, rollout = None, response.rollout
        wish = wish_of(request, planner.model)
        self._hardware.require_ready(planner.joint_names)
        await self._wait(self.weighing.tare(), check)
        plan, pose = await self._plan(planner, request, wish)
        movement = Motion(self._hardware, plan.trajectory, pose)
        try:
            await self._move(movement, plan, pose, check)
        finally:
            # Only now, so that none of it delays the goal.
            self._describe(planner, plan, request, wish, response)
            rollout.id = os.urandom(6).hex() if movement.sent else ""
            rollout.tracking_error = movement.tracking_error
        await self._wait(self.weighing.weigh(), check)
        if self.weighing.grams is None:
            cause = "did not settle" if self.weighing.alive else "is silent"
            verdict = f"The scale {cause}, so there is no outcome; `report` can attach one."
        else:
            rollout.outcomes = outcome_messages({"grams": self.weighing.grams})
            verdict = f"Poured {self.weighing.grams:g} g."
        response.status.message = f"Done. {verdict} {response.status.message}".strip()

    async def park(self, planner: Planner, check: Callable[[], None]) -> None:
        """Right the cup and return to the model's start."""
        self._hardware.require_ready(planner.joint_names)
        pose = await self._hardware.when_passing(self._hardware.resting_pose)
        start, others = _split(planner, pose)
        plan = planner.plan_park(start, others=others)
        movement = Motion(self._hardware, plan.trajectory, pose)
        await self._move(movement, plan, pose, check)

    def record(self, request: Any, response: Any) -> None:
        """Log the request and how it ended. A failure to do so is added to its message."""
        rollout = response.rollout
        measures = ("duration", "approach_slowing", "movement_slowing", "tracking_error")
        try:
            self._log.add(
                {
                    "id": rollout.id,
                    "model_id": rollout.model_id,
                    "result": code_name(response.status),
                    "message": response.status.message,
                    "alpha_asked": list(request.alpha[:LOGGED_VALUES]),
                    "offset": list(request.offset[:LOGGED_VALUES]),
                    "target": [
                        [each.name[:MAX_NAME], each.value] for each in request.target[:MAX_OUTCOMES]
                    ],
                    "alpha": list(rollout.alpha),
                    **{name: getattr(rollout, name) for name in measures},
                    "outcomes": {each.name: each.value for each in rollout.outcomes},
                }
            )
        except StorageError as error:
            response.status.message += f" It was not logged: {error}"

    async def _wait(self, known: Callable[[], bool], check: Callable[[], None]) -> None:
        def over() -> bool:
            check()
            return known()

        await self._hardware.waits.until(over, WALL_PATIENCE)

    async def _plan(
        self, planner: Planner, request: Any, wish: Wish
    ) -> tuple[Plan, dict[str, float]]:
        pose = await self._hardware.when_passing(self._hardware.resting_pose)
        start, others = _split(planner, pose)
        plan = planner.plan(
            wish.alpha,
            start,
            offset=np.array(request.offset) if request.offset else None,
            others=others,
            allow_slowing=request.allow_slowing or not request.target,
            nearest=request.nearest,
        )
        return plan, pose

    async def _move(
        self, movement: Motion, plan: Plan, pose: Mapping[str, float], check: Callable[[], None]
    ) -> None:
        check()
        # The first waypoint is commanded at once, so any drift since planning would be a step.
        for name, position in self._hardware.resting_pose().items():
            if abs(position - pose.get(name, np.inf)) > START_DRIFT:
                raise NotReady(f"The arm is moving: {name} moved during planning. Ask again.")
        self._moving = (movement, plan)
        await movement.run(check)

    @staticmethod
    def _describe(planner: Planner, plan: Plan, request: Any, wish: Wish, response: Any) -> None:
        rollout, notes = response.rollout, [wish.message]
        rollout.model_id, rollout.alpha = planner.model.id, floats(plan.alpha)
        rollout.duration = float(plan.trajectory.times[-1])
        rollout.approach_duration = float(plan.approach_duration)
        rollout.approach_slowing = float(plan.approach_slowing)
        rollout.movement_slowing = float(plan.movement_slowing)
        rollout.beyond_demonstrations = wish.beyond_demonstrations
        if not request.offset:
            rollout.predicted = prediction_messages(planner.model.predict_outcomes(plan.alpha))
        if not np.array_equal(plan.alpha, wish.alpha):
            notes.append(f"The nearest feasible α is {np.round(plan.alpha, 3).tolist()}.")
        if plan.movement_slowing > 1:
            notes.append(f"The movement is slowed by a factor of {plan.movement_slowing:.2f}.")
        response.status.message = " ".join(filter(None, notes))


def _split(planner: Planner, pose: Mapping[str, float]) -> tuple[Any, dict[str, float]]:
    """The model's joints in its order, and the robot's other joints."""
    others = {name: value for name, value in pose.items() if name not in planner.joint_names}
    return np.array([pose[name] for name in planner.joint_names]), others
