"""The feasible α closest to one that was refused."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import nnls

from primos_ros.arrays import Array
from primos_ros.model import PriMo
from primos_ros.motion.curves.interpolation import Indices
from primos_ros.motion.robot.limits import Limits

# The limits are imposed at sampled phases; this much room covers what lies between them.
_ROOM = 2e-3
_PHASES_PER_BASIS_FUNCTION = 12
_PRECISION = 0.02
_MAX_ANCHORS = 12


def within_joint_limits(
    model: PriMo,
    alpha: Array,
    offset: Array | None,
    rows: Indices,
    limits: Limits,
    bounds: tuple[Array, Array],
) -> Array | None:
    """The α closest to `alpha` whose path keeps the margin; None if there is none.

    It lies within `bounds` and in the nearest style. `limits` are those of the model's
    joints at `rows`.

    Positions are linear in α, so this is a least-distance problem, which Lawson and Hanson
    (Solving Least Squares Problems, chapter 23) reduce to non-negative least squares.
    """
    basis = model.basis(np.linspace(0, 1, _PHASES_PER_BASIS_FUNCTION * model.n_basis))
    path = model.weights(alpha, offset)[rows] @ basis.T
    slopes = (model.directions[:, rows] @ basis.T).reshape(len(alpha), -1)
    room = limits.margin + _ROOM
    below, above = (limits.lower + room)[:, None] - path, path - (limits.upper - room)[:, None]
    # Each column (g, h) stands for g · step >= h.
    identity = np.eye(len(alpha))
    region = model.style_of(alpha).region
    outside = region.normals @ alpha - region.limits + _ROOM
    needs = np.r_[below.ravel(), above.ravel(), bounds[0] - alpha, alpha - bounds[1], outside]
    system = np.vstack(
        [np.hstack([slopes, -slopes, identity, -identity, -region.normals.T]), needs]
    )
    # Most of them hold for every α within the bounds.
    least = np.min([system[:-1].T * (bound - alpha) for bound in bounds], axis=0).sum(axis=1)
    system = system[:, least <= needs + _ROOM]
    target = np.append(np.zeros(len(alpha)), 1)
    try:
        residual = system @ nnls(system, target)[0] - target
    except RuntimeError:
        return None
    if residual[-1] > -1e-9:
        return None
    closest: Array = np.clip(alpha - residual[:-1] / residual[-1], *bounds)
    return closest


def pulled_back(wanted: Array, model: PriMo, feasible: Callable[[Array], bool]) -> Array | None:
    """A `feasible` α near `wanted`; None if none of the nearest demonstrations' is.

    Collisions and tilt are not linear in α, so this is a local search: from one of those
    towards `wanted`, and then component by component.
    """
    anchors = model.alphas
    order = np.argsort(np.linalg.norm(anchors - wanted, axis=1))[:_MAX_ANCHORS]
    best = next(filter(feasible, (*anchors[order], model.typical_alpha())), None)
    if best is None:
        return None
    best = _towards(best, wanted, feasible)
    for component in np.argsort(-np.abs(wanted - best)):
        target = best.copy()
        target[component] = wanted[component]
        best = target if feasible(target) else _towards(best, target, feasible)
    return best


def _towards(good: Array, bad: Array, feasible: Callable[[Array], bool]) -> Array:
    while np.linalg.norm(good - bad) > _PRECISION:
        middle = (good + bad) / 2
        good, bad = (middle, bad) if feasible(middle) else (good, middle)
    return good
