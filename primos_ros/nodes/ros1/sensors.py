"""Joint states and the scale, from ROS 1 to ROS 2."""

import struct
import time
from collections import defaultdict

from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from primos_ros.nodes.ros1.clock import SECOND, RemoteClock
from primos_ros.nodes.ros1.wire import messages
from primos_ros.nodes.ros1.wire.messages import READINGS, STAMP, STAMP_AT
from primos_ros.nodes.ros1.wire.peer import Peer, absolute
from primos_ros.nodes.ros1.wire.tcpros import Header

QUEUE = 5000  # joint states kept for a recorder that has missed some


class Sensors:
    """Publishes each message from the thread that read it, without waking the node."""

    def __init__(
        self,
        node: Node,
        peer: Peer,
        clocks: defaultdict[str, RemoteClock],
        joint_states: str,
        scale: str,
    ) -> None:
        self._clocks = clocks
        self._checked: dict[str, bytes] = {}  # each sender's last names
        self._states = node.create_publisher(JointState, joint_states, QUEUE)
        self._grams = node.create_publisher(Float64, scale, 100)
        kind = messages.kind(messages.JOINT_STATE)
        self.joint_states = peer.subscribe(absolute(joint_states), kind, self._on_joint_state)
        self.scale = peer.subscribe(absolute(scale), messages.ANY, self._on_reading)

    def _on_joint_state(self, data: bytes, header: Header) -> None:
        arrival, sender = time.time_ns(), header["callerid"]
        converted = messages.as_ros2(messages.JOINT_STATE, data)
        self._check_names(data, sender)
        stamp = self._clocks[sender].observe(messages.stamp_of(data), arrival)
        STAMP.pack_into(converted, STAMP_AT, *divmod(stamp, SECOND))
        self._states.publish(bytes(converted))

    def _check_names(self, data: bytes, sender: str) -> None:
        """Names that are not text would raise in every subscriber. Decode only new ones."""
        begin = STAMP_AT + STAMP.size
        if sender not in self._checked or not data.startswith(self._checked[sender], begin):
            state = messages.decode(messages.JOINT_STATE, data)
            arrays = state.position, state.velocity, state.effort
            self._checked[sender] = data[begin : -sum(4 + array.nbytes for array in arrays)]

    def _on_reading(self, data: bytes, header: Header) -> None:
        if header["type"] not in READINGS:
            raise ValueError(f"a scale must publish one of {', '.join(READINGS)}")
        (grams,) = struct.unpack(READINGS[header["type"]], data)
        self._grams.publish(Float64(data=float(grams)))
