"""Writes that lose nothing: one guard for every output, and files that appear whole."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from primos_ros.errors import AlreadyExists, InvalidInput, StorageError

SIGNED_BYTES = 1 << 16


def signature(command: str) -> str:
    """The words by which `primos COMMAND` knows a file as its own, near its start or its end."""
    return f"Written by primos {command}, which may replace this file."


def guard_output(
    path: str | os.PathLike[str],
    command: str,
    *,
    kind: str = "file",
    overwrite: bool = False,
    is_own: Callable[[Path], bool] | None = None,
    inputs: Mapping[Path, str] | None = None,
) -> None:
    """Refuse, before the work begins, an output that would replace what `command` did not write.

    Args:
        path: The file to be written.
        command: Such as "report".
        kind: What a message calls the output, such as "model".
        overwrite: The user allows any file but an input to be replaced.
        is_own: Tells the command's files, for formats that have no room for its `signature`.
        inputs: The files that the command reads, each with its kind: {path: "model"}.

    Raises:
        InvalidInput: `path` is a folder, a device or one of the inputs.
        AlreadyExists: It holds something else.
    """
    path = Path(path)
    _refuse_other_than_file(path)
    if not path.exists():
        return
    for source, role in (inputs or {}).items():
        if source.exists() and path.samefile(source):
            raise InvalidInput(f"{path} is the {role} itself. Choose another name for the output.")
    if overwrite or not path.stat().st_size:
        return
    if not (is_own(path) if is_own else is_signed(path, command)):
        raise AlreadyExists(
            f"{path} exists and is no {kind} that `primos {command}` wrote. Choose another name, "
            "or pass --overwrite to replace it."
        )


def is_signed(path: Path, command: str) -> bool:
    """Whether the file bears the command's `signature`."""
    with path.open("rb") as file:
        start = file.read(SIGNED_BYTES)
        file.seek(max(0, path.stat().st_size - SIGNED_BYTES))
        return signature(command).encode() in start + file.read()


def _refuse_other_than_file(path: Path) -> None:
    if path.is_dir():
        raise InvalidInput(f"{path} is a folder, which is never replaced. Name a file in it.")
    if path.exists() and not path.is_file():
        raise InvalidInput(f"{path} is a device or a pipe. Name a file.")


@contextmanager
def atomic_write(path: str | os.PathLike[str], *, overwrite: bool) -> Iterator[BinaryIO]:
    """Yield a file that appears at `path`, complete and on disk, when the block ends.

    Raises:
        InvalidInput: `path` is a folder or a device.
        AlreadyExists: `path` exists and `overwrite` is false.
        StorageError: The disk is full, or the folder cannot be written.
    """
    path = Path(path)
    partial = path.parent / f".{os.urandom(8).hex()}.partial"
    try:
        _refuse_other_than_file(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if not overwrite and path.exists():
                raise AlreadyExists(f"{path} exists. Choose another name, or ask to overwrite it.")
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        sync_folder(path.parent)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Make every failure inside say which file it is about."""
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"{path}: {error}") from error
    except OSError as error:
        raise StorageError(f"Cannot use {path}: {error.strerror or error}.") from error


def sync_folder(folder: Path) -> None:
    """Make a folder's new or renamed entries survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
