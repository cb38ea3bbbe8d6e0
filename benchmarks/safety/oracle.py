"""A second opinion on a plan, sharing no code with the planner: SciPy, MuJoCo, dense samples."""

from typing import NamedTuple

import mujoco
import numpy as np
from scipy.interpolate import PPoly
from scipy.spatial.transform import Rotation

SIGHT = 0.025  # m; further distances are reported as this
STAVES = 16


def controller_curve(trajectory):
    """The quintic spline of joint_trajectory_controller, from its textbook coefficients."""
    h = np.diff(trajectory.times)[:, None]
    p, v, a = trajectory.positions, trajectory.velocities, trajectory.accelerations
    dp, v0, v1, a0, a1 = np.diff(p, axis=0), v[:-1], v[1:], a[:-1], a[1:]
    coefficients = [
        (12 * dp - 6 * h * (v0 + v1) + h**2 * (a1 - a0)) / (2 * h**5),
        (-30 * dp + h * (16 * v0 + 14 * v1) + h**2 * (3 * a0 - 2 * a1)) / (2 * h**4),
        (20 * dp - h * (12 * v0 + 8 * v1) + h**2 * (a1 - 3 * a0)) / (2 * h**3),
        *(a0 / 2, v0, p[:-1]),
    ]
    return PPoly(np.array(coefficients), trajectory.times)


def dense_times(trajectory):
    """At least 16 times in every segment, at most 5 ms apart."""
    times = trajectory.times
    counts = np.maximum(16, np.ceil(np.diff(times) / 0.005))
    ends = np.append(0, np.cumsum(counts))
    return np.interp(np.arange(ends[-1] + 1), ends, times)


def spaced(positions, step):
    """Indices of dense (T, d) positions about `step` rad apart, with both ends."""
    length = np.append(0, np.cumsum(np.linalg.norm(np.diff(positions, axis=0), axis=1)))
    return np.union1d(np.unique(length // step, return_index=True)[1], [len(positions) - 1])


class View(NamedTuple):
    """For each pose: the least distance, the cup's tilt, and how far its mouth is off the bowl."""

    distance: np.ndarray
    tilt: np.ndarray
    off_bowl: np.ndarray


class Oracle:
    """The robot and its scene in MuJoCo, which reads the description itself. The bowl is hollow."""

    def __init__(self, robot, joint_names):
        spec = mujoco.MjSpec.from_string(robot.urdf)
        spec.compiler.fusestatic = False
        spec.compiler.boundmass, spec.compiler.boundinertia = 0.01, 1e-5
        self.robot, cup, scene = robot, robot.cup, robot.scene
        for box in filter(None, (scene.table, *scene.boxes)):
            _add(spec.worldbody, box.name, "BOX", box.size / 2, box.pose)
        if scene.bowl:
            _add_bowl(spec.worldbody, scene.bowl)
        if cup:
            size = [cup.radius + cup.wall, (cup.height + cup.wall) / 2, 0]
            centre = cup.pose @ _pose([0, 0, (cup.height - cup.wall) / 2])
            _add(spec.body(cup.link), "cup", "CYLINDER", size, centre)
        for geom in spec.geoms:
            geom.margin = SIGHT
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self._address = {name: self.model.joint(name).qposadr[0] for name in robot.joint_names}
        self._moving = np.array([self._address[name] for name in joint_names])
        self._counts = self._pairs_that_count(joint_names)

    def _pairs_that_count(self, joint_names):
        """Pairs that the planned joints move apart, unless ignored or neighbouring links."""
        model, names, chains, fixed = self.model, [], [], []
        planned = {model.joint(name).id for name in joint_names}
        for geom in range(model.ngeom):
            body, chain = model.geom_bodyid[geom], set()
            names.append(model.geom(geom).name.split("/")[0] or model.body(body).name)
            fixed.append(body == 0 and bool(model.geom(geom).name))
            while body:
                chain |= {model.body_jntadr[body]} - {-1}
                body = model.body_parentid[body]
            chains.append(chain)
        counts = np.zeros((model.ngeom, model.ngeom), dtype=bool)
        for a, b in np.ndindex(counts.shape):
            between = chains[a] ^ chains[b]
            neighbours = len(between) == 1 and not (fixed[a] or fixed[b])
            ignored = {names[a], names[b]} in self.robot.ignored
            counts[a, b] = bool(between & planned) and not neighbours and not ignored
        return counts

    def view(self, positions, others=None):
        """Look at (K, d) poses of the planned joints, with the others at home or as given."""
        model, data, cup, bowl = self.model, self.data, self.robot.cup, self.robot.scene.bowl
        q = np.zeros((len(positions), model.nq))
        standing = dict(zip(self.robot.joint_names, self.robot.home, strict=True)) | (others or {})
        for name, position in standing.items():
            q[:, self._address[name]] = position
        q[:, self._moving] = positions
        held = model.geom("cup").id if cup else 0
        qpos, centre, turn = data.qpos, data.geom_xpos[held], data.geom_xmat[held, 2::3]
        centres, axes = np.empty((2, len(q), 3))
        distance, contacts = np.full(len(q), SIGHT), data.contact
        for k, pose in enumerate(q):
            qpos[:] = pose
            mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            centres[k], axes[k] = centre, turn
            if data.ncon:
                for (a, b), gap in zip(contacts.geom.tolist(), contacts.dist.tolist(), strict=True):
                    if gap < distance[k] and self._counts[a, b]:
                        distance[k] = gap
        if not cup:
            return View(distance, np.zeros(len(q)), np.zeros(len(q)))
        off = np.full(len(q), np.inf)
        if bowl:
            x, y, z = (centres + axes * (cup.height + cup.wall) / 2 - bowl.position).T
            off = np.maximum(np.hypot(x, y) - bowl.radius, -z)
        return View(distance, np.arccos(axes[:, 2].clip(-1, 1)), off)


def _pose(xyz, yaw=0.0):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_rotvec([0, 0, yaw]).as_matrix(), xyz
    return pose


def _add(body, name, kind, size, pose):
    geom = body.add_geom(name=name, type=getattr(mujoco.mjtGeom, f"mjGEOM_{kind}"), size=size)
    geom.pos, geom.quat = pose[:3, 3], np.roll(Rotation.from_matrix(pose[:3, :3]).as_quat(), 1)


def _add_bowl(world, bowl):
    """Staves within the round outer wall, on a disc for the floor and the scale."""
    outer, base = bowl.radius + bowl.wall, bowl.scale_height + bowl.wall
    disc = _pose(bowl.position + np.array([0, 0, base / 2]))
    _add(world, "bowl/base", "CYLINDER", [outer, base / 2, 0], disc)
    half = np.pi / STAVES
    size = [bowl.wall / 2, outer * np.sin(half), bowl.height / 2]
    for k in range(STAVES):
        out = _pose([outer * np.cos(half) - bowl.wall / 2, 0, -bowl.height / 2])
        _add(world, f"bowl/{k}", "BOX", size, _pose(bowl.rim, 2 * half * k) @ out)
