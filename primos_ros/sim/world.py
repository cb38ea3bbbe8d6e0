"""A robot in its scene, stepped in MuJoCo."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import InvalidInput, NotFound
from primos_ros.motion import Robot, Spline
from primos_ros.sim.arms import CUP, DAMPING_SECONDS, SCENE, build_arms
from primos_ros.sim.engine import TIMESTEP, mujoco
from primos_ros.sim.pearls import Pearls
from primos_ros.sim.props import PEARL_FRICTION, PEARL_GRAMS, seeded, with_bowl_moved


class World:
    """Arms under position servos and, where the robot has a cup and a bowl, pearls and a scale.

    Args:
        seed: Starts the series of packings.
        bowl_offset: (2,) how far the bowl stands from its place in the description, in m.
        pearl_friction: The pearls' coefficient of sliding friction.

    Attributes:
        robot: The robot, with the bowl where it really stands.
        model, data: MuJoCo's, of everything but the pearls.
        pearls: None without a cup and a bowl.
        observers: Each is called after every step.

    Raises:
        InvalidInput: An argument is out of range, or MuJoCo cannot load the description.
    """

    timestep = TIMESTEP

    def __init__(
        self,
        robot: Robot,
        *,
        seed: int | None = 0,
        bowl_offset: ArrayLike = (0, 0),
        pearl_friction: float = PEARL_FRICTION,
    ) -> None:
        self.robot = robot = with_bowl_moved(robot, bowl_offset)
        self.joint_names = robot.joint_names
        self.model = build_arms(robot)
        self.data = mujoco.MjData(self.model)
        self.observers: list[Callable[[], None]] = []
        self.pearls = None
        if robot.cup and robot.scene.bowl:
            self.pearls = Pearls(robot.cup, robot.scene.bowl, robot.scene, pearl_friction)
            self._cup = self.model.body(CUP).id
        self._joints = self.model.actuator_trnid[:, 0].astype(np.intp)
        self._random = np.random.default_rng()
        self._steps = 0
        self.reset(seed)

    def reset(self, seed: int | None = None, positions: ArrayLike | None = None) -> None:
        """Put the arms at rest at `positions` (d,) or at home, refill the cup, empty the bowl.

        Equal seeds give equal packings; None takes the next of the series. Time runs on.

        Raises:
            InvalidInput: The seed is negative, or the positions are not one number a joint.
        """
        pose = self.robot.home if positions is None else np.array(positions, dtype=float)
        if pose.shape != self.robot.home.shape or not np.isfinite(pose).all():
            raise InvalidInput(f"Give a finite position for each of {', '.join(self.joint_names)}.")
        if seed is not None:
            self._random = seeded(seed)
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[self._joints] = self.data.ctrl = self._command = pose
        mujoco.mj_forward(self.model, self.data)
        if self.pearls:
            self.pearls.fill(self._cup_pose(), self._random)

    def step(self, positions: Array, velocities: Array) -> None:
        """Advance by `timestep`, towards the state (d,) commanded for the end of the step."""
        self._command = positions
        # The servo compares with the position before the step, and the velocity after it.
        self.data.ctrl = positions + (DAMPING_SECONDS - TIMESTEP) * velocities
        mujoco.mj_step(self.model, self.data)
        self._steps += 1
        if self.pearls:
            self.pearls.carry(self._cup_pose(), self.data.sensordata)
        for observer in self.observers:
            observer()

    def _cup_pose(self) -> Array:
        return np.concatenate((self.data.xpos[self._cup], self.data.xquat[self._cup]))

    def wait(self, seconds: float) -> None:
        """Hold the last commanded positions."""
        still = np.zeros(len(self.joint_names))
        for _ in range(math.ceil(seconds / TIMESTEP)):
            self.step(self._command, still)

    def follow(self, trajectory: Trajectory) -> float:
        """Follow waypoints as the controller would, unchecked. Other joints hold still.

        Returns:
            The largest tracking error in rad.

        Raises:
            NotFound: The robot lacks one of the joints.
        """
        for name in set(trajectory.joint_names) - set(self.joint_names):
            raise NotFound.among("joint", name, self.joint_names)
        columns = [self.joint_names.index(name) for name in trajectory.joint_names]
        times = TIMESTEP * np.arange(1, math.ceil(trajectory.times[-1] / TIMESTEP) + 1)
        positions = np.tile(self._command, (len(times), 1))
        velocities, measured = np.zeros_like(positions), np.empty_like(positions)
        positions[:, columns], velocities[:, columns], _ = Spline.through(trajectory)(times)
        for k in range(len(times)):
            self.step(positions[k], velocities[k])
            measured[k] = self.positions
        return float(np.abs(measured - positions).max(initial=0))

    @property
    def time(self) -> float:
        """Seconds simulated so far."""
        return self._steps * TIMESTEP

    @property
    def positions(self) -> Array:
        """(d,) in rad; a copy."""
        positions: Array = self.data.qpos[self._joints]
        return positions

    @property
    def velocities(self) -> Array:
        """(d,) in rad/s; a copy."""
        velocities: Array = self.data.qvel[self._joints]
        return velocities

    @property
    def scale_grams(self) -> float | None:
        """The weight of the pearls in the bowl; None without pearls."""
        return self.pearls.count()[0] * PEARL_GRAMS if self.pearls else None

    @property
    def spilt_grams(self) -> float:
        """The weight of the pearls in neither cup nor bowl, falling ones included."""
        return self.pearls.count()[1] * PEARL_GRAMS if self.pearls else 0.0

    @property
    def bowl_position(self) -> Array | None:
        """(2,) x and y in m; None without a bowl."""
        bowl = self.robot.scene.bowl
        return bowl.position[:2].copy() if bowl else None

    @property
    def contacts(self) -> set[frozenset[str]]:
        """The pairs of links, cup and obstacles that touched in the last step."""
        return {
            frozenset(self.model.body(body).name.removeprefix(SCENE) for body in bodies)
            for bodies in self.model.geom_bodyid[self.data.contact.geom]
        }
