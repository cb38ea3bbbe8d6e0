"""Freeing the arm for a session. However the session ends, the teacher hears what became of it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from primos_ros.errors import Canceled, NotReady, PrimosError
from primos_ros.msg import Status
from primos_ros.nodes.client import Client
from primos_ros.nodes.common.console import Console
from primos_ros.nodes.common.status import raise_for
from primos_ros.nodes.doctor.controllers import parameters_of
from primos_ros.srv import Describe

AT_THE_ROBOT = "Hand-guiding is not set up here: switch it on at the robot."
ANSWER_SECONDS = 3.0
STIFFEN_TRIES = 5
RETRY_SECONDS = 2.0


@contextmanager
def hand_guiding(
    client: Client, console: Console, executor: Any, arms: list[str] | None
) -> Iterator[None]:
    """Hands are on the arm, so an executor is stopped in any case, and stays so.

    Args:
        executor: Its Describe response; None if there is no executor.
        arms: Those to free; None for all.
    """
    if executor:
        stopped = client.call("executor/stop", check=False)
        # An arm that was freed at the robot may well be moving.
        if stopped.status.code != Status.OK and not executor.teaching:
            console.say(f"Warning: {stopped.status.message}", bell=True)
        console.say("The executor is stopped until someone calls its `resume`.")
    if not (executor and executor.can_teach):
        console.say(AT_THE_ROBOT)
        yield
        return
    guided = [arm for arm in arms or () if _has_controller(client, arm)]
    free = executor.teaching
    try:
        if free:
            console.say("An arm is FREE already. It is made stiff at the end.", bell=True)
        if arms and not guided:
            console.say(AT_THE_ROBOT)
        elif console.ask("Hold the arm still, then press Enter to free it.") == "":
            free = True  # also if the answer never comes
            console.say(client.call("executor/teach", enable=True, arms=guided).status.message)
        else:
            raise Canceled("Nothing was recorded." if free else "The arm was not freed.")
        yield
    finally:
        if free:
            _end(client, console)


def _has_controller(client: Client, arm: str) -> bool:
    """True too if the executor does not say: then `teach` will."""
    name = f"teaching_controllers.{arm}"
    return parameters_of(client, "executor", [name]).get(name) != ""


def _end(client: Client, console: Console) -> None:
    try:
        if (state := client.ask(Describe, "executor/describe", ANSWER_SECONDS)) is None:
            raise NotReady("The executor is gone; its log says whether it made the arm stiff.")
        if state.teaching or state.busy:
            _stiffen(client, console)
    except (PrimosError, KeyboardInterrupt) as error:
        raise NotReady(
            "The arm may be STILL FREE: hold it. With an executor running, `primos teach --end` "
            f"makes it stiff. {error}"
        ) from error


def _stiffen(client: Client, console: Console) -> None:
    for _ in range(STIFFEN_TRIES):
        status = client.call("executor/teach", enable=False, check=False).status
        again = status.code in (Status.NOT_READY, Status.BUSY)
        with suppress(OSError):  # the terminal may have been closed
            console.say(status.message + " Keep holding the arm; trying again." * again, bell=True)
        if not again:
            break
        time.sleep(RETRY_SECONDS)
    raise_for(status)
