"""Dispatch to one module per subcommand; only the chosen one is imported.

A subcommand's module has `add_arguments(parser)` and `run(arguments) -> Output`.
"""

import argparse
import importlib
import io
import json
import os
import re
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from primos_ros.errors import PrimosError

COMMANDS = {
    "fit": "build a model from demonstrations",
    "info": "describe a model or demonstrations",
    "decode": "write the movement of an α to a file",
    "compare": "compare PriMo with the baselines",
    "report": "write a model's report as one HTML page",
    "teach": "record demonstrations, guided",
    "datasets": "list data sets; relabel, exclude or include a demonstration",
    "export": "write demonstrations as CSV or as a bag",
    "execute": "perform an α, or the α for an outcome",
    "learn": "search for the movement that meets a goal",
    "rollouts": "list the rollouts that were kept, or correct one",
    "movements": "list the saved movements",
    "robot": "write the YAML for your own arm",
    "doctor": "check a running system and say what to fix",
    "demo": "record, fit, execute and learn in the embedded simulator",
}


def parser_for(chosen: str | None) -> argparse.ArgumentParser:
    """The command line, with the options of this one subcommand."""
    parser = argparse.ArgumentParser(
        prog="primos", description="Teach a robot arm by hand; let an agent improve the movement."
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = importlib.import_module(f"primos_ros.cli.{name}")
            module.add_arguments(command)
            # Before Python 3.13, argparse takes an α such as -2e-05 for an option.
            command._negative_number_matcher = re.compile(r"-\.?\d|-inf")
            command.add_argument(
                "--json",
                action="store_true",
                default=argparse.SUPPRESS,
                help="print one JSON object",
            )
            command.set_defaults(run=module.run)
    return parser


@contextmanager
def _ending_as_on_ctrl_c() -> Iterator[None]:
    """A closed terminal or a `kill` must brake the arm too. `nohup` still keeps a command alive."""
    endings = [signal.SIGTERM, *([signal.SIGHUP] if os.name == "posix" else [])]
    taken = [number for number in endings if signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand and return the exit status."""
    argv = sys.argv[1:] if argv is None else argv
    chosen = next((word for word in argv if not word.startswith("-")), None)
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every terminal can show α
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"primos: {message}\n"
    try:
        arguments = parser_for(chosen).parse_args(argv)
        with _ending_as_on_ctrl_c():
            output = arguments.run(arguments)
        print(
            json.dumps(output.data, allow_nan=False) if arguments.json else output.text, flush=True
        )
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (PrimosError, OSError) as error:
        print(f"primos: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("primos: interrupted.", file=sys.stderr)
        return 130
    return int(output.status)
