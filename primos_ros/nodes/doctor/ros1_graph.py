"""Looking into a ROS 1 graph, for the doctor. It only listens and asks, and needs no ROS."""

import time
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

from primos_ros.nodes.ros1.wire import messages
from primos_ros.nodes.ros1.wire.peer import Peer
from primos_ros.nodes.ros1.wire.tcpros import Header

CONNECT_SECONDS = 5.0
LISTEN_SECONDS = 1.2


class Heard(NamedTuple):
    """A message with a header: its publisher, and its arrival and stamp in seconds."""

    node: str
    arrival: float
    stamp: float
    data: bytes


def visitor(master: str) -> Peer:
    """A ROS 1 node for the doctor. Until it is started, it can only ask."""
    return Peer(master, "/primos_doctor")


def published(peer: Peer) -> dict[str, str]:
    """The type of each topic that has a publisher. Raises OSError."""
    topics: Any = peer.ask("getPublishedTopics", "")
    return {str(topic): str(kind) for topic, kind in sorted(topics)}


def listen(master: str, topics: Iterable[str]) -> tuple[dict[str, list[Heard]], dict[str, str]]:
    """What each of these topics carries in LISTEN_SECONDS, and why any is not connected."""
    heard: dict[str, list[Heard]] = {topic: [] for topic in topics}

    def keep(topic: str, data: bytes, header: Header) -> None:
        stamp = messages.stamp_of(data) * 1e-9
        heard[topic].append(Heard(header["callerid"], time.time(), stamp, data))

    with closing(visitor(master)) as peer:
        subscriptions = [peer.subscribe(each, messages.ANY, partial(keep, each)) for each in heard]
        peer.start()
        # On a busy computer, connecting could use up all the time for listening.
        deadline = time.monotonic() + CONNECT_SECONDS
        while time.monotonic() < deadline and (
            peer.problem or any(each.connecting for each in subscriptions)
        ):
            time.sleep(0.02)
        time.sleep(LISTEN_SECONDS)
        return heard, {each.topic: each.problem for each in subscriptions}
