"""From a file's arrays to recordings."""

from dataclasses import replace

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.channels import is_gripper
from primos_ros.demos.loading.options import ReadOptions, option
from primos_ros.demos.loading.readers import clocks, unnamed
from primos_ros.demos.loading.readers.arrays import choice, details
from primos_ros.demos.loading.readers.arrays.tree import (
    Tree,
    find,
    is_text,
    is_vector,
    leaf,
    listing,
    numbers,
    takes_in,
    texts,
    whole,
)
from primos_ros.demos.loading.readers.column_names import labels_of
from primos_ros.demos.loading.readers.columns import joint_columns, recording_of
from primos_ros.demos.samples.extremes import side_by_side
from primos_ros.demos.samples.recording import Messages, NotARecording, Recording
from primos_ros.errors import InvalidInput

MAX_JOINTS = 1000


def read(tree: Tree, options: ReadOptions, *, any_name: bool = False) -> list[Recording]:
    """The recordings among a file's arrays. `any_name` is as for `choice.evident`."""
    if options.joints and not options.arrays:
        named = [find(tree, word) for word in options.joints]
        if all(named) and any(
            tree[keys[0]].ndim > 1 and not is_vector(tree[keys[0]]) for keys in named
        ):
            found = read(tree, replace(options, arrays=options.joints, joints=None))
            return [replace(recording, selected=True) for recording in found]
    takes = takes_in(tree)
    if options.arrays:  # they may name some takes only
        takes = {take: own for take, own in takes.items() if find(own, options.arrays[0])} or {
            "": tree
        }
    recordings = []
    for take, own in takes.items():
        groups = (
            choice.asked_for(own, options.arrays)
            if options.arrays
            else choice.evident(own, any_name=any_name)
        )
        for keys in groups or [[]]:
            found = from_arrays(own, keys, options) if keys else _from_columns(own, options)
            prefix = [take * (len(takes) > 1), keys[0].replace("/", "_") if len(groups) > 1 else ""]
            for recording in found:
                recording.part = "_".join(filter(None, [*prefix, recording.part]))
            recordings += found
    return recordings


def from_arrays(tree: Tree, keys: list[str], options: ReadOptions) -> list[Recording]:
    """The recordings in arrays that stand side by side: one, or n if they are (n, T, d)."""
    options = details.with_rate(tree, keys[0], options)
    blocks = [numbers(tree, key) for key in keys]
    if blocks[0].ndim < 3:
        return details.split(tree, _recording(tree, keys, blocks, None, options))
    return [
        replace(_recording(tree, keys, list(take), number, options), part=f"{number:02d}")
        for number, take in enumerate(zip(*blocks, strict=False))
    ]


def _recording(
    tree: Tree, keys: list[str], blocks: list[Array], take: int | None, options: ReadOptions
) -> Recording:
    notes: list[str] = []
    clock = details.clock_of(tree, keys[0], blocks[0].shape, options)
    ticks = [details.ticks(tree, key, take) for key in clock]
    names, are_columns = details.names_of(tree, keys[0], blocks[0].shape)
    blocks = [_upright(block, ticks, names) for block in blocks]
    if len({len(each) for each in [*blocks, *ticks]}) > 1:
        raise InvalidInput(f"The lengths of {listing({k: tree[k] for k in keys + clock})} differ.")
    if names is not None and names.ndim == 2:
        blocks[0], names = details.in_order_of_first_row(blocks[0], names), names[0]
    values = blocks[0] if len(blocks) == 1 else np.hstack(blocks)
    labels = [details.time_label(tree, key) for key in clock]
    further = [name for pair in zip(keys[1:], blocks[1:], strict=True) for name in _names(*pair)]
    if names is None and is_vector(tree[keys[0]]) and len(keys) > 1:
        names = np.array(_names(keys[0], blocks[0]))
    if names is None:
        only_joints = choice.is_called_joints(keys[0]) and options.rate and not options.time_column
        times = (
            clocks.times_from(ticks, labels, len(values), options, notes)
            if ticks or only_joints
            else None
        )
        recording = unnamed.recording(values, times, options, notes, further)
    else:
        header = [*names.tolist(), *further]
        columns = dict(enumerate(labels_of(header)))
        inner = [] if ticks else clocks.time_columns(header, list(columns.values()), (), options)
        if are_columns or options.time_column or inner == [0]:
            ticks, labels = (
                ticks + [values[:, at] for at in inner],
                labels + [columns.pop(at) for at in inner],
            )
        times = clocks.times_from(ticks, labels, len(values), options, notes)
        chosen = (
            joint_columns(columns, options, notes, tell_all=True)
            if are_columns
            else {at: header[at] for at in columns}
        )
        values = (
            values if list(chosen) == list(range(len(header))) else values.take(list(chosen), 1)
        )
        recording = (
            recording_of(chosen, columns, values, times, notes)
            if are_columns
            else Recording(list(chosen.values()), values, times, notes=notes)
        )
    return details.in_radians(tree, keys[0], recording)


def _upright(block: Array, ticks: list[Array], names: Array | None) -> Array:
    """As (samples, joints), where the times or the names tell which axis is which."""
    block = block.reshape(-1, 1) if is_vector(block) else block
    if block.ndim != 2:
        raise InvalidInput(f"An array of shape {block.shape} is no table of joint positions.")
    samples, width = block.shape
    if ticks:
        block = block.T if samples != len(ticks[0]) == width else block
    elif names is not None:
        block = block.T if width != names.shape[-1] == samples else block
    elif width > samples:
        raise InvalidInput(f"Its shape {block.shape} is not (samples, joints). Transpose it.")
    if block.shape[1] > MAX_JOINTS:
        raise InvalidInput(f"Its shape {block.shape} would give more than {MAX_JOINTS} joints.")
    return block


def _names(key: str, block: Array) -> list[str]:
    """Names for the columns of an array that stands beside others."""
    name = leaf(key).joint_name
    if is_gripper(name):
        name = name.removesuffix("_qpos")
    elif block.shape[1] > 1 and leaf(key).core in ("", "q", "qpos", "joint", "joints"):
        name = key.replace("/", "_")  # such as left/q beside right/q
    return [name] if block.shape[1] == 1 else [f"{name}_{n + 1}" for n in range(block.shape[1])]


def _from_columns(tree: Tree, options: ReadOptions) -> list[Recording]:
    """Arrays of one dimension are read as a table's columns."""
    notes: list[str] = []
    vectors = [key for key in tree if is_vector(tree[key])]
    length = max((tree[key].size for key in vectors), default=0)
    clock = details.clock_of(tree, "", (length,), options) if vectors else []
    keys = [key for key in vectors if tree[key].size == length and key not in clock]
    if any(
        leaf(key).is_joint and tree[key].size != length for key in vectors if not is_text(tree[key])
    ):
        raise InvalidInput(f"The lengths of {listing({key: tree[key] for key in vectors})} differ.")
    joint = next(
        (k for k in keys if is_text(tree[k]) and leaf(k).words in ("joint", "name", "joint name")),
        None,
    )
    keys = [key for key in keys if not is_text(tree[key]) or (leaf(key).is_joint and key != joint)]
    keys = [k for k in keys if "/" not in k or not whole(k.rpartition("/")[0]).is_other_quantity]
    keys = [key for key in keys if not whole(key).is_commanded or is_gripper(key)] or keys
    short = [key.rpartition("/")[2] for key in keys]
    columns = dict(enumerate(labels_of(short if len(set(short)) == len(short) else keys)))
    likely = any(label.is_joint or label.is_body_part for label in columns.values())
    tables = any(array.ndim > 1 and not is_vector(array) for array in tree.values())
    if not keys or ((tables or not clock) and not likely and not options.joints):
        raise NotARecording(
            f"No array is evidently one of joint positions. Name it with {option('arrays')}. "
            f"Its arrays: {listing(tree)}."
        )
    chosen = joint_columns(columns, replace(options, joints=None) if joint else options, notes)
    options = details.with_rate(tree, keys[0], options)
    ticks = [details.ticks(tree, key, None) for key in clock]
    times = clocks.times_from(
        ticks, [details.time_label(tree, k) for k in clock], length, options, notes
    )
    values = side_by_side([numbers(tree, keys[at]).ravel() for at in chosen])
    recording = recording_of(chosen, columns, values, times, notes)
    recordings = details.split(tree, details.in_radians(tree, "", recording))
    if joint is None or len(chosen) > 1 or len(recordings) > 1:
        return recordings
    messages = Messages()  # a row for each joint and time
    for name, row, time in zip(
        texts(tree, joint).ravel().tolist(), recording.positions, times, strict=True
    ):
        messages.add([name], row, time, time)
    return [replace(messages.recording(), notes=notes)]
