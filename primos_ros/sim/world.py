"""A robot in its scene, stepped in MuJoCo."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import InvalidInput, NotFound
from primos_ros.motion import Robot, Spline
from primos_ros.sim.arms import CUP, DAMPING_SECONDS, SCENE, build_arms
from primos_ros.sim.engine import TIMESTEP, mujoco
from primos_ros.sim.mechanics import Mechanics
from primos_ros.sim.pearls import STEP, Pearls
from primos_ros.sim.props import PEARL_FRICTION, PEARL_GRAMS, check_setting, seeded, with_bowl_moved

SCALE_SECONDS = 0.1  # between two readings
SCALE_LAG = 0.3  # s, about that of a laboratory balance

_LONGEST_LAG = 10.0
_STILL = 1e-7  # rad and rad/s


class World:
    """Arms under position servos and, where the robot has a cup and a bowl, pearls and a scale.

    Args:
        seed: Starts the series of packings.
        bowl_offset: How far the bowl stands from its place in the description: x, y and perhaps
            z, in m.
        fill: The grams of pearls in the cup; by default 200, or what a smaller cup holds.
        pearl_friction: The pearls' coefficient of sliding friction.
        scale_lag: How old the weight is that `scale_reading` shows, in s.

    Attributes:
        robot: The robot, with the bowl where it really stands.
        model, data: MuJoCo's, of everything but the pearls.
        mechanics: Steps that model, and moves the grippers.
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
        fill: float | None = None,
        pearl_friction: float = PEARL_FRICTION,
        scale_lag: float = SCALE_LAG,
    ) -> None:
        check_setting("scale_lag", scale_lag, 0, _LONGEST_LAG)
        self.robot = self._described = robot
        self.joint_names = robot.joint_names
        self.model = build_arms(robot)
        self.data = mujoco.MjData(self.model)
        self.mechanics = Mechanics(self.model, self.data, robot)
        self.observers: list[Callable[[], None]] = []
        self.pearls: Pearls | None = None
        self._fill, self._friction = fill, pearl_friction
        self._weights: deque[float] = deque(maxlen=1 + round(scale_lag / SCALE_SECONDS))
        self._joints = self.model.actuator_trnid[:, 0].astype(np.intp)
        self._random = np.random.default_rng()
        self._steps = self._began = 0
        self.reset(seed, bowl_offset=bowl_offset)

    def reset(
        self,
        seed: int | None = None,
        positions: ArrayLike | None = None,
        *,
        bowl_offset: ArrayLike | None = None,
        fill: float | None = None,
        pearl_friction: float | None = None,
    ) -> None:
        """Put the arms at rest at `positions` (d,) or at home, refill the cup, empty the bowl.

        Equal seeds give equal packings; None takes the next of the series. The other arguments
        are the constructor's, and None leaves one as it was. Time runs on.

        Raises:
            InvalidInput: An argument is out of range, and then nothing has changed.
        """
        pose = self.robot.home if positions is None else np.array(positions, dtype=float)
        if pose.shape != self.robot.home.shape or not np.isfinite(pose).all():
            raise InvalidInput(f"Give a finite position for each of {', '.join(self.joint_names)}.")
        random = self._random if seed is None else seeded(seed)
        if any(change is not None for change in (bowl_offset, fill, pearl_friction)):
            self._arrange(
                self.robot
                if bowl_offset is None
                else with_bowl_moved(self._described, bowl_offset),
                self._fill if fill is None else fill,
                self._friction if pearl_friction is None else pearl_friction,
            )
        self._random, self._began = random, self._steps
        mujoco.mj_resetData(self.model, self.data)
        self.mechanics.reset()
        self.data.qpos[self._joints] = self.data.ctrl = self._command = pose
        mujoco.mj_forward(self.model, self.data)
        if self.pearls:
            self.pearls.fill(self._cup_pose(), self._random)
            self._weights.clear()
            self._weights.append(0.0)

    def _arrange(self, robot: Robot, fill: float | None, friction: float) -> None:
        bowl, described = robot.scene.bowl, self._described.scene.bowl
        if robot.cup and bowl:
            self.pearls = Pearls(robot.cup, bowl, robot.scene, friction, fill)
            self._cup = self.model.body(CUP).id
        if bowl and described:
            # In place, since a viewer holds on to the model.
            self.model.body(SCENE + "bowl").pos = bowl.position - described.position
        self.robot, self._fill, self._friction = robot, fill, friction

    def step(self, positions: Array, velocities: Array) -> None:
        """Advance by `timestep`, towards the state (d,) commanded for the end of the step."""
        self._command = positions
        # The servo compares with the position before the step, and the velocity after it.
        self.data.ctrl = positions + (DAMPING_SECONDS - TIMESTEP) * velocities
        self.mechanics.step()
        self._after_step()

    def _after_step(self) -> None:
        self._steps += 1
        steps = self._steps - self._began
        if self.pearls and steps % round(STEP / TIMESTEP) == 0:
            self.pearls.carry(self._cup_pose(), self.data.sensordata)
            if steps % round(SCALE_SECONDS / TIMESTEP) == 0:
                self._weights.append(self.pearls.count()[0] * PEARL_GRAMS)
        for observer in self.observers:
            observer()

    def _cup_pose(self) -> Array:
        return np.concatenate((self.data.xpos[self._cup], self.data.xquat[self._cup]))

    def wait(self, seconds: float) -> None:
        """Hold the last commanded positions."""
        zeros, still = np.zeros(len(self.joint_names)), False
        for _ in range(math.ceil(seconds / TIMESTEP)):
            still = still or self._at_rest()
            if still:
                self._after_step()
            else:
                self.step(self._command, zeros)

    def _at_rest(self) -> bool:
        """Whether a step would change nothing. A gripper may be about to move."""
        errors = [self.positions - self._command, self.velocities]
        return not self.robot.grippers and np.abs(errors).max() < _STILL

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
    def scale_reading(self) -> float | None:
        """What the scale shows: `scale_grams` as it was `scale_lag` ago."""
        return self._weights[0] if self.pearls else None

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
        return self.mechanics.contacts
