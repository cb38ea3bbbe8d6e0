"""NumPy files, read without pickle."""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from primos_ros.errors import InvalidInput

MODEL_KEY = "header"


@contextmanager
def open_arrays(path: Path) -> Iterator[Mapping[str, NDArray[Any]]]:
    """The arrays of an .npz by name, each read when asked for, or that of an .npy under "".

    Raises:
        InvalidInput: The file is damaged or holds Python objects.
    """
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            yield {"": loaded} if isinstance(loaded, np.ndarray) else loaded
    except DAMAGE as error:
        raise InvalidInput(
            f"It is damaged, or holds pickled objects, which are never loaded ({error})."
        ) from error


def holds_model(arrays: Mapping[str, NDArray[Any]]) -> bool:
    """Whether these are a model's arrays and not a recording's."""
    return MODEL_KEY in arrays and "primos-model" in str(arrays[MODEL_KEY])


def is_model(path: Path) -> bool:
    """Whether the file is a model, whatever its suffix."""
    try:
        with open_arrays(path) as arrays:
            return holds_model(arrays)
    except (InvalidInput, OSError):
        return False


DAMAGE = (
    AttributeError,
    BadZipFile,
    EOFError,
    KeyError,
    MemoryError,
    RuntimeError,
    TypeError,
    ValueError,
    zlib.error,
)
