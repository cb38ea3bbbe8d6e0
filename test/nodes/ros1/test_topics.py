"""Our end of a ROS 1 topic, with a bare socket at the other."""

import socket
import threading
from contextlib import suppress

import pytest
from support.ros1.lab import eventually

from primos_ros.nodes.ros1.wire import messages
from primos_ros.nodes.ros1.wire.tcpros import Connection
from primos_ros.nodes.ros1.wire.topics import Publication


def test_a_message_that_is_still_under_way_can_be_recalled():
    publication = Publication("/us", "/goal", messages.ANY)

    def serve(accepted):
        with suppress(OSError), Connection(accepted) as connection:
            publication.serve(connection, {"md5sum": "*", "callerid": "/them"})

    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as narrow:
        narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)  # it holds up the message
        narrow.connect(server.getsockname())
        serving = threading.Thread(target=serve, args=(server.accept()[0],))
        serving.start()
        with Connection(narrow) as subscriber:
            subscriber.read_header()
            eventually(lambda: publication.peers)
            publication.publish(bytes(10_000))
            assert publication.recall()
            serving.join()
            with pytest.raises(ConnectionError):
                subscriber.read_frame()
