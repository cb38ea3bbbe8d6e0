"""Files that are given as recordings and are none. Each is refused for what it is."""

import re
from pathlib import Path

from primos_ros.demos.samples.recording import NotARecording

_PICKLE = (
    "It is a pickle, which is never loaded since it can run any code. If you trust it, load it "
    "yourself and save its arrays with `numpy.savez`."
)
_BY_SUFFIX = {
    **dict.fromkeys((".pkl", ".pickle", ".p", ".pt", ".pth", ".joblib"), _PICKLE),
    **dict.fromkeys((".xls", ".ods", ".numbers"), "Save this spreadsheet as .xlsx or as CSV."),
    ".journal": "It is a recorder's journal, which the recorder recovers when it starts.",
    ".zstd": "It is part of a compressed bag. Give the bag's folder.",
    **dict.fromkeys((".yaml", ".yml", ".urdf", ".xacro"), "It is a description, not a recording."),
}
_BY_START = {
    rb"\x80[\x02-\x05]": _PICKLE,
    rb"version https://git-lfs": "It is a Git LFS pointer. Fetch the data with `git lfs pull`.",
    rb'\{"version": \d+, "kind": "': "It is a rollout log, not a recording.",
    rb'\{\s*"version": \d+,\s*"outcomes"': "It holds a demonstration's labels, not a recording.",
    rb'\{\s*"format": "primos-learning"': "It is a learning checkpoint, not a recording.",
    rb'\{\s*"format": "primos-': "It is another file of this package, not a recording.",
}


def refuse_foreign(path: Path) -> None:
    """Raise NotARecording if the file is known to be something else."""
    if cause := _BY_SUFFIX.get(path.suffix.lower()):
        raise NotARecording(cause)
    with path.open("rb", buffering=0) as file:
        start = file.read(256)
    for pattern, cause in _BY_START.items():
        if re.match(pattern, start):
            raise NotARecording(cause)
