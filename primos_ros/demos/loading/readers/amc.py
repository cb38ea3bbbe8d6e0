"""Acclaim motion capture, as in the CMU database."""

from pathlib import Path

import numpy as np

from primos_ros.demos.loading.options import RADIANS_PER, ReadOptions, option
from primos_ros.demos.loading.readers.tables.table import read_lines
from primos_ros.demos.samples.recording import Messages, Recording
from primos_ros.errors import InvalidInput

CMU_RATE = 120.0
CMU_METRES = 0.0254 / 0.45  # its skeletons give lengths in inches times 0.45
TRANSLATIONS = ("root0", "root1", "root2")


def read(path: Path, options: ReadOptions) -> list[Recording]:
    """One channel for each degree of freedom, named by bone and number: `rfemur0`."""
    frames: dict[int, dict[str, float]] = {}
    channels: dict[str, float] = {}
    unit = "deg"
    for number, line in enumerate(read_lines(path), start=1):
        bone, *values = line.split() or ["#"]
        try:
            if bone.upper() == ":RADIANS":
                unit = "rad"
            elif bone.isdigit():
                channels = frames.setdefault(int(bone), {})
            elif bone[0] not in "#:":
                channels.update({f"{bone}{n}": float(value) for n, value in enumerate(values)})
        except ValueError as error:
            raise InvalidInput(f"Line {number} is no bone with its angles ({error}).") from error
    messages = Messages()
    for frame, channels in frames.items():
        time = frame / (options.rate or CMU_RATE)
        messages.add(list(channels), list(channels.values()), time, time)
    recording = messages.recording()
    moves = np.isin(recording.joint_names, TRANSLATIONS)
    recording.positions *= np.where(moves, CMU_METRES, RADIANS_PER[unit])
    recording.known_units = frozenset(recording.joint_names)
    recording.notes.append("root0 to root2 are translations, converted to m by CMU's scale.")
    if options.rate is None:
        recording.notes.append(
            f"AMC states no frame rate; CMU's usual 120 Hz was taken. {option('rate')} sets it."
        )
    return [recording]
