"""Rollouts in MuJoCo, in this process and without ROS."""

import copy
import os
from collections.abc import Sequence
from concurrent.futures import Executor
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput, UnsafeMotion
from primos_ros.learning.backend import Rollout, Status, flat, projection
from primos_ros.model import PriMo
from primos_ros.motion import Planner, Robot
from primos_ros.pouring.scale import SETTLE_SECONDS, Scale
from primos_ros.sim.props import PEARL_FRICTION, cup_and_bowl, with_bowl_moved
from primos_ros.sim.world import World

_READING_SECONDS = SETTLE_SECONDS / 4
_MAX_READINGS = 40


class SimBackend:
    """Plans each movement as the executor would, and pours with it in a World.

    A copy, or a pickled one, has a world of its own and starts afresh.

    Args:
        model: Or the path of its file.
        robot: Or what `Robot.load` takes.
        seed: Starts the series of packings.
        bowl_offset: (2,) how far the bowl has moved since teaching, in m. The planner knows.
        nearest: Whether an infeasible α is replaced by a feasible one nearby, or else refused.

    Raises:
        InvalidInput: The robot has no cup or bowl, or lacks the model's joints.
    """

    def __init__(
        self,
        model: PriMo | str | os.PathLike[str],
        robot: Robot | str | os.PathLike[str] = "darias",
        *,
        seed: int = 0,
        bowl_offset: ArrayLike = (0, 0),
        pearl_friction: float = PEARL_FRICTION,
        nearest: bool = True,
    ) -> None:
        self.model = model if isinstance(model, PriMo) else PriMo.load(model)
        robot = with_bowl_moved(
            robot if isinstance(robot, Robot) else Robot.load(robot), bowl_offset
        )
        self.bowl_position: Array = cup_and_bowl(robot)[1].position[:2]
        self.planner = Planner(robot, self.model)
        self.alpha_bounds = self.planner.alpha_bounds
        self._seed, self._friction, self._nearest = seed, pearl_friction, nearest
        self._columns = [robot.joint_names.index(name) for name in self.planner.joint_names]
        self._parked = robot.home.copy()
        parking = self.planner.plan_park(robot.home[self._columns])
        self._parked[self._columns] = parking.trajectory.positions[-1]
        self._full = False

    @cached_property
    def world(self) -> World:
        """The simulation, to which a viewer or a film can be attached."""
        return World(self.planner.robot, seed=self._seed, pearl_friction=self._friction)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "world"} | {
            "_full": False
        }

    def reset(self, seed: int | None = None) -> None:
        """Put the arm where the mean movement starts, and refill the cup with this packing."""
        self.world.reset(seed, self._parked)
        self._full = True

    def run(self, alpha: ArrayLike, offset: ArrayLike | None = None) -> Rollout:
        """Plan, pour and weigh. The outcomes are "grams" and "spilt".

        Raises:
            InvalidInput: α or the offset has the wrong length or is not finite.
        """
        alpha, start = self.model.check_alpha(alpha), self._parked[self._columns]
        try:
            plan = self.planner.plan(alpha, start, offset=offset, nearest=self._nearest)
        except UnsafeMotion as refusal:
            return Rollout(Status.REFUSED, alpha, flat(offset), reason=str(refusal))
        if not self._full:
            self.reset()
        self._full = False
        world, scale = self.world, Scale()
        scale.tare(self._settle(scale))
        world.follow(plan.trajectory)
        grams = scale.poured(self._settle(scale))
        return Rollout(
            Status.DONE,
            plan.alpha,
            flat(offset),
            {"spilt": world.spilt_grams} | ({} if grams is None else {"grams": grams}),
            projection(alpha, plan.alpha),
            plan.movement_slowing,
            float(plan.trajectory.times[-1]),
        )

    def close(self) -> None:
        """Nothing is held open."""

    def _settle(self, scale: Scale) -> float:
        """Read the scale until it is steady, for a bounded time. Returns when the reading began."""
        world, began = self.world, self.world.time
        for _ in range(_MAX_READINGS):
            world.wait(_READING_SECONDS)
            scale.add(world.time, world.scale_grams or 0.0)
            if scale.settled(began) is not None:
                break
        return began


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
