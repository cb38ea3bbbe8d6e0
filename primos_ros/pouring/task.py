"""Pouring as a task."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from types import MappingProxyType
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.outcomes import typed_amount
from primos_ros.errors import InvalidInput, NotReady, UnsafeMotion
from primos_ros.model import PriMo
from primos_ros.motion import Plan, Planner, Robot
from primos_ros.pouring.dosing import Doser, TippingPath
from primos_ros.pouring.following import (
    BOWL_CONTEXT,
    bowl_context,
    cup_tilts,
    nearest_taught,
    shifted_pour,
)
from primos_ros.pouring.plausibility import Contents
from primos_ros.pouring.weighing import ScaleSensor, SpillSensor
from primos_ros.tasks import Goal, Request, Rig, Sensor, Task

GRAMS_TOLERANCE = 10.0
MAX_SPILT = 4.0
# Dosing may have to empty the cup. It takes the first of these tilts that passes the checks.
DOSING_TILTS = math.radians(105), math.radians(97)


class Pouring(Task):
    """Pours from the cup into the bowl, and weighs the bowl.

    Args:
        sensors: Any that measure further outcomes.
        follow_bowl: Whether a movement is shifted to where the bowl stands.
    """

    name = "pouring"
    outcomes = ("grams",)
    mishaps = MappingProxyType({"spilt": MAX_SPILT})
    reset_instruction = "Empty the bowl, refill the cup and step back."

    def __init__(self, sensors: Sequence[Sensor] = (), *, follow_bowl: bool = True) -> None:
        self.scale, self._follow_bowl = ScaleSensor(), follow_bowl
        self._described: dict[str, float] = {}
        super().__init__([self.scale, SpillSensor(), *sensors])

    def planner(self, robot: Robot, model: PriMo, **options: Any) -> Planner:
        """Notes where `robot` has its bowl: a model that knows no place was taught there."""
        self._described = self.context(robot)
        return super().planner(robot, model, **options)

    def context(self, robot: Robot) -> dict[str, float]:
        return {} if robot.scene.bowl is None else bowl_context(robot.scene.bowl.position)

    def as_taught(self, model: PriMo, context: Mapping[str, float]) -> Mapping[str, float]:
        return nearest_taught(model, context) if self._follow_bowl else context

    def goal(
        self,
        target: Mapping[str, float] | None = None,
        tolerance: float | Mapping[str, float] | None = None,
        **conditions: Any,
    ) -> Goal:
        if target and target.get("grams", 0.0) < 0:
            raise InvalidInput(f"Cannot pour {target['grams']:g} g: give 0 or more.")
        usual: dict[str, Any] = {
            "usual_tolerance": {"grams": GRAMS_TOLERANCE},
            "mishaps": self.mishaps,
        }
        return Goal.of(target, tolerance, **(usual | conditions))

    def typed(self, outcome: str, text: str) -> float:
        return typed_grams(text) if outcome in ("grams", "spilt") else typed_amount(text)

    def plan(
        self, planner: Planner, request: Request, alpha: Array, pose: Mapping[str, float]
    ) -> Plan:
        """The movement at the bowl. For dosing, it is the path on which the arm may move."""
        shift, plain = self._shift(planner, alpha), super().plan

        def shifted(peak_tilt: float | None) -> Plan:
            found = shifted_pour(planner, alpha, shift, request.offset, peak_tilt=peak_tilt)
            offset = request.offset if found is None else found
            slowing = request.may_be_slowed
            adapted = replace(request, offset=offset, dose=False, allow_slowing=slowing)
            return plain(planner, adapted, alpha, pose)

        if request.dose:
            self._check_dose(planner, request, alpha)
            for tilt in DOSING_TILTS:
                with suppress(UnsafeMotion):
                    return shifted(tilt)
        return shifted(None)

    def sensors_for(self, rig: Rig, request: Request) -> Sequence[Sensor]:
        """A movement that a task file measures needs no scale, but uses one that is there."""
        if request.task_file and not (request.dose or rig.signal("scale").alive):
            return [sensor for sensor in self.sensors if sensor is not self.scale]
        return self.sensors

    async def perform(self, rig: Rig, planner: Planner, request: Request, plan: Plan) -> str:
        self.scale.planner = planner
        if not request.dose:
            return await super().perform(rig, planner, request, plan)
        weighing = self.scale.weighing
        if not weighing.tared:
            cause = "does not settle" if weighing.signal.alive else "is silent"
            raise NotReady(f"Dosing needs the scale, which {cause}. Nothing has moved.")
        if plan.strokes:
            raise InvalidInput("A movement in which a gripper moves cannot be dosed.")
        doser = Doser(rig, TippingPath(planner, plan), weighing, Contents.known_to(planner))
        tilts = (_peak_tilt(planner, each) for each in (plan.alpha, planner.model.typical_alpha()))
        return await doser.pour(request.target["grams"], *tilts)

    def _shift(self, planner: Planner, alpha: Array) -> Array:
        """(3,) from the bowl for which `alpha` is meant to the present one."""
        present = self.context(planner.robot)
        if not (self._follow_bowl and present):
            return np.zeros(3)
        meant = planner.model.context_of(
            planner.model.check_alpha(alpha).clip(*planner.alpha_bounds)
        )
        taught = present | self._described | meant
        return np.array([present[axis] - taught[axis] for axis in BOWL_CONTEXT])

    def _check_dose(self, planner: Planner, request: Request, alpha: Array) -> None:
        cup, grams = planner.robot.cup, request.target.get("grams")
        if grams is None:
            raise InvalidInput("Dosing needs a target in grams, such as grams=80.")
        if cup is None or _peak_tilt(planner, alpha) <= cup.carrying_tilt:
            raise InvalidInput("Dosing needs a cup in the robot's YAML, and a model that tips it.")
        capacity = Contents.known_to(planner).capacity
        if not 0 < grams <= capacity:
            raise InvalidInput(
                f"Cannot dose {grams:g} g: ask for more than 0 and at most {capacity:.0f} g."
            )


def _peak_tilt(planner: Planner, alpha: Array) -> float:
    """How far the taught movement of `alpha` tips the cup, in rad."""
    positions = planner.model.decode(alpha.clip(*planner.alpha_bounds), 100).positions
    return float(cup_tilts(planner, positions[:, planner.rows]).max())


def typed_grams(text: str) -> float:
    """A weight as a person types it, such as "54,5 g". Raises ValueError for anything else."""
    if (grams := typed_amount(text.removesuffix("g"))) < 0:
        raise ValueError(text)
    return grams
