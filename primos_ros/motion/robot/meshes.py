"""A description's collision meshes, as Coal holds them."""

import re
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput

__all__ = ["Mesh", "Transform", "coal", "load_mesh"]

try:
    import coal

    Transform, _Points = coal.Transform3s, coal.StdVec_Vec3s
except ImportError:  # Its name before version 3, which comes with Pinocchio 2.
    import hppfcl as coal

    Transform, _Points = coal.Transform3f, coal.StdVec_Vec3f

Faces = NDArray[np.intp]

_COLLADA_UNIT = re.compile(rb"""<unit\b[^>]*\bmeter\s*=\s*["']\s*([-+.\deE]+)""")
_MOST_NEIGHBOURS = 255  # of a hull's vertex; Coal counts them in a byte
_MOST_DRAWN = 20_000  # triangles
_THINNEST = 1e-4  # m


class Mesh:
    """Triangles in m. Get one from `load_mesh`.

    Attributes:
        surface: Coal's tree over the triangles, in the file's frame.
        box: (4, 4) of the centre and axes of a box around them, in the file's frame.
        size: (3,) that box's extent.
        vertices: (n, 3) in the box's frame.
    """

    def __init__(self, file: Path, scale: tuple[float, ...]) -> None:
        self.file, self.scale = file, scale
        try:
            # Coal's loader drops the unit that a COLLADA file states.
            unit = file.suffix.lower() == ".dae" and _COLLADA_UNIT.search(file.read_bytes())
            factors = np.array(scale) * (float(unit[1]) if unit else 1)
            self.surface = coal.MeshLoader().load(str(file), factors)
        except (OSError, ValueError, RuntimeError) as error:
            raise InvalidInput(f"Cannot read the mesh {file}: {error}") from error
        points = self.surface.vertices() if self.surface.num_tris else np.empty((0, 3))
        if not len(points) or not np.isfinite(points).all():
            raise InvalidInput(f"The mesh {file} has no triangles, or ones that are not finite.")
        principal = np.linalg.eigh(np.cov(points.T))[1]
        choices = np.eye(3), principal * np.sign(np.linalg.det(principal))
        axes = min(choices, key=lambda each: np.ptp(points @ each, axis=0).prod())
        low, high = (points @ axes).min(axis=0), (points @ axes).max(axis=0)
        self.box, self.size = np.eye(4), np.maximum(high - low, _THINNEST)
        self.box[:3, :3], self.box[:3, 3] = axes, axes @ (low + high) / 2
        self.vertices: Array = points @ axes - (low + high) / 2
        self.reach = float(np.linalg.norm(self.vertices, axis=1).max())

    def __reduce__(self) -> tuple[Any, tuple[Path, tuple[float, ...]]]:
        return load_mesh, (self.file, self.scale)

    @cached_property
    def hull(self) -> tuple[Array, Faces]:
        """The (n, 3) vertices and (m, 3) outward faces of its convex hull, in the box's frame."""
        # Thickened, so that a flat mesh has a hull too.
        points = np.vstack([self.vertices, self.vertices.mean(axis=0) + _THINNEST * np.eye(3) / 2])
        hull = ConvexHull(points)
        a, b, c = points[hull.simplices].swapaxes(0, 1)
        inward = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(axis=1) < 0
        faces = np.where(inward[:, None], hull.simplices[:, ::-1], hull.simplices)
        return points[hull.vertices], np.searchsorted(hull.vertices, faces)

    @cached_property
    def convex(self) -> Any:
        """A convex solid of Coal's around it, in the box's frame."""
        vertices, faces = self.hull
        if np.bincount(faces.ravel()).max() >= _MOST_NEIGHBOURS:
            return coal.Box(*self.size)
        points, triangles = _Points(), coal.StdVec_Triangle()
        points.extend(list(vertices))
        triangles.extend([coal.Triangle(*corners) for corners in faces.tolist()])
        return coal.Convex(points, triangles)

    def outline(self) -> tuple[Array, Faces]:
        """Vertices and faces to draw, in the box's frame: the hull's if there are too many."""
        if self.surface.num_tris > _MOST_DRAWN:
            return self.hull
        triangles = map(self.surface.tri_indices, range(self.surface.num_tris))
        return self.vertices, np.array([(each[0], each[1], each[2]) for each in triangles])


def load_mesh(file: Path, scale: tuple[float, ...]) -> Mesh:
    """An STL, COLLADA or OBJ file, scaled along x, y and z. Raises InvalidInput if unreadable."""
    status = file.stat()
    return _load(file, scale, (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=64)
def _load(file: Path, scale: tuple[float, ...], _version: tuple[int, int]) -> Mesh:
    return Mesh(file, scale)
