"""A task: how to reset, what is known before a movement, and what is measured after it."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.outcomes import typed_amount
from primos_ros.errors import InvalidInput
from primos_ros.model import PriMo
from primos_ros.motion import Plan, Planner, Robot
from primos_ros.motion.cartesian import through
from primos_ros.tasks.goal import Goal
from primos_ros.tasks.request import Request
from primos_ros.tasks.rig import Rig
from primos_ros.tasks.sensor import Sensor


class Task:
    """Moves once and reads its sensors. Subclasses override what is particular to them.

    Attributes:
        name: Rollouts count as evidence only for the task of the same name.
        outcomes: Those that an operator is asked for if no sensor gave them.
        mishaps: Outcomes that should stay at 0, with how much of each is still tolerated.
        reset_instruction: What an operator has to do between two movements.
    """

    name = "movement"
    outcomes: Sequence[str] = ()
    mishaps: Mapping[str, float] = MappingProxyType({})
    reset_instruction = "Set the task up again and step back."

    def __init__(self, sensors: Sequence[Sensor] = ()) -> None:
        self.sensors = list(sensors)

    def planner(
        self,
        robot: Robot,
        model: PriMo,
        *,
        joint_map: Mapping[str, str] | None = None,
        speed_scale: float = 1.0,
    ) -> Planner:
        """A planner for this task. Override it to hand in further rules."""
        return Planner(robot, model, joint_map=joint_map, speed_scale=speed_scale)

    def reset(self, seed: int | None) -> dict[str, float]:
        """Called before each movement. Returns the context."""
        return {}

    def context(self, robot: Robot) -> dict[str, float]:
        """The context that the scene gives."""
        return {}

    def as_taught(self, model: PriMo, context: Mapping[str, float]) -> Mapping[str, float]:
        """The context for which α is chosen, where `plan` adapts the movement to the true one."""
        return context

    def goal(
        self,
        target: Mapping[str, float] | None = None,
        tolerance: float | Mapping[str, float] | None = None,
        **conditions: Any,
    ) -> Goal:
        """What counts as success. The arguments are those of `Goal.of`."""
        return Goal.of(target, tolerance, **conditions)

    def typed(self, outcome: str, text: str) -> float:
        """An outcome as an operator typed it. Raises ValueError if it cannot be one."""
        return typed_amount(text)

    def plan(
        self, planner: Planner, request: Request, alpha: Array, pose: Mapping[str, float]
    ) -> Plan:
        """Checked waypoints from `pose`. Override it to adapt the movement to the scene."""
        if request.dose:
            raise InvalidInput("Only pouring can be dosed.")
        start, others = split_pose(planner, pose)
        offset = request.offset
        if request.via_points:
            if request.nearest:
                raise InvalidInput("Another α would miss the via-points. Leave `nearest` out.")
            offset = through(planner, alpha, request.via_points, offset=offset, others=others)
        return planner.plan(
            alpha,
            start,
            offset=offset,
            others=others,
            allow_slowing=request.may_be_slowed,
            nearest=request.nearest,
        )

    def sensors_for(self, rig: Rig, request: Request) -> Sequence[Sensor]:
        """Those that measure this request."""
        return self.sensors

    async def perform(self, rig: Rig, planner: Planner, request: Request, plan: Plan) -> str:
        """Move, on the path of `plan` only. Returns a sentence for the reply, or nothing."""
        await rig.move(plan.trajectory, plan.strokes)
        return ""


def split_pose(planner: Planner, pose: Mapping[str, float]) -> tuple[Array, dict[str, float]]:
    """The model's joints in its order, and the robot's other joints."""
    others = {name: value for name, value in pose.items() if name not in planner.joint_names}
    return np.array([pose[name] for name in planner.joint_names]), others
