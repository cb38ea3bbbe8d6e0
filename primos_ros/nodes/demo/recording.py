"""The demo's two ways to a data set, both through the recorder node."""

import time
from collections import Counter

from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionClient
from rclpy.duration import Duration
from rclpy.qos import ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from primos_ros.demos import Demonstration, Trajectory
from primos_ros.demos.store.data_dir import Store
from primos_ros.errors import MotionFailed, NotReady
from primos_ros.nodes.client import Client
from primos_ros.nodes.common.inbox import Inbox
from primos_ros.nodes.common.messages import (
    floats,
    outcome_messages,
    seconds,
    time_message,
    trajectory_message,
)
from primos_ros.nodes.common.signals import TopicSignal
from primos_ros.nodes.common.status import raise_for
from primos_ros.pouring.weighing import Weighing

REPLAY_RATE = 2000  # samples a second; the stamps keep the recorded pace
PATIENCE = 60.0
DISCOVERY_SECONDS = 10.0


class Replayer:
    """Publishes recordings as joint states, as a robot's driver would."""

    def __init__(self, client: Client, store: Store, dataset: str) -> None:
        self._client, self._store, self._dataset = client, store, dataset
        self._publisher = client.node.create_publisher(JointState, "joint_states", 10_000)
        client.wait(self._heard_reliably, DISCOVERY_SECONDS)

    def record(self, demo: Demonstration) -> int:
        """Record one demonstration; returns how many of its samples are missing from the store."""
        client, names, epoch = self._client, list(demo.joint_names), time.time()

        def publish(index: int, delay: float = 0.0) -> None:
            message = JointState(name=names, position=floats(demo.positions[index]))
            message.header.stamp = time_message(epoch + demo.times[index] - demo.times[0] + delay)
            self._publisher.publish(message)

        starting = client.send("recorder/start", dataset=self._dataset, joints=names)
        while not client.wait(starting.done, 0.03):
            publish(0, delay=-1e-3)  # the recorder answers once it hears the arm
        raise_for(starting.result().status)
        began = time.monotonic()
        for index in range(len(demo.times)):
            time.sleep(max(0.0, began + index / REPLAY_RATE - time.monotonic()))
            publish(index)
        self._publisher.wait_for_all_acked(Duration(seconds=10))
        publish(-1, delay=1e-3)  # or a long wait for that would look like a driver that died
        name = client.call("recorder/stop", outcomes=outcome_messages(demo.outcomes)).name
        entry = next(each for each in self._store.entries(self._dataset) if each.name == name)
        if entry.excluded:
            raise NotReady(f"The replay of {demo.name} is incomplete. {' '.join(entry.notes)}")
        stored = next(each for each in self._store.load(self._dataset) if each.name == name)
        sent, kept = (Counter(row.tobytes() for row in each.positions) for each in (demo, stored))
        return (sent - kept).total()

    def _heard_reliably(self) -> bool:
        """Until the recorder has found us it listens by best effort, and may lose samples."""
        listeners = self._client.node.get_subscriptions_info_by_topic(self._publisher.topic_name)
        kinds = {each.qos_profile.reliability for each in listeners if each.node_name == "recorder"}
        return kinds == {ReliabilityPolicy.RELIABLE}


class ScriptedHand:
    """Stands in for the person: leads the simulated arm through a pour, and reads the scale."""

    def __init__(self, client: Client, controller: str, dataset: str) -> None:
        self._client, self._dataset = client, dataset
        self._arm = ActionClient(
            client.node, FollowJointTrajectory, f"{controller}/follow_joint_trajectory"
        )
        self._clock = Inbox.open(client.node, Clock, "clock", depth=1)
        self._time = 0.0
        self._weighing = Weighing(TopicSignal(client.node, "scale", self._now), self._now)

    def record(self, pour: Trajectory) -> float | None:
        """Refill, then record one pour; returns its grams."""
        client, weighing = self._client, self._weighing
        client.wait(self._arm.server_is_ready, PATIENCE)
        client.call("simulator/reset")
        client.wait(weighing.tare(), PATIENCE)
        client.call("recorder/start", dataset=self._dataset, joints=list(pour.joint_names))
        sending = self._arm.send_goal_async(
            FollowJointTrajectory.Goal(trajectory=trajectory_message(pour))
        )
        if not (
            client.wait(sending.done, PATIENCE)
            and sending.result().accepted
            and client.wait(sending.result().get_result_async().done, PATIENCE)
        ):
            raise MotionFailed("The simulator did not perform the scripted pour.")
        weighing.poll()
        client.wait(weighing.weigh(), PATIENCE)
        outcomes = {} if weighing.grams is None else {"grams": weighing.grams}
        client.call("recorder/stop", outcomes=outcome_messages(outcomes))
        return weighing.grams

    def _now(self) -> float:
        for message in self._clock.drain():
            self._time = seconds(message.clock)
        return self._time
