"""The one store of rollouts: one JSON object a line, only ever appended to."""

import fcntl
import json
import math
import mmap
import os
import re
import warnings
import zlib
from collections.abc import Iterator, Mapping
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from primos_ros.errors import InvalidInput, NotFound, StorageError

VERSION = 2
_KINDS = ("sent", "rollout", "report", "forget")
_RECORD_START = re.compile(rb'(?=\{"version": \d+, "kind": ")')
_CHECKSUM = re.compile(rb'(.*), "crc": "(.{8})"\}', re.DOTALL)
_UNFINISHED = {"result": "UNFINISHED", "message": "It was sent, and its end was never logged."}


class RolloutLog:
    """Rollouts, and the outcomes reported for them later. Several processes may share it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()

    def sent(self, record: Mapping[str, Any]) -> None:
        """Append a movement that is about to be sent. It does not wait for the disk."""
        self._append("sent", record, sync=False)

    def add(self, record: Mapping[str, Any]) -> None:
        """Append a rollout. It replaces the one that was `sent` with the same id."""
        self._append("rollout", record)

    def report(self, rollout_id: str, outcomes: Mapping[str, float]) -> None:
        """Attach outcomes to a logged rollout; the earlier ones stay in the file.

        Raises:
            NotFound: No rollout has that id.
        """
        if not (rollout_id and self._holds(json.dumps({"id": rollout_id})[1:-1].encode())):
            raise NotFound(
                f"No rollout {rollout_id[:40]!r} is in the log. Use the id that `execute` returned."
            )
        self._append("report", {"id": rollout_id, "outcomes": dict(outcomes)})

    def forget(self, setup: str) -> None:
        """Mark that a set-up's rollouts so far no longer count. They stay in the file."""
        self._append("forget", {"id": "", "setup": setup})

    def read(self) -> list[dict[str, Any]]:
        """Every rollout in order, with its reported outcomes in place of the measured ones.

        Raises:
            StorageError: The file cannot be read.
            InvalidInput: A line comes from a newer release.
        """
        rollouts: dict[str | int, dict[str, Any]] = {}
        reported: dict[str, dict[str, float]] = {}
        for number, (record, _) in enumerate(self.records()):
            key = record["id"] or number
            if record["kind"] == "sent":
                rollouts[key] = record | _UNFINISHED
            elif record["kind"] == "rollout":
                rollouts[key] = record
            elif record["kind"] == "report":
                reported.setdefault(record["id"], {}).update(record["outcomes"])
        for rollout in rollouts.values():
            rollout["outcomes"] = rollout.get("outcomes", {}) | reported.get(rollout["id"], {})
        return list(rollouts.values())

    def records(self, start: int = 0) -> Iterator[tuple[dict[str, Any], int]]:
        """Each intact record from byte `start` on, with the byte at which its line ends.

        Damaged lines are skipped, with one warning. Raises as `read` does.
        """
        damaged = []
        try:
            with self.path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH)
                size = os.fstat(file.fileno()).st_size  # no writer is in mid-line here
                fcntl.flock(file, fcntl.LOCK_UN)
                end = file.seek(start)
                while end < size and (line := file.readline(size - end)):
                    end += len(line)
                    # A line without its end has the next one glued to it.
                    for text in filter(bytes.strip, _RECORD_START.split(line)):
                        if record := self._parsed(text.strip()):
                            yield record, end
                        else:
                            damaged.append(end - len(line))
        except OSError as error:
            raise StorageError(f"Cannot read {self.path}: {error.strerror}.") from error
        if damaged:
            warnings.warn(
                f"{self.path} has {len(damaged)} damaged line(s), the first at byte {damaged[0]}. "
                "They are left out, and the others are used.",
                stacklevel=2,
            )

    def _parsed(self, text: bytes) -> dict[str, Any] | None:
        checked = _CHECKSUM.fullmatch(text)
        if checked and _checksum(checked[1]) != checked[2]:
            return None
        try:
            record: dict[str, Any] = json.loads(text)
            if record["version"] > VERSION:
                raise InvalidInput(f"{self.path} comes from a newer primos_ros. Upgrade it.")
            outcomes = record["outcomes"] if record["kind"] == "report" else record.get("outcomes")
            intact = (
                (checked or record["version"] == 1)
                and record["kind"] in _KINDS
                and isinstance(record["id"], str)
                and isinstance(outcomes, dict | None)
            )
        except (ValueError, KeyError, TypeError, RecursionError):
            return None
        record.pop("crc", None)
        return record if intact else None

    def _holds(self, text: bytes) -> bool:
        if not self.path.exists() or not self.path.stat().st_size:
            return False
        with (
            self.path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as log,
        ):
            return log.rfind(text) >= 0

    def _append(self, kind: str, record: Mapping[str, Any], sync: bool = True) -> None:
        stamp = datetime.now(timezone.utc).isoformat(timespec="milliseconds")
        fields = {"version": VERSION, "kind": kind, "time": stamp, **record}
        body = json.dumps(_plain(fields)).encode()[:-1]
        line = b'%s, "crc": "%s"}\n' % (body, _checksum(body))
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a+b", buffering=0) as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                size = file.seek(0, os.SEEK_END)
                if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
                    line = b"\n" + line
                if file.write(line) < len(line):
                    file.truncate(size)
                    raise OSError("the disk is full")
                if sync:
                    os.fsync(file.fileno())
        except OSError as error:
            raise StorageError(f"Cannot write {self.path}: {error.strerror or error}.") from error


def _checksum(text: bytes) -> bytes:
    return b"%08x" % zlib.crc32(text)


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity, and a refused α may hold them."""
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
