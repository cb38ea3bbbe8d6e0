"""UR's freedrive controller frees the arm only while True keeps arriving on its topic."""

from typing import Any

from std_msgs.msg import Bool

from primos_ros.errors import NotReady
from primos_ros.nodes.executor.hand_guiding.managers import ANSWER_SECONDS
from primos_ros.nodes.executor.hand_guiding.setup import FREEDRIVE_TYPE, Controller
from primos_ros.nodes.executor.hardware import Hardware


class Freedrive:
    """Only a request engages it, so a restarted executor does not free an arm by itself."""

    def __init__(self, hardware: Hardware) -> None:
        self._hardware = hardware
        self._publishers: dict[str, Any] = {}
        self._engaged: set[str] = set()

    async def connect(self, name: str, controller: Controller) -> None:
        """Get ready for this teaching controller, if it is of that kind.

        Raises:
            NotReady: It is, and cannot hear us.
        """
        node = self._hardware.node
        topic = node.resolve_topic_name(f"{name}/enable_freedrive_mode")
        if controller.type != FREEDRIVE_TYPE and not node.count_subscribers(topic):
            return
        if name not in self._publishers:
            self._publishers[name] = node.create_publisher(Bool, topic, 1)
        listening = self._publishers[name].get_subscription_count
        if not await self._hardware.waits.until(listening, ANSWER_SECONDS):
            raise NotReady(f"Nothing listens on {topic}, so the arm cannot be freed.")

    def lapsed(self, name: str) -> bool:
        """Whether this controller, active or not, needs `engage` to free its arm."""
        return name in self._publishers and name not in self._engaged

    def engage(self, name: str) -> None:
        """Keep this controller's arm free from now on."""
        if self.lapsed(name):
            self._engaged.add(name)
            self.renew()

    def renew(self) -> None:
        """Call this several times a second."""
        for name in self._engaged:
            self._publishers[name].publish(Bool(data=True))

    def release(self, name: str) -> None:
        """Let this controller's arm go stiff."""
        if name in self._engaged:
            self._engaged.remove(name)
            self._publishers[name].publish(Bool(data=False))
