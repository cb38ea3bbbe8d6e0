"""primos doctor: check a running system and say what to fix."""

import argparse

from primos_ros.cli.output import Output
from primos_ros.optional import needs_ros


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--namespace", default="", help="the nodes' namespace")
    parser.add_argument(
        "--wait",
        type=int,
        default=0,
        metavar="SECONDS",
        help="give a system that is starting this long to become ready",
    )


def run(arguments: argparse.Namespace) -> Output:
    with needs_ros("`primos doctor`"):
        from primos_ros.nodes.doctor.examination import examine

    findings = examine(arguments.namespace, arguments.wait)
    ready = all(finding.level != "problem" for finding in findings)
    lines = [f"{each.level:<8}{each.check:<14}{each.message}" for each in findings]
    data = {"ready": ready, "findings": [finding._asdict() for finding in findings]}
    return Output(data, "\n".join(lines), 0 if ready else 1)
