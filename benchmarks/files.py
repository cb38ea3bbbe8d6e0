"""Reading, writing and recording demonstrations."""

import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pyarrow
import scipy.io
from pyarrow import parquet
from rosbags.highlevel import AnyReader
from timing import Row, best_seconds

from primos_ros.demos import Demonstration, ReadingNote, load_demonstrations
from primos_ros.demos.export import write_demonstrations
from primos_ros.demos.store.data_dir import Store

RECORDER_SECONDS = 5.0


def demonstrations(count: int, samples: int, joints: int) -> list[Demonstration]:
    """Smooth synthetic movements at 500 Hz."""
    random, names = np.random.default_rng(0), [f"joint_{number}" for number in range(joints)]
    bump = np.sin(np.linspace(0, np.pi, samples))[:, None] ** 2
    return [
        Demonstration(np.arange(samples) / 500, (bump * random.normal(size=joints)).round(6), names)
        for _ in range(count)
    ]


def with_loadtxt(files: list[Path]) -> None:
    """The least that reading clean CSV can cost."""
    for file in files:
        np.loadtxt(file, delimiter=",", skiprows=1)


def with_rosbags(files: list[Path]) -> None:
    """The loop that a user of rosbags would write."""
    for file in files:
        with AnyReader([file]) as reader:
            np.array(
                [reader.deserialize(raw, c.msgtype).position for c, _, raw in reader.messages()]
            )


def as_people_save(files: list[Path], folder: Path) -> None:
    """Copies with semicolons and decimal commas, and as `ros2 topic echo --csv` prints."""
    for kind in ("german", "echo"):
        (folder / kind).mkdir()
    for file in files:
        text = file.read_text().replace("e-0,", ",", 1)  # without the mark of our own export
        file.write_text(text)
        (folder / "german" / file.name).write_text(text.replace(",", ";").replace(".", ","))
        header, *lines = (line.partition(",")[2] for line in text.splitlines())
        rows = (f"{1 + n // 500},{n % 500 * 2_000_000},,{header},{q}" for n, q in enumerate(lines))
        (folder / "echo" / file.name).write_text("\n".join(rows))


def run(*command: object) -> None:
    """A Python process, to its end."""
    subprocess.run([sys.executable, *map(str, command)], check=True, capture_output=True)


def measure_files(folder: Path, shape: tuple[int, int, int]) -> Iterable[Row]:
    """The rows for demonstrations of one size."""
    demos, size = demonstrations(*shape), " × ".join(f"{number:,}" for number in shape)
    files = write_demonstrations(demos, folder / "csv")
    as_people_save(files, folder)
    floor = best_seconds(partial(with_loadtxt, files))
    kinds = {"csv": "CSV", "german": "CSV with decimal commas", "echo": "ros2 topic echo"}
    for name, kind in kinds.items():
        seconds = best_seconds(partial(load_demonstrations, folder / name))
        yield Row(f"Read {kind}, {size}", seconds, "np.loadtxt on clean CSV", floor)
    write = partial(write_demonstrations, demos, overwrite=True)
    yield Row(f"Write CSV, {size}", best_seconds(partial(write, folder / "csv")))
    yield Row(f"Write MCAP, {size}", best_seconds(partial(write, folder / "mcap", "mcap")))
    baseline = best_seconds(partial(with_rosbags, sorted((folder / "mcap").iterdir())))
    seconds = best_seconds(partial(load_demonstrations, folder / "mcap"))
    yield Row(f"Read MCAP, {size}", seconds, "a loop over rosbags", baseline)
    store = Store(folder)
    for demo in demos:
        store.add("pours", demo)
    yield Row(f"Load a data set, {size}", best_seconds(partial(store.load, "pours")))


def other_kinds(folder: Path, samples: int) -> dict[str, tuple[Path, Callable[[], object]]]:
    """One movement of 14 joints in each further kind, with its library's bare read."""
    (demo,) = demonstrations(1, samples, 14)
    arrays = {"time": demo.times, "q": demo.positions}
    rows = np.column_stack([demo.times, demo.positions])
    header = ["time", *demo.joint_names]
    write_demonstrations([demo], folder / "lerobot", "lerobot")
    (folder / "lerobot/meta/primos.json").unlink()
    with h5py.File(folder / "a.h5", "w") as file:
        file.update(arrays)
    scipy.io.savemat(folder / "a.mat", arrays, do_compression=True)  # as MATLAB does
    parquet.write_table(pyarrow.table(list(rows.T), header), folder / "a.parquet")
    (folder / "a.json").write_text(json.dumps({key: a.tolist() for key, a in arrays.items()}))
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [header, *rows[: samples // 20].tolist()]:
        sheet.append(row)
    book.save(folder / "a.xlsx")

    def with_h5py(path: Path) -> object:
        with h5py.File(path) as file:
            return [file[key][()] for key in arrays]

    def with_openpyxl(path: Path) -> object:
        with path.open("rb") as file:
            return list(openpyxl.load_workbook(file, read_only=True).active.values)

    readers = {
        "a.h5": with_h5py,
        "a.mat": scipy.io.loadmat,
        "a.parquet": parquet.read_table,
        "a.json": lambda path: json.loads(path.read_bytes()),
        "a.xlsx": with_openpyxl,
        "lerobot": lambda path: parquet.read_table(path / "data/chunk-000/file-000.parquet"),
    }
    return {name: (folder / name, partial(read, folder / name)) for name, read in readers.items()}


def measure_other_kinds(folder: Path) -> Iterable[Row]:
    """Each further kind at three sizes. A workbook gets a twentieth of the rows."""
    warnings.simplefilter("ignore", ReadingNote)
    for samples in (1000, 10_000, 100_000):
        for name, (path, bare) in other_kinds(folder / str(samples), samples).items():
            seconds = best_seconds(partial(load_demonstrations, path), 0.3)
            job = f"Read {name}, {samples:,} × 14"
            yield Row(job, seconds, "its library's bare read", best_seconds(bare, 0.3), "within 2×")


def measure() -> Iterable[Row]:
    """Small and large files, `primos info`, and the recorder's CPU time."""
    from recorder_soak import soak

    with tempfile.TemporaryDirectory() as scratch:
        small = Path(scratch, "small")
        yield from measure_files(small, (20, 1000, 7))
        yield from measure_files(Path(scratch, "large"), (1, 100_000, 14))
        yield from measure_other_kinds(Path(scratch, "kinds"))
        yield Row(
            "`primos info`, 20 CSV files",
            best_seconds(partial(run, "-m", "primos_ros.cli", "info", small / "csv"), 2),
            'python -c "import numpy"',
            best_seconds(partial(run, "-c", "import numpy")),
            "within 5×",
        )
    figures = soak(RECORDER_SECONDS)
    yield Row(
        "Recorder, CPU for each second of 14 joints at 1 kHz",
        figures["recorder_cpu_seconds"] / figures["seconds"],
        "an rclpy subscriber that does nothing",
        figures["idle_subscriber_cpu_seconds"] / figures["seconds"],
        "within 1.2×",
    )
