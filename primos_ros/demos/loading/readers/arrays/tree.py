"""A file's arrays by their paths, such as `data/demo_0/obs/joint_pos`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.loading.readers.column_names import TAKE, Label, label_of
from primos_ros.demos.loading.readers.tables.cells import is_missing, is_number
from primos_ros.demos.names import stem
from primos_ros.errors import InvalidInput

MAX_VALUES = 1 << 28
MAX_LISTED = 40
SAMPLED_WORDS = 9
_ABOUT_ALL = ("", "meta", "metadata", "info")  # groups that describe the whole file
_NUMBERED_TAKE = re.compile(rf"(({TAKE}|ep|traj|trajectory)s?[-_ ]?)?\d+", re.IGNORECASE)

# The values have `shape` and `dtype`, and may stay on disk until they are used.
Tree = dict[str, Any]


def flatten(value: Any, path: str = "") -> Tree:
    """The arrays in nested dictionaries and lists. A list of records gives a column a field."""
    if isinstance(value, Mapping):
        items = list(value.values())
        rows = len(items) > 1 and all(str(key).isdigit() for key in value)
        if rows and not isinstance(items[0], Mapping | list | np.ndarray):  # pandas' JSON
            return flatten(items, path)
        return _joined((join(path, str(key)), item) for key, item in value.items())
    if isinstance(value, np.ndarray) and value.dtype.kind == "O":
        value = value.tolist() if value.ndim != 2 else value.ravel().tolist()
    if not isinstance(value, list | tuple) or not value:
        array: Any = value if hasattr(value, "dtype") else np.asarray(value)
        fields = array.dtype.names
        return _joined((join(path, f), array[f]) for f in fields) if fields else {path: array}
    if isinstance(value[0], Mapping) and all(isinstance(item, Mapping) for item in value):
        if not _is_whole_take(value[0]):
            keys = dict.fromkeys(key for record in value for key in record)
            return _joined((join(path, key), [each.get(key) for each in value]) for key in keys)
    elif (whole_list := _as_array(value)) is not None:
        return {path: whole_list}
    return _joined((join(path, f"{number:02d}"), item) for number, item in enumerate(value))


def takes_in(tree: Tree) -> dict[str, Tree]:
    """The arrays under each of `demo_0`, `demo_1` ..., together with those that all share."""
    takes: dict[str, Tree] = {}
    for key, array in tree.items():
        parts = key.split("/")
        groups = parts if len(array.shape) > 1 else parts[:-1]
        take = next((part for part in groups if _NUMBERED_TAKE.fullmatch(part)), "")
        takes.setdefault(take, {})[key] = array
    shared = takes.pop("", {})
    order = sorted(takes, key=lambda take: (stem(take), int(re.sub(r"\D", "", take))))
    return {take: takes[take] | shared for take in order} or {"": shared}


def find(tree: Tree, pattern: str) -> list[str]:
    """The paths that are `pattern`, or else fit it, or else end as it does."""
    wanted = pattern.strip("/")
    for exact in (wanted, pattern):
        if exact in tree:
            return [exact]
    whole = [key for key in tree if fnmatchcase(key.casefold(), wanted.casefold())]
    return whole or [key for key in tree if fnmatchcase(key.casefold(), f"*/{wanted.casefold()}")]


def nearest(keys: Iterable[str], to: str) -> list[str]:
    """The paths, those first that share the most groups with `to`."""
    groups = [to[: at + 1] for at, letter in enumerate(to) if letter == "/"]
    return sorted(keys, key=lambda key: (-sum(map(key.startswith, groups)), key.count("/")))


def about(tree: Tree, key: str, names: Sequence[str]) -> str | None:
    """The path of an attribute of `key`, or of a group above it, that has one of these names."""
    found = [
        (-len(group), names.index(name), path)
        for path in tree
        for group, _, name in [path.rpartition("/")]
        if name in names and (group in _ABOUT_ALL or f"{key}/".startswith(f"{group}/"))
    ]
    return min(found)[2] if found else None


def numbers(tree: Tree, key: str) -> Array:
    """The values of one array.

    Raises:
        InvalidInput: There are too many, or they are no table of numbers.
    """
    if tree[key].size > MAX_VALUES:
        raise InvalidInput(f"{key} has {tree[key].size:,} values; the limit is {MAX_VALUES:,}.")
    try:
        return np.asarray(tree[key][...], dtype=np.float64)
    except (TypeError, ValueError):
        raise InvalidInput(f"{key or 'It'} holds text, or rows of different lengths.") from None


def texts(tree: Tree, key: str) -> Any:
    """The values of one array as text."""
    values = np.asarray(tree[key][...])
    decoded = [v.decode() if isinstance(v, bytes) else str(v) for v in values.ravel().tolist()]
    return np.char.strip(np.array(decoded, dtype=str)).reshape(values.shape)


def is_text(array: Any) -> bool:
    """Whether it holds words. HDF5 marks those of varying length in the type's metadata."""
    return array.dtype.kind in "SUT" or (array.dtype.metadata or {}).get("vlen") in (str, bytes)


def is_vector(array: Any) -> bool:
    """Whether it is one column, in any orientation."""
    return len(array.shape) in (1, 2) and 1 < array.size == max(array.shape)


def leaf(key: str) -> Label:
    """The label of a path's last part."""
    return label_of(key.rpartition("/")[2])


@lru_cache(maxsize=4096)
def whole(key: str) -> Label:
    """The label of a path, without the numbers of takes."""
    return label_of("/".join(p for p in key.split("/") if not _NUMBERED_TAKE.fullmatch(p)))


def join(group: str, name: str) -> str:
    """The path of `name` in `group`."""
    return f"{group}/{name}" if group else name


def listing(tree: Tree) -> str:
    """The arrays of numbers with their shapes, for a message. One pattern stands for all takes."""
    shapes: dict[str, tuple[int, ...]] = {}
    for key, array in tree.items():
        if array.size > 1 and not is_text(array):
            parts = (stem(p) if _NUMBERED_TAKE.fullmatch(p) else p for p in key.split("/"))
            shapes.setdefault("/".join(parts), tuple(array.shape))
    listed = [f"{key} {shape}".strip() for key, shape in shapes.items()]
    return ", ".join(listed[:MAX_LISTED] + ["and more"] * (len(listed) > MAX_LISTED)) or "none"


def _joined(items: Iterable[tuple[str, Any]]) -> Tree:
    return {key: array for path, item in items for key, array in flatten(item, path).items()}


def _is_whole_take(record: Mapping[str, Any]) -> bool:
    """Whether an item of a list is a series itself, and not one sample of the list's."""
    for key, value in record.items():
        if label_of(str(key)).is_time:
            return isinstance(value, list | np.ndarray)
    return any(
        _is_whole_take(value) if isinstance(value, Mapping) else _depth(value) > 1
        for value in record.values()
    )


def _depth(value: Any) -> int:
    if isinstance(value, list):
        return 1 + (_depth(value[0]) if value else 0)
    return 1 if isinstance(value, Mapping) else int(getattr(value, "ndim", 0))


def _as_array(items: list[Any] | tuple[Any, ...]) -> Any:
    """The list as one array; None if its items are arrays of their own."""
    first: Any = next((item for item in items if item is not None), None)
    if _depth(first) > 1 or isinstance(first, Mapping):
        return None
    with suppress(OverflowError, TypeError, ValueError):
        return np.array(items, dtype=float)
    with suppress(TypeError, ValueError):
        words = np.array(items, dtype=str)
        missing = np.vectorize(is_missing)(words)
        some = words[~missing][:SAMPLED_WORDS].tolist()
        if 2 * sum(map(is_number, some)) < len(some):
            return words
        return np.where(missing, "nan", words).astype(float)
    # Spoilt numbers must be refused if they are the joints', and not be passed over.
    return np.broadcast_to(np.array("?", dtype=object), (len(items), *np.shape(first)[:1]))
