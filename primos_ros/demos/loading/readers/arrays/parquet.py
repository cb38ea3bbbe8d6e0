"""Parquet: columns of numbers, of lists and of structures."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from primos_ros.demos.loading.options import ReadOptions
from primos_ros.demos.loading.readers.arrays import recordings
from primos_ros.demos.loading.readers.arrays.tree import Tree, flatten
from primos_ros.demos.loading.readers.libraries import library
from primos_ros.demos.samples.recording import Recording


def read(path: Path, options: ReadOptions) -> list[Recording]:
    """The recordings in a Parquet file."""
    return recordings.read(tree_of(path), options)


def tree_of(path: Path, wanted: Callable[[str], bool] = bool) -> Tree:
    """The columns whose names are `wanted`, apart from images and other bytes."""
    with library("pyarrow", "a Parquet file"):
        from pyarrow import parquet

        with parquet.ParquetFile(path) as file:
            schema = file.schema_arrow
            fields = [field for field in schema if wanted(field.name)]
            names = [field.name for field in fields if "binary" not in str(field.type)]
            table = file.read(None if len(names) == len(schema) else names)
        if len(set(table.column_names)) < table.num_columns:
            raise ValueError("two columns have the same name")
        return _arrays(table.column_names, table.columns)


def _arrays(names: Sequence[str], columns: Sequence[Any]) -> Tree:
    import pyarrow

    tree: Tree = {}
    for name, column in zip(names, columns, strict=True):
        kind = column.type
        if pyarrow.types.is_struct(kind):
            tree |= _arrays([f"{name}/{field.name}" for field in kind], column.flatten())
        elif pyarrow.types.is_primitive(kind):
            tree[name] = _values(column)
        elif (table := _table(column)) is not None:
            tree[name] = table
        else:
            tree |= flatten(column.to_pylist(), name)
    return tree


def _values(column: Any) -> Any:
    values = column.to_numpy() if column.num_chunks != 1 else column.chunk(0).to_numpy(False)
    return values.astype(float) if values.dtype.kind == "O" and column.type == "bool" else values


def _table(column: Any) -> Any:
    """(T, d) from lists of d numbers; None for anything else."""
    import pyarrow

    inner = getattr(column.type, "value_type", None)
    if (
        inner is None
        or not pyarrow.types.is_primitive(inner)
        or column.null_count
        or not len(column)
    ):
        return None
    lists = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    width = getattr(lists.type, "list_size", None)
    if width is None:
        lengths = np.diff(lists.offsets.to_numpy())
        if (lengths != (width := lengths[0])).any():
            return None
    values = lists.values if len(lists.values) == len(lists) * width else lists.flatten()
    return values.to_numpy(zero_copy_only=False).reshape(len(lists), width)
