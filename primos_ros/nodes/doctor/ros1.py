"""The doctor's checks of the ROS 1 link: master, connections, clocks and controllers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from primos_ros.errors import NotReady
from primos_ros.motion import Robot
from primos_ros.nodes.client import Client
from primos_ros.nodes.doctor.findings import Finding
from primos_ros.nodes.doctor.ros1_graph import Heard, listen, published, visitor
from primos_ros.nodes.executor.hand_guiding.setup import require_harmless
from primos_ros.nodes.ros1.wire import messages
from primos_ros.nodes.ros1.wire.peer import absolute
from primos_ros.srv import SwitchControllers

ANSWER_SECONDS = 5.0
DISCOVERY_SECONDS = 15.0
LOW_STATE_RATE = 10.0  # Hz
CLOCK_RATE_ERROR = 0.1
SAME_CLOCK = 0.1  # s
PROBE = "primos doctor --probe"


@dataclass(frozen=True)
class LinkSettings:
    """A running link's parameters. `controllers` has each arm's trajectory and teaching ones."""

    master: str
    robot: Robot
    joint_states: str
    controllers: dict[str, tuple[str, str]]

    @classmethod
    def of(cls, client: Client) -> "LinkSettings":
        """Ask the link. Raises NotReady if it does not answer."""

        def values(*names: str) -> list[str]:
            if answer := client.parameters_of("ros1_link", names, DISCOVERY_SECONDS):
                return list(answer.values())
            raise NotReady(
                f"No ros1_link answers in namespace {client.node.get_namespace()}. The launch "
                "starts it when the robot's YAML gives ros.ros1_master."
            )

        master, source, joint_states, arms = values("master", "robot", "joint_states", "arms")
        robot, controllers = Robot.load(source), {}
        for arm in [name for name in arms if name] or robot.arms:
            following, teaching = values(f"controllers.{arm}", f"teaching_controllers.{arm}")
            controllers[arm] = following, teaching
        return cls(master, robot, joint_states, controllers)


def not_ready(client: Client, controller: str) -> str:
    """Why the link would refuse a movement of this controller; empty if it would not."""
    said: list[String] = []
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    topic = f"{controller}/not_ready"
    subscription = client.node.create_subscription(String, topic, said.append, latched)
    client.wait(lambda: said, ANSWER_SECONDS)
    client.node.destroy_subscription(subscription)
    return str(said[-1].data) if said else f"The link says nothing on {topic}. Look at its log."


def check_link(client: Client) -> Iterator[Finding]:
    """The link reaches the master, the joint states and each controller."""
    link = LinkSettings.of(client)
    try:
        topics = published(visitor(link.master))
    except OSError as error:
        message = (
            f"The master at {link.master} does not answer ({error}). Start the robot's roscore, "
            "or correct ros.ros1_master."
        )
        yield Finding("ROS 1", "problem", message)
        return
    yield Finding("ROS 1", "ok", f"The master at {link.master} knows {len(topics)} topics.")
    states = [f"{absolute(name)}/state" for name, _ in link.controllers.values()]
    heard, failures = listen(link.master, [absolute(link.joint_states), *states])
    if cause := failures[absolute(link.joint_states)]:
        others = ", ".join(name for name, kind in topics.items() if kind == messages.JOINT_STATE)
        message = (
            f"No joint states: {cause}. The master has joint states on: {others or 'no topic'}. "
            f"`primos doctor --ros1 {link.master}` suggests the YAML's names."
        )
        yield Finding("ROS 1", "problem", message)
    by_node = {each[0].node: each for each in heard.values() if each}
    for node, samples in by_node.items():
        yield _check_clock(node, [each for each in samples if each.node == node])
    for arm, topic in zip(link.controllers, states, strict=True):
        yield _check_controller(client, link, arm, heard[topic])


def _check_clock(node: str, heard: Sequence[Heard]) -> Finding:
    """Judged by the quickest message of each half, which the network has delayed least."""
    halves = heard[: len(heard) // 2 + 1], heard[len(heard) // 2 :]
    first, last = (min(half, key=lambda each: each.arrival - each.stamp) for half in halves)
    offset, span = last.arrival - last.stamp, heard[-1].arrival - heard[0].arrival
    if not last.stamp:
        return Finding("ROS 1 clock", "note", f"{node} leaves its stamps at zero.")
    if abs(offset - (first.arrival - first.stamp)) > CLOCK_RATE_ERROR * max(span / 2, 0.2):
        message = f"The clock of {node} does not run at our rate. Simulated time is not supported."
        return Finding("ROS 1 clock", "problem", message)
    if abs(offset) < SAME_CLOCK:
        return Finding("ROS 1 clock", "ok", f"{node} stamps with the wall clock.")
    side = "behind" if offset > 0 else "ahead of"
    message = f"{node} stamps {abs(offset):.1f} s {side} our clock; the link converts both ways."
    return Finding("ROS 1 clock", "ok", message)


def _check_controller(
    client: Client, link: LinkSettings, arm: str, states: Sequence[Heard]
) -> Finding:
    (name, teaching), joints = link.controllers[arm], link.robot.arms[arm].joint_names
    reason = not_ready(client, name)
    if reason and PROBE not in reason:
        return Finding("controller", "problem", reason)
    listing = client.ask(SwitchControllers, "ros1_link/switch_controllers", ANSWER_SECONDS)
    running = dict(zip(listing.names, listing.active, strict=True)) if listing else {}
    if teaching and teaching not in running:
        cause = (listing and listing.status.message) or "Load it, stopped, or correct its name."
        return Finding("controller", "problem", f"ROS 1 lists no {teaching}. {cause}")
    if teaching and listing:
        try:
            require_harmless(teaching, listing.types[listing.names.index(teaching)])
        except NotReady as error:
            return Finding("controller", "problem", str(error))
    if running.get(teaching) and not running.get(name):
        return Finding("controller", "note", f"{name} is stopped, and {teaching} runs.")
    if len(states) < 2:
        return Finding("controller", "problem", f"{name} is stopped or silent. Start it.")
    controlled = messages.decode(messages.STATE, states[-1].data).joint_names
    if set(controlled) != set(joints):
        message = (
            f"{name} has the joints {', '.join(controlled)}; the robot's YAML gives it "
            f"{', '.join(joints)}. `primos doctor --ros1 {link.master}` suggests `joint_names`."
        )
        return Finding("controller", "problem", message)
    if len(states) - 1 < LOW_STATE_RATE * (states[-1].stamp - states[0].stamp):
        message = f"Raise {name}/state_publish_rate to 25 Hz or more: braking depends on it."
        return Finding("controller", "problem", message)
    if reason:
        return Finding("controller", "note", f"{name}: {reason}")
    return Finding("controller", "ok", f"{name} runs on ROS 1, and is connected both ways.")
