"""`primos info`: what a model or some recordings hold."""

import argparse
from typing import Any

import numpy as np

from primos_ros.cli.output import Output
from primos_ros.cli.recordings import add_recording_arguments, load_with_notes
from primos_ros.demos import Demonstration
from primos_ros.demos.channels import is_gripper
from primos_ros.demos.numpy_files import is_model
from primos_ros.demos.samples.merging import STILL_RADIANS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add_recording_arguments(parser)


def run(arguments: argparse.Namespace) -> Output:
    """Describe a model, or else demonstrations."""
    if len(arguments.paths) == 1 and is_model(arguments.paths[0]):
        from primos_ros.model import PriMo
        from primos_ros.model.summary import summary_text

        summary = PriMo.load(arguments.paths[0]).summary()
        return Output({"kind": "model", **summary}, summary_text(summary))
    demos, notes = load_with_notes(arguments)
    ranges = _ranges(demos)
    described = [_describe(demo) for demo in demos]
    data = {
        "kind": "demonstrations",
        "demonstrations": described,
        "joint_names": list(ranges),
        "ranges": ranges,
        "notes": notes,
    }
    width = max(len(name) for name in [*ranges, *(demo.name for demo in demos)])
    lines = [f"{len(demos)} demonstration{'s' * (len(demos) > 1)}:"]
    for demo in described:
        outcomes = "".join(f"  {name}={value:g}" for name, value in demo["outcomes"].items())
        if context := " ".join(f"{name}={value:g}" for name, value in demo["context"].items()):
            outcomes += f"  (context: {context})"
        lines.append(
            f"  {demo['name']:<{width}} {demo['duration']:7.2f} s {demo['samples']:7d} samples "
            f"{demo['rate']:6.0f} Hz {len(demo['joint_names']):3d} joints{outcomes}"
        )
    lines.append("Joints, and their range in rad:")
    for joint, (low, high) in ranges.items():
        still = "  never moves; --drop-still leaves it out" if high - low < STILL_RADIANS else ""
        unit = "  a gripper, in its own unit" * is_gripper(joint)
        lines.append(f"  {joint:<{width}} {low:7.3f} to {high:6.3f}{unit}{still}")
    return Output(data, "\n".join(lines + [f"Note: {note}" for note in notes]))


def _describe(demo: Demonstration) -> dict[str, Any]:
    return {
        "name": demo.name,
        "joint_names": list(demo.joint_names),
        "samples": len(demo.times),
        "duration": demo.duration,
        "rate": (len(demo.times) - 1) / demo.duration,
        "outcomes": demo.outcomes,
        "context": demo.context,
    }


def _ranges(demos: list[Demonstration]) -> dict[str, tuple[float, float]]:
    ranges: dict[str, tuple[float, float]] = {}
    for demo in demos:
        for joint, series in zip(demo.joint_names, demo.positions.T, strict=True):
            values = np.append(series, ranges.get(joint, ()))
            ranges[joint] = float(values.min()), float(values.max())
    return ranges
