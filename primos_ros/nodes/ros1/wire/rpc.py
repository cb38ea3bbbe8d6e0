"""ROS 1's XML-RPC calls, and the two servers that a node needs, all bounded in size and time."""

import socket
import socketserver
import threading
import xmlrpc.client
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit
from xml.parsers.expat import ExpatError
from xmlrpc.server import SimpleXMLRPCRequestHandler, SimpleXMLRPCServer

from primos_ros.errors import InvalidInput
from primos_ros.nodes.ros1.wire.tcpros import MAX_FRAME, Connection

ANSWER_SECONDS = 2.0
MAX_ANSWER = 8 * MAX_FRAME  # the whole graph of a large system
MAX_CLIENTS = 64
MASTER_PORT = 11311
_MALFORMED = (HTTPException, ExpatError, xmlrpc.client.Error, ValueError, TypeError, LookupError)


class Refused(ConnectionError):
    """The other end understood a call, and said no."""


def master_address(uri: str) -> tuple[str, int]:
    """The host and port of a master. Raises InvalidInput if `uri` is no ROS_MASTER_URI."""
    with suppress(ValueError):
        parts = urlsplit(uri)
        if parts.scheme == "http" and parts.hostname and parts.hostname.encode("idna"):
            return parts.hostname, parts.port or MASTER_PORT
    raise InvalidInput(
        f"{uri!r} is no ROS 1 master. Give the robot's ROS_MASTER_URI, as http://HOST:11311."
    )


def call(uri: str, method: str, *arguments: Any) -> Any:
    """The value that a master or a node returns.

    Raises:
        OSError: There is no proper answer; Refused if the answer is no.
    """
    try:
        parts = urlsplit(uri)
        address = parts.hostname or "?", parts.port or MASTER_PORT
        with closing(HTTPConnection(*address, timeout=ANSWER_SECONDS)) as http:
            request = xmlrpc.client.dumps(arguments, method).encode()
            http.request("POST", "/RPC2", request, {"Content-Type": "text/xml"})
            answer: Any = xmlrpc.client.loads(http.getresponse().read(MAX_ANSWER))
        code, message, value = answer[0][0]
    except _MALFORMED as error:
        raise ConnectionError(f"its answer is not ROS 1's: {error!r:.200}") from error
    if code != 1:
        raise Refused(f"{message!s:.200}")
    return value


def facing_address(host: str, port: int) -> str:
    """Our address on the interface that reaches `host`. Nothing is sent."""
    with socket.socket(type=socket.SOCK_DGRAM) as route:
        route.connect((host, port))
        return str(route.getsockname()[0])


class _Server(socketserver.ThreadingTCPServer):
    """A thread for each client, up to MAX_CLIENTS. An error ends that client's connection."""

    daemon_threads, block_on_close, request_queue_size = True, False, MAX_CLIENTS

    def start(self) -> None:
        self._places = threading.Semaphore(MAX_CLIENTS)
        threading.Thread(target=self.serve_forever, args=(0.2,), daemon=True).start()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._places.acquire(blocking=False)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self._places.release()

    def handle_error(self, request: Any, client_address: Any) -> None:
        pass


class _CallHandler(SimpleXMLRPCRequestHandler):
    timeout, rpc_paths, encode_threshold = ANSWER_SECONDS, (), None  # type: ignore[assignment]

    def do_POST(self) -> None:
        size = int(self.headers["Content-Length"])
        if 0 <= size <= MAX_FRAME and "Content-Encoding" not in self.headers:
            super().do_POST()

    def log_message(self, format: str, *arguments: Any) -> None:
        pass


class _CallServer(_Server, SimpleXMLRPCServer):
    pass


class Listener:
    """A node's two ports on `address`: one answers `methods`, and one hands subscribers to `serve`.

    Attributes:
        uri: Of the first.
        port: Of the second.
    """

    def __init__(
        self,
        address: str,
        methods: Mapping[str, Callable[..., Any]],
        serve: Callable[[Connection], None],
    ) -> None:
        def handle(request: socket.socket, *_: Any) -> Any:
            with Connection(request) as connection:
                serve(connection)

        calls = _CallServer((address, 0), _CallHandler)
        for name, method in methods.items():
            calls.register_function(method, name)
        self._servers = calls, _Server((address, 0), handle)
        for server in self._servers:
            server.start()
        self.address, self.port = address, self._servers[1].server_address[1]
        self.uri = f"http://{address}:{calls.server_address[1]}/"

    def close(self) -> None:
        """Stop listening."""
        for server in self._servers:
            server.shutdown()
            server.server_close()
