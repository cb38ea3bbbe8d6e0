"""Demonstrations as a LeRobot data set without videos, in its format 3.0 or 2.1."""

import json
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.demonstration import Demonstration
from primos_ros.demos.loading.readers.arrays.lerobot import OWN_LABELS, STATE
from primos_ros.errors import AlreadyExists
from primos_ros.files import naming
from primos_ros.optional import needs

LEROBOT_FORMATS = {"lerobot": "v3.0", "lerobot2": "v2.1"}
TASK = "Perform the demonstrated movement."
CHUNK = 1000  # files in a folder
_V2_DATA = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
_V3_DATA = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
_QUANTILES = (1, 10, 50, 90, 99)

Frames = dict[str, Any]


def write_lerobot(named: Mapping[str, Demonstration], folder: Path, version: str) -> None:
    """Write one episode for each demonstration, all at one whole number of frames a second.

    Raises:
        AlreadyExists: The folder holds something.
        NotFound: The demonstrations have different joints.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise AlreadyExists(f"{folder} exists, and a folder is never replaced. Choose another.")
    demos = list(named.values())
    joints = list(dict.fromkeys(joint for demo in demos for joint in demo.joint_names))
    fps = max(1, round(float(np.median([(len(d.times) - 1) / d.duration for d in demos]))))
    episodes: list[Frames] = []
    for number, demo in enumerate(demos):
        first = int(episodes[-1]["index"][-1]) + 1 if episodes else 0
        episodes.append(_frames(_resampled(demo.with_joints(joints), fps), fps, number, first))
    labels = [{"part": n, "outcomes": d.outcomes, "context": d.context} for n, d in named.items()]
    with naming(folder), needs("pyarrow", "Writing a LeRobot data set"):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=folder.resolve().parent) as scratch:
            root = Path(scratch, "set")
            (root / "meta").mkdir(parents=True)
            info = _info(episodes, joints, fps, version)
            info |= (_write_v2 if version.startswith("v2") else _write_v3)(root, episodes)
            _write_json(root / "meta/info.json", info)
            _write_json(root / "meta/stats.json", _statistics(_joined(episodes)))
            _write_json(root / OWN_LABELS, {"version": 1, "episodes": labels})
            folder.mkdir(exist_ok=True)
            for part in ("data", "meta"):
                (root / part).rename(folder / part)


def _resampled(demo: Demonstration, fps: int) -> Array:
    times = demo.times - demo.times[0]
    if np.allclose(times, np.arange(len(times)) / fps, rtol=0, atol=1e-5):
        return demo.positions
    grid = np.arange(max(1, int(np.ceil(demo.duration * fps - 1e-6))) + 1) / fps
    return np.column_stack([np.interp(grid, times, series) for series in demo.positions.T])


def _frames(positions: Array, fps: int, episode: int, first: int) -> Frames:
    frame = np.arange(len(positions))
    return {
        STATE: positions,
        "action": np.vstack([positions[1:], positions[-1:]]),  # the pose to go to next
        "timestamp": (frame / fps).astype(np.float32),
        "frame_index": frame,
        "episode_index": np.full_like(frame, episode),
        "index": first + frame,
        "task_index": np.zeros_like(frame),
    }


def _info(episodes: list[Frames], joints: list[str], fps: int, version: str) -> dict[str, Any]:
    features = {
        key: {
            "dtype": values.dtype.name,
            "shape": list(values.shape[1:] or [1]),
            "names": joints if values.ndim == 2 else None,
        }
        for key, values in episodes[0].items()
    }
    return {
        "codebase_version": version,
        "robot_type": None,
        "total_episodes": len(episodes),
        "total_frames": sum(len(episode[STATE]) for episode in episodes),
        "total_tasks": 1,
        "chunks_size": CHUNK,
        "fps": fps,
        "splits": {"train": f"0:{len(episodes)}"},
        "video_path": None,
        "features": features,
    }


def _write_v2(root: Path, episodes: list[Frames]) -> dict[str, Any]:
    """Write the files of format 2.1, and return its fields of info.json."""
    for number, frames in enumerate(episodes):
        path = _V2_DATA.format(episode_chunk=number // CHUNK, episode_index=number)
        _write_parquet(root / path, frames)
    numbered = list(enumerate(episodes))
    lines: dict[str, list[dict[str, Any]]] = {
        "tasks": [{"task_index": 0, "task": TASK}],
        "episodes": [
            {"episode_index": n, "tasks": [TASK], "length": len(e[STATE])} for n, e in numbered
        ],
        "episodes_stats": [{"episode_index": n, "stats": _statistics(e)} for n, e in numbered],
    }
    for name, records in lines.items():
        (root / f"meta/{name}.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in records))
    return {"data_path": _V2_DATA, "total_videos": 0, "total_chunks": -(-len(episodes) // CHUNK)}


def _write_v3(root: Path, episodes: list[Frames]) -> dict[str, Any]:
    """Write the files of format 3.0, and return its fields of info.json."""
    _write_parquet(root / _V3_DATA.format(chunk_index=0, file_index=0), _joined(episodes))
    rows = [
        {
            "episode_index": number,
            "tasks": [TASK],
            "length": len(frames[STATE]),
            "dataset_from_index": int(frames["index"][0]),
            "dataset_to_index": int(frames["index"][-1]) + 1,
            **{
                f"{at}/{kind}_index": 0
                for at in ("data", "meta/episodes")
                for kind in ("chunk", "file")
            },
            **{
                f"stats/{key}/{name}": value
                for key, statistics in _statistics(frames).items()
                for name, value in statistics.items()
            },
        }
        for number, frames in enumerate(episodes)
    ]
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    _write_parquet(root / "meta/episodes/chunk-000/file-000.parquet", columns)
    # LeRobot looks tasks up in the index of a pandas table.
    described = [("task_index", "int64", "int64"), ("task", "unicode", "object")]
    pandas = {
        "index_columns": ["task"],
        "column_indexes": [],
        "columns": [
            {"name": n, "field_name": n, "pandas_type": p, "numpy_type": k, "metadata": None}
            for n, p, k in described
        ],
    }
    tasks = {"task_index": [0], "task": [TASK]}
    _write_parquet(root / "meta/tasks.parquet", tasks, {"pandas": json.dumps(pandas)})
    return {"data_path": _V3_DATA, "data_files_size_in_mb": 100, "video_files_size_in_mb": 200}


def _joined(episodes: list[Frames]) -> Frames:
    return {key: np.concatenate([episode[key] for episode in episodes]) for key in episodes[0]}


def _statistics(frames: Frames) -> dict[str, dict[str, Any]]:
    statistics = {}
    for key, column in frames.items():
        values = column.reshape(len(column), -1).astype(float)
        figures = {name: getattr(values, name)(axis=0) for name in ("min", "max", "mean", "std")}
        quantiles = np.percentile(values, _QUANTILES, axis=0)
        figures |= {f"q{q:02d}": row for q, row in zip(_QUANTILES, quantiles, strict=True)}
        statistics[key] = {n: row.tolist() for n, row in figures.items()} | {"count": [len(values)]}
    return statistics


def _write_parquet(path: Path, columns: Frames, metadata: dict[str, str] | None = None) -> None:
    import pyarrow
    from pyarrow import parquet

    def column(values: Any) -> Any:
        if getattr(values, "ndim", 1) == 1:
            return values
        if values.shape[1] == 1:  # LeRobot keeps a feature of one number without a list
            return values[:, 0]
        return pyarrow.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])

    path.parent.mkdir(parents=True, exist_ok=True)
    table = pyarrow.table({key: column(each) for key, each in columns.items()}, metadata=metadata)
    parquet.write_table(table, path)


def _write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n")
