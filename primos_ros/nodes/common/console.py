"""The teacher's terminal: lines in, without blocking; messages out on standard error."""

import math
import os
import select
import sys
import termios
import time


class Console:
    """Every answer ends with Enter, so a foot switch that sends Enter runs a whole session.

    Attributes:
        closed: Whether the input has ended.
    """

    def __init__(self) -> None:
        self._input = sys.stdin.fileno()
        self._terminal = os.isatty(self._input)
        self._typed = b""
        self.closed = False

    def say(self, text: str, *, bell: bool = False) -> None:
        """Print a line. The bell is for someone whose eyes are on the cup."""
        print("\a" * (bell and self._terminal) + text, file=sys.stderr, flush=True)

    def ask(self, question: str, seconds: float = math.inf) -> str | None:
        """The next line in lower case; None after `seconds`, or at the end of the input."""
        self.forget()
        self.say(question)
        deadline = time.monotonic() + seconds
        line = self._line(seconds)
        if line is None and math.isfinite(seconds):
            time.sleep(max(0.0, deadline - time.monotonic()))  # a countdown runs without input too
        return line

    def pressed(self) -> bool:
        """Whether Enter was pressed just now. Piped input is kept for the questions."""
        return self._terminal and self._line(0) is not None

    def forget(self) -> None:
        """Drop what was typed early, so that a key pressed twice answers nothing."""
        if self._terminal and not self.closed:
            termios.tcflush(self._input, termios.TCIFLUSH)
            self._typed = b""

    def _line(self, seconds: float) -> str | None:
        while b"\n" not in self._typed:
            timeout = seconds if math.isfinite(seconds) else None
            if self.closed or not select.select([self._input], [], [], timeout)[0]:
                return None
            more = os.read(self._input, 1024)
            self._typed += more
            self.closed = not more
        line, _, self._typed = self._typed.partition(b"\n")
        return line.decode(errors="replace").strip().lower()
