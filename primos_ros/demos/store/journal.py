"""The running recording on disk, so that a crash costs only its last moment.

A journal is a series of blocks: length and CRC-32, then a line of JSON and rows of float64.
Each block says where the recording belongs, so that any one of them can be recovered alone.
In version 1 only the first block did.
"""

import fcntl
import json
import os
import re
import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from primos_ros.demos.samples.recording import Recording
from primos_ros.demos.store.versions import checked_version
from primos_ros.errors import InvalidInput
from primos_ros.files import naming, sync_folder

VERSION = 2
_FRAME = struct.Struct("<II")
_BLOCK_START = re.compile(rb'\{"(version|joint_names)": ')


class Content(NamedTuple):
    """What a journal holds. `dataset` is "" if that was lost, and `whole` says that nothing was."""

    dataset: str
    joints: list[str]
    parts: list[Recording]
    outcomes: dict[str, float]
    context: dict[str, float]
    whole: bool


class Journal:
    """An open journal. Its lock tells other recorders that it is not abandoned."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path = path
        self._file = file
        self._length = 0
        self._header: dict[str, Any] = {"version": VERSION}

    @classmethod
    def create(
        cls, folder: Path, dataset: str, joints: Sequence[str], context: Mapping[str, float]
    ) -> "Journal":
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
                journal._header |= {"dataset": dataset, "joints": list(joints), "context": context}
                journal._write({})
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

    def label(self, outcomes: Mapping[str, float]) -> None:
        """Put the outcomes on disk. Raises as `append` does."""
        with naming(self.path):
            self._write({"outcomes": outcomes})

    def read(self) -> Content:
        """Every intact block, also those after a damaged one.

        Raises:
            InvalidInput: It is no journal, or a newer one.
        """
        with naming(self.path):
            content = self._file.read()
            header: dict[str, Any] = {"dataset": "", "joints": [], "outcomes": {}, "context": {}}
            parts, intact = [], 0
            for payload in _intact_blocks(content):
                intact += _FRAME.size + len(payload)
                line, _, data = payload.partition(b"\n")
                description = json.loads(line)
                if "version" in description:
                    header |= checked_version(description, VERSION)
                if names := description.get("joint_names"):
                    rows = np.frombuffer(data, "<f8").reshape(-1, 2 + len(names))
                    parts.append(Recording(names, rows[:, 2:], rows[:, 0], rows[:, 1]))
            if not intact:
                raise InvalidInput("This journal is damaged throughout. Delete it.")
        labels = header["outcomes"], header["context"]
        return Content(header["dataset"], header["joints"], parts, *labels, intact == len(content))

    def set_aside(self, folder: Path) -> Path:
        """Keep it in `folder`, where no recorder recovers it again."""
        with naming(self.path), self._file:
            folder.mkdir(exist_ok=True)
            return self.path.rename(folder / self.path.name)

    def delete(self) -> None:
        """Remove it, once its recording is stored or discarded."""
        with naming(self.path), self._file:
            self.path.unlink(missing_ok=True)

    def _write(self, description: dict[str, Any], data: bytes = b"") -> None:
        payload = json.dumps(self._header | description).encode() + b"\n" + data
        block = _FRAME.pack(len(payload), zlib.crc32(payload)) + payload
        written = 0
        while written < len(block):  # from the last whole block on, over any torn one
            written += os.pwrite(self._file.fileno(), block[written:], self._length + written)
        os.fsync(self._file.fileno())
        self._length += len(block)


def _intact_blocks(content: bytes) -> Iterator[bytes]:
    """Blocks are found by how they begin, since a damaged length hides where the next one does."""
    for match in _BLOCK_START.finditer(content, _FRAME.size):
        length, checksum = _FRAME.unpack_from(content, match.start() - _FRAME.size)
        payload = content[match.start() : match.start() + length]
        if length and len(payload) == length and zlib.crc32(payload) == checksum:
            yield payload
