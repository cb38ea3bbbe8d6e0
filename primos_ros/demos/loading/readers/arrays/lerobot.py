"""LeRobot data sets, versions 2 and 3: Parquet files, and their description in meta/info.json."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from primos_ros.demos.channels import is_angle
from primos_ros.demos.loading.options import ReadOptions, option
from primos_ros.demos.loading.readers.arrays import parquet, recordings
from primos_ros.demos.loading.readers.arrays.tree import Tree
from primos_ros.demos.loading.readers.libraries import library
from primos_ros.demos.samples.recording import NotARecording, Recording
from primos_ros.errors import InvalidInput
from primos_ros.files import naming

STATE = "observation.state"
OWN_LABELS = "meta/primos.json"


def read(folder: Path, options: ReadOptions, files: list[Path] | None = None) -> list[Recording]:
    """A recording for each episode of the data set, or of some of its `files`."""
    with naming("meta/info.json"), library("json", "a LeRobot description"):
        info = json.loads((folder / "meta/info.json").read_bytes())
        version, features = str(info["codebase_version"]), dict(info["features"])
        names = {key: _names(feature.get("names")) for key, feature in features.items()}
    if not version.startswith(("v2", "v3")):
        raise InvalidInput(f"LeRobot's format {version} is not read. Convert it to v2 or v3.")
    parts = files or sorted((folder / "data").rglob("[!.]*.parquet"))
    if not parts:
        raise NotARecording("The data set has no Parquet files in data/. Download them too.")
    tree = _episodes(parts, features, options)
    if (folder / OWN_LABELS).exists() and not options.arrays:
        return _own(folder, tree, names[STATE], info["fps"])
    for key in list(tree):
        if tree[key].shape[1:] == (len(names.get(key, ())),):
            tree[f"{key}/columns"] = np.array(names[key])
    tree["fps"] = np.asarray(info.get("fps", 0))
    found = recordings.read(tree, options)
    for recording in found:
        recording.part = f"episode_{recording.part:0>3}" if len(found) > 1 else ""
        recording.may_be_normalised = True
    if not files and len(found) < (total := info.get("total_episodes", 0)):
        note = f"Only {len(found)} of the data set's {total} episodes are in its folder."
        found[0].notes = [*found[0].notes, note]
    if not (options.angle_unit or options.ranges):
        _refuse_unit_range(found)
    return found


def _episodes(files: list[Path], features: dict[str, Any], options: ReadOptions) -> Tree:
    """The columns that may matter, with the rows of all files."""
    plain = STATE in features and not (options.arrays or options.joints or options.time_column)
    alone = plain and not any("joint" in key and key.startswith("obs") for key in features)

    def wanted(name: str) -> bool:
        return not alone or name in (STATE, "timestamp", "episode_index", "frame_index")

    trees = []
    for file in files:
        with naming(f"{file.parent.name}/{file.name}"):
            trees.append(parquet.tree_of(file, wanted))
    if len(trees) == 1:
        return trees[0]
    with library("numpy", "one LeRobot data set"):
        return {key: np.concatenate([tree[key] for tree in trees]) for key in trees[0]}


def _names(stated: Any) -> list[str]:
    """LeRobot's programs write a list, a list in a list, or lists in a dictionary."""
    if isinstance(stated, dict):
        numbered = all(isinstance(value, int) for value in stated.values())
        stated = sorted(stated, key=stated.__getitem__) if numbered else list(stated.values())
    if isinstance(stated, list):
        return [name for item in stated for name in _names(item)]
    return [stated] if isinstance(stated, str) else []


def _own(folder: Path, tree: Tree, names: list[str], fps: float) -> list[Recording]:
    """The episodes of an export, with the names and labels that LeRobot has no place for."""
    with naming(OWN_LABELS), library("json", "the labels of an export"):
        labels = json.loads((folder / OWN_LABELS).read_bytes())["episodes"]
        positions = np.asarray(tree[STATE], dtype=float).reshape(-1, len(names))
        whole = Recording(names, positions, tree["frame_index"] / fps, exported=True)
        found = whole.split(tree["episode_index"])
        return [replace(each, **labels[int(each.part)]) for each in found]


def _refuse_unit_range(found: list[Recording]) -> None:
    """Angles that all span exactly -1 to 1, or 0 to 1, were scaled to do so."""
    angular = [at for at, joint in enumerate(found[0].joint_names) if is_angle(joint)]
    if len(angular) < 2 or np.abs(found[0].positions[::16, angular]).max(initial=0) > 1.0001:
        return
    values = np.vstack([recording.positions for recording in found])[:, angular]
    low, high = np.abs(values.min(axis=0)), values.max(axis=0)
    if np.allclose(high, 1, atol=1e-4) and (np.minimum(low, np.abs(low - 1)) < 1e-4).all():
        raise InvalidInput(
            "Every joint goes exactly up to 1, so the values are normalised and no angles. Use "
            f"the data set before its normalisation, or say rad with {option('angle_unit')}."
        )
