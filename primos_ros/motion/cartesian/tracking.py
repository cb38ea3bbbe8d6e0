"""Bend a whole path so that a point of a tool follows given places at given tilts."""

from functools import lru_cache

import numpy as np

from primos_ros.arrays import Array
from primos_ros.model.basis import Basis
from primos_ros.motion.cartesian.path import TILT_LEVER, BodyPoint, Path

_PHASES_PER_FUNCTION = 2
_MOST_STEPS = 12
_SETTLED = 0.02  # rad; a step this small leaves an error of about its square
# What x, y, z and the tilt count, where not all can be met. The tilt decides how much is poured.
_PRIORITIES = np.array([1, 1, 0.7, 5, 5])
_TOO_LOW = 2.0  # what z counts below its goal, where the obstacles are
# A joint's change of 1 rad counts as a miss of this many m², and more the further the goal is off.
# That keeps an arm at the end of its reach from stretching into the singular pose.
_RELUCTANCE, _RELUCTANCE_PER_METRE = 5e-4, 0.05
_DAMPING = 0.15  # m; stands for the curvature that the steps leave out, or they would oscillate
_CUSHION = 0.15  # rad before a joint's limit, within which it is pushed back


@lru_cache(maxsize=8)
def sampled(basis: Basis) -> tuple[Array, Array, Array]:
    """Even phases (T,), the basis at them (T, f), and the matrix (f, T) that fits values there."""
    phases = np.linspace(0, 1, _PHASES_PER_FUNCTION * max(basis.size, 16) + 1)
    features = basis(phases)
    return phases, features, np.asarray(np.linalg.pinv(features, rcond=1e-3))


def track(path: Path, point: BodyPoint, axis: Array, places: Array, ups: Array) -> Array:
    """Change `path` by Gauss-Newton steps, each fitted to the basis, as far as the arm reaches.

    The tool is taken to be round, like a cup. So it is free to turn about the vertical, and to tip
    over another part of its rim if that stays the same part throughout and lifts the hand.

    Args:
        point: On the tool's axis.
        axis: (3,) that axis in its body, of unit length.
        places, ups: (T, 3) at the `sampled` phases; see `Path.linearise`.

    Returns:
        (T, 5) the errors that are left, as `Path.linearise` gives them.
    """
    _, features, fit = sampled(path.planner.model.basis)
    limits, given, roll = path.planner.limits, features @ path.weights.T, 0.0
    lower = np.minimum(limits.lower + limits.margin + _CUSHION, given)
    upper = np.maximum(limits.upper - limits.margin - _CUSHION, given)
    along = np.outer(ups @ axis, axis)
    across, around, identity = ups - along, np.cross(axis, ups), np.eye(len(path.weights))
    raising = -(around @ point.point).sum()  # the roll's effect on the height of the hand
    for _ in range(_MOST_STEPS):
        poses, positions = path.poses(features), features @ path.weights.T
        cos, sin = np.cos(roll), np.sin(roll)
        errors, slopes = path.linearise(poses, point, places, along + cos * across + sin * around)
        miss = np.abs(errors[:, :3]).max()
        reluctance, damping = _RELUCTANCE + _RELUCTANCE_PER_METRE * miss, _DAMPING * miss
        # Rolling about the axis does to the tilt what a further joint would.
        rolling = np.zeros_like(errors)
        rolling[:, 3:] = TILT_LEVER * poses[point.body, :, :2, :3] @ axis
        priorities = np.tile(_PRIORITIES, (len(errors), 1))[..., None]
        priorities[errors[:, 2] > 0, 2] = _TOO_LOW
        columns, slopes = np.stack([errors, rolling], axis=-1) * priorities, slopes * priorities
        past = positions.clip(lower, upper) - positions
        pulls = slopes.swapaxes(1, 2) @ columns
        couplings = pulls[..., 1].copy()
        pulls[..., 0] += past + reluctance * (given - positions)
        diagonals = reluctance + damping + (past != 0)
        curvatures = slopes.swapaxes(1, 2) @ slopes + identity * diagonals[:, None]
        steps = np.linalg.solve(curvatures, pulls)
        # The one roll is eliminated from the equations of all phases: a Schur complement.
        slope, curvature = np.einsum("ta,tab->b", columns[..., 1], columns) - np.einsum(
            "td,tdb->b", couplings, steps
        )
        prior = reluctance * np.square(across).sum()
        turn = (slope - prior * roll) / (curvature + prior)
        turn = turn if (roll + turn) * raising >= 0 else -roll
        step = fit @ (steps[..., 0] - turn * steps[..., 1])
        roll += turn
        path.weights += step.T
        if np.abs(features @ step).max() < _SETTLED:
            break
    return errors
