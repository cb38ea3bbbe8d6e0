"""`primos report`: a model as one HTML page."""

import argparse
from pathlib import Path

from primos_ros.cli.decode import refuse_replacing
from primos_ros.cli.output import Output
from primos_ros.files import atomic_write
from primos_ros.model import PriMo
from primos_ros.studies.report import report_html


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.html")


def run(arguments: argparse.Namespace) -> Output:
    """Write the page."""
    model = PriMo.load(arguments.model)
    refuse_replacing(arguments.model, arguments.output)
    page = report_html(model)
    with atomic_write(arguments.output, overwrite=True) as file:
        file.write(page.encode())
    return Output(
        {"model_id": model.id, "output": str(arguments.output)},
        f"Wrote {arguments.output}. Open it in a browser; it needs no network.",
    )
