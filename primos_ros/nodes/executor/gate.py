"""Who may move the arm: one request at a time, and none while stopped or teaching."""

from collections.abc import Iterator
from contextlib import contextmanager

from primos_ros.errors import Busy, PrimosError, Stopped

_TEACHING = "The arm is being hand-guided. Call teach with enable false, then resume."


class Gate:
    """The executor's mode.

    Attributes:
        activity: What holds the gate, such as "a movement"; empty when nothing does.
    """

    def __init__(self, stopped: bool) -> None:
        self.stopped, self.teaching, self.activity = stopped, False, ""
        self._stops_asked = self.stops_answered = 0
        self._interruption: PrimosError | None = None

    @contextmanager
    def hold(self, activity: str) -> Iterator[None]:
        """Be the only activity.

        Raises:
            Busy: Another one is under way. Nothing is queued.
        """
        self.require_idle()
        self.activity, self._interruption = activity, None
        try:
            yield
        finally:
            self.activity = ""

    def require_idle(self) -> None:
        """Raise Busy if an activity is under way."""
        if self.activity:
            raise Busy(f"Busy with {self.activity}. Ask again when it has ended.")

    def check(self) -> None:
        """Raise unless the activity may move the arm, or go on moving it."""
        if self._interruption is not None:
            raise self._interruption
        if self.teaching:
            raise Stopped(_TEACHING)
        if self.stopped:
            raise Stopped("The executor is stopped. Clear the workspace, then call resume.")

    def interrupt(self, reason: PrimosError) -> None:
        """End the present activity with this error; the first reason stands."""
        self._interruption = self._interruption or reason

    def stop(self, cause: str) -> None:
        """End the present activity and refuse later ones."""
        self.stopped = True
        self.interrupt(Stopped(cause))

    @contextmanager
    def stopping(self, cause: str) -> Iterator[None]:
        """`stop`, and refuse `resume` meanwhile: it may have been sent before the stop was."""
        self.stop(cause)
        self._stops_asked += 1
        try:
            yield
        finally:
            self.stops_answered += 1

    @property
    def is_stopping(self) -> bool:
        """Whether a stop has yet to be answered."""
        return self._stops_asked > self.stops_answered

    def fail(self) -> None:
        """Refuse later activities, since the present one has gone wrong."""
        self.stopped = True

    def resume(self, stops_answered: int) -> None:
        """Accept requests again. Give `stops_answered` as it was when `resume` was asked for."""
        if self._stops_asked > stops_answered:
            raise Busy("Busy with stopping. Ask again when the arm is at rest.")
        if self.stopped:
            self.require_idle()
        if self.teaching:
            raise Stopped(_TEACHING)
        self.stopped = False
