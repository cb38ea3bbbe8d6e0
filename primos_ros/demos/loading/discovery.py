"""Which files of a folder are recordings, and where its outcomes are."""

import re
from pathlib import Path

from primos_ros.errors import NotFound

TEXT = (".csv", ".tsv", ".txt")
BAGS = (".bag", ".db3", ".mcap")
ARRAYS = (".npy", ".npz")
SUFFIXES = (*TEXT, *BAGS, *ARRAYS, ".amc")


def is_bag(path: Path) -> bool:
    """Whether it is a bag's file or a ROS 2 bag's folder."""
    return (path / "metadata.yaml").is_file() if path.is_dir() else path.suffix.lower() in BAGS


def is_only_part(path: Path) -> bool:
    """Whether it is the one data file of a ROS 2 bag, whose metadata tells its compression."""
    if path.suffix not in (".db3", ".mcap", ".zstd") or not is_bag(path.parent):
        return False
    return list(path.parent.glob(f"*{path.suffix}")) == [path]


def is_folder_of_recordings(path: Path) -> bool:
    """Whether it is a folder that is not itself one recording."""
    return path.is_dir() and not is_bag(path)


def recordings_in(folder: Path, notes: list[str]) -> list[Path]:
    """The folder's recordings, with pour_2 before pour_10.

    Raises:
        NotFound: There are none.
    """
    found = []
    for path in sorted(folder.iterdir(), key=_natural):
        if path.name.startswith((".", "~$")) or is_outcomes(path):
            continue
        if is_bag(path) or (path.is_file() and path.suffix.lower() in SUFFIXES):
            found.append(path)
        elif path.is_dir() and (parts := [part for part in path.iterdir() if is_bag(part)]):
            found += sorted(parts, key=_natural)  # a bag whose recorder was killed, or a day's bags
        elif path.is_dir() or path.suffix.lower() in (".active", ".zstd", ".xlsx", ".mat", ".dat"):
            notes.append(f"{path} was not read.")
    if not found:
        raise NotFound(
            f"{folder} holds no recordings: no ROS 2 bag, and no file that ends in "
            f"{', '.join(SUFFIXES)}. {' '.join(notes[:5])}".strip()
        )
    return found


def outcomes_of(folder: Path) -> Path | None:
    """The table outcomes.csv in the folder, or FOLDER-outcomes.csv beside it."""
    folder = folder.resolve()
    inside = sorted(path for path in folder.iterdir() if is_outcomes(path))
    beside = [folder.parent / f"{folder.name}{mark}outcomes{end}" for mark in "-_" for end in TEXT]
    return next((path for path in [*inside, *beside] if path.is_file()), None)


def is_outcomes(path: Path) -> bool:
    """Whether its name says that it is a table of outcomes."""
    named = re.fullmatch(r"([^.].*[-_ .])?outcomes", path.stem.lower()) is not None
    return named and path.suffix.lower() in TEXT


def _natural(path: Path) -> list[str]:
    return [part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)]
