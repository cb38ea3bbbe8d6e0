"""The command that a controller holds after a goal of ours.

A soft arm stands a little off its command. A trajectory from its measured pose would make the
command step by that much, and the arm sag again.
"""

from collections.abc import Mapping

from primos_ros.motion.watching.history import wrapped

DRIFT = 0.005  # rad that a joint at rest may move


class HeldCommand:
    """Believed for as long as the arm stays where it is or comes nearer to it.

    Attributes:
        command: By joint; empty when it is not known.
        sag: How far each joint last stood from it.
    """

    def __init__(self) -> None:
        self.command: dict[str, float] = {}
        self.sag: dict[str, float] = {}
        self._least: dict[str, float] = {}

    def set(self, command: Mapping[str, float], measured: Mapping[str, float]) -> None:
        """A goal has ended at `command`."""
        self.command, self._least = dict(command), dict.fromkeys(command, float("inf"))
        self.review(measured)

    def forget(self) -> None:
        """The controller may hold anything."""
        self.command, self.sag = {}, {}

    def review(self, measured: Mapping[str, float]) -> None:
        """Forget the command if the arm has moved away from it."""
        self.sag = {name: float(wrapped(measured[name] - q)) for name, q in self.command.items()}
        if any(abs(sag) > self._least[name] + DRIFT for name, sag in self.sag.items()):
            self.forget()
        self._least = {name: min(self._least[name], abs(sag)) for name, sag in self.sag.items()}
        # An endless joint's command goes by the winding that its driver reports.
        for name, sag in self.sag.items():
            if abs(measured[name] - self.command[name]) > abs(sag) + 1:
                self.command[name] = measured[name] - sag

    def within(self, tolerance: float) -> dict[str, float]:
        """The command, if the arm is this near it. Further off, it may have been blocked."""
        return dict(self.command) if all(abs(x) <= tolerance for x in self.sag.values()) else {}
