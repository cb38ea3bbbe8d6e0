"""Telling the files that `primos export` and `primos decode` wrote from other people's."""

import csv
from contextlib import suppress
from pathlib import Path

from primos_ros.demos.loading.discovery import is_bag
from primos_ros.files import is_signed

# A comment or a further column would upset other programs that read the CSV, so its mark is the
# spelling of the first time, as in 0.0e0. A spreadsheet that saves the file takes the mark away.
EXPONENTS = {"decode": "e0", "export": "e-0"}


def author(path: Path) -> str:
    """The command that wrote a CSV file or a bag: "decode", "export" or ""."""
    with suppress(OSError, ValueError, csv.Error, StopIteration, IndexError):
        if is_bag(path):
            file = path / "metadata.yaml" if path.is_dir() else path
            return next(command for command in EXPONENTS if is_signed(file, command))
        if path.suffix.lower() == ".csv":
            with path.open(encoding="utf-8", newline="") as text:
                rows = csv.reader(text)
                header, first = next(rows), next(rows)[0]
            command = next(name for name, end in EXPONENTS.items() if first.endswith(end))
            if header[0] == "time" and (command == "export" or "_acceleration" in header[-1]):
                return command
    return ""


def is_decoded(path: Path) -> bool:
    """Whether the file, or the ROS 2 bag's folder, holds a decoded movement."""
    return author(path) == "decode"
