"""Boxes, cylinders, spheres and meshes, as in URDF."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from primos_ros.arrays import Array
from primos_ros.motion.robot.meshes import Mesh
from primos_ros.motion.robot.yaml_field import Field

# Larger values are millimetres or degrees given by mistake.
MAX_LENGTH = 20.0
MAX_ANGLE = 2 * math.pi + 0.01
MIN_SIZE = 1e-4


def make_pose(xyz: ArrayLike = (0, 0, 0), rpy: ArrayLike = (0, 0, 0)) -> Array:
    """The (4, 4) transform of a URDF origin."""
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("xyz", rpy).as_matrix()
    pose[:3, 3] = xyz
    return pose


def rpy_of(pose: Array) -> Array:
    """The roll, pitch and yaw of a (4, 4) transform; exact also at a pitch of ±90°."""
    yaw = math.atan2(pose[1, 0], pose[0, 0])
    rest = make_pose(rpy=(0, 0, -yaw)) @ pose
    return np.array([math.atan2(-rest[1, 2], rest[1, 1]), math.atan2(-rest[2, 0], rest[0, 0]), yaw])


def read_pose(field: Field) -> Array:
    """The transform given by `xyz` and an optional `rpy`."""
    rpy = (0, 0, 0) if field["rpy"].value is None else field["rpy"].vector(-MAX_ANGLE, MAX_ANGLE)
    return make_pose(field["xyz"].vector(-MAX_LENGTH, MAX_LENGTH), rpy)


@dataclass(frozen=True, eq=False)
class Shape:
    """A solid centred on its pose. A cylinder's axis is z.

    Attributes:
        name: The link or obstacle that it is part of.
        kind: "box", "cylinder", "sphere" or "mesh".
        size: (3,) full extent along x, y and z in m, so twice a radius.
        pose: (4, 4) in the frame of `link`.
        link: What it is fixed to; None for the world.
        mesh: The triangles of a mesh, whose `size` and `pose` are those of a box around them.
    """

    name: str
    kind: Literal["box", "cylinder", "sphere", "mesh"]
    size: Array
    pose: Array
    link: str | None = None
    mesh: Mesh | None = None

    @classmethod
    def read(cls, field: Field, name: str, link: str | None = None) -> "Shape":
        """A box (`size`), a cylinder (`radius`, `length`) or a sphere (`radius`)."""
        if "radius" not in field.entries():
            field.entries(("xyz", "rpy", "size"))
            size = field["size"].vector(MIN_SIZE, MAX_LENGTH)
            return cls(name, "box", size, read_pose(field), link)
        given = field.entries(("xyz", "rpy", "radius", "length"))
        size = np.full(3, 2 * field["radius"].number(None, MIN_SIZE, MAX_LENGTH))
        if "length" not in given:
            return cls(name, "sphere", size, read_pose(field), link)
        size[2] = field["length"].number(None, MIN_SIZE, MAX_LENGTH)
        return cls(name, "cylinder", size, read_pose(field), link)

    def written(self) -> dict[str, float | list[float]]:
        """What `read` takes, to a hundredth of a millimetre."""
        size = self.size.round(5).tolist()
        extent = {
            "box": {"size": size},
            "cylinder": {"radius": round(size[0] / 2, 5), "length": size[2]},
            "sphere": {"radius": round(size[0] / 2, 5)},
        }
        xyz, rpy = (np.round([self.pose[:3, 3], rpy_of(self.pose)], 5) + 0.0).tolist()
        return {**extent[self.kind], "xyz": xyz, "rpy": rpy}

    @property
    def reach(self) -> float:
        """The largest distance of any of its points from its centre, in m."""
        if self.mesh is not None:
            return self.mesh.reach
        extent = {"box": self.size, "cylinder": self.size[1:], "sphere": self.size[2:]}[self.kind]
        return float(np.linalg.norm(extent)) / 2
