"""Refusing to start where another run, or a real robot, already uses our names."""

import hashlib
import os
import socket
from collections.abc import Iterable

from primos_ros.errors import AlreadyExists
from primos_ros.nodes.client import Client

DISCOVERY_SECONDS = 4.0  # if first contact fails, Fast DDS announces itself again after 3 s
_ADVICE = "Give this run its own namespace:=NAME or ROS_DOMAIN_ID."


def claim(namespace: str) -> socket.socket:
    """Hold a namespace of this ROS domain on this computer until the socket or process ends.

    Discovery is too slow to separate two runs that start together; an abstract socket is not.

    Raises:
        AlreadyExists: Another launch holds it.
    """
    place = f"/{namespace.strip('/')} of ROS domain {int(os.environ.get('ROS_DOMAIN_ID') or 0)}"
    holder = socket.socket(socket.AF_UNIX)
    try:
        holder.bind(f"\0primos_ros {hashlib.sha256(place.encode()).hexdigest()}")
    except OSError as error:
        holder.close()
        raise AlreadyExists(f"primos_ros already runs in namespace {place}. {_ADVICE}") from error
    return holder


def refuse_other_robot(
    namespace: str, controllers: Iterable[str], other_actions: Iterable[str] = ()
) -> None:
    """Raise AlreadyExists if one of these controllers answers: our goals would move its arm."""
    with Client(namespace) as client:
        node = client.node
        following = (f"{name}/follow_joint_trajectory" for name in controllers)
        actions = [node.resolve_topic_name(name) for name in (*following, *other_actions)]

        def served() -> list[str]:
            return [name for name in actions if node.count_publishers(f"{name}/_action/status")]

        if client.wait(served, DISCOVERY_SECONDS):
            raise AlreadyExists(
                f"Another robot or simulator serves {', '.join(served())}, and would move too. "
                + _ADVICE
            )
