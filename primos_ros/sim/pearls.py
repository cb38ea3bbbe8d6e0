"""Pearls that roll out of the cup, by contact physics.

They have a MuJoCo model of their own, in which the cup goes where the arm has put it: 200 g do not
move a stiff arm. So they need no steps while the cup carries them upright.
"""

import math
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput
from primos_ros.motion.robot.scene import Bowl, Cup, Scene
from primos_ros.sim import props
from primos_ros.sim.engine import TIMESTEP, add_shape, mujoco

# They rest once the force on the cup has been this close to its axis for so long.
_CALM_COSINE = math.cos(math.radians(20))
_CALM_STEPS = round(0.5 / TIMESTEP)
_SETTLING_STEPS = round(0.3 / TIMESTEP)
_SPIN_DAMPING = 1e-7  # N m s; a perfect sphere would roll for ever
_FRICTIONS = 0.01, 2.0


class Pearls:
    """The cup's filling. A pose is (7,): the cup's position, then its quaternion (w first).

    Raises:
        InvalidInput: The friction is not from 0.01 to 2.
    """

    def __init__(self, cup: Cup, bowl: Bowl, scene: Scene, friction: float) -> None:
        if not _FRICTIONS[0] <= friction <= _FRICTIONS[1]:
            raise InvalidInput(
                f"pearl_friction must be from {_FRICTIONS[0]} to {_FRICTIONS[1]}, not {friction}."
            )
        self._cup, self._bowl = cup, bowl
        count = len(props.packing(cup, np.random.default_rng(0)))
        self._model = _build(cup, bowl, scene, count, friction)
        self._data = mujoco.MjData(self._model)
        self._view_state()
        self._calm_steps = 0
        # While they rest: which are in the cup, and where in it.
        self._held, self._places = np.zeros(count, dtype=bool), np.empty((0, 3))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._view_state()  # copied views would no longer look at MuJoCo's memory

    def _view_state(self) -> None:
        self._pose, self._twist = self._data.qpos[:7], self._data.qvel[:6]
        self._centres = self._data.qpos[7:].reshape(-1, 7)[:, :3]
        self._speeds = self._data.qvel[6:].reshape(-1, 6)

    def fill(self, pose: Array, random: np.random.Generator) -> None:
        """Put them all back into the cup, and let them settle."""
        mujoco.mj_resetData(self._model, self._data)
        self._pose[:] = pose
        self._centres[:] = self._in_world(props.packing(self._cup, random))
        for _ in range(_SETTLING_STEPS):
            self._step(pose)
        self._rest()

    def carry(self, pose: Array, felt: Array) -> None:
        """One step in which the cup goes to `pose` and its accelerometer reads `felt` (3,)."""
        x, y, z = felt.tolist()
        calm = z > _CALM_COSINE * math.hypot(x, y, z)
        if self._resting and calm:
            self._pose[:] = pose
            return
        if self._resting:
            self._wake(pose)
        self._calm_steps = self._calm_steps + 1 if calm else 0
        self._step(pose)
        if self._resting:
            self._rest()

    @property
    def positions(self) -> Array:
        """(n, 3) their centres in the world."""
        centres: Array = self._centres.copy()
        if self._resting:
            centres[self._held] = self._in_world(self._places)
        return centres

    def count(self) -> tuple[int, int]:
        """How many are in the bowl, and how many in neither cup nor bowl."""
        out = self._centres[~(self._held if self._resting else self._in_cup()[0])]
        caught = int(props.inside(self._bowl, out - self._bowl_floor).sum())
        return caught, len(out) - caught

    @property
    def _resting(self) -> bool:
        return self._calm_steps >= _CALM_STEPS

    @property
    def _bowl_floor(self) -> Array:
        return self._bowl.rim - (0, 0, self._bowl.height)

    def _step(self, pose: Array) -> None:
        self._aim(pose)
        mujoco.mj_step(self._model, self._data)
        self._pose[:] = pose

    def _aim(self, pose: Array) -> None:
        """Give the cup the velocity that takes it to `pose` in one step."""
        mujoco.mju_sub3(self._twist[:3], pose[:3], self._pose[:3])
        mujoco.mju_subQuat(self._twist[3:], pose[3:], self._pose[3:])
        self._twist /= TIMESTEP

    def _rest(self) -> None:
        self._calm_steps = _CALM_STEPS
        self._held, self._places = self._in_cup()

    def _wake(self, pose: Array) -> None:
        self._aim(pose)
        turning = np.cross(self._twist[3:], self._places) @ self._rotation().T
        self._centres[:] = self.positions
        self._speeds[:] = 0
        self._speeds[self._held, :3] = self._twist[:3] + turning

    def _in_cup(self) -> tuple[Any, Array]:
        places = (self._centres - self._pose[:3]) @ self._rotation()
        held = props.inside(self._cup, places)
        return held, places[held]

    def _in_world(self, places: Array) -> Array:
        centres: Array = self._pose[:3] + places @ self._rotation().T
        return centres

    def _rotation(self) -> Array:
        matrix = np.empty(9)
        mujoco.mju_quat2Mat(matrix, self._pose[3:])
        return matrix.reshape(3, 3)


def _build(cup: Cup, bowl: Bowl, scene: Scene, count: int, friction: float) -> Any:
    """The MjModel: the cup's free joint, then each pearl's."""
    spec = mujoco.MjSpec()
    option = spec.option
    option.timestep = TIMESTEP
    # With pyramidal cones, slippery pearls need many more iterations to lie still.
    option.cone, option.solver = mujoco.mjtCone.mjCONE_ELLIPTIC, mujoco.mjtSolver.mjSOL_CG
    option.iterations, option.ls_iterations, option.tolerance = 15, 10, 1e-6
    option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_EULERDAMP)
    contact = {
        "friction": (friction, 0, 0),
        "solref": (2 * TIMESTEP, 1),
        "solimp": (0.96, 0.96, 0.001, 0.5, 2),
    }
    # Only pearls have a contype, so nothing else collides with anything but them.
    wall = {"contype": 0, **contact}
    ground = (0, 0, min(0, bowl.position[2]))
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), pos=ground, **wall)
    for shape in scene.obstacles:
        add_shape(spec.worldbody, shape, **wall)
    # So heavy that the pearls do not deflect it within a step.
    body = spec.worldbody.add_body(gravcomp=1, explicitinertial=True, mass=1e3, inertia=(100,) * 3)
    body.ipos = (0, 0, 0)
    body.add_freejoint()
    for shape in props.cup_shapes(cup):
        add_shape(body, shape, **wall)
    for _ in range(count):
        body = spec.worldbody.add_body()
        body.add_freejoint()
        body.add_geom(size=(props.PEARL_RADIUS, 0, 0), mass=props.PEARL_GRAMS / 1e3, **contact)
    model = spec.compile()
    model.dof_damping[6:].reshape(count, 6)[:, 3:] = _SPIN_DAMPING
    return model
