"""Pearls that roll out of the cup, by contact physics.

They have a MuJoCo model of their own, in which the cup goes where the arm has put it: 200 g do not
move a stiff arm. So they need no steps while the cup carries them upright. And while it rights
itself with nothing left to fall, their steps wait until somebody looks or it tips again.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.motion.robot.scene import Bowl, Cup, Scene
from primos_ros.motion.robot.shapes import make_pose
from primos_ros.sim import props
from primos_ros.sim.engine import add_shape, mujoco

STEP = 0.01  # s

# They rest once the force on the cup has been this close to its axis for so long.
_CALM_COSINE = math.cos(math.radians(20))
_STEEP_COSINE = math.cos(math.radians(75))  # beyond this, some pearl can nearly always leave
_CALM_SECONDS = 0.5
_SETTLING_SECONDS = 0.2
_SPIN_DAMPING = 1e-7  # N m s; a perfect sphere would roll for ever
_FRICTIONS = 0.01, 2.0
_FOOTING = 0.1  # m of solid under the bowl's floor, which a falling pearl cannot pass in a step


class Pearls:
    """The cup's filling. A pose is (7,): the cup's position, then its quaternion (w first).

    Args:
        grams: Of pearls in all; None for the usual fill.

    Raises:
        InvalidInput: The friction is not from 0.01 to 2, or the cup cannot hold that much.
    """

    def __init__(
        self, cup: Cup, bowl: Bowl, scene: Scene, friction: float, grams: float | None = None
    ) -> None:
        props.check_setting("pearl_friction", friction, *_FRICTIONS)
        self._cup, self._bowl, self._grams = cup, bowl, grams
        count = len(props.packing(cup, np.random.default_rng(0), grams))
        self._model = _build(cup, bowl, scene, count, friction)
        self._data = mujoco.MjData(self._model)
        self._view_state()
        self._calm_steps = 0
        self._cosine = 1.0  # of the angle between the force on the cup and its axis
        self._waiting: list[Array] = []  # the poses of steps that have been put off
        self._counted: tuple[int, int] | None = None  # until the next step
        self._carried = np.empty(7)  # the cup's pose while they rest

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
        self._pose[:] = self._carried = pose
        self._centres[:] = _in_world(props.packing(self._cup, random, self._grams), pose)
        for _ in range(round(_SETTLING_SECONDS / STEP)):
            self._step(pose)
        self._waiting.clear()
        self._calm_steps = round(_CALM_SECONDS / STEP)

    def carry(self, pose: Array, felt: Array) -> None:
        """One `STEP` in which the cup goes to `pose` and its accelerometer reads `felt` (3,)."""
        x, y, z = felt.tolist()
        before, self._cosine = self._cosine, z / (math.hypot(x, y, z) or math.inf)
        calm = self._cosine > _CALM_COSINE
        if not (self._resting and calm):
            if self._resting:
                self._wake(pose)
            self._calm_steps = self._calm_steps + 1 if calm else 0
            if (calm or self._cosine > before) and (self._waiting or self._contained()):
                self._waiting.append(pose)
            else:
                self._catch_up()
                self._step(pose)
        self._carried = pose

    @property
    def positions(self) -> Array:
        """(n, 3) their centres in the world."""
        self._catch_up()
        centres: Array = self._centres.copy()
        if self._resting:
            held, places = self._in_cup()
            centres[held] = _in_world(places, self._carried)
        return centres

    def count(self) -> tuple[int, int]:
        """How many are in the bowl, and how many in neither cup nor bowl."""
        if self._counted is None:
            out = self._centres[~self._in_cup()[0]]
            caught = int(props.inside(self._bowl, out - self._bowl.floor).sum())
            self._counted = caught, len(out) - caught
        return self._counted

    @property
    def _resting(self) -> bool:
        return self._calm_steps * STEP >= _CALM_SECONDS

    def _contained(self) -> bool:
        """Whether no pearl has the energy to get over the rim of the cup or of the bowl."""
        cup, upright = self._cup, _rotation(self._pose)[2, 2]
        if upright < _STEEP_COSINE:
            return False
        aside = (cup.radius - props.PEARL_RADIUS) * math.sqrt(abs(1 - upright**2))
        lip = self._pose[2] + cup.height * upright - aside  # a pearl's centre as it rolls out
        rise = np.square(self._speeds[:, :3]).sum(axis=1) / (2 * -self._model.opt.gravity[2])
        rims = np.where(self._in_cup()[0], lip, self._bowl.rim[2])
        return bool((self._centres[:, 2] + rise < rims).all())

    def _catch_up(self) -> None:
        for pose in self._waiting:
            self._step(pose)
        self._waiting.clear()

    def _step(self, pose: Array) -> None:
        self._aim(pose)
        mujoco.mj_step(self._model, self._data)
        self._counted = None
        self._pose[:] = pose

    def _aim(self, pose: Array) -> None:
        """Give the cup the velocity that takes it to `pose` in one step."""
        mujoco.mju_sub3(self._twist[:3], pose[:3], self._pose[:3])
        mujoco.mju_subQuat(self._twist[3:], pose[3:], self._pose[3:])
        self._twist /= STEP

    def _wake(self, pose: Array) -> None:
        self._centres[:], self._pose[:] = self.positions, self._carried
        self._aim(pose)
        held, places = self._in_cup()
        turning = np.cross(self._twist[3:], places) @ _rotation(self._pose).T
        self._speeds[:] = 0
        self._speeds[held, :3] = self._twist[:3] + turning

    def _in_cup(self) -> tuple[Any, Array]:
        places = (self._centres - self._pose[:3]) @ _rotation(self._pose)
        held = props.inside(self._cup, places)
        return held, places[held]


def _in_world(places: Array, pose: Array) -> Array:
    centres: Array = pose[:3] + places @ _rotation(pose).T
    return centres


def _rotation(pose: Array) -> Array:
    matrix = np.empty(9)
    mujoco.mju_quat2Mat(matrix, pose[3:])
    return matrix.reshape(3, 3)


def _build(cup: Cup, bowl: Bowl, scene: Scene, count: int, friction: float) -> Any:
    """The MjModel: the cup's free joint, then each pearl's."""
    spec = mujoco.MjSpec()
    option = spec.option
    option.timestep = STEP
    # With pyramidal cones, slippery pearls need many more iterations to lie still.
    option.cone, option.solver = mujoco.mjtCone.mjCONE_ELLIPTIC, mujoco.mjtSolver.mjSOL_CG
    option.iterations, option.ls_iterations, option.tolerance = 15, 10, 1e-6
    option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_EULERDAMP)
    contact = {
        "friction": (friction, 0, 0),
        "solref": (2 * STEP, 1),
        "solimp": (0.96, 0.96, 0.001, 0.5, 2),
    }
    # Only pearls have a contype, so nothing else collides with anything but them.
    wall = {"contype": 0, **contact}
    ground = (0, 0, min(0, bowl.position[2]))
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), pos=ground, **wall)
    disc = bowl.solids[0]
    under = make_pose(bowl.floor - (0, 0, _FOOTING / 2))
    footing = replace(disc, size=np.append(disc.size[:2], _FOOTING), pose=under)
    for shape in scene.obstacles:
        is_disc = shape.name == disc.name and shape.kind == disc.kind
        add_shape(spec.worldbody, footing if is_disc else shape, **wall)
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
