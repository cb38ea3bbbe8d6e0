"""The person beside a real arm, who resets the task and measures what no sensor does."""

from contextlib import suppress
from typing import Protocol

from primos_ros.nodes.common.console import Console
from primos_ros.pouring import Pouring
from primos_ros.tasks import Task


class Operator(Protocol):
    """Is asked only while the executor is stopped."""

    def confirm(self, instruction: str) -> bool:
        """Block until the instruction is carried out. True lets the arm move; False gives up."""

    def measure(self, outcome: str) -> float | None:
        """The value of an outcome of the last movement; None if it is not known."""


class TerminalOperator:
    """Asks on standard error. Keys pressed before a question do not answer it."""

    def __init__(self, task: Task | None = None) -> None:
        self._console, self._task = Console(), task or Pouring()

    def confirm(self, instruction: str) -> bool:
        """True for Enter alone; False for q, or at the end of the input."""
        while True:
            answer = self._console.ask(f"{instruction} Enter lets the arm move, q quits.")
            if answer in ("", "q", None):
                return answer == ""

    def measure(self, outcome: str) -> float | None:
        """A typed number; None for ?, or at the end of the input."""
        while True:
            answer = self._console.ask(f"Type this movement's {outcome}, or ? if you cannot tell.")
            if answer is None or answer == "?":
                return None
            with suppress(ValueError):
                return self._task.typed(outcome, answer)
