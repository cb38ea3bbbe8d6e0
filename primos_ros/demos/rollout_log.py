"""The executor's log: one JSON object a line, only ever appended to."""

import json
import math
import mmap
import os
from collections.abc import Mapping
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from primos_ros.errors import InvalidInput, NotFound, StorageError

VERSION = 1


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity, and a refused α may hold them."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


class RolloutLog:
    """Rollouts, and the outcomes reported for them later."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def add(self, record: Mapping[str, Any]) -> None:
        """Append a rollout."""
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

    def read(self) -> list[dict[str, Any]]:
        """Every rollout in order, with its reported outcomes in place of the measured ones.

        Raises:
            InvalidInput: A line is damaged or comes from a newer release.
        """
        rollouts: list[dict[str, Any]] = []
        by_id: dict[str, dict[str, Any]] = {}
        for number, line in enumerate(self.path.read_bytes().splitlines(), start=1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
                version, kind, rollout_id = record["version"], record["kind"], record["id"]
                if version > VERSION:
                    raise InvalidInput(f"{self.path} comes from a newer primos_ros. Upgrade it.")
                if kind == "report":
                    by_id[rollout_id]["outcomes"].update(record["outcomes"])
                elif kind == "rollout":
                    rollouts.append(record)
                    by_id[rollout_id] = record
                else:
                    raise ValueError(kind)
            except (ValueError, KeyError, TypeError) as error:
                raise InvalidInput(
                    f"Line {number} of {self.path} is damaged. Mend or delete that line."
                ) from error
        return rollouts

    def _holds(self, text: bytes) -> bool:
        if not self.path.exists() or not self.path.stat().st_size:
            return False
        with (
            self.path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as log,
        ):
            return log.rfind(text) >= 0

    def _append(self, kind: str, record: Mapping[str, Any]) -> None:
        stamp = datetime.now(timezone.utc).isoformat(timespec="milliseconds")
        fields = {"version": VERSION, "kind": kind, "time": stamp, **record}
        line = json.dumps({key: _plain(value) for key, value in fields.items()}).encode() + b"\n"
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab", buffering=0) as file:
                written = file.write(line)
                if written < len(line):  # a full disk; half a line would spoil the next one too
                    file.truncate(file.tell() - written)
                    raise OSError("the disk is full")
                os.fsync(file.fileno())
        except OSError as error:
            raise StorageError(f"Cannot write {self.path}: {error.strerror or error}.") from error
