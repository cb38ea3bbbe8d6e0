"""Rollouts in MuJoCo, in this process and without ROS."""

import copy
import os
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput, UnsafeMotion
from primos_ros.execution import Performer, Rollout, Status, completed
from primos_ros.learning.backend import as_asked
from primos_ros.model import PriMo
from primos_ros.motion import Plan, Robot
from primos_ros.motion.robot.matching import robot_with
from primos_ros.pouring import Pouring
from primos_ros.sim.props import cup_and_bowl, with_bowl_moved
from primos_ros.sim.rig import SimRig
from primos_ros.tasks import Request, Task, TaskFile

if TYPE_CHECKING:
    from primos_ros.sim.world import World


class SimBackend:
    """Performs each movement as the executor would, in a World, from the model's start.

    A copy, or a pickled one, has a world of its own and starts afresh.

    Args:
        model: Or the path of its file.
        robot: Or what `Robot.load` takes. By default the built-in one with the model's joints.
        task: Or the path of a task file. By default pouring.
        seed: Starts the series of packings.
        bowl_offset: How far the bowl has moved since teaching, in m. The planner knows.
        nearest: Whether `run` replaces an infeasible α by a feasible one nearby, or refuses it.
        simulation: Further arguments of `World`, such as `pearl_friction`.

    Attributes:
        context: What the last `reset` made known.

    Raises:
        InvalidInput: The robot lacks the model's joints or, with no `task`, a cup or a bowl.
    """

    def __init__(
        self,
        model: PriMo | str | os.PathLike[str],
        robot: Robot | str | os.PathLike[str] | None = None,
        *,
        task: Task | str | os.PathLike[str] | None = None,
        seed: int = 0,
        bowl_offset: ArrayLike = (0, 0),
        nearest: bool = True,
        **simulation: Any,
    ) -> None:
        self.model = model if isinstance(model, PriMo) else PriMo.load(model)
        self.task = task if isinstance(task, Task) else TaskFile(task) if task else Pouring()
        if not isinstance(robot, Robot):
            robot = Robot.load(robot) if robot else robot_with(self.model.joint_names)
        if task is None:
            cup_and_bowl(robot)
        scene = with_bowl_moved(robot, bowl_offset).scene
        self.planner = self.task.planner(robot, self.model).with_scene(scene)
        self.alpha_bounds = self.planner.alpha_bounds
        self.context: dict[str, float] = {}
        self._simulation, self._nearest = {"seed": seed, **simulation}, nearest
        self._ready = False

    @property
    def bowl_position(self) -> Array:
        """(2,) x and y in m; zeros without a bowl."""
        bowl = self.planner.robot.scene.bowl
        return np.zeros(2) if bowl is None else bowl.position[:2]

    @property
    def world(self) -> "World":
        """The simulation, to which a viewer or a film can be attached."""
        return self._rig.world

    @cached_property
    def _rig(self) -> SimRig:
        robot, planner = self.planner.robot, self.planner
        room, start = planner.limits.margin, self.model.movement(np.zeros(self.model.n_components))
        parked = (
            start.at([0.0])
            .positions[0]
            .clip(planner.limits.lower + room, planner.limits.upper - room)
        )
        return SimRig(
            robot, robot.pose(dict(zip(planner.joint_names, parked, strict=True))), self._world
        )

    def _world(self) -> "World":
        from primos_ros.sim.world import World  # MuJoCo, which a dry run does without

        return World(self.planner.robot, **self._simulation)

    def __getstate__(self) -> dict[str, Any]:
        state = {key: value for key, value in vars(self).items() if key != "_rig"}
        return state | {"_ready": False, "task": copy.deepcopy(self.task)}

    def reset(self, seed: int | None = None) -> None:
        """Put the arm where the mean movement starts, and reset the task with this seed."""
        self._rig.reset(seed)
        self.context = self.task.reset(seed)
        self._ready = True

    def plan(self, request: Request) -> tuple[Rollout, Plan]:
        """Check a request without moving. Raises what `execute` would put into the rollout."""
        return completed(Performer(self.task, self._rig).plan(self.planner, request))

    def execute(self, request: Request) -> Rollout:
        """Perform any request, after a `reset` if the arm has moved since the last one."""
        if not self._ready:
            self.reset()
        request = replace(request, context={**self.context, **request.context})
        rollout = completed(Performer(self.task, self._rig).execute(self.planner, request))
        self._ready = rollout.status is Status.REFUSED
        return rollout

    def run(self, alpha: ArrayLike, offset: ArrayLike | None = None) -> Rollout:
        """Plan, move and measure. Pouring's outcomes are "grams" and "spilt".

        Raises:
            InvalidInput: α or the offset has the wrong length or is not finite.
        """
        request = Request(self.model.check_alpha(alpha), offset=offset, nearest=self._nearest)
        return as_asked(self.execute(request).checked(UnsafeMotion), request)

    def close(self) -> None:
        """Nothing is held open."""


def run_parallel(
    backend: SimBackend,
    alphas: Sequence[ArrayLike] | Array,
    seeds: Sequence[int],
    executor: Executor,
    offsets: Sequence[ArrayLike | None] | None = None,
) -> list[Rollout]:
    """What `reset(seed)` and `run(alpha, offset)` would give for each, from threads or processes.

    Raises:
        InvalidInput: The lists differ in length; or as `run` does.
    """
    offsets = [None] * len(alphas) if offsets is None else offsets
    if not len(alphas) == len(seeds) == len(offsets):
        raise InvalidInput(f"Give one seed, and one offset if any, for each of {len(alphas)} α.")
    return list(executor.map(_episode, [backend] * len(alphas), seeds, alphas, offsets))


def _episode(backend: SimBackend, seed: int, alpha: ArrayLike, offset: ArrayLike | None) -> Rollout:
    backend = copy.copy(backend)  # threads would otherwise share its world
    backend.reset(seed)
    return backend.run(alpha, offset)
