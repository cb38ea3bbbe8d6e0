"""Which files of a folder are recordings, and where its outcomes are."""

import re
from pathlib import Path

from primos_ros.errors import NotFound

TEXT = (".csv", ".tsv", ".txt")
BAGS = (".bag", ".db3", ".mcap")
NUMPY = (".npy", ".npz")
HDF5 = (".h5", ".hdf5", ".hdf")
EXCEL = (".xlsx", ".xlsm")
JSON = (".json", ".jsonl", ".ndjson")
# Beside recordings of another kind, these are as likely to hold settings, notes or results.
GENERAL = (*HDF5, *EXCEL, *JSON, ".mat", ".parquet")
SUFFIXES = (*TEXT, *BAGS, *NUMPY, ".amc", *GENERAL)
_UNREAD = (".active", ".zstd", ".dat", ".xls", ".ods", ".pkl", ".pickle", ".pt")


def is_bag(path: Path) -> bool:
    """Whether it is a bag's file or a ROS 2 bag's folder."""
    return (path / "metadata.yaml").is_file() if path.is_dir() else path.suffix.lower() in BAGS


def is_only_part(path: Path) -> bool:
    """Whether it is the one data file of a ROS 2 bag, whose metadata tells its compression."""
    if path.suffix not in (".db3", ".mcap", ".zstd") or not is_bag(path.parent):
        return False
    return list(path.parent.glob(f"*{path.suffix}")) == [path]


def is_lerobot(path: Path) -> bool:
    """Whether it is the folder of a LeRobot data set."""
    return (path / "meta" / "info.json").is_file()


def lerobot_around(path: Path) -> Path | None:
    """The LeRobot data set in whose data/chunk-000/ the file lies."""
    above = path.absolute().parents
    inside = len(above) > 2 and above[1].name == "data" and is_lerobot(above[2])
    return above[2] if inside else None


def is_folder_of_recordings(path: Path) -> bool:
    """Whether it is a folder that is not itself one bag or data set."""
    return path.is_dir() and not is_bag(path) and not is_lerobot(path)


def recordings_in(folder: Path, notes: list[str]) -> list[Path]:
    """The folder's recordings, with pour_2 before pour_10.

    Raises:
        NotFound: There are none.
    """
    found = []
    paths = sorted(folder.iterdir(), key=_natural)
    originals = {path.stem for path in paths if path.suffix.lower() in (*TEXT[:2], *BAGS, *NUMPY)}
    for path in paths:
        suffix = path.suffix.lower()
        if path.name.startswith((".", "~$")) or is_outcomes(path) or ".labels.json" in path.name:
            continue
        if suffix in GENERAL and path.stem in originals:
            notes.append(f"{path} was not read, since a recording has the same name.")
        elif (suffix in SUFFIXES and path.is_file()) or is_bag(path) or is_lerobot(path):
            found.append(path)
        elif path.is_dir() and (parts := [part for part in path.iterdir() if is_bag(part)]):
            found += sorted(parts, key=_natural)  # a bag whose recorder was killed, or a day's bags
        elif path.is_dir() or suffix in _UNREAD:
            pickle = ": pickles are never loaded" * suffix.startswith(".p")
            notes.append(f"{path} was not read{pickle}.")
    if not found:
        raise NotFound(
            f"{folder} holds no recordings: no ROS 2 bag, no LeRobot data set, and no file that "
            f"ends in {', '.join(SUFFIXES)}. {' '.join(notes[:5])}".strip()
        )
    return found


def outcomes_of(folder: Path) -> Path | None:
    """The table outcomes.csv in the folder, or FOLDER-outcomes.csv beside it."""
    folder = folder.resolve()
    inside = sorted(path for path in folder.iterdir() if is_outcomes(path))
    ends = (*TEXT, *EXCEL)
    beside = [folder.parent / f"{folder.name}{mark}outcomes{end}" for mark in "-_" for end in ends]
    return next((path for path in [*inside, *beside] if path.is_file()), None)


def is_outcomes(path: Path) -> bool:
    """Whether its name says that it is a table of outcomes."""
    named = re.fullmatch(r"([^.~].*[-_ .])?outcomes", path.stem.lower()) is not None
    return named and path.suffix.lower() in (*TEXT, *EXCEL)


def _natural(path: Path) -> list[str]:
    return [part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)]
