"""Listing and switching controllers through ros_control's manager, from Indigo to Noetic."""

import struct
from collections.abc import Collection, Iterable
from typing import NamedTuple

from primos_ros.errors import InvalidInput, NotFound, NotReady
from primos_ros.nodes.ros1.wire import messages
from primos_ros.nodes.ros1.wire.peer import Peer, absolute

LIST_SECONDS = 4.0
SWITCH_SECONDS = 22.0  # the LWR's driver stops and restarts FRI, with 10 s for each
_STRICT = 2
_LIST_SINCE_KINETIC = "1341feb2e63fa791f855565d0da950d8"
_SWITCH_SINCE_MELODIC = "b29a7abc673b2c54c14b54e50f8d06a5"
_NO_HURRY_NO_TIMEOUT = struct.pack("<?d", False, 0.0)  # the two fields that Melodic added


class Loaded(NamedTuple):
    """A controller that a manager has loaded."""

    type: str
    running: bool
    joints: list[str]


def manager_of(controller: str) -> str:
    """ros_control puts a manager and its controllers into one namespace."""
    return f"{absolute(controller).rpartition('/')[0]}/controller_manager"


def list_controllers(peer: Peer, manager: str) -> dict[str, Loaded]:
    """A manager's controllers by their full names. Raises NotReady if it does not answer."""
    namespace, service = manager.rpartition("/")[0], f"{manager}/list_controllers"
    try:
        md5sum, answer = peer.call(service, lambda md5sum: b"", LIST_SECONDS)
        recent = md5sum == _LIST_SINCE_KINETIC
        layout = messages.CONTROLLERS if recent else messages.INDIGO_CONTROLLERS
        listed = messages.decode(layout, answer).controllers
    except Exception as error:  # bad bytes surface as any error of the decoder
        raise NotReady(f"ROS 1's {service} failed: {error}") from error
    return {
        f"{namespace}/{each.name}": Loaded(
            each.type,
            each.state == "running",
            [name for claim in (each.claims if recent else [each.claim]) for name in claim.joints],
        )
        for each in listed
    }


class Managers:
    """The managers of the configured controllers, which are the only ones that may be switched.

    Args:
        arms: Each arm's trajectory controller and teaching controller; the latter may be empty.
    """

    def __init__(self, peer: Peer, arms: Iterable[tuple[str, str]]) -> None:
        self._peer = peer
        self._full_names: dict[str, str] = {}
        for controller, teaching in arms:
            self._full_names[controller] = absolute(controller)
            if teaching:  # they share joints, and so a manager
                namespace = absolute(controller).rpartition("/")[0]
                self._full_names[teaching] = f"{namespace}/{teaching.rpartition('/')[2]}"
        self._managers = sorted(set(map(manager_of, self._full_names.values())))
        for manager in self._managers:
            peer.remember(f"{manager}/list_controllers")
            peer.remember(f"{manager}/switch_controller")

    def loaded(self) -> dict[str, Loaded]:
        """The configured controllers that are loaded, under their configured names."""
        listed: dict[str, Loaded] = {}
        for manager in self._managers:
            listed |= list_controllers(self._peer, manager)
        return {name: listed[full] for name, full in self._full_names.items() if full in listed}

    def switch(self, activate: Collection[str], deactivate: Collection[str]) -> None:
        """Start and stop these together. If a second manager refuses, the first switches back."""
        for name in (*activate, *deactivate):
            if name not in self._full_names:
                raise NotFound.among("configured controller", name, self._full_names)
        if set(activate) & set(deactivate):
            raise InvalidInput("A controller cannot be both activated and deactivated.")
        for count, manager in enumerate(self._managers):
            try:
                self._switch(manager, activate, deactivate)
            except NotReady:
                for done in self._managers[:count]:
                    self._switch(done, deactivate, activate)
                raise

    def _switch(self, manager: str, activate: Iterable[str], deactivate: Iterable[str]) -> None:
        start, stop = (
            [
                full.rpartition("/")[2]
                for full in map(self._full_names.__getitem__, names)
                if manager_of(full) == manager
            ]
            for names in (activate, deactivate)
        )
        if not start and not stop:
            return
        fields = bytes(messages.encode(messages.new(messages.SWITCH, start, stop, _STRICT)))

        def request(md5sum: str) -> bytes:
            return fields + _NO_HURRY_NO_TIMEOUT * (md5sum == _SWITCH_SINCE_MELODIC)

        service = f"{manager}/switch_controller"
        try:
            _, answer = self._peer.call(service, request, SWITCH_SECONDS)
        except (OSError, ValueError) as error:
            raise NotReady(f"ROS 1's {service} failed: {error}") from error
        if answer != b"\1":
            raise NotReady(
                f"ROS 1's {manager} refused to start [{', '.join(start)}] and stop "
                f"[{', '.join(stop)}]. Are they loaded? Its log has the reason."
            )
