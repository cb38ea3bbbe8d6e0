"""A balance on a serial port that may come and go."""

import re
import termios
import time
from typing import Any

from primos_ros.errors import InvalidInput
from primos_ros.nodes.scale.protocols import LineReader, Protocol, Reading
from primos_ros.optional import needs

RETRY_SECONDS = 0.5
BACKLOG_SECONDS = 0.3  # what has waited in the port for longer may be that old
QUIET_SECONDS = 0.05  # a port that has been silent for this long is between two lines
MAX_LINE = 200


class Balance:
    """Call `readings` often. It gives each new weight once, and reconnects by itself.

    Attributes:
        fault: Why the last attempt gave no weight; empty after one that did.
    """

    def __init__(self, port: str, protocol: Protocol, baud_rate: int, framing: str) -> None:
        with needs("pyserial", "The scale node"):
            import serial
        if baud_rate <= 0 or not re.fullmatch("[78][NEO][12]", framing):
            raise InvalidInput(
                f"Give a baud_rate such as 9600 and a framing such as 8N1, not {baud_rate} and "
                f"{framing!r}."
            )
        bits, parity, stop = int(framing[0]), framing[1], int(framing[2])
        self._port: Any = serial.Serial(
            None, baud_rate, bits, parity, stop, timeout=0, write_timeout=0.05, exclusive=True
        )
        self._port.port, self._protocol, self._lines = port, protocol, LineReader(protocol)
        self._partial: bytes | None = None  # None while the start of a line has been missed
        self._polled = self._heard = self._prompted = self._retry = 0.0
        self.fault = "it has sent nothing yet"

    def readings(self) -> list[Reading]:
        """The weights that have arrived since the last call."""
        now = time.monotonic()
        try:
            if not self._port.is_open:
                if now < self._retry:
                    return []
                self._port.open()
                self._lines, self._polled = LineReader(self._protocol), 0.0
            return [reading for line in self._new_lines(now) for reading in self._read(line)]
        except (OSError, termios.error) as error:
            self.fault, self._retry = f"its port fails: {error}", now + RETRY_SECONDS
            self._port.close()
            return []

    def _new_lines(self, now: float) -> list[bytes]:
        late, self._polled = now - self._polled > BACKLOG_SECONDS, now
        if late:
            self._port.reset_input_buffer()
            self._partial, self._heard = None, now
        if data := self._port.read(4096):
            self._heard = now
        elif self._partial is None and now - self._heard > QUIET_SECONDS:
            self._partial = b""
        if now - max(self._heard, self._prompted) > self._protocol.patience:
            self._prompted = now
            self._port.write(self._protocol.prompt)
        *lines, rest = re.split(rb"[\r\n]", (self._partial or b"") + data)
        whole = lines[1:] if self._partial is None else lines
        if lines or self._partial is not None:
            self._partial = rest if len(rest) <= MAX_LINE else None
        return whole

    def _read(self, line: bytes) -> list[Reading]:
        if not line.strip():
            return []
        try:
            reading = self._lines.read(line.decode("ascii", errors="replace"))
        except ValueError as error:
            self.fault = str(error)
            return []
        self.fault = ""
        return [reading]
