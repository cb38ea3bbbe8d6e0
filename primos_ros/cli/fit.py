"""`primos fit`: recordings in, a model file out."""

import argparse
from pathlib import Path

from primos_ros.cli.output import Output
from primos_ros.cli.recordings import add_recording_arguments, load_recordings
from primos_ros.demos.numpy_files import is_model
from primos_ros.files import guard_output
from primos_ros.model import PriMo
from primos_ros.model.summary import summary_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add_recording_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL")
    parser.add_argument("--overwrite", action="store_true", help="replace a file that is no model")
    parser.add_argument(
        "--components", type=int, metavar="N", help="length of α (default: chosen from the data)"
    )
    parser.add_argument(
        "--basis", type=int, metavar="N", help="functions a joint (default: 20, more if needed)"
    )
    parser.add_argument("--no-trim", dest="trim", action="store_false", help="keep idle ends")
    parser.add_argument("--no-align", dest="align", action="store_false", help="do not warp time")
    parser.add_argument(
        "--one-style",
        action="store_true",
        help="treat all demonstrations as one style, and allow the movements between them",
    )
    parser.add_argument(
        "--grippers",
        nargs="*",
        metavar="NAME",
        help="the channels that are grippers (default: told by name and values)",
    )
    parser.add_argument("--as-published", action="store_true", help="the thesis to the letter")


def run(arguments: argparse.Namespace) -> Output:
    """Fit and save. A model can be fitted again, but a recording cannot be had back."""
    output = arguments.output
    guard_output(
        output,
        "fit",
        kind="model",
        overwrite=arguments.overwrite,
        is_own=is_model,
        inputs=dict.fromkeys(arguments.paths, "recording"),
    )
    model = PriMo.fit(
        load_recordings(arguments),
        arguments.components,
        arguments.basis,
        trim=arguments.trim,
        align=arguments.align,
        as_published=arguments.as_published,
        one_style=arguments.one_style,
        grippers=arguments.grippers,
    )
    model.save(output)
    summary = model.summary()
    return Output(
        {**summary, "output": str(output)},
        f"{summary_text(summary)}\nWrote {output}",
    )
