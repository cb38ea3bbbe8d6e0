"""Keeping ROS traffic away from any real robot. This file imports no ROS."""

import os
import random
import socket
import sys

from primos_ros.errors import NotReady

# Each of these can lead DDS, or another middleware, to another computer.
_ROUTES = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS_SUPER_CLIENT", "ROS2_EASY_MODE")
_ROUTE_PREFIXES = (
    "FASTRTPS_",
    "FASTDDS_",
    "CYCLONEDDS_",
    "ZENOH_",
    "RMW_",
    "ROS_SECURITY_",
    "NDDS_",
)
# These obey the discovery range. rmw_zenoh does not: it goes wherever its router leads.
_CONFINABLE = ("rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp", "rmw_cyclonedds_cpp")
_DOMAINS = range(20, 100)  # their ports lie below Linux's ephemeral range
_RESERVATION_PORT = 6900  # plus the domain; bound and never listened on


def confine_to_this_computer(*, keep_middleware: bool = False) -> list[str]:
    """Change this process's environment, and so its children's, before any ROS context exists.

    Args:
        keep_middleware: Leave RMW_IMPLEMENTATION, for nodes that the user's terminals must reach.
            It is also left once rclpy is imported, which binds it for good.

    Returns:
        The names of the variables that were removed.

    Raises:
        NotReady: The middleware has to stay, and cannot be confined.
    """
    kept = []
    middleware = os.environ.get("RMW_IMPLEMENTATION")
    if middleware and (keep_middleware or "rclpy" in sys.modules):
        if middleware not in _CONFINABLE:
            raise NotReady(
                f"With {middleware}, a simulated robot cannot be kept away from real ones. "
                f"Run `export RMW_IMPLEMENTATION={_CONFINABLE[0]}` in each terminal that uses it."
            )
        kept.append("RMW_IMPLEMENTATION")
    removed = [
        name
        for name in sorted(os.environ)
        if (name in _ROUTES or name.startswith(_ROUTE_PREFIXES)) and name not in kept
    ]
    for name in (*removed, "ROS_LOCALHOST_ONLY"):
        os.environ.pop(name, None)
    if os.environ.get("ROS_DISTRO") == "humble":  # it has no discovery range
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ.update(
        ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
        SKIP_DEFAULT_XML_FILE="1",  # Fast DDS would read a profile from the working folder
        GZ_IP="127.0.0.1",
    )
    return removed


def reserve_domain() -> tuple[int, socket.socket]:
    """A domain that neither the shell nor any process here uses; ours until the socket closes."""
    for domain in random.SystemRandom().sample(_DOMAINS, len(_DOMAINS)):
        if str(domain) == os.environ.get("ROS_DOMAIN_ID", "").strip():
            continue
        reservation = socket.socket()
        try:
            reservation.bind(("127.0.0.1", _RESERVATION_PORT + domain))
            with socket.socket(type=socket.SOCK_DGRAM) as probe:
                probe.bind(("127.0.0.1", 7410 + 250 * domain))  # the first DDS participant's port
        except OSError:
            reservation.close()
        else:
            return domain, reservation
    raise NotReady("Every ROS domain on this computer is in use.")
