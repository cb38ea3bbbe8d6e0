"""What the other arrays of a file say about the joints' array: times, names, unit and takes."""

from dataclasses import replace
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.channels import is_angle
from primos_ros.demos.loading.options import RADIANS_PER, ReadOptions
from primos_ros.demos.loading.readers import clocks
from primos_ros.demos.loading.readers.arrays.tree import (
    Tree,
    about,
    find,
    is_text,
    is_vector,
    leaf,
    listing,
    nearest,
    numbers,
    texts,
)
from primos_ros.demos.loading.readers.column_names import UNIT_OF, Label, labels_of
from primos_ros.demos.samples.recording import Recording
from primos_ros.errors import InvalidInput, NotFound

JOINT_NAMES = ("joint_names", "jointNames", "names", "name", "joints", "channels")
COLUMN_NAMES = ("columns", "column_names", "header", "block0_items")  # these need not be joints
RATES = (
    "fps",
    "rate",
    "sample_rate",
    "sampling_rate",
    "frequency",
    "control_freq",
    "hz",
    "fs",
    "Fs",
)
UNITS = ("angle_unit", "unit", "units")


def clock_of(tree: Tree, key: str, shape: tuple[int, ...], options: ReadOptions) -> list[str]:
    """The arrays that give the times of `key`: none, one, or seconds and nanoseconds.

    Raises:
        InvalidInput: The array that the user named is absent, or that beside `key` does not fit.
    """
    if options.time_column is not None:
        found = nearest(find(tree, str(options.time_column)), key)[:1]
        inside = str(options.time_column).isdigit() or about(tree, key, JOINT_NAMES + COLUMN_NAMES)
        if not (found or inside):
            raise NotFound(f"There is no array named {options.time_column!r}: {listing(tree)}.")
        return found
    keys = [other for other in tree if other != key and tree[other].size > 1]
    if not keys:
        return []
    labels = labels_of([other.rpartition("/")[2] for other in keys])
    timed = nearest([k for k, label in zip(keys, labels, strict=True) if label.is_time], key)
    fitting = [other for other in timed if set(tree[other].shape) & set(shape) - {1}]
    if not fitting:
        beside = [k for k in timed if k.rpartition("/")[0] == key.rpartition("/")[0]]
        return [other for other in beside if tree[other].size > 2][:1]
    if len(fitting) == 1:
        return fitting
    fitting = [k for k in fitting if k.rpartition("/")[0] == fitting[0].rpartition("/")[0]]
    worded = [at for at, other in enumerate(fitting) if is_text(tree[other])]
    return [
        fitting[at]
        for at in clocks.time_columns(fitting, list(map(leaf, fitting)), worded, options)
    ]


def ticks(tree: Tree, key: str, take: int | None) -> Any:
    """A clock's numbers, or its dates as text; those of one take if it has a row for each."""
    array = tree[key]
    if array.dtype.kind in "Mm":
        return array.ravel()
    values = texts(tree, key) if is_text(array) else numbers(tree, key)
    return values[take] if take is not None and not is_vector(array) else values.ravel()


def time_label(tree: Tree, key: str) -> Label:
    """A clock's label, with the unit of its attribute."""
    stated = next((f"{key}/{name}" for name in UNITS if f"{key}/{name}" in tree), None)
    return replace(leaf(key), unit=_unit(tree, stated) or leaf(key).unit) if stated else leaf(key)


def with_rate(tree: Tree, key: str, options: ReadOptions) -> ReadOptions:
    """The options, with the rate that the file states unless they have one."""
    stated = None if options.rate else about(tree, key, (*RATES, "dt"))
    if stated is None or tree[stated].size != 1 or tree[stated].dtype.kind not in "fiu":
        return options
    value = numbers(tree, stated).item()
    if not 0 < value < np.inf:
        return options
    return replace(options, rate=1 / value if stated.endswith("dt") else value)


def names_of(tree: Tree, key: str, shape: tuple[int, ...]) -> tuple[Any, bool]:
    """The (d,) or (T, d) names of an array's columns or None, and whether they may be no joints.

    Raises:
        InvalidInput: The joints' names do not fit the array.
    """
    worded = {k: a for k, a in tree.items() if is_text(a) and (a.ndim or shape[1:] == (1,))}
    stated = about(worded, key, JOINT_NAMES + COLUMN_NAMES)
    if stated is None:
        return None, False
    names = texts(tree, stated)
    if names.shape != shape:
        names = names.ravel()
    if names.shape[-1] not in shape[-2:]:
        if leaf(stated).has("joints?"):
            raise InvalidInput(f"The {names.size} names in {stated} do not fit the shape {shape}.")
        return None, False
    return names, stated.rpartition("/")[2] in COLUMN_NAMES


def in_order_of_first_row(values: Array, names: Any) -> Array:
    """Messages whose joints change places, with the columns of the first."""
    order = np.argsort(names, axis=1)
    if (np.take_along_axis(names, order, axis=1) != names[0, order[0]]).any():
        raise InvalidInput("Its rows name different joints. Keep those of one publisher.")
    return np.take_along_axis(values, order, axis=1)[:, np.argsort(order[0])]


def in_radians(tree: Tree, key: str, recording: Recording) -> Recording:
    """Convert by the unit in the array's name or attribute."""
    unit = leaf(key).unit or _unit(tree, about(tree, key, UNITS))
    if unit in RADIANS_PER:
        names = recording.joint_names
        open_unit = [is_angle(name) and name not in recording.known_units for name in names]
        if unit != "rad":
            recording.positions = recording.positions * np.where(open_unit, RADIANS_PER[unit], 1)
        recording.known_units = frozenset(names)
    return recording


def split(tree: Tree, recording: Recording) -> list[Recording]:
    """A recording for each take, if an array numbers them or says where they end."""
    rows = len(recording.stamps)
    for key, array in tree.items():
        if leaf(key).is_take and array.shape in ((rows,), (rows, 1)):
            takes = recording.split(texts(tree, key) if is_text(array) else np.asarray(array[...]))
            return takes if len(takes) > 1 else [recording]
        if leaf(key).words == "episode ends" and is_vector(array):
            return recording.split(np.searchsorted(numbers(tree, key), np.arange(rows), "right"))
    return [recording]


def _unit(tree: Tree, key: str | None) -> str:
    if key is None or not is_text(tree[key]) or tree[key].size != 1:
        return ""
    return UNIT_OF.get(texts(tree, key).item().lower(), "")
