"""MuJoCo, and our shapes and poses in its terms."""

from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.motion.robot.shapes import Shape
from primos_ros.optional import needs

with needs("mujoco", "The embedded simulator"):
    import mujoco

__all__ = ["TIMESTEP", "add_shape", "mujoco", "placement"]

TIMESTEP = 0.005  # s

_KINDS = {
    "box": mujoco.mjtGeom.mjGEOM_BOX,
    "cylinder": mujoco.mjtGeom.mjGEOM_CYLINDER,
    "sphere": mujoco.mjtGeom.mjGEOM_SPHERE,
}


def placement(pose: Array) -> dict[str, Array]:
    """The `pos` and `quat` of a (4, 4) transform."""
    quaternion = np.empty(4)
    mujoco.mju_mat2Quat(quaternion, pose[:3, :3].flatten())
    return {"pos": pose[:3, 3], "quat": quaternion}


def add_shape(body: Any, shape: Shape, **attributes: Any) -> None:
    """Add a shape to a body of an MjSpec, with further attributes of a geom.

    A mesh needs the `meshname` under which the MjSpec has it.
    """
    if shape.mesh:
        attributes |= {"type": mujoco.mjtGeom.mjGEOM_MESH, **placement(shape.pose)}
        body.add_geom(**attributes)
        return
    half = shape.size / 2
    size = (half[0], half[2], 0) if shape.kind == "cylinder" else half
    body.add_geom(type=_KINDS[shape.kind], size=size, **placement(shape.pose), **attributes)
