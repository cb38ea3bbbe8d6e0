"""JSON: arrays, lists of records, and JSON Lines."""

import json
from pathlib import Path

from primos_ros.demos.loading.options import ReadOptions
from primos_ros.demos.loading.readers.arrays import recordings
from primos_ros.demos.loading.readers.arrays.tree import flatten
from primos_ros.demos.loading.readers.libraries import library
from primos_ros.demos.samples.recording import Recording


def read(path: Path, options: ReadOptions) -> list[Recording]:
    """The recordings in a .json file, or in a .jsonl file with a record on each line."""
    with library("json", "JSON"):
        content = path.read_bytes()
        if path.suffix.lower() == ".json":
            tree = flatten(json.loads(content))
        else:
            tree = flatten([json.loads(line) for line in content.splitlines() if line.strip()])
    return recordings.read(tree, options)
