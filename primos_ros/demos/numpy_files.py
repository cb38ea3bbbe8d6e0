"""NumPy files, read without pickle."""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray

from primos_ros.errors import InvalidInput

MODEL_KEY = "header"
MAX_BYTES = 1 << 31


class _Archive(Mapping[str, NDArray[Any]]):
    """An .npz. Unlike `np.load`, it reads each array to its end, where the checksum is tested."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._members = {m.filename[:-4]: m for m in archive.filelist if m.filename[-4:] == ".npy"}
        self._size = sum(member.file_size for member in self._members.values())

    def __getitem__(self, key: str) -> NDArray[Any]:
        if self._size > MAX_BYTES or (key == MODEL_KEY and self._members[key].file_size > 1 << 24):
            raise InvalidInput(
                f"It unpacks to more than {MAX_BYTES >> 30} GB, or its header to more than 16 MB."
            )
        with self._archive.open(self._members[key]) as member:
            array: NDArray[Any] = np.lib.format.read_array(member, allow_pickle=False)
            if member.read(1):
                raise ValueError(f"{key} is longer than it says")
        return array

    def __contains__(self, key: object) -> bool:
        return key in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)


@contextmanager
def open_arrays(path: Path) -> Iterator[Mapping[str, NDArray[Any]]]:
    """The arrays of an .npz by name, each read when asked for, or that of an .npy under "".

    Raises:
        InvalidInput: The file is damaged or holds Python objects.
    """
    with path.open("rb") as file:
        try:
            loaded = np.load(file, allow_pickle=False)
            yield {"": loaded} if isinstance(loaded, np.ndarray) else _Archive(loaded.zip)
        except (*DAMAGE, OSError) as error:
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
    SyntaxError,
    TokenError,
    TypeError,
    ValueError,
    zlib.error,
)
