"""NumPy's .npy and .npz."""

from pathlib import Path

from primos_ros.demos.loading.options import ReadOptions
from primos_ros.demos.loading.readers.arrays import recordings
from primos_ros.demos.loading.readers.arrays.tree import flatten
from primos_ros.demos.numpy_files import holds_model, open_arrays
from primos_ros.demos.samples.recording import NotARecording, Recording


def read(path: Path, options: ReadOptions) -> list[Recording]:
    """The recordings in a NumPy file."""
    with open_arrays(path) as arrays:
        if holds_model(arrays):
            raise NotARecording("It is a model, not a recording.")
        tree = flatten(dict(arrays))
    return recordings.read(tree, options, any_name=True)
