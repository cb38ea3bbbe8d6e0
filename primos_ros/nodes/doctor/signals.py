"""The doctor's checks of joint states, clock and scale, on the topics that the executor reads."""

import math
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from primos_ros.nodes.client import Client
from primos_ros.nodes.common.inbox import Inbox
from primos_ros.nodes.common.messages import seconds
from primos_ros.nodes.doctor.findings import Finding

LISTEN_SECONDS = 1.5
LOW_RATE = 25.0  # Hz
MAX_SKEW = 0.5  # s between a stamp and the executor's clock
_KINDS = {
    "sensor_msgs/msg/JointState": JointState,
    "rosgraph_msgs/msg/Clock": Clock,
    "std_msgs/msg/Float64": Float64,
}


def topics_read_by(client: Client, name: str) -> dict[Any, str]:
    """Where a node takes joint states, clock and scale from, after remapping, by message type."""
    node = client.node
    namespace = node.get_namespace()
    if (name, namespace) not in node.get_node_names_and_namespaces():
        return {}
    not_scale = tuple(f"{node.resolve_topic_name(other)}/" for other in ("outcomes", "spilt"))
    return {
        _KINDS[kinds[0]]: topic
        for topic, kinds in node.get_subscriber_names_and_types_by_node(name, namespace)
        if kinds[0] in _KINDS and not f"{topic}/".startswith(not_scale)
    }


class Signals:
    """What arrives in LISTEN_SECONDS.

    Attributes:
        pose: The last position of each joint that was heard.
    """

    def __init__(self, client: Client) -> None:
        self._node = node = client.node
        self._topics = topics_read_by(client, "executor")
        self.pose: dict[str, float] = {}
        self._stamps: dict[str, list[float]] = defaultdict(list)
        self._heard: dict[str, list[float]] = defaultdict(list)
        self._ages: list[float] = []
        self._clock: list[float] = []
        self._grams: list[float] = []
        inboxes = {kind: Inbox.open(node, kind, name, 500) for kind, name in self._topics.items()}
        client.wait(lambda: self._take(inboxes), LISTEN_SECONDS)
        self._ended = time.monotonic()
        for inbox in inboxes.values():
            node.destroy_subscription(inbox.subscription)

    def _take(self, inboxes: dict[Any, Inbox]) -> None:
        arrived = defaultdict(list, {kind: list(box.drain()) for kind, box in inboxes.items()})
        self._clock += [seconds(message.clock) for message in arrived[Clock]]
        self._grams += [message.data for message in arrived[Float64]]
        now = self._clock[-1] if self._clock else time.time()
        for message in arrived[JointState]:
            stamp = seconds(message.header.stamp)
            if stamp:
                self._ages.append(now - stamp)
            for name, position in zip(message.name, message.position, strict=False):
                stamps = self._stamps[name]
                if math.isfinite(position) and not (stamp and stamps[-1:] == [stamp]):
                    self.pose[name] = position
                    stamps.append(stamp or now)
                    self._heard[name].append(time.monotonic())

    def check_joints(self, names: Sequence[str], max_age: float) -> Iterator[Finding]:
        """These joints are reported, often enough and without pauses."""
        topic = self._topics.get(JointState, "joint_states")
        if missing := [name for name in names if name not in self.pose]:
            advice = (
                f"It has {', '.join(list(self.pose)[:30])}. Start that arm's driver, give its "
                "names as `joint_names` in the robot's YAML, or, for an unused arm that stands "
                "at home, set unreported_arms_at_home."
                if self.pose
                else "Start the driver and its joint_state_broadcaster, or correct the topic."
            )
            message = f"No position of {', '.join(missing)} on {topic}. {advice}"
            yield Finding("joint states", "problem", message)
            return
        name = min(names, key=lambda each: len(self._stamps[each]))
        stamps = self._stamps[name]
        pause = max(self._ended - self._heard[each][-1] for each in names)
        if pause > max_age or stamps[-1] <= stamps[0]:
            message = (
                f"Nothing new on {topic} for {pause:.1f} s: {name} is stale. Check the driver."
            )
            yield Finding("joint states", "problem", message)
            return
        rate = (len(stamps) - 1) / (stamps[-1] - stamps[0])
        message = f"{len(names)} joints on {topic} at {rate:.0f} Hz."
        if rate < LOW_RATE:
            advice = f"Raise that to {LOW_RATE:.0f} Hz or more, or recordings lose detail."
            yield Finding("joint states", "note", f"{message} {advice}")
        else:
            yield Finding("joint states", "ok", message)

    def check_clock(self) -> Iterator[Finding]:
        """The executor's clock runs, and it is the one that stamps the joint states."""
        topic = self._topics.get(Clock)
        age = statistics.median(self._ages or [0.0])
        if topic and self._node.count_publishers(topic) > 1:
            message = f"Several simulators publish {topic}. Give each its own namespace or domain."
        elif topic and len(set(self._clock)) < 2:
            message = f"{topic} stands still. Start the simulator, or turn use_sim_time off."
        elif abs(age) > MAX_SKEW:
            message = (
                f"Joint states are stamped {abs(age):.1f} s {'before' if age > 0 else 'after'} the "
                "executor's time. Give the nodes the controller's clock (clock:=/clock for a "
                "simulator), or synchronise the computers."
            )
        else:
            source = f"Simulated time on {topic}" if topic else "Wall time"
            yield Finding("clock", "ok", f"{source}; joint states are {1000 * age:.0f} ms old.")
            return
        yield Finding("clock", "problem", message)

    def check_scale(self, simulated: bool) -> Iterator[Finding]:
        """The scale speaks. Only a simulator's has to: a real one can be read by eye."""
        topic = self._topics.get(Float64, "scale")
        if self._grams:
            yield Finding("scale", "ok", f"{self._grams[-1]:g} g on {topic}.")
        elif simulated:
            yield Finding("scale", "problem", f"The simulator has not begun to publish {topic}.")
        else:
            message = f"{topic} is silent, so outcomes must be typed and sent to executor/report."
            yield Finding("scale", "note", message)
