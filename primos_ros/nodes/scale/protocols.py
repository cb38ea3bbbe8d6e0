"""The lines that laboratory balances print on a serial port."""

import re
from dataclasses import dataclass
from typing import NamedTuple

GRAMS = {"g": 1.0, "kg": 1000.0, "mg": 0.001, "ct": 0.2, "oz": 28.349523125, "lb": 453.59237}
_WEIGHT = r"(?P<weight>[-+]? *\d+(?:[.,]\d+)?)"
_UNIT = r"(?P<unit>[A-Za-z%]+)"


class Reading(NamedTuple):
    """A weight, and whether the balance calls it stable."""

    grams: float
    stable: bool


@dataclass(frozen=True)
class Protocol:
    """One maker's lines, with the port's factory settings.

    Attributes:
        line: A weight's line. The group `unstable` matches where the balance says so.
        framing: Data bits, parity and stop bits, such as "8N1".
        prompt: Sent after `patience` seconds of silence; it asks for a weight, or for a stream.
    """

    line: str
    baud_rate: int
    framing: str
    prompt: bytes
    patience: float


PROTOCOLS = {
    # Kern's newer KCP has the same command and reply.
    "mt-sics": Protocol(
        rf"S +(?:S|(?P<unstable>D)) +{_WEIGHT} +{_UNIT}", 9600, "8N1", b"SI\r\n", 0.1
    ),
    "a&d": Protocol(rf"(?:ST|(?P<unstable>US)),{_WEIGHT} *{_UNIT}", 2400, "7E1", b"SIR\r\n", 1.0),
    "ohaus": Protocol(
        rf"{_WEIGHT} *{_UNIT} *(?:(?P<unstable>\?)|\*)? *(?:N|NET|G|B)?",
        9600,
        "8N1",
        b"CP\r\n",
        1.0,
    ),
    # It leaves the unit out while the weight is unstable.
    "kern": Protocol(rf"M? *{_WEIGHT}(?: *{_UNIT}|(?P<unstable>))", 9600, "8N1", b"w", 0.2),
}


class LineReader:
    """Reads one balance's lines in order."""

    def __init__(self, protocol: Protocol) -> None:
        self._line, self._unit = re.compile(protocol.line, re.ASCII), ""

    def read(self, line: str) -> Reading:
        """The weight in a line. Raises ValueError, with the cause, for any other line."""
        if not (match := self._line.fullmatch(line := line.strip())):
            raise ValueError(f"{line[:40]!r} is no weight: an overload, or another protocol")
        self._unit = (match["unit"] or self._unit).lower()
        if self._unit not in GRAMS:
            cause = f"its unit is {self._unit!r}" if self._unit else "it has not named its unit yet"
            raise ValueError(f"{cause}; it must be one of {', '.join(GRAMS)}")
        weight = float(match["weight"].replace(" ", "").replace(",", "."))
        return Reading(weight * GRAMS[self._unit], match["unstable"] is None)
