"""The running recording on disk, so that a crash costs only its last moment.

A journal is a series of blocks: length and CRC-32, then a line of JSON and rows of float64.
The first block says where the recording belongs; each later one holds samples.
"""

import fcntl
import json
import os
import struct
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from primos_ros.demos.samples.recording import Recording
from primos_ros.demos.store.demonstration_files import checked_version, naming
from primos_ros.errors import InvalidInput
from primos_ros.files import sync_folder

VERSION = 1
_FRAME = struct.Struct("<II")


class Journal:
    """An open journal. Its lock tells other recorders that it is not abandoned."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path = path
        self._file = file
        self._length = 0

    @classmethod
    def create(cls, folder: Path, dataset: str, joints: Sequence[str]) -> "Journal":
        """A new journal in `folder`.

        Raises:
            StorageError: The disk refused.
        """
        name = os.urandom(8).hex()
        with naming(folder):
            folder.mkdir(parents=True, exist_ok=True)
            hidden = folder / f".{name}"
            journal = cls(hidden, hidden.open("xb", buffering=0))
            try:
                fcntl.flock(journal._file, fcntl.LOCK_EX)
                journal._write({"version": VERSION, "dataset": dataset, "joints": list(joints)})
                journal.path = hidden.rename(folder / f"{name}.journal")
                sync_folder(folder)
            except OSError:
                journal.delete()
                raise
        return journal

    @classmethod
    def abandoned(cls, folder: Path) -> Iterator["Journal"]:
        """The journals that no running recorder holds."""
        for path in sorted(folder.glob("*.journal")):
            try:
                file = path.open("rb")
            except FileNotFoundError:  # its recorder has just finished
                continue
            with file:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                if path.exists():
                    yield cls(path, file)

    def append(self, part: Recording) -> None:
        """Put samples on disk. After a failure the same samples may be offered again.

        Raises:
            StorageError: The disk refused.
        """
        rows = np.column_stack([part.stamps, np.asarray(part.received), part.positions])
        with naming(self.path):
            self._write({"joint_names": list(part.joint_names)}, rows.astype("<f8").tobytes())

    def read(self) -> tuple[str, list[str], list[Recording]]:
        """The data set, the joints asked for, and the samples before the first torn block.

        Raises:
            InvalidInput: It is no journal, or a newer one.
        """
        with naming(self.path):
            try:
                blocks = self._blocks()
                header = checked_version(next(blocks)[0], VERSION)
                parts = []
                for description, data in blocks:
                    names = description["joint_names"]
                    rows = np.frombuffer(data, "<f8").reshape(-1, 2 + len(names))
                    parts.append(Recording(names, rows[:, 2:], rows[:, 0], rows[:, 1]))
                return str(header["dataset"]), list(header["joints"]), parts
            except (KeyError, StopIteration, TypeError, ValueError) as error:
                raise InvalidInput("This journal is damaged. Delete it.") from error

    def delete(self) -> None:
        """Remove it, once its recording is stored or discarded."""
        with naming(self.path), self._file:
            self.path.unlink(missing_ok=True)

    def _write(self, description: dict[str, Any], data: bytes = b"") -> None:
        payload = json.dumps(description).encode() + b"\n" + data
        block = _FRAME.pack(len(payload), zlib.crc32(payload)) + payload
        written = 0
        while written < len(block):  # from the last whole block on, over any torn one
            written += os.pwrite(self._file.fileno(), block[written:], self._length + written)
        os.fsync(self._file.fileno())
        self._length += len(block)

    def _blocks(self) -> Iterator[tuple[dict[str, Any], bytes]]:
        content, start = self._file.read(), 0
        while start + _FRAME.size <= len(content):
            length, checksum = _FRAME.unpack_from(content, start)
            start += _FRAME.size + length
            payload = content[start - length : start]
            if not payload or zlib.crc32(payload) != checksum:
                return
            description, _, data = payload.partition(b"\n")
            yield json.loads(description), data
