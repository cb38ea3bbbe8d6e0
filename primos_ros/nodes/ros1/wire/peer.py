"""Our node in a ROS 1 graph. It registers again whenever the master has forgotten it."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from primos_ros.nodes.ros1.wire import rpc
from primos_ros.nodes.ros1.wire.messages import Kind
from primos_ros.nodes.ros1.wire.tcpros import Connection, Header, framed
from primos_ros.nodes.ros1.wire.topics import Publication, Subscription

WATCH_SECONDS = 0.4


def absolute(name: str) -> str:
    """A ROS 1 name; one without a leading slash lies at the root."""
    return "/" + name.strip("/")


class Peer:
    """Declare topics and services, then `start`. A random ending keeps the name unique.

    Attributes:
        problem: Why the master is not at hand, as a sentence; empty while it is.
        listener: Our ports, once there is a route to the master.
    """

    def __init__(self, master: str, name: str) -> None:
        self._master_address = rpc.master_address(master)
        self.master, self.name = master, f"{name}_{os.urandom(4).hex()}"
        self.problem = f"The ROS 1 master at {master} has not answered yet."
        self.listener: rpc.Listener | None = None
        self._publications: dict[str, Publication] = {}
        self._subscriptions: list[Subscription] = []
        self._services: dict[str, str] = {}
        self._changed, self._closed = threading.Event(), False
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def advertise(self, topic: str, kind: Kind) -> Publication:
        """Publish `topic`."""
        self._publications[topic] = Publication(self.name, topic, kind)
        return self._publications[topic]

    def subscribe(
        self, topic: str, kind: Kind, receive: Callable[[bytes, Header], None]
    ) -> Subscription:
        """Read `topic` from all its publishers."""
        self._subscriptions.append(Subscription(self.name, topic, kind, receive))
        return self._subscriptions[-1]

    def remember(self, service: str) -> None:
        """Keep a service's address, so that it can be called when the master is gone."""
        self._services[service] = ""

    def start(self) -> None:
        """Join the graph, in the background."""
        self._watcher.start()

    def close(self) -> None:
        """Leave the graph."""
        self._closed = True
        self._changed.set()
        self._watcher.join()
        for subscription in self._subscriptions:
            subscription.follow([])
        for topic in (*self._subscriptions, *self._publications.values()):
            topic.disconnect()
        if self.listener is not None:
            with suppress(OSError):
                for name in self._publications:
                    self.ask("unregisterPublisher", name, self.listener.uri)
                for subscription in self._subscriptions:
                    self.ask("unregisterSubscriber", subscription.topic, self.listener.uri)
            self.listener.close()

    def ask(self, method: str, *arguments: Any) -> Any:
        """Call the master. Raises OSError."""
        return rpc.call(self.master, method, self.name, *arguments)

    def call(
        self, service: str, request: Callable[[str], bytes], timeout: float
    ) -> tuple[str, bytes]:
        """The hash of a service's type, and its answer to the `request` made for that hash.

        Raises:
            OSError: The service is absent, silent or fails.
        """
        if not self.problem:
            self._look_up(service)
        address = urlsplit(self._services.get(service, ""))
        if not address.hostname:
            raise ConnectionError(self.problem or "the master knows no such service")
        with Connection.to(address.hostname, address.port or 0) as connection:
            connection.write_header(callerid=self.name, service=service, md5sum="*")
            md5sum = connection.read_header()["md5sum"]
            connection.socket.settimeout(timeout)
            connection.socket.sendall(framed(request(md5sum)))
            succeeded, answer = connection.read(1) == b"\1", connection.read_frame()
        if not succeeded:
            raise rpc.Refused(answer[:200].decode(errors="replace"))
        return md5sum, answer

    def _look_up(self, service: str) -> None:
        with suppress(OSError):
            self._services[service] = str(self.ask("lookupService", service))

    def _watch(self) -> None:
        while not self._closed:
            try:
                uri = self._listen().uri
                forgotten = not self._registered(uri)
                for publication in self._publications.values():
                    if forgotten or publication.missed:
                        self._register(publication, uri)
                if forgotten or self._changed.is_set():
                    self._changed.clear()
                    self._refresh(uri)
                self.problem = ""
            except (OSError, TypeError) as error:
                self.problem = (
                    f"The ROS 1 master at {self.master} does not answer ({error}). Check roscore "
                    "and the network; the link reconnects by itself."
                )
                time.sleep(WATCH_SECONDS)
            else:
                self._changed.wait(WATCH_SECONDS)

    def _registered(self, uri: str) -> bool:
        with suppress(rpc.Refused):
            return bool(self.ask("lookupNode", self.name) == uri and not self.problem)
        return False

    def _register(self, publication: Publication, uri: str) -> None:
        if publication.missed:
            publication.missed = False
            self.ask("unregisterPublisher", publication.topic, uri)
        self.ask("registerPublisher", publication.topic, publication.kind.type, uri)

    def _refresh(self, uri: str) -> None:
        for each in self._subscriptions:
            each.follow(self.ask("registerSubscriber", each.topic, each.kind.type, uri))
        for service in list(self._services):
            self._look_up(service)

    def _listen(self) -> rpc.Listener:
        address = rpc.facing_address(*self._master_address)
        if self.listener is not None and self.listener.address != address:
            self.listener.close()
            self.listener = None
        if self.listener is None:
            methods: dict[str, Callable[..., Any]] = {
                "requestTopic": self._request_topic,
                "publisherUpdate": self._publisher_update,
                "getPid": lambda caller: [1, "", os.getpid()],
                "getBusInfo": lambda caller: [1, "", []],
            }
            self.listener = rpc.Listener(address, methods, self._serve)
        return self.listener

    def _request_topic(self, caller: str, topic: str, protocols: Any) -> list[Any]:
        if topic not in self._publications or self.listener is None:
            return [-1, "not published here", []]
        return [1, "", ["TCPROS", self.listener.address, self.listener.port]]

    def _publisher_update(self, caller: str, topic: str, publishers: Any) -> list[Any]:
        """Anyone can make this call, so the addresses are taken from the master instead."""
        self._changed.set()
        return [1, "", 0]

    def _serve(self, connection: Connection) -> None:
        header = connection.read_header()
        self._publications[header["topic"]].serve(connection, header)
