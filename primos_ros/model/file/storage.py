"""The model file: a NumPy archive of plain arrays and one JSON header, without pickle."""

import hashlib
import io
import json
import os
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.numpy_files import DAMAGE
from primos_ros.errors import InvalidInput, NotFound, StorageError
from primos_ros.files import atomic_write

FORMAT = "primos-model"
VERSION = 2
MAX_BYTES = 1 << 30
MAX_INFLATION = 1 << 24  # bytes; a model is written without compression

T = TypeVar("T")


def content_id(header: Mapping[str, Any], arrays: Mapping[str, Array]) -> str:
    """A hash of everything in a model."""
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array, dtype="<f8").data)
    return digest.hexdigest()[:16]


def write(
    path: str | os.PathLike[str],
    header: Mapping[str, Any],
    arrays: Mapping[str, Array],
    overwrite: bool,
) -> None:
    """Write a model file, atomically."""
    envelope = {"format": FORMAT, "version": VERSION, "id": content_id(header, arrays), **header}
    entries: dict[str, Any] = {"header": np.array(json.dumps(envelope)), **arrays}
    with atomic_write(path, overwrite=overwrite) as file:
        np.savez(file, **entries)


def read(path: str | os.PathLike[str], build: Callable[[dict[str, Any], dict[str, Array]], T]) -> T:
    """What `build` makes of the header and the arrays, which are exactly as they were written.

    Raises:
        InvalidInput: The file is missing, damaged, too large, newer or no model.
        StorageError: It cannot be opened.
    """
    try:
        arrays = _entries(path)
        header = dict(json.loads(str(arrays.pop("header"))))
        if header.pop("format", None) != FORMAT:
            raise ValueError("its header is of another format")
        if (version := header.pop("version")) > VERSION:
            raise InvalidInput(
                f"{path} is a model of version {version}, newer than the version {VERSION} that "
                "this primos_ros reads. Upgrade primos_ros, or fit the model again."
            )
        if header.pop("id") != content_id(header, arrays):
            raise ValueError("its content does not match its id")
        return build(header, arrays)
    except FileNotFoundError as error:
        raise NotFound(f"There is no model file {path}. Make one with `primos fit`.") from error
    except OSError as error:
        raise StorageError(f"Cannot read the model {path}: {error.strerror or error}.") from error
    except (*DAMAGE, OverflowError) as error:
        raise InvalidInput(
            f"{path} is damaged or is not a model: {error}. Make a new one with `primos fit`."
        ) from error


def _entries(path: str | os.PathLike[str]) -> dict[str, Array]:
    """The archive's arrays, which take little more memory than the file takes of the disk."""
    with zipfile.ZipFile(path) as archive:
        if "header.npy" not in archive.namelist():
            raise ValueError("it has no header")
        most = min(Path(path).stat().st_size + MAX_INFLATION, MAX_BYTES)
        if sum(entry.file_size for entry in archive.infolist()) > most:
            raise ValueError(f"it unpacks to more than {most >> 20} MB")
        arrays = {}
        for entry in archive.infolist():
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(f"{entry.filename!r} is not packed as NumPy packs it")
            if entry.header_offset < 0:
                raise ValueError(f"{entry.filename!r} begins before the file")
            # Reading an entry whole tests its checksum before NumPy believes any of it.
            with archive.open(entry) as file:
                array = np.lib.format.read_array(io.BytesIO(file.read(entry.file_size)))
            name = entry.filename.removesuffix(".npy")
            if array.dtype.str[1:] != "f8" and (name, array.shape) != ("header", ()):
                raise ValueError(f"{name!r} does not hold float64 numbers")
            arrays[name] = array
        return arrays
