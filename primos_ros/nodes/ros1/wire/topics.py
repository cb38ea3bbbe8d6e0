"""The two ends of a ROS 1 topic. Each connection has a thread, and fails alone."""

import math
import threading
import time
from collections.abc import Callable, Iterable

from primos_ros.nodes.ros1.wire import rpc
from primos_ros.nodes.ros1.wire.messages import Kind
from primos_ros.nodes.ros1.wire.tcpros import Connection, Header, framed

MAX_PUBLISHERS = 16
RETRY_SECONDS = 0.5
CONNECT_SECONDS = 1.5
SEND_SECONDS = 0.25  # for which a subscriber that has stopped reading can hold up the sender, once


class _Topic:
    def __init__(self, node: str, topic: str, kind: Kind) -> None:
        self.node, self.topic, self.kind = node, topic, kind
        self._connections: dict[Connection, str] = {}

    @property
    def peers(self) -> list[str]:
        """The nodes that are connected."""
        return list(self._connections.copy().values())

    def disconnect(self) -> None:
        """End the present connections."""
        for connection in list(self._connections):
            connection.interrupt()

    def _check_type(self, header: Header) -> None:
        if "*" not in (self.kind.md5sum, header["md5sum"]) and header["md5sum"] != self.kind.md5sum:
            raise ConnectionError(f"its {header['type']:.80} is not the standard {self.kind.type}")


class Publication(_Topic):
    """Sends to whoever is connected at that moment. Nothing is latched or queued.

    Attributes:
        missed: The expected subscriber stays away, so the topic should be withdrawn and announced
            again. After a pulled cable it believes for a minute that it is connected, and rospy
            never connects again unprompted.
    """

    def __init__(self, node: str, topic: str, kind: Kind) -> None:
        super().__init__(node, topic, kind)
        self._sending, self.missed = threading.Lock(), False
        self._expected, self._due = "", math.inf

    def expect(self, node: str) -> None:
        """Note that this node is alive, and ought to be a subscriber. It is served first."""
        self._expected, now = node, time.monotonic()
        if node in self.peers:
            self._due = math.inf
        elif now > self._due:
            self.missed, self._due = True, now + 3 * CONNECT_SECONDS
        elif math.isinf(self._due):
            self._due = now + CONNECT_SECONDS

    def recall(self) -> bool:
        """End each connection on which a message is still under way. True if there was one."""
        under_way = [each for each in list(self._connections) if each.undelivered]
        for connection in under_way:
            connection.interrupt()
            self._due = time.monotonic()  # it was we who left, so invite the subscriber at once
        return bool(under_way)

    def serve(self, connection: Connection, header: Header) -> None:
        """Keep a subscriber until it leaves."""
        self._check_type(header)
        fields = self.kind._asdict()
        connection.write_header(callerid=self.node, topic=self.topic, latching="0", **fields)
        connection.socket.settimeout(SEND_SECONDS)
        self._connections[connection] = header["callerid"]
        try:
            while True:
                try:
                    connection.socket.recv(1)  # a subscriber has nothing more to say
                    return
                except TimeoutError as error:
                    if error.errno:  # TCP's own, unlike the end of our wait
                        raise
        finally:
            del self._connections[connection]

    def publish(self, data: bytes | memoryview) -> None:
        """Send a message."""
        frame = framed(data)
        connections, first = self._connections.copy(), self._expected
        with self._sending:
            for connection in sorted(connections, key=lambda each: connections[each] != first):
                try:
                    connection.socket.sendall(frame)
                except OSError:
                    connection.interrupt()


class Subscription(_Topic):
    """Calls `receive` with each message and its publisher's header, on that publisher's thread.

    If `receive` raises, that connection ends and is made again.

    Attributes:
        failure: Why the last attempt to read from a publisher failed; empty after a success.
    """

    def __init__(
        self, node: str, topic: str, kind: Kind, receive: Callable[[bytes, Header], None]
    ) -> None:
        super().__init__(node, topic, kind)
        self._receive, self.failure = receive, ""
        self._publishers: list[str] = []
        self._readers: dict[str, threading.Thread] = {}

    def follow(self, publishers: Iterable[str]) -> None:
        """Read from these URIs. A living connection is kept: a restarted master forgets nodes."""
        self._publishers = [str(uri) for uri in publishers][-MAX_PUBLISHERS:]
        self._readers = {uri: each for uri, each in self._readers.items() if each.is_alive()}
        for uri in self._publishers:
            if uri not in self._readers and len(self._readers) < 2 * MAX_PUBLISHERS:
                self._readers[uri] = threading.Thread(target=self._keep, args=(uri,), daemon=True)
                self._readers[uri].start()

    @property
    def connecting(self) -> bool:
        """Whether a publisher is known, and the first attempt to reach it is still under way."""
        return bool(self._publishers) and not (self._connections or self.failure)

    @property
    def problem(self) -> str:
        """Why nothing can arrive; empty while a publisher is connected."""
        if self._connections:
            return ""
        if self._publishers and self.failure:
            return f"{self.topic} cannot be read from {self.failure}"
        return f"nothing publishes {self.topic}"

    def _keep(self, uri: str) -> None:
        while uri in self._publishers:
            try:
                self._read(uri)
            except Exception as error:  # bad bytes surface as any error of the decoder
                self.failure = f"{uri:.100} ({error!s:.300})"
            time.sleep(RETRY_SECONDS)

    def _read(self, uri: str) -> None:
        _, host, port = rpc.call(uri, "requestTopic", self.node, self.topic, [["TCPROS"]])
        with Connection.to(host, port) as connection:
            fields = self.kind._asdict()
            connection.write_header(callerid=self.node, topic=self.topic, tcp_nodelay="1", **fields)
            header = connection.read_header()
            self._check_type(header)
            connection.socket.settimeout(None)
            self._connections[connection], self.failure = header["callerid"], ""
            try:
                while True:
                    self._receive(connection.read_frame(), header)
            finally:
                del self._connections[connection]
