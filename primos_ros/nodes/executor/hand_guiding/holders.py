"""Holders keep an arm from twitching back to its old pose when hand-guiding ends.

ros2_control changes the driver's mode one cycle before a newly active controller first writes, and
a driver that does not reset its position command acts on the old one meanwhile. To overwrite it, a
controller must have claimed the positions, and a new claim is itself that change of mode. So a
holder claims them before the arm is freed: a forward_command_controller, which is kept near the
guided arm and sent its exact pose just before the arm is made stiff.
"""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from std_msgs.msg import Float64MultiArray

from primos_ros.errors import NotReady
from primos_ros.nodes.executor.hand_guiding.managers import ANSWER_SECONDS
from primos_ros.nodes.executor.hand_guiding.setup import HOLDER_TYPE, Controller
from primos_ros.nodes.executor.hardware import Hardware

TRAIL = 0.01  # rad; a stiff arm sags less, so a holder that follows it cannot lead it away


class Holders:
    """Commands those of the holders `names` that are active."""

    def __init__(self, hardware: Hardware, names: Iterable[str]) -> None:
        self._hardware = hardware
        self._commands = {
            name: hardware.node.create_publisher(Float64MultiArray, f"{name}/commands", 1)
            for name in names
        }
        self._joints: dict[str, list[str]] = {}  # of each active holder, in its own order
        self._held: dict[str, dict[str, float]] = {}  # the pose that it commands, if known

    def update(self, loaded: Mapping[str, Controller]) -> None:
        """Learn which holders are active, whoever activated them."""
        self._joints = {
            name: [interface.removesuffix("/position") for interface in holder.interfaces]
            for name, holder in loaded.items()
            if name in self._commands
            and (holder.type, holder.state) == (HOLDER_TYPE, "active")
            and all(interface.endswith("/position") for interface in holder.interfaces)
        }
        self._held = {name: pose for name, pose in self._held.items() if name in self._joints}

    def assume(self, name: str, pose: dict[str, float]) -> None:
        """A holder that takes over from a stiff arm's controller needs no command yet."""
        self._held[name] = pose

    def trail(self) -> None:
        """Keep the holders near the arm, in case a driver falls back to them unannounced."""
        for name, joints in self._joints.items():
            with suppress(NotReady):
                pose, held = self._hardware.states.pose(joints), self._held.get(name)
                if held is None or any(abs(pose[joint] - held[joint]) > TRAIL for joint in joints):
                    self._send(name)

    def overwrite(self, names: Collection[str]) -> None:
        """Have these holders command the measured pose."""
        self._hardware.states.poll()
        for name in self._joints.keys() & names:
            self._send(name)

    async def require_listening(self, names: Collection[str]) -> None:
        """Raise NotReady unless these holders can hear us."""
        for name in names:
            commands = self._commands[name]
            listening = commands.get_subscription_count
            if not await self._hardware.waits.until(listening, ANSWER_SECONDS):
                raise NotReady(f"Nothing listens on {commands.topic_name}.")

    def _send(self, name: str) -> None:
        pose, commands = self._hardware.states.pose(self._joints[name]), self._commands[name]
        commands.publish(Float64MultiArray(data=list(pose.values())))
        if commands.get_subscription_count():
            self._held[name] = pose
