"""HDF5. The layouts of ALOHA and robomimic are known, and any other is a tree of arrays."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from primos_ros.demos.loading.options import ReadOptions, option
from primos_ros.demos.loading.readers.arrays import choice, details, recordings
from primos_ros.demos.loading.readers.arrays.tree import Tree, flatten, join
from primos_ros.demos.loading.readers.column_names import label_of
from primos_ros.demos.loading.readers.libraries import library
from primos_ros.demos.samples.recording import Recording

ALOHA_RATE = 50.0
ROBOMIMIC_RATE = 20.0
_ALOHA_ARM = (
    "waist",
    "shoulder",
    "elbow",
    "forearm_roll",
    "wrist_angle",
    "wrist_rotate",
    "gripper",
)
_ALOHA_JOINTS = np.array([f"{side}_{joint}" for side in ("left", "right") for joint in _ALOHA_ARM])
_WANTED_ATTRIBUTES = {
    *details.JOINT_NAMES,
    *details.COLUMN_NAMES,
    *details.RATES,
    *details.UNITS,
    "dt",
}
# Isaac Lab's observations are relative to a default pose, and its states are not.
_ISAAC_JOINTS = "states/articulation/robot/joint_position"
_ROBOMIMIC_JOINTS = re.compile(r"(robot\d_)?joint_(pos|positions?|states)")
_ROBOMIMIC_GRIPPERS = re.compile(r"(robot\d_)?gripper_(q?pos|position|states)")


class _Dataset:
    """An array that stays on disk until it is used. h5py's own class is slow to tell its shape."""

    def __init__(self, identifier: Any) -> None:
        self._identifier = identifier
        self.shape, self.dtype = identifier.shape or (), identifier.dtype
        self.ndim, self.size = len(self.shape), 1
        for length in self.shape:
            self.size *= length

    def __getitem__(self, index: Any) -> Any:
        import h5py

        if index is not ... or self.dtype.kind not in "fiu":
            return h5py.Dataset(self._identifier)[index]
        values = np.empty(self.shape, self.dtype)
        self._identifier.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
        return values


def read(path: Path, options: ReadOptions) -> list[Recording]:
    """The recordings in an HDF5 file."""
    with library("h5py", "an HDF5 file"):
        import h5py

        with h5py.File(path, "r") as file:
            root = file.id
            names = _members(root)
            aloha = "observations" in names and b"observations/qpos" in root
            if aloha or "data" in names:
                found = (_aloha if aloha else _robomimic)(root, options)
                if found:
                    return found
            return recordings.read(_tree(root, depth=32), options)


def _aloha(root: Any, options: ReadOptions) -> list[Recording]:
    tree, key = _tree(root, depth=2), "observations/qpos"
    if options.arrays:
        whole = _tree(root, depth=32)
        (keys, *others) = choice.asked_for(whole, options.arrays)
        if others or keys != [key]:
            return [] if others else _at_usual_rate(whole, keys, options, ALOHA_RATE, "ALOHA")
    qpos = tree[key] = tree[key][...]
    unnamed = details.names_of(tree, key, qpos.shape)[0] is None and len(options.joints or ()) != 14
    # Other robots use this layout too; ALOHA's own has two grippers that go from about 0 to 1.
    if unnamed and qpos.shape[1:] == (14,) and np.abs(qpos[::16, 6::7] - 0.5).max(initial=0) < 0.75:
        tree[f"{key}/joint_names"] = _ALOHA_JOINTS
    return _at_usual_rate(tree, [key], options, ALOHA_RATE, "ALOHA")


def _robomimic(root: Any, options: ReadOptions) -> list[Recording]:
    data = _open(root, "data")
    demos = [name for name in _members(data) if re.fullmatch(r"demo_\d+", name)]
    shared, found = _attributes(data, "") | _attributes(root, ""), []
    if demos and (rate := _control_rate(data)):
        shared["control_freq"] = np.array(rate)
    layout: list[str] | None = None
    for demo in sorted(demos, key=lambda name: int(name[5:])):
        group = _open(data, demo)
        members = _members(group)
        if members != layout:  # the demonstrations of one file are nearly always alike
            layout, (keys, clocks) = members, _robomimic_keys(group, members)
        if options.arrays or not keys:
            tree = _tree(root, depth=32) | shared if demos else {}
            return recordings.read(tree, options) if tree else []
        tree = shared | {key: _Dataset(_open(group, key)) for key in keys + clocks}
        for recording in _at_usual_rate(tree, keys, options, ROBOMIMIC_RATE, "robomimic"):
            recording.part = demo
            found.append(recording)
    return found


def _robomimic_keys(group: Any, members: list[str]) -> tuple[list[str], list[str]]:
    """The paths of one demonstration's joints and grippers, and those of its times."""
    observed = _members(_open(group, "obs")) if "obs" in members else []
    keys = [f"obs/{name}" for name in observed if _ROBOMIMIC_JOINTS.fullmatch(name)]
    if "initial_state" in members and _ISAAC_JOINTS.encode() in group:
        keys = [_ISAAC_JOINTS]
    elif keys:
        keys += [f"obs/{name}" for name in observed if _ROBOMIMIC_GRIPPERS.fullmatch(name)]
    paths = [*members, *(f"obs/{name}" for name in observed)]
    return keys, [path for path in paths if label_of(path.rpartition("/")[2]).is_time]


def _at_usual_rate(
    tree: Tree, keys: list[str], options: ReadOptions, rate: float, layout: str
) -> list[Recording]:
    options = details.with_rate(tree, keys[0], options)
    if options.rate or details.clock_of(tree, keys[0], tree[keys[0]].shape, options):
        return recordings.from_arrays(tree, keys, options)
    found = recordings.from_arrays(tree, keys, replace(options, rate=rate))
    for recording in found:
        recording.notes.append(
            f"It states no times; {layout}'s usual {rate:g} Hz was taken. {option('rate')} sets it."
        )
    return found


def _control_rate(data: Any) -> float:
    """The rate in the description of the simulation, as robosuite or Isaac Lab gives it."""
    import h5py

    with suppress(AttributeError, KeyError, TypeError, ValueError, ZeroDivisionError):
        described = json.loads(h5py.Group(data).attrs["env_args"])
        if steps := described.get("sim_args"):
            return float(1 / (steps["dt"] * steps["decimation"]))
        return float(described["env_kwargs"]["control_freq"])
    return 0.0


def _tree(group: Any, depth: int, path: str = "") -> Tree:
    """The arrays and the telling attributes in a group. Links to other files are not followed."""
    import h5py

    tree = _attributes(group, path)
    for name in _members(group) if depth else ():
        if group.links.get_info(name.encode()).type != h5py.h5l.TYPE_HARD:
            continue
        member, key = _open(group, name), join(path, name)
        if isinstance(member, h5py.h5d.DatasetID):
            tree |= flatten(_Dataset(member), key) | _attributes(member, key)
        else:
            tree |= _tree(member, depth - 1, key)
    return tree


def _attributes(member: Any, path: str) -> Tree:
    import h5py

    names: list[bytes] = []
    h5py.h5a.iterate(member, lambda name: names.append(name))
    wanted = _WANTED_ATTRIBUTES.intersection(name.decode(errors="replace") for name in names)
    if not wanted:
        return {}
    kind = h5py.Dataset if isinstance(member, h5py.h5d.DatasetID) else h5py.Group
    values = {name: np.asarray(kind(member).attrs[name]).tolist() for name in wanted}
    return {join(path, name): np.asarray(value) for name, value in values.items()}


def _members(group: Any) -> list[str]:
    names: list[bytes] = []
    if hasattr(group, "links"):
        group.links.iterate(names.append)
    return [name.decode() for name in names]


def _open(group: Any, name: str) -> Any:
    import h5py

    return h5py.h5o.open(group, name.encode())
