"""Distances between shapes: cheap lower bounds for many poses, and Coal's exact figure."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.motion.curves.interpolation import Indices
from primos_ros.motion.robot.meshes import Transform, coal
from primos_ros.motion.robot.shapes import Shape

# A hull that leaves less room than this, in m, proves little, so the triangles are asked.
_USEFUL_ROOM = 0.002
# They are searched only this far past what is needed, as the cost grows with the distance.
_SIGHT = 0.01
_ORIGIN = Transform.Identity()


def _solid(shape: Shape) -> Any:
    """The shape if it is convex, or else its hull."""
    x, y, z = shape.size
    if shape.mesh:
        return shape.mesh.convex
    if shape.kind == "box":
        return coal.Box(x, y, z)
    return coal.Cylinder(x / 2, z) if shape.kind == "cylinder" else coal.Sphere(x / 2)


def _parts(shape: Shape) -> list[float]:
    """The shape as the sum of a box (half sizes x, y, z), a disc in xy and a ball (radii)."""
    x, y, z = shape.size / 2
    rounded = {"cylinder": [0, 0, z, x, 0], "sphere": [0, 0, 0, 0, x]}
    return rounded.get(shape.kind, [x, y, z, 0, 0])


class Distances:
    """Between shapes `a` and `b`, (N,) indices each, at (N, 4, 4) poses in the world."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self._shapes = shapes
        self._solids = [_solid(shape) for shape in shapes]
        self._parts = np.reshape([_parts(shape) for shape in shapes], (-1, 5)).T
        self._meshes = np.array([shape.mesh is not None for shape in shapes], dtype=bool)
        self._reaches = np.array([shape.reach for shape in shapes])
        self._request = coal.DistanceRequest()
        self._files = [shape.mesh and _transform(shape.mesh.box).inverse() for shape in shapes]

    def __reduce__(self) -> tuple[type, tuple[Sequence[Shape]]]:
        return Distances, (self._shapes,)

    def at_least(self, a: Indices, pose_a: Array, b: Indices, pose_b: Array) -> Array:
        """(N,) the width of a slab that separates them; tightest if `b` is the larger shape.

        The slab is square to the line from a's centre to the nearest point of b.
        """
        turn_a, turn_b = pose_a[:, :3, :3], pose_b[:, :3, :3]
        parts_a, parts_b = self._parts.take(a, axis=1), self._parts.take(b, axis=1)
        away = np.einsum("nji,nj->in", turn_b, pose_a[:, :3, 3] - pose_b[:, :3, 3], order="C")
        away = np.copysign(np.maximum(np.abs(away) - parts_b[:3], 0), away)
        radial = np.sqrt(away[0] ** 2 + away[1] ** 2)
        away[:2] *= np.maximum(radial - parts_b[3], 0) / (radial + 1e-300)
        length = np.sqrt((away**2).sum(axis=0))
        normal = np.einsum("nij,jn->ni", turn_b, away / (length + 1e-300))
        normal = np.abs(np.einsum("nji,nj->in", turn_a, normal, order="C"))
        extent = (parts_a[:3] * normal).sum(axis=0)
        extent += parts_a[3] * np.sqrt(normal[0] ** 2 + normal[1] ** 2)
        width: Array = length - extent - parts_a[4] - parts_b[4]
        return width

    def exact(self, a: int, pose_a: Array, b: int, pose_b: Array, most: float = math.inf) -> float:
        """The distance between one pair, in m; zero or less if they overlap.

        Past `most`, a lower bound is returned if that is quicker.
        """
        return self._between(a, _transform(pose_a), b, _transform(pose_b), most, most)

    def widths(
        self,
        a: Indices,
        pose_a: Array,
        b: Indices,
        pose_b: Array,
        needed: Array,
        travels: Array,
        until_broken: bool,
    ) -> Array:
        """(N,) lower bounds that are exact where they are under `needed`, (N,) in m.

        Args:
            travels: (N,) how much more than `needed` it is worth showing.
            until_broken: Whether one that is under `needed` makes those of meshes irrelevant.
        """
        widths = self.at_least(a, pose_a, b, pose_b)
        meshes = self._meshes[a] | self._meshes[b]
        for n in np.flatnonzero((widths < needed) & ~meshes):
            widths[n] = self.exact(a[n], pose_a[n], b[n], pose_b[n])
        # The box around a mesh is loose, so more than the least is asked of Coal.
        loose = np.flatnonzero(meshes & (widths < needed + travels))
        if len(loose):
            loose = loose[np.lexsort((a[loose], b[loose]))]
            relative = np.linalg.inv(pose_b[loose]) @ pose_a[loose]
            rows = zip(
                *(each[loose].tolist() for each in (a, b, needed, travels, widths)), strict=True
            )
            found = self._along(relative, self._reaches[a[loose]], rows, until_broken)
            widths[loose] = found + [math.inf] * (len(loose) - len(found))
        return widths

    def _along(
        self, relative: Array, reaches: Array, rows: Iterable[Any], until_broken: bool
    ) -> list[float]:
        """Widths for pairs at (n, 4, 4) poses of a in b. Like poses in a row share one answer."""
        places = relative[:, :3, 3].tolist()
        # The distance between two of these bounds how far a turn moves any point of a.
        turns = (relative[:, :3, :3].reshape(-1, 9) * reaches[:, None] / math.sqrt(2)).tolist()
        widths, pair, known, at = [], None, 0.0, 0
        for n, (a, b, needed, travel, width) in enumerate(rows):
            if (a, b) == pair:
                shift = math.dist(places[n], places[at]) + math.dist(turns[n], turns[at])
                width = max(width, known - shift)
                if width >= needed + travel or (width >= needed and shift <= travel):
                    widths.append(width)
                    continue
            pose = _transform(relative[n])
            known = self._between(a, pose, b, _ORIGIN, needed + _USEFUL_ROOM, needed + _SIGHT)
            pair, at = (a, b), n
            widths.append(max(width, known))
            if until_broken and known < needed:
                break
        return widths

    def _between(
        self, a: int, pose_a: Any, b: int, pose_b: Any, enough: float, most: float
    ) -> float:
        """The hulls' distance if it is `enough`, or else the shapes' own, but `most` at most."""
        solid_a, solid_b, result = self._solids[a], self._solids[b], coal.DistanceResult()
        width: float = coal.distance(solid_a, pose_a, solid_b, pose_b, self._request, result)
        mesh_a, mesh_b = self._shapes[a].mesh, self._shapes[b].mesh
        if width >= enough or not (mesh_a or mesh_b):
            return width
        if mesh_a:
            solid_a, pose_a = mesh_a.surface, pose_a * self._files[a]
        if mesh_b:
            solid_b, pose_b = mesh_b.surface, pose_b * self._files[b]
        # Coal skips every branch of its trees that cannot come below the result so far.
        result = coal.DistanceResult()
        result.min_distance = most
        coal.distance(solid_a, pose_a, solid_b, pose_b, self._request, result)
        return float(result.min_distance)


def _transform(pose: Array) -> Any:
    return Transform(pose[:3, :3], pose[:3, 3])
