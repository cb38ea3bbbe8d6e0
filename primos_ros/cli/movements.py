"""`primos movements`: list the movements that were saved by name."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from primos_ros.cli.output import Output
from primos_ros.demos.store.data_dir import default_data_dir
from primos_ros.errors import PrimosError
from primos_ros.experience import SavedMovements


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("--data-dir", type=Path, metavar="DIR", help="default: ~/.ros/primos")


def run(arguments: argparse.Namespace) -> Output:
    """One line a movement. A damaged one is named, and hides no other."""
    saved = SavedMovements(arguments.data_dir or default_data_dir())
    movements: dict[str, dict[str, Any]] = {}
    lines = []
    for name in saved.names():
        try:
            movement = saved.load(name)
        except PrimosError as error:
            movements[name] = {"error": str(error)}
            lines.append(f"{name}: {error}")
            continue
        offset = None if movement.offset is None else movement.offset.tolist()
        movements[name] = {
            "alpha": movement.alpha.tolist(),
            "offset": offset,
            "model_id": movement.model.id,
            "model": str(movement.model_path),
        }
        alpha = f"{np.round(movement.alpha, 3).tolist()}{' + offset' * (offset is not None)}"
        lines.append(f"{name}: α = {alpha} of {movement.model_path}")
    text = "\n".join(lines) or "No movement is saved. `primos learn --save NAME` saves one."
    return Output({"movements": movements}, text)
