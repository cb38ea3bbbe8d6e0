"""primos doctor: check a running system and say what to fix."""

import argparse
import sys
from functools import partial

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
    parser.add_argument("--exit-zero", action="store_true", help="exit with 0 despite problems")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead(
        "--probe",
        action="store_true",
        help="measure how a ROS 1 robot follows a path and stops; it asks before it moves",
    )
    instead(
        "--ros1",
        metavar="MASTER_URI",
        help="print the YAML's names, as found on a running ROS 1 master",
    )


def run(arguments: argparse.Namespace) -> Output:
    if arguments.ros1 is not None:
        from primos_ros.nodes.doctor.ros1_names import suggest

        text = suggest(arguments.ros1)
        return Output({"yaml": text}, text)
    with needs_ros("`primos doctor`"):
        from primos_ros.nodes.doctor.examination import examine
        from primos_ros.nodes.doctor.probe import probe

    if arguments.probe:
        findings = probe(arguments.namespace)
    else:
        findings = examine(arguments.namespace, arguments.wait, partial(print, file=sys.stderr))
    problems = [finding.message for finding in findings if finding.level == "problem"]
    lines = [f"{each.level:<8}{each.check:<14}{each.message}" for each in findings]
    if not arguments.probe:
        lines.append(_verdict(problems))
    data = {"ready": not problems, "findings": [finding._asdict() for finding in findings]}
    return Output(data, "\n".join(lines), int(bool(problems) and not arguments.exit_zero))


def _verdict(problems: list[str]) -> str:
    """The last line of a launch's start, so it has to stand alone."""
    if not problems:
        return "primos_ros is ready."
    more = f" That is the first of {len(problems)} problems above." * (len(problems) > 1)
    return f"primos_ros is not ready. {problems[0]}{more}"
