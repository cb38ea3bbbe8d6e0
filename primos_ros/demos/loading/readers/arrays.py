"""NumPy's .npy and .npz."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from primos_ros.arrays import Array
from primos_ros.demos.loading.options import RADIANS_PER, ReadOptions
from primos_ros.demos.loading.readers import clocks
from primos_ros.demos.loading.readers.tables.column_names import Label
from primos_ros.demos.samples.recording import NotARecording, Recording
from primos_ros.errors import InvalidInput

NAME_KEYS = ("joint_names", "names", "name", "joints", "channels", "columns")


def read(arrays: dict[str, NDArray[Any]], options: ReadOptions) -> list[Recording]:
    """One recording for each (T, d) array of positions, and n for an (n, T, d) one."""
    labels = {key: Label.parse(key) for key in arrays}
    numeric = {key: a.astype(float) for key, a in arrays.items() if a.dtype.kind in "fiu"}
    time_key = options.time_column or next((key for key in numeric if labels[key].is_time), "?")
    texts = [arrays[key] for key in NAME_KEYS if key in arrays and arrays[key].dtype.kind in "SU"]
    names = texts[0].astype(str).ravel().tolist() if texts else None
    keys = [
        key
        for key, values in numeric.items()
        if values.ndim in (2, 3) and key != time_key and not (key and _is_other(labels[key]))
    ]
    keys = [key for key in keys if labels[key].is_position or key == "q"] or keys
    if not keys:
        raise NotARecording("It holds no array of shape (samples, joints).")
    recordings = []
    for key in keys:
        for part, values, times in _takes(numeric[key], numeric.get(time_key)):
            recording = _recording(values, times, labels.get(time_key), names, options)
            recording.part = "_".join(filter(None, [key if len(keys) > 1 else "", part]))
            if labels[key].unit in RADIANS_PER:
                recording.positions *= RADIANS_PER[labels[key].unit]
                recording.known_units = frozenset(recording.joint_names)
            recordings.append(recording)
    return recordings


def _is_other(label: Label) -> bool:
    return label.is_other and not label.is_take


def _takes(values: Array, times: Array | None) -> Iterator[tuple[str, Array, Array | None]]:
    if values.ndim == 2:
        yield "", values, times
        return
    for index, take in enumerate(values):
        own = times is not None and times.shape == values.shape[:2]
        yield f"{index:02d}", take, times[index] if times is not None and own else times


def _recording(
    values: Array,
    times: Array | None,
    time_label: Label | None,
    names: list[str] | None,
    options: ReadOptions,
) -> Recording:
    samples, width = values.shape
    if times is not None and times.size == width != samples:
        values, samples, width = values.T, width, samples
    if times is None and names is None:
        if not 0 < width <= samples:
            raise InvalidInput(f"Its shape {values.shape} is not (samples, joints). Transpose it.")
        return clocks.from_bare_columns(values, options)
    notes: list[str] = []
    if times is None and names and Label.parse(names[0]).is_time and len(names) == width:
        times, time_label = values[:, 0], Label.parse(names[0])
        values, names, width = values[:, 1:], names[1:], width - 1
    if times is None or time_label is None:
        times = clocks.times_at_rate(samples, options)
    else:
        times = clocks.to_seconds(times.ravel(), time_label.unit, options, notes)
    names = names or clocks.unnamed_joints(width, options, notes)
    if (len(times), len(names)) != values.shape:
        raise InvalidInput(
            f"{len(times)} times and {len(names)} joint names do not fit the shape {values.shape}."
        )
    return Recording(names, values, times, notes=notes)
