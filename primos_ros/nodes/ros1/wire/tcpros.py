"""TCPROS: a header of key=value fields each way, then frames that each begin with their length."""

import fcntl
import socket
import struct
import termios
from collections.abc import Mapping
from contextlib import suppress

MAX_FRAME = 1 << 20  # bytes; a state of 44 joints has 1,500
HANDSHAKE_SECONDS = 5.0
DEAD_SECONDS = 3.5  # without an acknowledgement; two lost packets are borne
LENGTH = struct.Struct("<I")

Header = Mapping[str, str]


def framed(data: bytes | memoryview) -> bytes:
    """`data` behind its length."""
    return LENGTH.pack(len(data)) + data


class Connection:
    """One TCP connection. Whatever is wrong with the other end raises OSError."""

    def __init__(self, connected: socket.socket) -> None:
        self.socket, self._stream = connected, connected.makefile("rb")
        connected.settimeout(HANDSHAKE_SECONDS)
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # Otherwise a computer that was switched off would seem connected for ever.
        connected.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in (
            (socket.TCP_KEEPIDLE, 1),
            (socket.TCP_KEEPINTVL, 1),
            (socket.TCP_USER_TIMEOUT, round(1000 * DEAD_SECONDS)),
        ):
            connected.setsockopt(socket.IPPROTO_TCP, option, value)

    @classmethod
    def to(cls, host: str, port: int) -> "Connection":
        """Connect to a publisher or a service."""
        return cls(socket.create_connection((host, port), HANDSHAKE_SECONDS))

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *error: object) -> None:
        self._stream.close()
        self.socket.close()

    @property
    def undelivered(self) -> bool:
        """Whether the other computer has yet to acknowledge something that was sent."""
        with suppress(OSError, ValueError):  # it is closed
            return any(fcntl.ioctl(self.socket, termios.TIOCOUTQ, bytes(4)))
        return False

    def interrupt(self) -> None:
        """Have the reading thread close it. What has not been delivered then never will be."""
        with suppress(OSError):
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.socket.shutdown(socket.SHUT_RDWR)

    def read(self, size: int) -> bytes:
        """Exactly `size` bytes."""
        data = self._stream.read(size)
        if len(data) < size:
            raise ConnectionError("the connection was closed")
        return data

    def read_frame(self) -> bytes:
        """The next message."""
        (size,) = LENGTH.unpack(self.read(LENGTH.size))
        if size > MAX_FRAME:
            raise ConnectionError(f"a frame of {size} bytes is over the limit of {MAX_FRAME}")
        return self.read(size)

    def write_header(self, **fields: str) -> None:
        """Open the conversation, or answer its opening."""
        lines = (framed(f"{key}={value}".encode()) for key, value in fields.items())
        self.socket.sendall(framed(b"".join(lines)))

    def read_header(self) -> Header:
        """The other end's fields."""
        data, fields, begin = self.read_frame(), {}, 0
        while begin < len(data):
            end = begin + LENGTH.size + int.from_bytes(data[begin : begin + LENGTH.size], "little")
            line = data[begin + LENGTH.size : end].decode(errors="replace")
            key, equals, value = line.partition("=")
            if end > len(data) or not equals:
                raise ConnectionError("the connection header is malformed")
            fields[key], begin = value, end
        if "error" in fields:
            raise ConnectionError(fields["error"][:300])
        return {"callerid": "", "type": "", "md5sum": "", "topic": ""} | fields
