"""What the planner is asked, checked before anything is computed from it."""

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput, UnsafeMotion
from primos_ros.model import PriMo
from primos_ros.model.arguments import checked_offset, finite_numbers

MAX_OFFSET = 1e3


def check_start(start: ArrayLike, joint_names: tuple[str, ...]) -> Array:
    """(d,) finite positions. Raises InvalidInput otherwise."""
    start = finite_numbers("The start pose", start)
    if start.shape != (len(joint_names),):
        raise InvalidInput(
            f"The start pose has shape {start.shape}. Give one position for each of: "
            f"{', '.join(joint_names)}."
        )
    return start


def check_offset(offset: ArrayLike, model: PriMo) -> Array:
    """(d, f) finite weights of a sane size, perhaps given flat. Raises InvalidInput otherwise."""
    offset = checked_offset(offset, model.mean_weights.shape)
    if np.abs(offset).max() > MAX_OFFSET:
        raise InvalidInput(f"The offset has weights beyond ±{MAX_OFFSET:g} rad.")
    return offset


def check_bounds(alpha: Array, lower: Array, upper: Array) -> None:
    """Raises UnsafeMotion if a component of `alpha` is outside its bounds."""
    bounded = alpha.clip(lower, upper)
    for k in np.flatnonzero(bounded != alpha):
        raise UnsafeMotion(
            f"α[{k}] is {alpha[k]:.4g}, past its bound of {bounded[k]:.4g}: that is far from "
            "anything demonstrated.",
            subject=f"alpha[{k}]",
            time=0.0,
            value=float(alpha[k]),
            bound=float(bounded[k]),
        )
