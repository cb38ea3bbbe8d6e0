"""A goal on the command line."""

import argparse
from contextlib import suppress

from primos_ros.cli.outcomes import parse_outcomes
from primos_ros.errors import InvalidInput
from primos_ros.motion import Robot
from primos_ros.pouring.task import GRAMS_TOLERANCE, MAX_SPILT
from primos_ros.sim.props import PEARL_COUNT, PEARL_GRAMS, cup_and_bowl
from primos_ros.tasks.goal import Goal, Tolerance
from primos_ros.tasks.task import Task


def add_goal_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options that say what is wanted."""
    add = parser.add_argument_group("goal").add_argument
    for option, metavar, text in (
        ("--target", "NAME=VALUE", "such as grams=120"),
        ("--tolerance", "X", f"the miss allowed, or NAME=X for each (grams: {GRAMS_TOLERANCE:g})"),
        ("--at-most", "NAME=VALUE", "upper limits"),
        ("--at-least", "NAME=VALUE", "lower limits"),
    ):
        add(option, nargs="+", action="extend", default=[], metavar=metavar, help=text)
    add("--maximise", "--maximize", metavar="NAME", help="make this outcome as large as possible")
    add("--minimise", "--minimize", metavar="NAME", help="make this outcome as small as possible")
    add("--max-spilt", type=float, metavar="G", help=f"in pouring (default: {MAX_SPILT:g})")
    add("--ask-spilt", action="store_true", help="on a robot: type the grams spilt in each pour")


def goal_of(arguments: argparse.Namespace, task: Task) -> Goal:
    """The task's goal for the options."""
    at_most, spills = parse_outcomes(arguments.at_most), {}
    limit = MAX_SPILT if arguments.max_spilt is None else arguments.max_spilt
    if arguments.ask_spilt or arguments.max_spilt is not None:
        spills = {"mishaps": {"spilt": limit}}
    return task.goal(
        parse_outcomes(arguments.target),
        _tolerance(arguments.tolerance),
        at_most={"spilt": limit} | at_most if arguments.ask_spilt else at_most,
        at_least=parse_outcomes(arguments.at_least),
        maximise=arguments.maximise,
        minimise=arguments.minimise,
        **spills,
    )


def require_cup(robot: Robot) -> None:
    """Refuse to pour with a robot that has no cup or no bowl."""
    try:
        cup_and_bowl(robot)
    except InvalidInput as error:
        raise InvalidInput(f"{error} For another task than pouring, give --task.") from error


def check_simulated_pour(arguments: argparse.Namespace, goal: Goal) -> None:
    """Refuse a goal that pouring in the simulator cannot meet."""
    if others := sorted(set(goal.required) - {"grams", "spilt"}):
        raise InvalidInput(
            f"The simulation measures grams and spilt, not {', '.join(others)}. "
            "Measure your own outcomes in a task file, and give it as --task."
        )
    if goal.target.get("grams", 0.0) > (held := arguments.fill or PEARL_COUNT * PEARL_GRAMS):
        raise InvalidInput(f"The simulated cup holds {held:g} g. Ask for at most that.")


def _tolerance(words: list[str]) -> Tolerance:
    if len(words) == 1:
        with suppress(ValueError):
            return float(words[0])
    if not all("=" in word for word in words):
        raise InvalidInput(
            f"Give one tolerance, or one for each outcome as in x=0.02, not {' '.join(words)!r}."
        )
    return parse_outcomes(words) or None
