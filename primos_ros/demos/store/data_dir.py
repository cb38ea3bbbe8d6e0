"""Named data sets and models inside one folder, which no name can leave."""

import fcntl
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from primos_ros.demos.demonstration import Demonstration
from primos_ros.demos.samples.angles import on_one_turn
from primos_ros.demos.store import demonstration_files
from primos_ros.demos.store.demonstration_files import Entry
from primos_ros.errors import InvalidInput, NotFound
from primos_ros.files import naming

MAX_NAME = 64
MAX_DEMONSTRATIONS = 9999


def default_data_dir() -> Path:
    """`primos` in ROS_HOME, which is ~/.ros unless set."""
    return Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser() / "primos"


def checked_name(kind: str, name: str) -> str:
    """The name, if it is safe as a file name.

    Raises:
        InvalidInput: It is not.
    """
    if len(name) > MAX_NAME or len(name.encode(errors="replace")) > 2 * MAX_NAME:
        raise InvalidInput(f"The name of a {kind} has at most {MAX_NAME} characters.")
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise InvalidInput(
            f"{name!r} cannot name a {kind}. Use letters, digits, '_', '-' and '.', and start "
            "with a letter or digit. Give a name, not a path."
        )
    return name


class Store:
    """The content of a `data_dir`: datasets/NAME/demo_0001.npz ..., models/NAME.npz and logs/."""

    def __init__(self, data_dir: str | os.PathLike[str]) -> None:
        self.data_dir = Path(data_dir).expanduser()
        self.log_dir = self.data_dir / "logs"
        self.journal_dir = self.data_dir / "journals"
        self.damaged_dir = self.data_dir / "damaged"

    @property
    def rollout_log_path(self) -> Path:
        """Where the rollout log is, or will be."""
        return self.log_dir / "rollouts.jsonl"

    def model_path(self, name: str) -> Path:
        """Where the model of that name is, or will be."""
        return self.data_dir / "models" / f"{checked_name('model', name)}.npz"

    def model_names(self) -> list[str]:
        """The stored models."""
        return sorted(path.stem for path in self.data_dir.glob("models/[!.]*.npz"))

    def dataset_dir(self, dataset: str) -> Path:
        """The folder of a data set, which `load_demonstrations` reads too."""
        return self.data_dir / "datasets" / checked_name("data set", dataset)

    def datasets(self) -> list[str]:
        """The data sets that hold a demonstration."""
        return sorted({path.parent.name for path in self.data_dir.glob("datasets/*/[!.]*.npz")})

    def entries(self, dataset: str) -> list[Entry]:
        """All demonstrations of a data set, also excluded and damaged ones, without samples.

        Raises:
            NotFound: There is no such data set.
        """
        paths = self._paths(dataset)
        if not paths:
            raise NotFound.among("data set", dataset, self.datasets())
        return [demonstration_files.read_entry(path) for path in paths]

    def entry(self, dataset: str, name: str) -> Entry:
        """One demonstration without its samples. Raises as `entries` does."""
        if not self._path(dataset, name).exists():
            names = [entry.name for entry in self.entries(dataset)]
            raise NotFound.among(f"demonstration in {dataset!r}", name, names)
        return demonstration_files.read_entry(self._path(dataset, name))

    def count(self, dataset: str) -> int:
        """How many demonstrations a data set holds, also excluded and damaged ones."""
        return len(self._paths(dataset))

    def load(self, dataset: str) -> list[Demonstration]:
        """The demonstrations that are not excluded.

        Raises:
            NotFound: There is no such data set.
            InvalidInput: One of them is damaged, newer than this package, or has a hole.
        """
        folder = self.dataset_dir(dataset)
        used = [entry for entry in self.entries(dataset) if not entry.excluded]
        return on_one_turn([demonstration_files.read(folder / f"{e.name}.npz", e) for e in used])

    def add(
        self, dataset: str, demo: Demonstration, notes: Sequence[str] = (), excluded: bool = False
    ) -> str:
        """Store a demonstration under the next free name, which is returned.

        Raises:
            InvalidInput: The data set is full.
            StorageError: The disk refused.
        """
        with self._locked(dataset) as folder:
            name = self.next_name(dataset)
            demonstration_files.write(folder / f"{name}.npz", demo, notes, excluded=excluded)
        return name

    def next_name(self, dataset: str) -> str:
        """The name after the last one, counting labels that a deleted file left behind."""
        files = self.dataset_dir(dataset).glob("demo_[0-9][0-9][0-9][0-9].*")
        number = 1 + max((int(path.name[5:9]) for path in files), default=0)
        if number > MAX_DEMONSTRATIONS:
            raise InvalidInput(
                f"A data set holds at most {MAX_DEMONSTRATIONS} demonstrations. Start a new one."
            )
        return f"demo_{number:04d}"

    def relabel(
        self,
        dataset: str,
        name: str,
        *,
        outcomes: Mapping[str, float] | None = None,
        context: Mapping[str, float] | None = None,
        excluded: bool | None = None,
    ) -> Entry:
        """Change outcomes or context (NaN removes a value), or whether fits use a demonstration.

        The recording, with the labels that it was stored with, stays untouched.
        """
        path = self._path(dataset, self.entry(dataset, name).name)
        with self._locked(dataset):
            demonstration_files.relabel(path, outcomes or {}, context or {}, excluded)
        return demonstration_files.read_entry(path)

    def _path(self, dataset: str, name: str) -> Path:
        return self.dataset_dir(dataset) / f"{checked_name('demonstration', name)}.npz"

    def _paths(self, dataset: str) -> list[Path]:
        return sorted(self.dataset_dir(dataset).glob("[!.]*.npz"))

    @contextmanager
    def _locked(self, dataset: str) -> Iterator[Path]:
        """Keep out other processes, such as a second arm's recorder."""
        folder = self.dataset_dir(dataset)
        with naming(folder):
            folder.mkdir(parents=True, exist_ok=True)
            lock = (folder / ".lock").open("w")
        with lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield folder
