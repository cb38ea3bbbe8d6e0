"""What may be corrected about a stored demonstration. It lies in a file beside the recording."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from primos_ros.demos.outcomes import checked_outcomes
from primos_ros.demos.store.versions import checked_version, checksum
from primos_ros.errors import InvalidInput
from primos_ros.files import atomic_write, naming

VERSION = 2
SUFFIX = ".labels.json"


class Labels(NamedTuple):
    """Outcomes, context, and whether fits pass over the demonstration."""

    outcomes: dict[str, float]
    context: dict[str, float]
    excluded: bool

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> "Labels":
        """From a file's JSON. Version 1 has no context."""
        if not isinstance(fields["excluded"], bool):
            raise TypeError("`excluded` must be true or false")
        context = checked_outcomes(fields.get("context", {}))
        return cls(checked_outcomes(fields["outcomes"]), context, fields["excluded"])


def write(recording: Path, labels: Labels) -> None:
    """Set the labels of `recording`, which itself stays as it is."""
    fields = {"version": VERSION, **Labels.of(labels._asdict())._asdict()}
    with atomic_write(recording.with_suffix(SUFFIX), overwrite=True) as file:
        file.write(json.dumps(fields | {"crc": checksum(fields)}, indent=2).encode() + b"\n")


def read(recording: Path) -> Labels | None:
    """The labels beside `recording`, if it has any.

    Raises:
        InvalidInput: They are damaged, or newer than this package.
    """
    path = recording.with_suffix(SUFFIX)
    if not path.exists():
        return None
    with naming(path):
        try:
            fields = checked_version(json.loads(path.read_text(encoding="utf-8-sig")), VERSION)
            stated = fields.pop("crc", None)
            if fields["version"] != 1 and stated != checksum(fields):
                raise ValueError("the checksum does not fit")
            return Labels.of(fields)
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
            raise InvalidInput(
                f"It is damaged ({error!r}). Set the labels again with `primos datasets`, or "
                "delete the file to get back those that were recorded."
            ) from error
