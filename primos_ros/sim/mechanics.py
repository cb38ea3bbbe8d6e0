"""One step of the arms in MuJoCo, with their fingers, and with the true shapes of their meshes."""

from typing import Any

import numpy as np

from primos_ros.motion import Robot
from primos_ros.motion.checks.distances import Distances
from primos_ros.sim.arms import SCENE, SOLID
from primos_ros.sim.engine import mujoco
from primos_ros.sim.fingers import Fingers

_TOUCHING = 5e-4  # m
_FAR = 1.0  # m
_DEEPEST = 0.002  # m; hulls may overlap far before the meshes touch, and would spring apart


class Mechanics:
    """Steps a model that `build_arms` made.

    MuJoCo collides the convex hull of a mesh. Coal is asked about each such contact, and one that
    the triangles themselves do not make is dropped.
    """

    def __init__(self, model: Any, data: Any, robot: Robot) -> None:
        self._model, self._data = model, data
        self.fingers = Fingers(model, data, robot)
        self._shapes = shapes = (*robot.shapes, *robot.scene.obstacles)
        self._geoms = {model.geom(f"{SOLID}{n}").id: n for n in range(len(shapes))}
        # MuJoCo moves a mesh's geom to its centre of mass, so poses are taken from the bodies.
        self._local = [
            np.linalg.inv(robot.cup.pose) @ s.pose if robot.cup and s.name == "cup" else s.pose
            for s in shapes
        ]
        self._distances = Distances(shapes) if any(shape.mesh for shape in shapes) else None
        self._has_fingers = bool(robot.grippers)

    def reset(self) -> None:
        """Call it after MuJoCo's data was reset."""
        self.fingers.reset()

    def step(self) -> None:
        """Advance by one time step."""
        model, data = self._model, self._data
        if self._has_fingers:
            self.fingers.step()
        if self._distances is None:
            mujoco.mj_step(model, data)
            return
        mujoco.mj_step1(model, data)
        if data.ncon:
            self._drop_false_contacts(self._distances)
            mujoco.mj_makeConstraint(model, data)
            mujoco.mj_island(model, data)
            mujoco.mj_projectConstraint(model, data)
            mujoco.mj_fwdVelocity(model, data)
        mujoco.mj_step2(model, data)

    @property
    def contacts(self) -> set[frozenset[str]]:
        """The pairs of links, cup and obstacles that touched in the last step."""
        model, contact = self._model, self._data.contact
        if self._distances is not None:
            self._drop_false_contacts(self._distances)
        return {
            frozenset(model.body(body).name.removeprefix(SCENE) for body in bodies)
            for bodies in model.geom_bodyid[contact.geom[contact.dist < _FAR]]
        }

    def _drop_false_contacts(self, distances: Distances) -> None:
        contact = self._data.contact
        for first, second in np.unique(contact.geom, axis=0).tolist():
            a, b = self._geoms[first], self._geoms[second]
            if self._shapes[a].mesh or self._shapes[b].mesh:
                at = (contact.geom == (first, second)).all(axis=1)
                width = distances.exact(a, self._pose(first), b, self._pose(second), _TOUCHING)
                touch = width < _TOUCHING
                contact.dist[at] = np.maximum(contact.dist[at], -_DEEPEST) if touch else _FAR
                contact.exclude[at] |= not touch

    def _pose(self, geom: int) -> Any:
        body, pose = self._model.geom_bodyid[geom], np.eye(4)
        pose[:3, :3], pose[:3, 3] = self._data.xmat[body].reshape(3, 3), self._data.xpos[body]
        return pose @ self._local[self._geoms[geom]]
