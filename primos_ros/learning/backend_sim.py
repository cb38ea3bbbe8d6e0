"""Rollouts in MuJoCo, in this process and without ROS."""

import copy
import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.demos.store.data_dir import Store
from primos_ros.errors import InvalidInput, UnsafeMotion
from primos_ros.execution import Performer, Rollout, Status, completed
from primos_ros.execution.performer import new_id
from primos_ros.execution.records import record_of
from primos_ros.execution.setups import setup_of
from primos_ros.experience import Experience, Hand, Memory, RolloutLog, SavedMovements
from primos_ros.learning.backend import as_asked
from primos_ros.model import PriMo
from primos_ros.motion import Plan, Robot
from primos_ros.motion.robot.matching import robot_with
from primos_ros.pouring import Pouring
from primos_ros.sim.props import (
    PEARL_COUNT,
    PEARL_FRICTION,
    PEARL_GRAMS,
    cup_and_bowl,
    with_bowl_moved,
)
from primos_ros.sim.rig import SimRig
from primos_ros.tasks import Request, Task, TaskFile

if TYPE_CHECKING:
    from primos_ros.sim.world import World

_worker = threading.local()


class SimBackend:
    """Performs each movement as the executor would, in a World, from the model's start.

    A copy, or a pickled one, has a world of its own, starts afresh and keeps nothing.

    Args:
        model: Or the path of its file.
        robot: Or what `Robot.load` takes. By default the built-in one with the model's joints.
        task: Or the path of a task file. By default pouring.
        data_dir: Where rollouts are kept and saved movements lie. By default nothing is kept.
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
        data_dir: str | os.PathLike[str] | None = None,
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
        self._robot, self._configured_bowl = robot, scene.bowl
        self.planner = self.task.planner(robot, self.model).with_scene(scene)
        self.alpha_bounds = self.planner.alpha_bounds
        self.context: dict[str, float] = {}
        self._simulation = {"seed": seed, "bowl_offset": bowl_offset, **simulation}
        self._nearest, self._ready = nearest, False
        self._scene_id = new_id()  # which copies share
        log = RolloutLog(Store(data_dir).rollout_log_path) if data_dir else None
        self.hand = Hand.of(self.planner)
        self._experience = Experience(
            self.model,
            self._setup(),
            log,
            self.task.mishaps,
            self.hand,
            as_taught=self.task.as_taught,
        )
        self._saved = SavedMovements(data_dir) if data_dir else None

    @property
    def setup(self) -> str:
        """Names all that decides a movement's outcome. Rollouts count only within one."""
        return self._experience.setup

    @property
    def bowl_position(self) -> Array:
        """(2,) x and y in m; zeros without a bowl."""
        bowl = self.planner.robot.scene.bowl
        return np.zeros(2) if bowl is None else bowl.position[:2]

    @property
    def world(self) -> "World":
        """The simulation, to which a viewer or a film can be attached."""
        return self._rig.world

    def reset(self, seed: int | None = None, **scene: Any) -> dict[str, float]:
        """Put the arm where the typical movement starts, reset the task and return the context.

        Args:
            scene: `bowl_offset`, `fill` or `pearl_friction`, which then hold for later resets too.
        """
        scene = {name: value for name, value in scene.items() if value is not None}
        self._rig.reset(seed, **scene)
        if scene:
            self._simulation, self._scene_id = self._simulation | scene, new_id()
            self.planner = self.planner.with_scene(self.world.robot.scene)
            self._experience.setup = self._setup()
        self.context, self._ready = self.task.reset(seed), True
        return self.context | self.task.context(self.planner.robot)

    def plan(self, request: Request) -> tuple[Rollout, Plan]:
        """Check a request without moving. Raises what `execute` would put into the rollout."""
        return completed(self._performer().plan(self.planner, self._in_context(request)))

    def execute(self, request: Request) -> Rollout:
        """Perform any request, after a `reset` if the arm has moved since the last one."""
        if not self._ready:
            self.reset()
        rollout = completed(self._performer().execute(self.planner, self._in_context(request)))
        self._ready = rollout.status is Status.REFUSED
        return rollout

    def run(self, alpha: ArrayLike, offset: ArrayLike | None = None) -> Rollout:
        """Plan, move and measure. Pouring's outcomes are "grams" and "spilt".

        Raises:
            InvalidInput: α or the offset has the wrong length or is not finite.
        """
        alpha = self.model.check_alpha(alpha)
        request = Request(alpha, offset=offset, nearest=self._nearest, fresh=True)
        return as_asked(self.execute(request).checked(UnsafeMotion), request)

    def adopt(self, rollout: Rollout) -> Rollout:
        """Keep a rollout that a copy of this backend has run, and give it an id."""
        if self._experience.log:
            rollout.id = "" if rollout.status is Status.REFUSED else new_id()
            self._experience.ended(record_of(Request(rollout.alpha), rollout))
        return rollout

    def recall(self) -> list[Memory]:
        """The rollouts that were kept in this set-up."""
        return self._experience.recall()

    def report(self, rollout_id: str, outcomes: Mapping[str, float]) -> None:
        """Attach outcomes to a rollout that was kept. Without a `data_dir` none is."""
        if self._experience.log:
            self._experience.log.report(rollout_id, outcomes)

    def forget(self) -> None:
        """Start afresh in this set-up."""
        self._experience.forget()

    def save(
        self, name: str, alpha: ArrayLike, offset: ArrayLike | None = None, overwrite: bool = False
    ) -> None:
        """Keep a movement under a name. Raises InvalidInput without a `data_dir`."""
        if self._saved is None:
            raise InvalidInput("Give the backend a data_dir in which to save movements.")
        self._saved.save(name, self.model, alpha, offset, overwrite=overwrite)

    def close(self) -> None:
        """Nothing is held open."""

    def __getstate__(self) -> dict[str, Any]:
        state = {key: value for key, value in vars(self).items() if key != "_rig"}
        own = {"task": copy.deepcopy(self.task), "_experience": Experience(self.model, self.setup)}
        return state | own | {"_ready": False}

    @cached_property
    def _rig(self) -> SimRig:
        planner = self.planner
        parked = planner.start_of(self.model.typical_alpha())
        rest = self._robot.pose(dict(zip(planner.joint_names, parked, strict=True)))
        return SimRig(self._robot, rest, self._world)

    def _world(self) -> "World":
        from primos_ros.sim.world import World  # MuJoCo, which a dry run does without

        return World(self._robot, **self._simulation)

    def _performer(self) -> Performer:
        return Performer(self.task, self._rig, self._experience, self._saved)

    def _in_context(self, request: Request) -> Request:
        return replace(request, context={**self.context, **request.context})

    def _setup(self) -> str:
        pearls = {
            "friction": self._simulation.get("pearl_friction", PEARL_FRICTION),
            "fill": self._simulation.get("fill") or PEARL_COUNT * PEARL_GRAMS,
        }
        return setup_of("simulation", self.task, self.planner, self._configured_bowl, **pearls)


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
    # Building a world is a fifth of an episode, and a reset leaves nothing of the last one.
    if getattr(_worker, "scene", None) != backend._scene_id:
        _worker.scene, _worker.world = backend._scene_id, backend.world
    backend._rig.world = _worker.world
    backend.reset(seed)
    return backend.run(alpha, offset)
