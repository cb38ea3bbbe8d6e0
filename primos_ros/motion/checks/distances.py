"""Distances between shapes: cheap lower bounds for many poses, and Coal's exact figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.motion.curves.interpolation import Indices
from primos_ros.motion.robot.shapes import Shape

__all__ = ["Distances", "coal"]

try:
    import coal

    _Transform = coal.Transform3s
except ImportError:  # Its name before version 3, which comes with Pinocchio 2.
    import hppfcl as coal

    _Transform = coal.Transform3f


def _solid(shape: Shape) -> Any:
    x, y, z = shape.size
    if shape.kind == "box":
        return coal.Box(x, y, z)
    return coal.Cylinder(x / 2, z) if shape.kind == "cylinder" else coal.Sphere(x / 2)


def _parts(shape: Shape) -> list[float]:
    """The shape as the sum of a box (half sizes x, y, z), a disc in xy and a ball (radii)."""
    x, y, z = shape.size / 2
    return {"box": [x, y, z, 0, 0], "cylinder": [0, 0, z, x, 0], "sphere": [0, 0, 0, 0, x]}[
        shape.kind
    ]


class Distances:
    """Between shapes `a` and `b`, (N,) indices each, at (N, 4, 4) poses in the world."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self._shapes = shapes
        self._solids = [_solid(shape) for shape in shapes]
        self._parts = np.reshape([_parts(shape) for shape in shapes], (-1, 5)).T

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

    def exact(self, a: int, pose_a: Array, b: int, pose_b: Array) -> float:
        """The distance between one pair, in m; zero or less if they overlap."""
        return float(
            coal.distance(
                self._solids[a],
                _Transform(pose_a[:3, :3], pose_a[:3, 3]),
                self._solids[b],
                _Transform(pose_b[:3, :3], pose_b[:3, 3]),
                coal.DistanceRequest(),
                coal.DistanceResult(),
            )
        )
