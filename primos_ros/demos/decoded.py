"""Telling a movement that `primos decode` wrote from a recording."""

from contextlib import suppress
from pathlib import Path

from primos_ros.files import SIGNED_BYTES, is_signed

# A comment or a further column would upset other programs that read the CSV, so its mark is the
# spelling of the first time: 0.0e0. A spreadsheet that saves the file takes the mark away.
EXPONENT = "e0"


def is_decoded(path: Path) -> bool:
    """Whether the file, or the ROS 2 bag's folder, holds a decoded movement."""
    with suppress(OSError):
        if path.suffix.lower() != ".csv":
            return is_signed(path / "metadata.yaml" if path.is_dir() else path, "decode")
        with path.open("rb") as file:
            header, first = file.readline(SIGNED_BYTES), file.readline(64)
        marked = first.partition(b",")[0].endswith(EXPONENT.encode())
        return marked and header.startswith(b"time,") and b"_acceleration" in header
    return False
