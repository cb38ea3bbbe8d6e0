"""Boxes and cylinders that enclose a mesh, so that checks and simulators need no mesh."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from primos_ros.arrays import Array
from primos_ros.motion.checks.distances import coal
from primos_ros.motion.robot.shapes import Shape

# Covers the rounding of a shape when it is written down.
_PADDING = 5e-4
_MAX_PIECES = 8
_TIGHT = 0.015  # m
_CUTS_ACROSS = 30
_CUT_SHARES = np.array([0.25, 0.5, 0.75])


def find_mesh(address: str, urdf: Path, package_folders: Sequence[Path]) -> Path | None:
    """The file behind a URDF's mesh address, or None.

    A package is looked for in `package_folders`, around `urdf`, and in the sourced workspaces.
    """
    if address.startswith("package://"):
        prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
        folders = [*package_folders, *urdf.resolve().parents, *(Path(p, "share") for p in prefixes)]
        files = [folder / address.removeprefix("package://") for folder in folders]
    else:
        files = [urdf.parent / address.removeprefix("file://")]
    return next((file for file in files if file.is_file()), None)


def read_triangles(file: Path, scale: Array, pose: Array) -> Array | None:
    """(n, 3 corners, 3) of a mesh, scaled and placed at `pose`; None if it cannot be read."""
    try:
        mesh = coal.MeshLoader().load(str(file), scale)
    except (ValueError, RuntimeError):
        return None
    corners = [[*(mesh.tri_indices(n)[k] for k in range(3))] for n in range(mesh.num_tris)]
    triangles: Array = (mesh.vertices() @ pose[:3, :3].T + pose[:3, 3])[corners]
    return triangles


class _Piece(NamedTuple):
    """A primitive around some triangles, and how far it sticks out of the whole mesh's hull."""

    overhang: float
    shape: Shape
    triangles: Array


def enclose(triangles: Array, link: str) -> list[Shape]:
    """Up to eight primitives; each point of the (n, 3, 3) triangles lies within one."""
    corners = triangles.reshape(-1, 3)
    # Thickened, so that a flat mesh has a hull too.
    planes = ConvexHull(np.vstack([corners, corners[0] + _PADDING * np.eye(3)])).equations
    longest = max(_PADDING, float(np.linalg.norm(np.ptp(corners, axis=0))) / _CUTS_ACROSS)
    pieces = [_piece(_subdivided(triangles, longest), planes, link)]
    while len(pieces) < _MAX_PIECES and pieces[-1].overhang > _TIGHT:
        _, shape, part = pieces.pop()
        cuts = [
            [_piece(half, planes, link) for half in (part[low], part[~low]) if len(half)]
            for heights in (part.mean(axis=1) @ shape.pose[:3, :3]).T
            for low in heights < heights.min() + _CUT_SHARES[:, None] * np.ptp(heights)
        ]
        halves = min(cuts, key=lambda cut: (-len(cut), sum(half.overhang**3 for half in cut)))
        pieces = sorted([*pieces, *halves], key=lambda piece: piece.overhang)
        if len(halves) == 1:
            break
    return [piece.shape for piece in pieces]


def _subdivided(triangles: Array, longest: float) -> Array:
    """Halve edges over `longest`, as a long triangle would bloat the piece that it falls in."""
    lengths = np.linalg.norm(triangles - np.roll(triangles, -1, axis=1), axis=2)
    long = lengths.max(axis=1) > longest
    if not long.any():
        return triangles
    order = (lengths[long].argmax(axis=1)[:, None] + np.arange(3)) % 3
    a, b, c = np.take_along_axis(triangles[long], order[..., None], axis=1).swapaxes(0, 1)
    halves = np.vstack([np.stack([end, (a + b) / 2, c], axis=1) for end in (a, b)])
    return np.vstack([triangles[~long], _subdivided(halves, longest)])


def _piece(triangles: Array, planes: Array, link: str) -> _Piece:
    """The best box or cylinder along the link's axes or along the triangles' principal axes."""
    points = triangles.reshape(-1, 3).T
    principal = np.linalg.eigh(np.cov(points))[1]
    shapes = []
    for axes in (np.eye(3), principal * np.sign(np.linalg.det(principal))):
        local = axes.T @ points
        low, high = local.min(axis=1) - _PADDING, local.max(axis=1) + _PADDING
        centre, size = (low + high) / 2, high - low
        squares = (local - centre[:, None]) ** 2
        for turn in range(3):
            x, y, z = np.roll([0, 1, 2], turn)
            pose = np.eye(4)
            pose[:3, :3], pose[:3, 3] = axes[:, [x, y, z]], axes @ centre
            width = 2 * (np.sqrt((squares[x] + squares[y]).max()) + _PADDING)
            shapes.append(Shape(link, "cylinder", np.array([width, width, size[z]]), pose, link))
        shapes.append(Shape(link, "box", size[[x, y, z]], pose, link))
    pieces = (_Piece(_overhang(shape, planes), shape, triangles) for shape in shapes)
    return min(pieces, key=lambda piece: piece.overhang)


def _overhang(shape: Shape, planes: Array) -> float:
    """How far the shape reaches past the (n, 4) planes of a convex hull, in m."""
    along = np.abs(planes[:, :3] @ shape.pose[:3, :3]) * shape.size / 2
    across = (
        along[:, 0] + along[:, 1] if shape.kind == "box" else np.hypot(along[:, 0], along[:, 1])
    )
    return float((planes @ shape.pose[:, 3] + across + along[:, 2]).max())
