"""MATLAB's .mat: matrices, structures and cells. Version 7.3 is HDF5 inside."""

from pathlib import Path
from typing import Any

import numpy as np

from primos_ros.demos.loading.options import ReadOptions
from primos_ros.demos.loading.readers.arrays import recordings
from primos_ros.demos.loading.readers.arrays.tree import flatten
from primos_ros.demos.loading.readers.libraries import library
from primos_ros.demos.samples.recording import NotARecording, Recording


def read(path: Path, options: ReadOptions) -> list[Recording]:
    """The recordings in a .mat file."""
    with library("scipy", "a MATLAB file"), path.open("rb") as file:
        from scipy.io import loadmat

        try:
            variables = loadmat(file, simplify_cells=True)
        except NotImplementedError:
            variables = _version_7_3(path)
    tree = flatten({name: value for name, value in variables.items() if name[:1].isalpha()})
    for key, array in tree.items():
        # MATLAB's users keep a sample in a column as often as in a row. Of three axes, only
        # (samples, joints, takes) is plain.
        if array.ndim == 2 and array.dtype.kind in "fiu" and array.shape[1] > array.shape[0]:
            tree[key] = array.T
        elif array.ndim == 3:
            tree[key] = (
                np.moveaxis(array, 2, 0) if array.shape[0] == max(array.shape) else array[None]
            )
    try:
        alone = sum(array.ndim > 1 for array in tree.values()) == 1
        return recordings.read(tree, options, any_name=alone)
    except NotARecording as error:
        raise NotARecording(
            f"{error} Only MATLAB can open a table or a timeseries: save it as matrices."
        ) from error


def _version_7_3(path: Path) -> dict[str, Any]:
    with library("h5py", "a MATLAB 7.3 file"):
        import h5py

        def value(member: Any) -> Any:
            if isinstance(member, h5py.Group):
                return {name: value(each) for name, each in member.items() if name[0] != "#"}
            array = np.squeeze(member[()].T)
            if h5py.check_ref_dtype(member.dtype):
                return [value(file[reference]) for reference in array.ravel()]
            if member.attrs.get("MATLAB_class") == b"char":
                rows = ["".join(map(chr, row)) for row in np.atleast_2d(array).tolist()]
                return rows if len(rows) > 1 else rows[0]
            return array

        with h5py.File(path, "r") as file:
            return dict(value(file))
