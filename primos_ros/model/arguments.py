"""Arguments turned into plain numbers, or refused with the cause."""

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput

LARGEST = 1e15  # products of larger numbers could overflow


def whole_number(name: str, value: object, least: int, most: int) -> int:
    """`value` as a plain int from `least` to `most`."""
    if not (isinstance(value, int | np.integer) and least <= value <= most):
        raise InvalidInput(f"{name} must be a whole number from {least} to {most}, not {value!r}.")
    return int(value)


def checked_duration(seconds: float) -> float:
    """The duration of a movement."""
    if not 1e-6 <= seconds <= LARGEST:
        raise InvalidInput(f"A duration must be a positive number of seconds, not {seconds}.")
    return float(seconds)


def checked_alpha(alpha: ArrayLike, count: int, *, batch: bool = False) -> Array:
    """A copy of α (count,), or with `batch` also (m, count)."""
    array = finite_numbers("α", alpha)
    if array.shape[-1] != count or array.ndim > 1 + batch:
        given = len(array) if array.ndim == 1 else f"shape {array.shape}"
        raise InvalidInput(f"α has the wrong length: this model takes {count} values, not {given}.")
    return array


def checked_offset(offset: ArrayLike, shape: tuple[int, ...]) -> Array:
    """A copy of an offset to weights (d, f), which may be given flat."""
    array = finite_numbers("The offset", offset)
    if array.shape not in (shape, (shape[0] * shape[1],)):
        raise InvalidInput(
            f"The offset has the wrong length: this model takes {shape[0]} joints × {shape[1]} "
            f"weights, not shape {array.shape}."
        )
    return array.reshape(shape)


def finite_numbers(name: str, values: ArrayLike) -> Array:
    """A copy as floats, with at least one axis."""
    try:
        array = np.array(values, dtype=float, ndmin=1)
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInput(f"{name} must be numbers: {error}.") from error
    if not np.abs(array).max(initial=0) <= LARGEST:
        if np.isfinite(array).all():
            raise InvalidInput(f"{name} is too large: it holds a value beyond {LARGEST:g}.")
        raise InvalidInput(f"{name} is not finite: it holds NaN or infinity.")
    return array
